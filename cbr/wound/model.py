"""All that is fitted from the labelled photos: the learned weights and the cells as cases.

It is one item that names its patients, so erasing any of them removes it. It is then fitted again
from the photos that remain.
"""

from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np

from casebases.errors import CaseBaseError
from casebases.items import Item
from casebases.readers.images import Pixels
from casebases.store import Store
from cbr.progress import Progress
from cbr.wound.cells import Cells, Space
from cbr.wound.embedding import COLOUR_WEIGHTS, Embedding, cell_shares, fit_embedding
from cbr.wound.frame import CELL, Frame, content_box
from cbr.wound.photos import MODEL, Details, WoundPhoto, list_photos, load_photo, owners
from cbr.wound.tissues import SETTINGS, UNLABELLED, Tissues
from signals.grid import Array

#: The weights are fitted on at most this many photos; the cells of all are cases.
MOST_FITTED = 300
#: A unit of colour difference, in the learned coordinates' greatest standard deviations.
_COLOUR_UNIT = 0.03


@dataclass(frozen=True)
class TissueModel:
    embedding: Embedding
    #: The working image's longer side, and the share of it that a learned wound usually spans.
    side: int
    extent: float
    #: The learned coordinates' greatest standard deviation.
    spread: float
    #: The number of labels, with the background.
    classes: int
    #: The revision of each photo whose cells are here.
    taught: dict[str, int]
    cells: Cells

    def describe(self, features: Array) -> tuple[Array, Array, Array]:
        """Each cell's point, colour, and likelihood of being more than background."""
        places, interest = self.embedding.place(features)
        colours = features[..., :3].astype(np.float32)
        points = np.dstack([places / self.spread, colours * COLOUR_WEIGHTS * _COLOUR_UNIT])
        return points.astype(np.float32), colours, interest

    @cached_property
    def space(self) -> Space:
        return Space(self.cells.points)

    @cached_property
    def learned(self) -> list[int]:
        """The labels of the tissues that some cell has."""
        return (np.flatnonzero(self.cells.shares[:, 1:].any(axis=0)) + 1).tolist()

    def cells_of(self, record: WoundPhoto, features: Array | None = None) -> Cells:
        frame = record.frame(self.side, self.extent)
        if features is None:
            features = self.embedding.features(frame.cut(record.photo.pixels))
        points, colours, interest = self.describe(features)
        shares = cell_shares(given_labels(record, frame), self.classes)
        corrected = np.zeros(frame.grid, np.bool_)
        if "corrections" in record.layers:
            corrected = (
                cell_shares(frame.cut(record.layers["corrections"]), self.classes).sum(2) > 0.5
            )
        # Plain background is most of a photo and decides nothing, so few such cells are kept.
        chance = np.where((shares[..., 0] < 1) | corrected, 1, np.clip(5 * interest, 0.02, 1))
        draws = np.random.default_rng(int(record.digest, 16)).random(frame.grid)
        kept = (shares.sum(axis=2) > 0.5) & (draws < chance)
        corners = np.argwhere(kept)[:, ::-1] * CELL
        return Cells(
            points[kept],
            colours[kept],
            shares[kept] / shares[kept].sum(axis=1, keepdims=True),
            1 / chance[kept].astype(np.float32),
            corrected[kept],
            np.full(len(corners), int(record.details.name[1:]), np.int32),
            np.hstack([frame.to_photo(corners), frame.to_photo(corners + CELL)]).astype(np.float32),
        )

    def to_item(self, teachers: list[Details]) -> Item:
        meta = {
            n: v
            for n, v in vars(self).items()
            if n in ("side", "extent", "spread", "classes", "taught")
        }
        return Item(meta | owners(*teachers), self.embedding.to_arrays() | vars(self.cells))

    @classmethod
    def from_item(cls, item: Item) -> "TissueModel":
        cells = Cells(*(item.arrays[part.name] for part in fields(Cells)))
        meta = {part.name: item.meta[part.name] for part in fields(cls) if part.name in item.meta}
        return cls(Embedding.from_arrays(item.arrays), cells=cells, **meta)


def given_labels(record: WoundPhoto, frame: Frame) -> Pixels:
    """The clinicians' labels in a frame: the mask, and corrections over it."""
    labels = np.full(frame.shape, UNLABELLED, np.uint8)
    for layer in ("mask", "corrections"):
        if layer in record.layers:
            cut = frame.cut(record.layers[layer])
            labels = np.where(cut == UNLABELLED, labels, cut)
    return labels


def _extent(record: WoundPhoto) -> float:
    """The share of the photo's longer side that its tissues span."""
    labels = given_labels(record, Frame.over(record.photo.size, content_box(record.photo), 256))
    found = np.argwhere((labels > 0) & (labels != UNLABELLED))
    return float(np.ptp(found, axis=0).max() + 1) / 256 if len(found) else 0


def _fit(store: Store, teachers: list[Details], classes: int, progress: Progress) -> TissueModel:
    masked = [details for details in teachers if details.has_mask]
    chosen = np.unique(np.linspace(0, len(masked) - 1, MOST_FITTED).round().astype(int))
    records = [load_photo(store, masked[i].name) for i in chosen] if masked else []
    extents = [extent for extent in map(_extent, records) if extent]
    if not extents:
        raise CaseBaseError(
            f"{store.path.name} has no mask that shows a tissue. "
            "Teach it with: cbr wound learn BASE IMAGES MASKS --tissue VALUE=NAME"
        )
    # A wound that is a small part of its photo needs the finer grid.
    extent = float(np.median(extents))
    side = 256 if extent > 0.3 else 512
    frames = [record.frame(side, extent) for record in records]
    examples = [
        (frame.cut(record.photo.pixels), given_labels(record, frame))
        for record, frame in zip(records, frames, strict=True)
    ]
    settings = store.item(SETTINGS, "features")
    use_vision = bool(settings and settings.meta["vision"])
    embedding, features = fit_embedding(examples, classes, use_vision, progress)
    sample = [embedding.place(grid)[0] for grid in features[:: len(features) // 20 + 1]]
    spread = np.concatenate([p.reshape(-1, p.shape[2]) for p in sample]).std(axis=0).max()
    none = Cells(*[np.empty(0)] * len(fields(Cells)))
    model = TissueModel(embedding, side, extent, float(spread) + 1e-6, classes, {}, none)
    parts = []
    for done, (record, grid) in enumerate(zip(records, features, strict=True)):
        progress("Keeping cells", done, len(records))
        parts.append(model.cells_of(record, grid))
    taught = {record.details.name: record.details.revision for record in records}
    return replace(model, taught=taught, cells=Cells.joined(parts))


def current_model(store: Store, progress: Progress) -> TissueModel:
    """The stored model, first fitted or brought up to date with the photos if need be."""
    with store.reading():
        teachers = [details for details in list_photos(store) if details.teaches]
        item, classes = store.item(MODEL, "tissue"), len(Tissues.load(store).listed)
    wanted = {details.name: details.revision for details in teachers}
    model = TissueModel.from_item(item) if item else None
    if model and model.taught == wanted and model.classes == classes:
        return model
    if model is None or not model.taught.keys() <= wanted.keys():
        model = _fit(store, teachers, classes, progress)
    stale = [name for name, revision in wanted.items() if model.taught.get(name) != revision]
    cells = model.cells.take(~np.isin(model.cells.photos, [int(name[1:]) for name in stale]))
    cells = replace(cells, shares=np.pad(cells.shares, ((0, 0), (0, classes - model.classes))))
    model, parts = replace(model, classes=classes, taught=wanted), [cells]
    for done, name in enumerate(stale):
        progress("Keeping cells", done, len(stale))
        parts.append(model.cells_of(load_photo(store, name)))
    model = replace(model, cells=Cells.joined(parts))
    with store.change("wound model"):
        # A patient who was erased while this was fitted must not come back in it.
        if {d.name: d.revision for d in list_photos(store) if d.teaches} == wanted:
            store.put(MODEL, "tissue", model.to_item(teachers))
    return model
