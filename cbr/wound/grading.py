"""Grading an image by its texture, from the graded images of a case base."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from casebases.errors import CaseBaseError
from casebases.readers.images import as_photo
from casebases.table import Table
from cbr.retrieve.outcomes import outcomes_of
from cbr.wound.cells import Space
from cbr.wound.frame import checked_box
from cbr.wound.metric import fit_metric
from cbr.wound.pictures import picture
from signals.grid import Array
from signals.images import image_features

_NETWORKS = 4
#: An image further from its nearest than this many times the base's widest gaps is unlike them.
_UNLIKE = 1.5


@dataclass(frozen=True)
class Grade:
    #: None when the image is unlike the base's.
    grade: str | None
    votes: dict[str, float]
    #: The id, grade and similarity of each case that voted.
    cases: list[tuple[str, str, float]]

    def to_dict(self) -> dict[str, Any]:
        cases = [{"id": i, "grade": g, "similarity": s} for i, g, s in self.cases]
        return {"grade": self.grade, "votes": self.votes, "cases": cases}


class Grader:
    """Weights are learned from a table's images and outcome; the nearest images then vote."""

    def __init__(self, table: Table, outcome: str | None = None) -> None:
        images = [a.name for a in table.schema.features if a.kind == "image"]
        attribute = table.schema.outcome(outcome)
        if not images or attribute is None or attribute.kind == "number":
            raise CaseBaseError(
                "Grading needs a column of images, and an outcome that is a category or an "
                "ordinal. Import them with: cbr import BASE TABLE --outcome GRADE"
            )
        outcomes = outcomes_of(table, attribute)
        used = outcomes.counted & table[images[0]].known
        self.table, self.classes = table.take(used), outcomes.classes
        self.grades = outcomes.values[used].astype(np.intp)
        if len(np.unique(self.grades)) < 2:
            raise CaseBaseError("Grading needs images of at least two grades.")
        features = np.array([self._stored(images[0], place) for place in range(len(self.table))])
        shares = np.eye(len(self.classes))[self.grades]
        self.metrics = [
            fit_metric(features, shares, 150, seed=seed, hidden=64, dropout=0.4)
            for seed in range(_NETWORKS)
        ]
        self.space = Space(self._placed(features))
        looks = self.metrics[0].standardised(features)
        self.looks = Space(looks, 10)
        gaps = self.looks.nearest(looks[:: len(looks) // 100 + 1], 2)[1][:, -1]
        self.reach = _UNLIKE * float(np.quantile(gaps, 0.95))

    def _stored(self, name: str, position: int) -> Array:
        item = self.table.resources.item("features", str(self.table[name].value(position)))
        if item is None:
            raise CaseBaseError(f"The base lacks the image of case {self.table.id(position)}.")
        return np.concatenate(list(item.arrays.values()))

    def _placed(self, features: Array) -> Array:
        return np.hstack([metric.place(features) for metric in self.metrics])

    def grade(self, source: Any, box: Any = None, k: int = 15) -> Grade:
        """Grade an image, or a box of it."""
        if k < 1:
            raise CaseBaseError(f"k must be 1 or more, not {k}.")
        photo = as_photo(source)
        pixels = photo.pixels
        if box is not None:
            box = checked_box(box, photo.size)
            side = max(
                round(max(box[2] - box[0], box[3] - box[1]) * pixels.shape[1] / photo.size[0]), 4
            )
            pixels = np.asarray(picture(photo, side, side, box))
        features = np.concatenate(list(image_features(pixels).values()))[None]
        positions, distances = (part[0] for part in self.space.nearest(self._placed(features), k))
        weights = 1 / (distances / self.space.width + 0.01) ** 2
        votes = np.bincount(self.grades[positions], weights / weights.sum(), len(self.classes))
        is_like = (
            self.looks.nearest(self.metrics[0].standardised(features), 1)[1][0, 0] <= self.reach
        )
        return Grade(
            self.classes[int(votes.argmax())] if is_like else None,
            dict(zip(self.classes, votes.tolist(), strict=True)),
            [
                (self.table.id(p), self.classes[self.grades[p]], 0.5 ** (d / self.space.width))
                for p, d in zip(positions.tolist(), distances.tolist(), strict=True)
            ],
        )
