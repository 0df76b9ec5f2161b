"""One photo's tissue map and size."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np
from PIL import Image
from scipy import ndimage

from casebases.readers.images import Pixels
from cbr.wound.frame import CELL, Box, Frame, Point
from cbr.wound.model import TissueModel, given_labels
from cbr.wound.photos import Details, WoundPhoto
from cbr.wound.size import Size, measure, polygon_region
from cbr.wound.tissues import BACKGROUND, UNKNOWN, UNLABELLED, Tissues
from cbr.wound.unknown import dark_beside, unknown_cells
from cbr.wound.voting import Votes, fine_colours, refined, vote
from signals.grid import Array, cell_means

#: With more of the wound unknown than this, its area is not to be relied on.
MOST_UNKNOWN = 0.15
#: Of the area: the scale's own error, and the camera's tilt.
_SCALE_ERROR = 0.08
#: What is left of the background's vote inside a clinician's box.
_IN_BOX = 0.6


@dataclass(frozen=True)
class PastCell:
    photo: str
    box: Box
    tissue: str
    similarity: float
    #: Its part of the vote.
    weight: float
    corrected: bool


@dataclass(frozen=True)
class PastWound:
    details: Details
    similarity: float


@dataclass(frozen=True, eq=False)
class Assessment:
    record: WoundPhoto
    tissues: Tissues
    frame: Frame
    #: A label for each working pixel of the frame.
    labels: Pixels
    #: Of the open wound, with what is unknown.
    size: Size
    outline: list[Array]
    #: Each learned tissue's share, and the unknown share, of all that is not background.
    shares: dict[str, float]
    #: The unknown share of the open wound.
    unknown: float
    #: The area, in the size's unit, that is near the wound and black but not counted in it.
    dark_area: float
    #: The mean vote for the label given, over all that is not background.
    confidence: float
    notes: list[str]
    model: TissueModel = field(repr=False)
    votes: Votes = field(repr=False)
    similar: list[PastWound] = field(default_factory=list)

    @property
    def details(self) -> Details:
        return self.record.details

    @property
    def learned(self) -> list[str]:
        return [self.tissues.name(label) for label in self.model.learned]

    def mask(self) -> Image.Image:
        """The tissue map at the photo's size as taken, in the learned mask values."""
        return self.tissues.to_mask(self.frame.spread(self.labels, self.frame.size[::-1]))

    def tissue_at(self, point: Point) -> str:
        self.frame.cell_at(point)
        x, y = self.frame.to_working(point).astype(int)
        return self.tissues.name(int(self.labels[y, x]))

    def behind(self, point: Point, count: int = 10) -> list[PastCell]:
        """The past cells that voted on the cell at a point, those with most say first."""
        cell, cells, votes = self.frame.cell_at(point), self.model.cells, self.votes
        past: dict[int, PastCell] = {}
        found = votes.positions[cell], votes.distances[cell], votes.weights[cell]
        for position, distance, weight in zip(*(part.tolist() for part in found), strict=True):
            past[position] = PastCell(
                f"W{cells.photos[position]}",
                tuple(cells.boxes[position].tolist()),
                self.tissues.name(int(cells.shares[position].argmax())),
                0.5**distance,
                weight + (past[position].weight if position in past else 0),
                bool(cells.corrected[position]),
            )
        return sorted((c for c in past.values() if c.weight), key=lambda c: -c.weight)[:count]

    def to_dict(self) -> dict[str, Any]:
        return {
            "photo": self.details.name or self.details.file,
            "date": self.details.to_dict()["date"],
            "pixels_per_cm": self.details.pixels_per_cm,
            "tissues": self.learned,
            "mask_values": {t.name: t.spelling for t in self.tissues.listed},
            "shares": self.shares,
            "unknown": self.unknown,
            "confidence": self.confidence,
            **asdict(self.size),
            "outline": [line[::2].round(1).tolist() for line in self.outline],
            "similar": [
                {
                    "photo": past.details.name,
                    "title": past.details.title,
                    "similarity": past.similarity,
                }
                for past in self.similar
            ],
            "notes": self.notes,
        }


def _guided(shares: Array, is_open: Array, within: Array, is_outline: bool) -> Array:
    """Shares, with unknown last, once a clinician has said where the wound is."""
    shares = shares.copy()
    if is_outline:
        shares[within] *= is_open
        # What hardly a past cell calls wound is a tissue that the base does not know.
        shares[within, -1] += 0.02
    else:
        # The box says that a wound is there, so its likeliest part is taken to be one.
        likeliest = float(1 - shares[within, BACKGROUND].min(initial=1))
        shares[within, BACKGROUND] *= _IN_BOX * max(likeliest, 0.2)
    shares[~within] *= ~is_open if is_outline else 0
    shares[~within, BACKGROUND] += 1e-6
    total: Array = shares.sum(axis=2, keepdims=True)
    return shares / total


def _without_specks(labels: Pixels, support: Array) -> Pixels:
    """Drop the patches that are too small or doubtful, beside the clearest, to be a wound."""
    patches, count = ndimage.label(labels != BACKGROUND)
    evidence = np.bincount(patches.ravel(), support.ravel() ** 2, count + 1)
    evidence[0] = 0
    is_speck = evidence < max(0.05 * evidence.max(), CELL**2 / 8)
    return np.where(is_speck[patches], np.uint8(BACKGROUND), labels)


def _without_holes(labels: Pixels, shares: Array, options: Pixels, is_open: Array) -> Pixels:
    """What the open wound encloses is wound too, unless the vote for skin is clear."""
    region = np.isin(labels, options[is_open])
    holes = ndimage.binary_fill_holes(region) & ~region
    votes = shares[holes] * is_open
    labels[holes] = np.where(votes.sum(axis=1) > 0.15, options[votes.argmax(axis=1)], labels[holes])
    return labels


def assess_photo(
    record: WoundPhoto, model: TissueModel, tissues: Tissues, own: Sequence[int]
) -> Assessment:
    frame, details = record.frame(model.side, model.extent), record.details
    pixels = frame.cut(record.photo.pixels)
    features = model.embedding.features(pixels)
    points, colours, _ = model.describe(features)
    votes, within, inside = vote(model, points, own), None, None
    if record.guide:
        left, top, right, bottom = record.guide
        corners = details.outline or [(left, top), (right, top), (right, bottom), (left, bottom)]
        within = polygon_region(corners, frame)
        inside = cell_means(within, CELL) > 0.25
    lab = fine_colours(pixels)
    unknown = unknown_cells(model, tissues, votes.shares.argmax(axis=2), features, inside)
    shares = refined(np.dstack([votes.shares * ~unknown[..., None], unknown]), colours, lab)
    options = np.array([*range(model.classes), UNKNOWN], np.uint8)
    is_open = tissues.is_open(options)
    if within is not None:
        shares = _guided(shares, is_open, within, bool(details.outline))
    labels, support = options[shares.argmax(axis=2)], np.maximum.reduce(np.moveaxis(shares, 2, 0))
    if not details.outline:
        labels = _without_specks(labels, 1 - shares[..., BACKGROUND])
        labels = _without_holes(labels, shares, options, is_open)
    given = given_labels(record, frame)
    if within is not None:
        given[~within & tissues.is_open(given)] = BACKGROUND
    is_given = given != UNLABELLED
    labels, support = np.where(is_given, given, labels), np.where(is_given, 1, support)
    region, found = tissues.is_open(labels), labels != BACKGROUND
    size, outline = measure(region, frame)
    if details.outline and record.guide:
        close = Frame.over(frame.size, record.guide, 512)
        size, outline = measure(polygon_region(details.outline, close), close)
    # Pixels whose vote is split may fall either way in the next photo, as may the very edge.
    wound = shares @ is_open.astype(np.float32)
    split = 0 if details.outline else int(((abs(wound - 0.5) < 0.2) & ~is_given).sum())
    errors = (
        split / 2 * np.prod(frame.step),
        size.perimeter * frame.step[0] / 2,
        _SCALE_ERROR * size.area,
    )
    size = replace(size, area_error=float(np.linalg.norm(errors))).scaled(details.pixels_per_cm)
    counts, total = np.bincount(labels.ravel(), minlength=256), max(int(found.sum()), 1)
    pixel_area = float(np.prod(frame.step)) / (details.pixels_per_cm or 1) ** 2
    assessment = Assessment(
        record,
        tissues,
        frame,
        labels,
        size,
        outline,
        {tissues.name(n): float(counts[n] / total) for n in [*model.learned, UNKNOWN]},
        float(counts[UNKNOWN] / max(region.sum(), 1)),
        0 if details.outline or details.has_mask else dark_beside(region, lab) * pixel_area,
        float(support[found & (labels != UNKNOWN)].sum() / total if found.any() else support.min()),
        [],
        model,
        votes,
    )
    return replace(assessment, notes=_notes(assessment, region))


def _notes(assessment: Assessment, region: Array) -> list[str]:
    details, parts = assessment.details, ndimage.label(region)[1]
    around = [t.name for t in assessment.tissues.listed[1:] if not t.is_open]
    around = [name for name in around if assessment.shares.get(name)]
    notes = {
        "No open wound was found. If there is one, give its box or outline.": not region.any(),
        "There is no scale: sizes are in pixels, and cannot be compared between photos.": (
            details.pixels_per_cm is None
        ),
        f"{assessment.unknown:.0%} of the wound is unlike the learned tissues, and may be one that "
        "this base has not seen, such as necrosis. It counts in the area; look at it yourself.": (
            assessment.unknown > 0.05
        ),
        f"The area leaves out {' and '.join(around)}, as lying around the open wound.": around,
        f"The wound has {parts} parts; length and width are the largest one's.": parts > 1,
        "The wound reaches the edge of what was assessed, so it may be larger.": (
            region[[0, -1]].any() or region[:, [0, -1]].any()
        ),
        "The photo has no colour, by which tissues are mostly told apart.": (
            not np.ptp(assessment.record.photo.pixels[::8, ::8], axis=2).any()
        ),
        "The labels are those of the mask stored with this photo.": details.has_mask,
        "Some cells are as a clinician corrected them.": details.has_corrections,
    }
    return [note for note, applies in notes.items() if applies]
