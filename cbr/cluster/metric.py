"""Learning the metric from the constraints.

First the clusters' common covariance is estimated, with the constraints steering who is in which.
Then the rule that this gives is tuned to make the constraints likely, so that it holds for the
cases that no constraint touches.
"""

import numpy as np

from cbr.cluster import kernels
from cbr.cluster.kmeans import fence, restarts
from cbr.cluster.links import Ints, Links
from cbr.cluster.rule import Rule, chances
from cbr.cluster.space import Points
from cbr.similarity.comparers import Floats

_ROUNDS, _SWEEPS, _MOST_STEPS = 4, 4, 40
#: With this many constraints, the metric is halfway from the plain one to the estimated one.
_HALFWAY = 2
#: The chance that a constraint has a reason that the records do not show.
_EXCEPTIONS = 0.01
_WILD = 3.0
_PENALTY, _BIAS_PENALTY = 2.0, 0.2


def beliefs(scores: Floats, links: Links, doubt: float = 1e-9) -> Floats:
    """Log-scores, once each case has heard from those that it is linked to."""
    believed = np.array(scores, order="C")
    kernels.propagate(believed, links.first, links.second, links.together(doubt), _SWEEPS)
    return believed


class Learner:
    """Fits rules to a sample of the cases that holds the constrained ones."""

    def __init__(self, points: Points, links: Links, k: int) -> None:
        self.points, self.links, self.k = points, links, k
        self.dense, self.gaps = points.dense(), points.gaps.astype(np.float64)
        # One wild case would otherwise decide the covariance: draw it in to the others.
        lengths = np.linalg.norm(self.dense, axis=1, keepdims=True)
        self.dense /= np.maximum(lengths / fence(lengths[:, 0], _WILD), 1)
        self.total = self.dense.T @ self.dense / points.size
        self.ends = np.column_stack([links.first, links.second]).ravel()
        self.evidence = float(links.confidence.sum())
        self.trust = self.evidence / (self.evidence + _HALFWAY)

    def scores(self, rule: Rule) -> Floats:
        return self.dense @ rule.weights + self.gaps @ rule.gaps + rule.bias

    def discriminant(self, shares: Floats) -> Rule:
        """The nearest-centre rule under the covariance within the clusters of these shares."""
        columns, size = len(self.total), self.points.size
        sizes, sums = shares.sum(axis=0) + 1e-3, self.dense.T @ shares
        known = (sizes[None] - self.gaps.T @ shares)[self.points.parts]
        within = self.total - (sums / sizes) @ sums.T / size
        shrink = 1 - self.trust * (1 - min(0.9, 0.03 + 4 * columns / size))
        usual = max(np.trace(within) / columns, 1e-6)
        spread = (1 - shrink) * within + shrink * usual * np.eye(columns)
        rule = Rule.nearest(self.points, (sums / known).T + self.points.means, spread)
        return rule._replace(bias=rule.bias + self.trust * np.log(sizes / size))

    def learn(self, labels: Ints) -> tuple[float, Rule]:
        """From a first grouping to a rule, with its penalised loss on the constraints."""
        rule = self.discriminant(np.eye(self.k)[labels])
        for _ in range(_ROUNDS):
            rule = self.discriminant(chances(beliefs(self.scores(rule), self.links)))
        loss, rule = self._tuned(rule)
        return loss, self._revived(rule)

    def _tuned(self, rule: Rule) -> tuple[float, Rule]:
        """The rule, sharpened or blunted, plus a penalised correction."""
        from scipy.optimize import minimize

        design = np.column_stack([self.dense[self.ends], np.ones(len(self.ends))])
        given, together = self.scores(rule)[self.ends], self.links.together(_EXCEPTIONS)
        penalties = np.append(np.full(len(self.total), _PENALTY), _BIAS_PENALTY)[:, None]
        # A few exceptions must not blunt a rule that all the other cases support.
        firmness, slopes = 0.5 + 20 / self.evidence, np.empty_like(given)

        def loss(values: Floats) -> tuple[float, Floats]:
            sharpness, change = np.exp(min(values[0], 20)), values[1:].reshape(-1, self.k)
            total = kernels.link_loss(sharpness * given + design @ change, together, slopes)
            pull, gradient = penalties * change, np.empty_like(values)
            gradient[0] = sharpness * np.vdot(slopes, given) + firmness * values[0]
            gradient[1:] = (design.T @ slopes + pull).ravel()
            return total + float(np.vdot(pull, change) + firmness * values[0] ** 2) / 2, gradient

        # It starts blunt, since a rule that is sure of a mistake feels no pull from it.
        margin = np.median(np.diff(np.sort(given)[:, -2:]))
        start = np.append(-np.log(max(np.e, margin / 2)), np.zeros(penalties.size * self.k))
        options = {"maxiter": _MOST_STEPS, "ftol": 1e-4}
        found = minimize(loss, start, jac=True, method="L-BFGS-B", options=options)
        rule, change = rule.times(np.exp(found.x[0])), found.x[1:].reshape(-1, self.k)
        return found.fun, Rule(rule.weights + change[:-1], rule.gaps, rule.bias + change[-1])

    def _revived(self, rule: Rule) -> Rule:
        """Widen any cluster that the constraints, which may not concern it, have squeezed out."""
        scores, bias = self.scores(rule), rule.bias.copy()
        least = max(1, self.points.size // (20 * self.k))
        for label in np.flatnonzero(np.bincount(scores.argmax(axis=1), minlength=self.k) < least):
            lift = np.sort(scores.max(axis=1) - scores[:, label])[least - 1] + 1e-9
            scores[:, label] += lift
            bias[label] += lift
        return rule._replace(bias=bias)

    def reweighted(self, random: np.random.Generator) -> Ints:
        """A grouping that stresses the attributes in which must-linked cases differ least."""
        must, by_part = self.links.only(self.links.must), self.points.by_part
        usual = 2 * by_part(np.diag(self.total)) + 1e-9
        seen = by_part(must.confidence @ (self.dense[must.first] - self.dense[must.second]) ** 2)
        ratios = usual * (must.confidence.sum() + _HALFWAY) / (seen + _HALFWAY * usual)
        return self._k_means(self.dense * np.sqrt(ratios)[self.points.parts], random)

    def _k_means(self, numbers: Floats, random: np.random.Generator) -> Ints:
        count, no_codes = numbers.shape[1], np.empty((len(numbers), 0), np.int32)
        flat = Points(np.ascontiguousarray(numbers), no_codes, np.arange(count), np.zeros(count))
        return restarts(flat, self.k, 2, random)[0].labels

    def hinted(self, random: np.random.Generator) -> Ints:
        """A grouping along the directions in which must-links agree and cannot-links differ.

        It finds a split that the expert means and that k-means, drawn to a plainer one, does not.
        """
        links, scale = self.links, 1 / np.sqrt(np.diag(self.total) + 0.1)
        signs = np.where(links.must, 1, -1 / max(self.k - 1, 1)) * links.confidence
        agreement = (self.dense[links.first].T * signs) @ self.dense[links.second]
        directions = np.linalg.eigh(scale * (agreement + agreement.T) * scale[:, None])[1]
        return self._k_means(self.dense @ (scale[:, None] * directions[:, 1 - self.k :]), random)
