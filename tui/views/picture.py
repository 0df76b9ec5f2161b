"""Images in a terminal: each character is two pixels, one above the other."""

import numpy as np
from PIL import Image
from rich.color import Color
from rich.style import Style
from rich.text import Text


def half_blocks(image: Image.Image) -> Text:
    pixels = np.asarray(image.convert("RGB")).tolist()
    text = Text(no_wrap=True, overflow="crop")
    for line, upper in enumerate(pixels[::2]):
        lower = pixels[min(2 * line + 1, len(pixels) - 1)]
        text.append("\n" if line else "")
        for above, below in zip(upper, lower, strict=True):
            text.append("▀", Style(color=Color.from_rgb(*above), bgcolor=Color.from_rgb(*below)))
    return text


def point_under(
    cursor: tuple[int, int], image: Image.Image, size: tuple[int, int]
) -> tuple[float, float]:
    """The point of a photo of `size` that a character of `half_blocks(image)` shows."""
    across, down = (cursor[0] + 0.5) / image.width, (2 * cursor[1] + 1) / image.height
    return min(across * size[0], size[0] - 0.5), min(down * size[1], size[1] - 0.5)
