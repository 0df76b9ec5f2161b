"""Which cells may be wound, yet are like no tissue that was learned.

A vote always names something. Worse, eschar looks like the shadows that masks call background, so
in a base that never saw necrosis its nearest cells are close, and wrong.
"""

from collections.abc import Iterator

import numpy as np
from scipy import ndimage

from cbr.wound.cells import Cells, Space
from cbr.wound.embedding import COLOUR_WEIGHTS
from cbr.wound.model import TissueModel
from cbr.wound.tissues import BACKGROUND, Tissues
from signals.grid import Array, enclosure

#: A colour further than this from all but the rarest cells of a tissue is not that tissue.
_STRANGE = 12.0
#: Fewer than one in a thousand cells of real photos are odder than this.
_ODD = 2.0
#: Eschar lies below these in L, a and b, at the standard exposure.
_DARK, _RED, _YELLOW = (38.0, 26.0, 16.0), 15.0, 20.0


def _strange(cells: Cells, labels: Array, colours: Array, dark: Array) -> Array:
    strange, past_labels = np.zeros(labels.shape, np.bool_), cells.shares.argmax(axis=1)
    for label in np.unique(labels).tolist():
        here, past = labels == label, cells.colours[past_labels == label]
        if not len(past):
            continue
        is_taught = cells.corrected[past_labels == label]
        sample = np.concatenate([past[:: len(past) // 2000 + 1], past[is_taught].repeat(9, axis=0)])
        space = Space(sample * COLOUR_WEIGHTS, 100)
        distances = space.nearest(colours[here] * COLOUR_WEIGHTS, min(len(sample) // 400 + 1, 5))[1]
        strange[here] = distances[:, -1] > _STRANGE
        if label != BACKGROUND and _is_dark(sample).mean() < 0.05:
            strange |= here & dark
    return strange


def _taught(cells: Cells, labels: Array) -> Array:
    """Where the label is one that corrections have taught, which the weights may not know."""
    return np.isin(labels, np.flatnonzero(cells.shares[cells.corrected, 1:].any(axis=0)) + 1)


def _is_dark(colours: Array, light: float = _DARK[0]) -> Array:
    dark: Array = (colours[..., 0] < light) & (colours[..., 1] < _RED) & (colours[..., 2] < _YELLOW)
    return dark


def _patches(suspect: Array) -> Iterator[tuple[Array, Array]]:
    """Each patch that keeps clear of the frame's edge, as a backdrop does not, and its rim."""
    numbers = ndimage.label(suspect)[0]
    for number, (rows, columns) in enumerate(ndimage.find_objects(numbers), 1):
        if (
            rows.start
            and columns.start
            and rows.stop < len(numbers)
            and columns.stop < numbers.shape[1]
        ):
            patch = numbers == number
            yield patch, ndimage.maximum_filter(patch, 5) & ~patch


def unknown_cells(
    model: TissueModel, tissues: Tissues, labels: Array, features: Array, inside: Array | None
) -> Array:
    """`labels` are the vote's; `inside` marks the cells within a clinician's box."""
    colours = features[..., :3].astype(np.float32)
    dark, is_tissue, is_open = _is_dark(colours), labels != BACKGROUND, tissues.is_open(labels)
    strange = _strange(model.cells, labels, colours, dark)
    strange |= (model.embedding.oddness(features) > _ODD) & ~_taught(model.cells, labels)
    if strange.mean() > 0.6:
        return strange
    unknown: Array = (strange & is_open) | ((dark | strange) & ~is_open & enclosure(is_open))
    if inside is not None and (dark | strange)[inside].sum() > 0.6 * inside.sum():
        unknown |= (dark | strange) & ~is_open & inside
    # Eschar may touch a shadow or lie on dark skin: it parts from them at some darkness, or
    # once thin bridges are cut.
    suspects = [strange, *(_is_dark(colours, light) for light in _DARK)]
    suspects += [ndimage.binary_opening(suspect, np.ones((3, 3), bool)) for suspect in suspects[1:]]
    for suspect in suspects:
        for patch, rim in _patches(suspect):
            around, light = np.median(colours[rim][:, 0]), np.median(colours[patch][:, 0])
            if around <= 1.5 * light and (suspect is not strange or dark[patch].any()):
                continue
            is_beside = is_open[rim | patch].sum() > 0.15 * rim.sum() or is_tissue[rim].mean() > 0.6
            is_boxed = inside is not None and inside[patch].sum() > max(0.8 * patch.sum(), 3)
            # Away from the wound, most dark patches are shadows and gaps between the toes.
            is_alone = (
                patch.sum() >= max(is_open.sum(), 4)
                and around > _DARK[0]
                and _is_skin(colours[rim]).mean() > 0.8
            )
            if is_beside or is_boxed or is_alone:
                unknown |= patch & ~is_open
    return unknown


def dark_beside(region: Array, lab: Array) -> float:
    """How many working pixels near the wound, but not of it, are as dark as eschar.

    In one photo they may be a shadow. If they grow as the wound shrinks, they may be the wound.
    """
    halved = region[::2, ::2]
    reach = round(np.sqrt(halved.sum())) + 6
    near = ndimage.maximum_filter(halved, 2 * reach + 1) & ~halved
    return 4.0 * int((near & _is_dark(np.moveaxis(lab, 0, 2), _DARK[1])).sum())


def _is_skin(colours: Array) -> Array:
    """Skin of every tone has a hue between magenta-red and yellow."""
    hue = np.degrees(np.arctan2(colours[:, 2], colours[:, 1]))
    skin: Array = (hue > -25) & (hue < 100) & (np.hypot(colours[:, 1], colours[:, 2]) > 6)
    return skin
