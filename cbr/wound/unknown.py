"""Which cells may be wound, yet are like no tissue that was learned.

A vote always names something. Worse, eschar looks like the shadows that masks call background, so
in a base that never saw necrosis its nearest cells are close, and wrong.
"""

import numpy as np
from scipy import ndimage

from cbr.wound.cells import Cells, Space
from cbr.wound.embedding import COLOUR_WEIGHTS
from cbr.wound.tissues import BACKGROUND, Tissues
from signals.grid import Array, enclosure

#: A colour further than this from all but the rarest cells of a tissue is not that tissue.
_STRANGE = 12.0
#: Eschar is darker than this L, and greyer than this chroma, at the standard exposure.
_DARK, _GREY = 36.0, 24.0
_TOUCHING = np.ones((3, 3), np.bool_)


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


def _is_dark(colours: Array) -> Array:
    dark: Array = (colours[..., 0] < _DARK) & (np.hypot(colours[..., 1], colours[..., 2]) < _GREY)
    return dark


def unknown_cells(
    cells: Cells, tissues: Tissues, labels: Array, colours: Array, inside: Array | None
) -> Array:
    """`labels` are the vote's; `inside` marks the cells within a clinician's box."""
    dark, is_tissue = _is_dark(colours), labels != BACKGROUND
    strange, is_open = _strange(cells, labels, colours, dark), tissues.is_open(labels)
    unknown: Array = strange & is_tissue
    suspect = (dark | strange) & ~is_open
    unknown |= suspect & enclosure(is_tissue)
    edge = np.ones(labels.shape, np.bool_)
    edge[1:-1, 1:-1] = False
    patches, count = ndimage.label(suspect & (True if inside is None else inside))
    for number in range(1, count + 1):
        patch = patches == number
        rim = ndimage.binary_dilation(patch, _TOUCHING, 2) & ~patch
        if not rim.any():
            # Nothing in the photo is like anything learned.
            unknown |= patch & strange
            continue
        if (patch & edge).any() and is_open[rim].mean() < 0.25:
            # The backdrop, unless the clinician's box is mostly this.
            if inside is not None and patch.sum() > inside.sum() / 2:
                unknown |= patch
            continue
        stands_out = strange[patch].mean() > 0.5 or (
            np.median(colours[rim][:, 0]) > 1.5 * np.median(colours[patch][:, 0])
        )
        is_beside = is_open[rim].mean() > 0.1 or is_tissue[rim].mean() > 0.3
        is_alone = (
            patch.sum() >= max(0.5 * is_open.sum(), 4) and _is_skin(colours[rim]).mean() > 0.8
        )
        if is_beside or (stands_out and (is_alone or inside is not None)):
            unknown |= patch
    return unknown


def _is_skin(colours: Array) -> Array:
    """Skin of every tone has a hue between magenta-red and yellow."""
    hue = np.degrees(np.arctan2(colours[:, 2], colours[:, 1]))
    skin: Array = (hue > -25) & (hue < 90) & (np.hypot(colours[:, 1], colours[:, 2]) > 6)
    return skin
