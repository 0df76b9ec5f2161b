"""Images as rows of numbers."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from casebases.errors import CaseBaseError, suggest
from casebases.readers.images import as_photo
from signals.grid import Array
from signals.images import image_features

FAMILIES = ("colour", "co-occurrence", "patterns", "wavelets")


class TextureFeatures(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Colour, co-occurrence, local binary pattern and wavelet features, a row for each image.

    `X` holds file paths or arrays of any sizes, as a list, a stack or one column of a DataFrame.
    A missing image gives a row of NaN. Nothing is fitted.

    >>> TextureFeatures(["wavelets"]).fit_transform(np.zeros((2, 32, 32))).shape
    (2, 36)
    """

    def __init__(self, families: tuple[str, ...] | list[str] = FAMILIES) -> None:
        self.families = families

    def fit(self, X: Any, y: Any = None) -> Self:
        self.feature_names_out_ = self.get_feature_names_out()
        return self

    def transform(self, X: Any) -> Array:
        if getattr(X, "ndim", 1) == 2:
            if X.shape[1] != 1:
                raise CaseBaseError(f"X must be a list or one column of images, not {X.shape}.")
            X = np.asarray(X)[:, 0]
        images = list(X)
        rows = np.full((len(images), len(self.get_feature_names_out())), np.nan)
        for row, image in zip(rows, images, strict=True):
            if image is not None and not isinstance(image, float):
                described = image_features(as_photo(image).pixels)
                row[:] = np.concatenate([described[name] for name in self.families])
        return rows

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        blank = image_features(np.zeros((1, 1, 3), np.uint8))
        for name in self.families or [""]:
            if name not in blank:
                raise CaseBaseError(f"There is no family {name!r}. {suggest(name, blank)}")
        names = [f"{name}_{i}" for name in self.families for i in range(len(blank[name]))]
        return np.array(names, dtype=object)
