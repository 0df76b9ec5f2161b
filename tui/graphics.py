"""Pictures as real graphics where the terminal has them, and otherwise as half-blocks.

Only Kitty's protocol is used. It draws through ordinary cells, so a cursor and dialogs can cover
the picture; Sixel flickers under them.
"""

from contextlib import suppress
from typing import Any

_renderable: Any = None


def detect() -> None:
    """Ask the terminal. This must come before the app starts, which then takes its replies."""
    global _renderable
    with suppress(ImportError):
        from textual_image.renderable import Image, TGPImage

        _renderable = TGPImage if Image is TGPImage else None


def available() -> bool:
    return _renderable is not None


def graphic(image: Any, columns: int, lines: int) -> Any:
    """A Rich renderable of a Pillow image. Call its `cleanup` when it is no longer shown."""
    return _renderable(image, columns, lines)
