"""Teaching a base about wounds, and asking it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from casebases.errors import CaseBaseError, suggest
from casebases.items import Item
from casebases.readers.images import Pixels
from casebases.store import Store
from casebases.values import match_key
from cbr.progress import Progress, silent
from cbr.similarity.images import Likeness, family_numbers
from cbr.wound import vision as dino
from cbr.wound.assessment import Assessment, PastWound, assess_photo
from cbr.wound.frame import CELL, Point
from cbr.wound.healing import Healing, Visit, judge
from cbr.wound.intake import numbers_in, paired, read_visits
from cbr.wound.keeping import Packed, Source, WoundPhotos, looks_of
from cbr.wound.model import TissueModel, current_model
from cbr.wound.photos import LOOKS, MODEL, Details, WoundPhoto
from cbr.wound.tissues import SETTINGS, UNLABELLED, Legend, Tissues, read_labels


@dataclass(frozen=True)
class Lesson:
    """What a base knows after learning."""

    photos: int
    #: How many stored cells each tissue has, the background too.
    cells: dict[str, int]
    tissues: Tissues
    #: The working image's longer side.
    side: int
    vision: bool
    #: Photos without a mask, and masks without a photo.
    skipped: list[Path]


class Wounds(WoundPhotos):
    """Tissue, size and healing from past cases.

    `with Wounds.open("clinic.cbr") as wounds: wounds.assess("heel.jpg", pixels_per_cm=120)`

    `Wounds(reasoner.store)` shares an open base.
    """

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._model: tuple[int, TissueModel] | None = None
        self._looks: tuple[int, list[Details], Likeness] | None = None
        self._visits: dict[str, Visit] = {}

    def model(self, progress: Progress = silent) -> TissueModel:
        """It is fitted again here if a photo that it came from was removed."""
        revision = self.store.revision
        if self._model is None or self._model[0] != revision:
            self._model, self._visits = (revision, current_model(self.store, progress)), {}
        return self._model[1]

    def learn(
        self,
        images: str | Path | None = None,
        masks: str | Path | None = None,
        tissues: Legend | None = None,
        *,
        around: Sequence[str] = (),
        vision: bool | None = None,
        patient: str | None = None,
        progress: Progress = silent,
    ) -> Lesson:
        """Keep photos with their masks, and fit again on all that the base has.

        `images` and `masks` are folders or files. `around` names the tissues that are no part of
        the open wound. `vision` turns DINOv2's features on or off.
        """
        if (images is None) != (masks is None):
            raise CaseBaseError("Give both the photos and their masks.")
        known, stored = self.tissues, self.photos()
        legend = known.read_legend(tissues)
        if around:
            known.set_around(around)
        if vision:
            dino.network()
        pairs, skipped = paired(images, masks) if images and masks else ([], [])
        packed: dict[str, Packed] = {}
        shows_tissue = any(details.has_mask for details in stored)
        for done, (image, mask) in enumerate(pairs):
            progress("Reading photos", done, len(pairs))
            record = self.record(image, stored, patient=patient)
            labels = read_labels(mask, record.photo, legend)
            shows_tissue |= bool(((labels > 0) & (labels != UNLABELLED)).any())
            packed[record.digest] = self.pack(replace(record, layers={"mask": labels}))
        if not shows_tissue:
            raise CaseBaseError("No mask shows a tissue, so there is nothing to learn.")
        with self.store.change("wound learn"):
            self.save(packed.values(), known)
            if vision is not None:
                self.store.put(SETTINGS, "features", Item({"vision": vision}))
            self.store.remove(MODEL)
        model = self.model(progress)
        counts = np.bincount(model.cells.shares.argmax(axis=1), minlength=model.classes).tolist()
        cells, has_vision = (
            dict(zip(known.names, counts, strict=True)),
            model.embedding.projection is not None,
        )
        return Lesson(len(model.taught), cells, known, model.side, has_vision, skipped)

    def assess(
        self, photo: Source, *, similar: int = 3, progress: Progress = silent, **details: Any
    ) -> Assessment:
        """A photo's tissues, size and `similar` past wounds. The photo is not stored."""
        record = self.record(photo, **details)
        found = self._assessed(record, progress)
        if self.store.schema.simulated:
            found.notes.append("This base is simulated, as are the wounds that it learned from.")
        return replace(found, similar=self._similar(found, similar)) if similar > 0 else found

    def _assessed(self, record: WoundPhoto, progress: Progress = silent) -> Assessment:
        details = record.details
        own = self.photos(details.patient) if details.patient else [details] * bool(details.name)
        numbers = [int(one.name[1:]) for one in own]
        return assess_photo(record, self.model(progress), self.tissues, numbers)

    def _similar(self, found: Assessment, count: int) -> list[PastWound]:
        """Other patients' wounds, one photo of each."""
        looks = looks_of(found.record, found.labels, found.frame)
        with self.store.reading():
            if self._looks is None or self._looks[0] != self.store.revision:
                photos = self.photos()
                items = [self.store.item(LOOKS, details.name) or Item() for details in photos]
                rows = np.array([np.concatenate(list(item.arrays.values())) for item in items])
                self._looks = (
                    self.store.revision,
                    photos,
                    Likeness(rows, family_numbers(looks), rows),
                )
            _, photos, likeness = self._looks
        scores = likeness.to(np.concatenate(list(looks.values())))
        patient_key = self.patient_key
        own, past = patient_key(found.details.patient), {}
        for position in np.argsort(-scores, kind="stable").tolist():
            other, who = photos[position], patient_key(photos[position].patient)
            key = (who, match_key(other.wound)) if who else (other.name, "")
            if other.digest != found.record.digest and not (own and who == own) and key not in past:
                past[key] = PastWound(other, float(scores[position]))
        return list(past.values())[:count]

    def add(self, photo: Source, **details: Any) -> Details:
        """Store a photo of a visit, or change a stored one's details, such as its box or scale."""
        return self.add_all([self.record(photo, **details)])[0]

    def add_all(self, records: Iterable[WoundPhoto]) -> list[Details]:
        """Store several of `record`'s photos. All or nothing."""
        return self._keep(
            list({record.digest: self._packed(record) for record in records}.values())
        )

    def add_table(
        self, path: str | Path, tissues: Legend | None = None, progress: Progress = silent
    ) -> list[Details]:
        """Store each row of a table with the `intake.COLUMNS`. All or nothing."""
        rows, folder, known, stored = (
            read_visits(Path(path)),
            Path(path).parent,
            self.tissues,
            self.photos(),
        )
        legend, packed = known.read_legend(tissues), {}
        for done, (place, row) in enumerate(rows):
            progress("Reading photos", done, len(rows))
            try:
                if "photo" not in row:
                    raise CaseBaseError("the photo's file is missing.")
                for name, form in (("box", "X0,Y0,X1,Y1"), ("pixels_per_cm", "NUMBER")):
                    if name in row:
                        numbers = numbers_in(row[name], form)
                        row[name] = numbers if name == "box" else numbers[0]
                mask = row.pop("mask", None)
                record = self.record(folder / row.pop("photo"), stored, **row)
                if mask:
                    record = replace(
                        record, layers={"mask": read_labels(folder / mask, record.photo, legend)}
                    )
                key = record.digest, match_key(record.details.wound)
                if key in packed:
                    raise CaseBaseError("an earlier row has this very photo.")
                packed[key] = self._packed(record)
            except CaseBaseError as error:
                raise CaseBaseError(f"{place}{error}") from error
        return self._keep(list(packed.values()), known, progress)

    def correct(
        self,
        photo: Source,
        points: Sequence[Point],
        tissue: str,
        *,
        new: bool = False,
        **details: Any,
    ) -> Details:
        """Give the cells at some points their right tissue, which may be `new` to the base.

        The photo is stored, and the cells are cases from now on.
        """
        record, model, known = self.record(photo, **details), self.model(), self.tissues
        label, frame = known.label(tissue, new), record.frame(model.side, model.extent)
        cells: Pixels = np.full(frame.grid, UNLABELLED, np.uint8)
        for point in points:
            cells[frame.cell_at(point)] = label
        painted = frame.spread(
            cells.repeat(CELL, 0).repeat(CELL, 1), record.photo.pixels.shape, UNLABELLED
        )
        layer = np.where(painted == UNLABELLED, record.layers.get("corrections", painted), painted)
        record = replace(record, layers=record.layers | {"corrections": layer})
        return self._keep([self._packed(record)], known)[0]

    def correct_mask(
        self, photo: Source, mask: str | Path, tissues: Legend | None = None, **details: Any
    ) -> Details:
        """Give a photo its right mask. Its cells are cases at once; `learn` refits the weights."""
        record, known = self.record(photo, **details), self.tissues
        layers = {"mask": read_labels(Path(mask), record.photo, known.read_legend(tissues))}
        if self.store.listing(MODEL):
            found = self._assessed(replace(record, layers={}))
            answered = found.frame.spread(found.labels, layers["mask"].shape)
            layers["corrections"] = np.where(
                answered == layers["mask"], UNLABELLED, layers["mask"]
            ).astype(np.uint8)
        return self._keep([self.pack(replace(record, layers=layers))], known)[0]

    def _packed(self, record: WoundPhoto) -> Packed:
        if "mask" in record.layers or not self.store.listing(MODEL):
            return self.pack(record)
        found = self._assessed(replace(record, layers={}))
        return self.pack(record, found.labels, found.frame)

    def _keep(
        self, packed: list[Packed], tissues: Tissues | None = None, progress: Progress = silent
    ) -> list[Details]:
        saved = self.save(packed, tissues)
        if any(details.teaches for details in saved):
            self.model(progress)
        return saved

    def track(
        self,
        patient: str,
        wound: str | None = None,
        *,
        target: float = 50,
        progress: Progress = silent,
    ) -> Healing:
        """A wound over its visits. It has stalled unless it shrinks by `target`% in four weeks."""
        if not 0 < target < 100:
            raise CaseBaseError(f"The target is a percentage between 0 and 100, not {target:g}.")
        names = [name for _, name in self.series(patient)]
        if not names:
            raise CaseBaseError(
                f"Patient {patient} has no wound photos. Add one with: cbr wound add"
            )
        if wound is None and len(names) > 1:
            raise CaseBaseError(
                f"Patient {patient} has several wounds; name one: {', '.join(map(repr, names))}."
            )
        photos = [details for details in self.photos(patient, wound) if details.date]
        if not photos:
            raise CaseBaseError(
                f"There is no dated photo of that wound. {suggest(wound or '', names)}"
            )
        self.model(progress)
        visits = self._visits
        for done, details in enumerate(photos):
            progress("Assessing visits", done, len(photos))
            if details.name not in visits:
                visits[details.name] = Visit.of(self._assessed(self.record(details.name)))
        course = [visits[details.name] for details in photos]
        healing = judge(photos[0].patient, photos[0].wound, course, target)
        return replace(healing, simulated=self.store.schema.simulated)
