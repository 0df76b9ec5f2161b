"""What a case's values say about its outcome: each bin's effect, and rules for combinations."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cbr.compiled import kernel
from cbr.retrieve.scan import Floats
from cbr.reuse.terms import Bins


class Rules(NamedTuple):
    """Small tables of corrections, each indexed by the answers to a few yes-or-no questions."""

    #: [rule, question, 3]: a term, and the first and last of its bins that answer yes.
    questions: NDArray[np.int32]
    #: [rule, answers as bits, output].
    corrections: NDArray[np.float32]


def additive_scores(bins: Bins, starts: NDArray[np.int64], effects: Floats) -> Floats:
    """[output, case]: the sum of the `effects`, [output, bin], of each case's bins."""
    out = np.empty((len(effects), len(bins)))
    _add_effects(bins, starts, np.array(effects, np.float64, order="C"), out)
    return out


def rule_scores(bins: Bins, rules: Rules) -> Floats:
    """[output, case]: the sum of the rules' corrections."""
    out = np.zeros((rules.corrections.shape[2], len(bins)))
    if len(rules.questions):
        by_term = np.array(bins.T, order="C")
        _add_corrections(by_term, np.array(rules.questions), np.array(rules.corrections), out)
    return out


def probabilities(scores: Floats) -> Floats:
    """[class, case] from log-odds, [output, case]. Two classes need only the second's."""
    if len(scores) == 1:
        second = 0.5 + 0.5 * np.tanh(scores / 2)
        return np.concatenate([1 - second, second])
    raised = np.exp(scores - scores.max(axis=0))
    shares: Floats = raised / raised.sum(axis=0)
    return shares


def log_odds(shares: Floats) -> Floats:
    """The inverse of `probabilities`."""
    logs = np.log(np.maximum(shares, 1e-12))
    odds: Floats = logs[1:] - logs[:1] if len(logs) == 2 else logs - logs.mean(axis=0)
    return odds


@kernel
def _add_effects(bins: Any, starts: Any, effects: Any, out: Any) -> None:
    for output in range(len(effects)):
        table = effects[output]
        for case in range(len(bins)):
            total = 0.0
            for term in range(bins.shape[1]):
                total += table[np.uint64(starts[term] + bins[case, term])]
            out[output, case] = total


@kernel
def _add_corrections(by_term: Any, questions: Any, corrections: Any, out: Any) -> None:
    cells = np.empty(out.shape[1], np.uint16)
    for rule in range(len(questions)):
        cells[:] = 0
        # Each question is put to all the cases at once, which compiles to vector instructions.
        for step in range(questions.shape[1]):
            term = np.uint32(questions[rule, step, 0])
            first, last = questions[rule, step, 1], questions[rule, step, 2]
            for case in range(len(cells)):
                found = np.int32(by_term[term, case])
                cells[case] = 2 * cells[case] + ((first <= found) & (found <= last))
        for output in range(len(out)):
            for case in range(len(cells)):
                out[output, case] += corrections[rule, cells[case], output]
