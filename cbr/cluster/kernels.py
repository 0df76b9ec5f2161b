"""The compiled loops of clustering. Centres are [cluster, column]; a gap adds no distance."""

from typing import Any

import numpy as np

from cbr.compiled import kernel

#: Lloyd's iterations stop when no more than this share of the cases move.
_SETTLED = 2e-4
_MOST_ITERATIONS = 100


@kernel
def distances(points: Any, centre: Any, out: Any) -> None:
    """Each case's squared distance from one centre."""
    numbers, codes, parts = points.numbers, points.codes, points.parts
    lengths, costs = np.zeros(len(parts)), np.zeros(len(parts) + 1)
    for column in range(len(parts)):
        lengths[parts[column]] += centre[column] ** 2
    for column in range(len(parts)):
        costs[column + 1] = max(1 - 2 * centre[column] + lengths[parts[column]], 0.0)
    for case in range(len(numbers)):
        total = 0.0
        for column in range(numbers.shape[1]):
            difference = numbers[case, column] - centre[column]
            total += difference * difference if difference == difference else 0.0
        for place in range(codes.shape[1]):
            total += costs[np.uint32(codes[case, place] + 1)]
        out[case] = total


@kernel
def means(points: Any, labels: Any, first: Any, centres: Any) -> None:
    """Write the means of the known values. `labels` starts at the case `first`; -1 is in none."""
    numbers, codes, parts = points.numbers, points.codes, points.parts
    known = np.zeros(centres.shape)
    centres.fill(0.0)
    for case in range(first, first + len(labels)):
        label = labels[case - first]
        if label < 0:
            continue
        for column in range(numbers.shape[1]):
            if numbers[case, column] == numbers[case, column]:
                centres[label, column] += numbers[case, column]
                known[label, column] += 1
        for place in range(codes.shape[1]):
            if codes[case, place] >= 0:
                centres[label, codes[case, place]] += 1
                known[label, numbers.shape[1] + place] += 1
    for label in range(len(centres)):
        for column in range(len(parts)):
            count = known[label, parts[column]]
            centres[label, column] = (
                centres[label, column] / count if count else points.means[column]
            )


@kernel
def seed_centres(points: Any, chances: Any, centres: Any) -> None:
    """Greedy k-means++. `chances` is [cluster, trial], uniform from 0 to 1."""
    size = len(points.numbers)
    nearest, tried, best = np.ones(size), np.empty(size), np.empty(size)
    trial, alone = np.empty((1, centres.shape[1])), np.zeros(1, np.int64)
    for label in range(len(centres)):
        total, least = 0.0, np.inf
        for case in range(size):
            total += nearest[case]
        for chance in chances[label, : chances.shape[1] if label else 1]:
            case, left = 0, chance * total
            while case < size - 1 and left >= nearest[case]:
                case, left = case + 1, left - nearest[case]
            means(points, alone, case, trial)
            distances(points, trial[0], tried)
            inertia = 0.0
            for case in range(size):
                tried[case] = min(tried[case], nearest[case]) if label else tried[case]
                inertia += tried[case]
            if inertia < least:
                least, best, tried = inertia, tried, best
                for column in range(centres.shape[1]):
                    centres[label, column] = trial[0, column]
        nearest, best = best, nearest


@kernel
def lloyd(points: Any, centres: Any, labels: Any) -> float:
    """Move `centres` until they settle, write `labels`, and give the inertia."""
    size = len(labels)
    each, inertia = np.empty((len(centres), size)), 0.0
    labels.fill(-1)
    for _ in range(_MOST_ITERATIONS):
        for label in range(len(centres)):
            distances(points, centres[label], each[label])
        moved, inertia = 0, 0.0
        for case in range(size):
            best = 0
            for label in range(1, len(centres)):
                best = label if each[label, case] < each[best, case] else best
            moved += best != labels[case]
            labels[case] = best
            inertia += each[best, case]
        means(points, labels, np.int64(0), centres)
        if moved <= _SETTLED * size:
            break
    return inertia


@kernel
def propagate(scores: Any, first: Any, second: Any, together: Any, sweeps: int) -> None:
    """Belief propagation: add to each node's log-scores what its links say.

    `together` is, for each link, the chance that its two nodes share a cluster.
    """
    k = scores.shape[1]
    messages, shares = np.zeros((len(first), 2, k)), np.empty(k)
    for _ in range(sweeps):
        for link in range(len(first)):
            for way in range(2):
                source, target = (first[link], second[link]) if way else (second[link], first[link])
                top, total = -np.inf, 0.0
                for label in range(k):
                    shares[label] = scores[source, label] - messages[link, 1 - way, label]
                    top = max(top, shares[label])
                for label in range(k):
                    shares[label] = np.exp(shares[label] - top)
                    total += shares[label]
                for label in range(k):
                    share, agree = shares[label] / total, together[link]
                    message = np.log(agree * share + (1 - agree) * (1 - share) + 1e-300)
                    scores[target, label] += message - messages[link, way, label]
                    messages[link, way, label] = message


@kernel
def link_loss(scores: Any, together: Any, slopes: Any) -> float:
    """Minus the log-chance of the links, whose cases' log-scores are rows 2i and 2i + 1.

    Writes its gradient to `slopes`.
    """
    k, loss = scores.shape[1], 0.0
    for row in range(len(scores)):
        top, total = -np.inf, 0.0
        for label in range(k):
            top = max(top, scores[row, label])
        for label in range(k):
            slopes[row, label] = np.exp(scores[row, label] - top)
            total += slopes[row, label]
        for label in range(k):
            slopes[row, label] /= total
    for link in range(len(together)):
        same = 0.0
        for label in range(k):
            same += slopes[2 * link, label] * slopes[2 * link + 1, label]
        chance = together[link] * same + (1 - together[link]) * (1 - same)
        loss -= np.log(chance)
        pull = (1 - 2 * together[link]) / chance
        for label in range(k):
            one, other = slopes[2 * link, label], slopes[2 * link + 1, label]
            slopes[2 * link, label] = pull * one * (other - same)
            slopes[2 * link + 1, label] = pull * other * (one - same)
    return loss
