"""Patch features of a frozen DINOv2, for those who install the `vision` extra."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from casebases.errors import CaseBaseError, require_extra
from casebases.readers.images import Pixels

MODEL = "facebook/dinov2-small"
_PATCH = 14
#: Patches along the longer side: one to a cell, up to this many.
_MOST_PATCHES = 40
#: The middle layer keeps the edges that the last one loses.
_LAYERS = (8, 12)
_MEAN, _SPREAD = np.array([[123.7, 116.3, 103.5], [58.4, 57.1, 57.4]], np.float32)


@cache
def network() -> Any:
    """Downloaded on first use."""
    require_extra("torch", "vision")
    transformers = require_extra("transformers", "vision")
    transformers.logging.disable_progress_bar()
    try:
        return transformers.Dinov2Model.from_pretrained(MODEL, local_files_only=True).eval()
    except OSError:
        try:
            return transformers.Dinov2Model.from_pretrained(MODEL, use_safetensors=True).eval()
        except OSError as error:
            raise CaseBaseError(f"Cannot download {MODEL}: {error}") from error


def patch_features(pixels: Pixels, grid: tuple[int, int]) -> NDArray[np.float16]:
    """[row, column, feature] over the whole image, on a grid no finer than `grid`."""
    model, torch = network(), require_extra("torch", "vision")
    rows, columns = (max(round(n * min(_MOST_PATCHES / max(grid), 1)), 1) for n in grid)
    image = Image.fromarray(pixels).resize((columns * _PATCH, rows * _PATCH))
    batch = torch.from_numpy((np.asarray(image) - _MEAN) / _SPREAD).permute(2, 0, 1)[None]
    is_quick = bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    with torch.inference_mode(), torch.autocast("cpu", torch.bfloat16, enabled=is_quick):
        states = model(batch, output_hidden_states=True).hidden_states
        layers = [model.layernorm(states[layer])[0, 1:] for layer in _LAYERS]
    features: NDArray[np.float16] = torch.cat(layers, 1).half().numpy()
    return features.reshape(rows, columns, -1)
