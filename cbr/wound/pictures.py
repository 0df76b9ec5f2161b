"""A photo with its tissue map over it."""

from itertools import cycle

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from casebases.readers.images import Photo
from cbr.wound.assessment import Assessment
from cbr.wound.frame import Box
from cbr.wound.tissues import UNKNOWN, Tissues

#: Clinicians read red as granulation, yellow as slough and black as necrosis.
_CUSTOMARY = {"granul": "#ff2020", "slough": "#ffe600", "fibrin": "#ffe600", "necro": "#505050"}
_OTHERS = ("#56b4e9", "#009e73", "#0050d0", "#ffffff", "#ff9500", "#7a3cc8")
_UNKNOWN_COLOUR = "#ff00ff"


def colours_of(tissues: Tissues) -> dict[int, str]:
    colours, others = {UNKNOWN: _UNKNOWN_COLOUR}, cycle(_OTHERS)
    for label, name in enumerate(tissues.names[1:], 1):
        customary = {colour for word, colour in _CUSTOMARY.items() if word in name.casefold()}
        colours[label] = min(customary - set(colours.values()), default="") or next(others)
    return colours


def legend(assessment: Assessment) -> list[tuple[str, str, float]]:
    """Each learned tissue's name, colour and share, and last the unknown's."""
    names = {n: assessment.tissues.name(n) for n in [*assessment.model.learned, UNKNOWN]}
    colours = colours_of(assessment.tissues)
    return [(name, colours[label], assessment.shares[name]) for label, name in names.items()]


def picture(photo: Photo, width: int, height: int, box: Box | None = None) -> Image.Image:
    """The photo, or a box of it, as large as fits."""
    left, top, right, bottom = box = box or (0, 0, *photo.size)
    zoom = min(width / (right - left), height / (bottom - top))
    size = max(round((right - left) * zoom), 1), max(round((bottom - top) * zoom), 1)
    kept = photo.pixels.shape[1::-1]
    region = np.clip(np.multiply(box, np.tile(np.divide(kept, photo.size), 2)), 0, kept * 2)
    return Image.fromarray(photo.pixels).resize(size, box=tuple(region))


def overlay(assessment: Assessment, width: int = 900, height: int = 900) -> Image.Image:
    """The whole photo with its tissues tinted, the outline in white and any box in blue."""
    image = picture(assessment.record.photo, width, height)
    labels = assessment.frame.spread(assessment.labels, image.size[::-1])
    colours = colours_of(assessment.tissues)
    for label in np.unique(labels[labels > 0]).tolist():
        # Stripes mark what is unknown without the help of colour.
        stripes = np.indices(labels.shape).sum(axis=0) // 4 % 2 if label == UNKNOWN else 0
        strength = (labels == label) * (115 + 80 * stripes * (width > 300))
        image.paste(colours[label], mask=Image.fromarray(strength.astype(np.uint8)))
    draw, zoom = ImageDraw.Draw(image), np.divide(image.size, assessment.frame.size)
    if min(image.size) > 100:
        for line in assessment.outline:
            draw.line((line * zoom).ravel().tolist(), "white", max(image.size) // 400 + 1)
    if box := assessment.details.box:
        draw.rectangle((np.tile(zoom, 2) * box).tolist(), outline="#00c8ff")
    return image


def overlay_sheet(assessment: Assessment) -> Image.Image:
    """The overlay above its legend, to be saved."""
    image, entries = overlay(assessment), legend(assessment)
    sheet = Image.new(
        "RGB", (max(image.width, 300), image.height + 26 * len(entries) + 12), "#202020"
    )
    sheet.paste(image)
    draw, font = ImageDraw.Draw(sheet), ImageFont.load_default(18)
    for line, (name, colour, share) in enumerate(entries):
        top = image.height + 8 + 26 * line
        draw.rectangle((10, top, 30, top + 20), colour)
        draw.text((40, top), f"{name} {share:.0%}", "white", font)
    return sheet
