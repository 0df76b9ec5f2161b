"""Where each cell lies in the space in which past cells are retrieved.

Two first networks, each fitted on half of the photos, guess the tissues. Their guesses around a
cell are its context, which a last network weighs with its own features. That one is fitted on
guesses for photos that the guesser never saw, so it learns how far to trust them.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields

import numpy as np
from PIL import Image
from scipy import ndimage

from casebases.readers.images import Pixels
from cbr.progress import Progress
from cbr.wound import vision
from cbr.wound.frame import CELL
from cbr.wound.metric import Metric, fit_metric
from signals.colour import relit
from signals.grid import Array, blurred, cell_histograms, enclosure, resampled
from signals.images import CONTEXT, OWN_FEATURES, cell_features

#: Scales L, a and b: shade says less about a tissue than hue does.
COLOUR_WEIGHTS = np.array([0.6, 1, 1], np.float32)
_PATCH_COMPONENTS = 128
#: Photos are shown again, in other light and at other sizes, until there are this many cells.
_ENOUGH_CELLS = 300_000


def cell_shares(labels: Pixels, classes: int) -> Array:
    """The share of each cell's pixels that has each label; they add to less where unlabelled."""
    return cell_histograms(np.minimum(labels, classes), classes + 1, CELL)[..., :classes]


def _with_context(features: Array, guesses: Array) -> Array:
    around = [blurred(guesses, sigma) for sigma in CONTEXT]
    tissues = np.dstack([around[0][..., 1:], around[0][..., 1:].sum(axis=-1)])
    strongest = tissues.max(axis=(0, 1))
    context = [
        guesses,
        *around,
        enclosure(tissues),
        np.broadcast_to(strongest, tissues.shape),
        tissues / (strongest + 0.01),
        ndimage.maximum_filter(tissues, (5, 5, 1)),
    ]
    # A cell's colour against each tissue's colour in this very photo.
    colours, weights = features[..., :3].astype(np.float32), guesses**2
    usual = np.einsum("yxt,yxc->tc", weights, colours) / (weights.sum(axis=(0, 1))[:, None] + 1e-3)
    differences = (colours[:, :, None] - usual).reshape(*colours.shape[:2], -1)
    return np.dstack([features, np.sqrt(np.dstack(context)), differences])


def _features(pixels: Pixels, patches: Array | None) -> Array:
    features = cell_features(pixels, CELL)
    if patches is not None:
        features = np.dstack([features, resampled(patches, features.shape)])
    return features.astype(np.float16)


def _patches(pixels: Pixels) -> Array:
    return vision.patch_features(pixels, (pixels.shape[0] // CELL, pixels.shape[1] // CELL))


@dataclass(frozen=True)
class Embedding:
    guessers: tuple[Metric, Metric]
    metric: Metric
    #: Reduces DINOv2's features; None without them.
    projection: Array | None

    def features(self, pixels: Pixels) -> Array:
        if self.projection is None:
            return _features(pixels, None)
        return _features(pixels, _patches(pixels) @ self.projection)

    def place(self, features: Array) -> tuple[Array, Array]:
        """Each cell's learned coordinates, and how likely it looks to be more than background."""
        guesses = sum(guesser.shares(features) for guesser in self.guessers) / 2
        places = self.metric.place(_with_context(features, np.asarray(guesses)))
        return places, 1 - self.metric.shares_at(places)[..., 0]

    def oddness(self, features: Array) -> Array:
        """How far each cell's own colour and texture lie from the learned cells', in deviations."""
        scores = self.guessers[0].standardised(features)[..., :OWN_FEATURES]
        oddness: Array = np.sqrt((scores * scores).mean(axis=2))
        return oddness

    def to_arrays(self) -> dict[str, Array]:
        networks = enumerate([*self.guessers, self.metric])
        arrays = {f"{n} {name}": a for n, net in networks for name, a in vars(net).items()}
        return arrays | ({} if self.projection is None else {"projection": self.projection})

    @classmethod
    def from_arrays(cls, arrays: dict[str, Array]) -> "Embedding":
        first, second, last = (
            Metric(*(arrays[f"{n} {part.name}"] for part in fields(Metric))) for n in range(3)
        )
        return cls((first, second), last, arrays.get("projection"))


def _reduced_patches(photos: Sequence[Pixels], progress: Progress) -> tuple[Array, list[Array]]:
    patches = []
    for done, pixels in enumerate(photos):
        progress("Reading photos with DINOv2", done, len(photos))
        patches.append(_patches(pixels))
    step = len(photos) // 16 + 1
    sample = np.concatenate([grid.reshape(-1, grid.shape[2])[::step] for grid in patches])
    axes = np.linalg.eigh(np.cov(sample, rowvar=False, dtype=np.float32))[1]
    projection = np.ascontiguousarray(axes[:, -_PATCH_COMPONENTS:])
    return projection, [grid @ projection for grid in patches]


def _retaken(pixels: Pixels, labels: Pixels, random: np.random.Generator) -> tuple[Pixels, Pixels]:
    zoom = random.uniform(0.6, 1.25)
    height, width = (max(round(side * zoom / CELL), 2) * CELL for side in labels.shape)
    pixels = np.asarray(Image.fromarray(pixels).resize((width, height)))
    labels = np.asarray(Image.fromarray(labels).resize((width, height), Image.Resampling.NEAREST))
    return relit(pixels, np.exp(random.normal(0, 0.1, 3)), np.exp(random.normal(0, 0.15))), labels


def _fit(
    views: Iterable[tuple[Array, Array]], keep: float, steps: int, seed: int, dropout: float
) -> Metric:
    """Fit on the labelled cells, keeping only a share of the plain background."""
    random, features, shares = np.random.default_rng(seed), [], []
    for grid, truth in views:
        labelled = truth.sum(axis=-1)
        chosen = (labelled >= 0.5) & ((truth[..., 0] < 1) | (random.random(labelled.shape) < keep))
        features.append(grid[chosen].astype(np.float16))
        shares.append(truth[chosen] / labelled[chosen, None])
    return fit_metric(
        np.concatenate(features), np.concatenate(shares), steps, seed=seed, dropout=dropout
    )


def fit_embedding(
    examples: Sequence[tuple[Pixels, Pixels]], classes: int, use_vision: bool, progress: Progress
) -> tuple[Embedding, list[Array]]:
    """Fit on working images and their labels. Each image's features are given back too."""
    projection, patches = None, None
    if use_vision:
        projection, patches = _reduced_patches([pixels for pixels, _ in examples], progress)
    cells = sum(labels.size for _, labels in examples) // CELL**2
    random, takes = np.random.default_rng(0), int(np.clip(_ENOUGH_CELLS / cells, 2, 4))
    views, halves = [], []
    for number, example in enumerate(examples):
        progress("Describing cells", number, len(examples))
        for take in range(takes):
            pixels, labels = _retaken(*example, random) if take else example
            features = _features(pixels, patches[number] if patches else None)
            views.append((features, cell_shares(labels, classes)))
            # Neighbouring files often show one wound, so they stay together.
            halves.append(number // 4 % 2 if len(examples) >= 16 else take % 2)
    tissue = sum(float(shares[..., 1:].sum()) for _, shares in views) / (takes * cells)
    keep, steps = float(np.clip(15 * tissue, 0.05, 0.5)), int(np.clip(cells / 50, 100, 4000))
    # DINOv2's features could tell the training photos apart, so more are dropped at each step.
    guessers, dropout = [], 0.45 if use_vision else 0.2
    for half in (0, 1):
        progress("Learning weights", half, 4)
        others = (view for view, own in zip(views, halves, strict=True) if own != half)
        guessers.append(_fit(others, keep, steps // 2, seed=half, dropout=dropout))
    progress("Learning weights", 2, 4)
    in_context = (
        (_with_context(features, guessers[half].shares(features)), shares)
        for (features, shares), half in zip(views, halves, strict=True)
    )
    metric = _fit(in_context, keep, steps, seed=2, dropout=dropout)
    embedding = Embedding((guessers[0], guessers[1]), metric, projection)
    return embedding, [features for features, _ in views[::takes]]
