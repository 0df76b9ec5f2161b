"""From the votes of similar past cells to a label for each pixel."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image

from casebases.readers.images import Pixels
from cbr.wound.cells import Space
from cbr.wound.embedding import COLOUR_WEIGHTS
from cbr.wound.frame import CELL
from cbr.wound.model import TissueModel
from signals.colour import steadied, to_lab
from signals.grid import Array, resampled

NEIGHBOURS = 25
#: Missing wound is the worse mistake, and background is most of every photo.
BACKGROUND_WEIGHT = 0.4
#: A correction has half of the vote at this distance from it. It reaches further on its own
#: patient, and for a tissue that only corrections have taught.
_REACH, _WIDE_REACH = 0.25, 0.5


@dataclass(frozen=True)
class Votes:
    """For each [row, column]: the past cells that were retrieved, and what they say."""

    positions: Array
    distances: Array
    #: Each one's part of the vote.
    weights: Array
    #: The vote for each label.
    shares: Array


def vote(model: TissueModel, points: Array, own: Sequence[int]) -> Votes:
    """`own` numbers the stored photos of the same patient."""
    cells, flat = model.cells, points.reshape(-1, points.shape[2])
    positions, distances = model.space.nearest(flat, NEIGHBOURS)
    lean = 1 - (1 - BACKGROUND_WEIGHT) * cells.shares[:, 0]
    weights = (cells.weights * lean)[positions] / (distances + 0.05)
    weights /= weights.sum(axis=1, keepdims=True)
    if len(corrected := np.flatnonzero(cells.corrected)):
        is_new = cells.shares[corrected] @ ~cells.shares[~cells.corrected].any(axis=0) > 0.5
        is_wide = is_new | np.isin(cells.photos[corrected], own)
        # Among thousands of cells that say otherwise a correction would never be heard.
        for some, reach in ((corrected[~is_wide], _REACH), (corrected[is_wide], _WIDE_REACH)):
            if len(some):
                nearest, distance = Space(cells.points[some], model.space.width).nearest(flat, 1)
                say = np.clip(1.5 - distance / reach, 0, 1)
                positions = np.hstack([some[nearest], positions])
                distances = np.hstack([distance, distances])
                weights = np.hstack([say, (1 - say) * weights])
    shares = np.einsum("qk,qkt->qt", weights.astype(np.float32), cells.shares[positions])
    parts = positions, distances, weights, shares
    return Votes(*(part.reshape(*points.shape[:2], -1) for part in parts))


def fine_colours(pixels: Pixels) -> Array:
    """L, a and b planes at the standard exposure, and half the working resolution."""
    return to_lab(np.asarray(Image.fromarray(steadied(pixels)).reduce(2)))


def refined(shares: Array, colours: Array, lab: Array) -> Array:
    """Each pixel's shares, from nearby cells of like colour, so that edges follow the photo."""
    reach, fine = 2, CELL // 2
    rows, columns, classes = shares.shape
    lab = (lab * COLOUR_WEIGHTS[:, None, None]).reshape(3, rows, fine, columns, fine)
    lab = np.ascontiguousarray(lab.transpose(0, 2, 4, 1, 3))
    padding = ((0, 0), (reach, reach), (reach, reach))
    colours = np.pad(np.moveaxis(colours * COLOUR_WEIGHTS, 2, 0), padding, "edge")
    shares = np.pad(np.moveaxis(shares, 2, 0), padding, "edge")
    within = (np.arange(fine, dtype=np.float32) + 0.5) / fine - 0.5 + reach
    total = np.zeros((classes, *lab.shape[1:]), np.float32)
    for down, across in np.ndindex(2 * reach + 1, 2 * reach + 1):
        window = np.s_[:, None, None, down : down + rows, across : across + columns]
        nearness = np.exp(-((within - down)[:, None] ** 2 + (within - across) ** 2) / 4.5)
        unlike = 1 + ((lab - colours[window]) ** 2).sum(axis=0) / 36
        total += nearness[..., None, None] / (unlike * unlike) * shares[window]
    total /= total.sum(axis=0)
    halved = total.transpose(3, 1, 4, 2, 0).reshape(rows * fine, -1, classes)
    return resampled(halved, (rows * CELL, columns * CELL))
