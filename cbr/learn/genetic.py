"""The genetic algorithm: DEAP's operators, with each generation scored in one call."""

import random
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
from deap import algorithms, base, tools

from cbr.retrieve.scan import Floats

_ELITE = 2
#: A gain in fitness smaller than this is no reason to go on.
_WORTHWHILE = 0.05
_global_random = threading.Lock()


class Generation(NamedTuple):
    """One point of the learning curve. Lower fitness is better."""

    number: int
    best: float
    median: float


class _Fitness(base.Fitness):  # type: ignore[misc]
    weights = (-1.0,)


class _Individual(list[float]):
    def __init__(self, genes: Any) -> None:
        super().__init__(map(float, genes))
        self.fitness = _Fitness()


@contextmanager
def _drawing_from(source: random.Random) -> Iterator[None]:
    """DEAP draws from the global generator: lend it this run's state, and put its own back."""
    with _global_random:
        outer = random.getstate()
        random.setstate(source.getstate())
        try:
            yield
        finally:
            source.setstate(random.getstate())
            random.setstate(outer)


def evolve(
    seeds: list[Floats],
    fitness: Callable[[Floats], Floats],
    repair: Callable[[Floats], Floats],
    size: int,
    generations: int,
    seed: int,
    watch: Callable[[Generation], None],
) -> Floats:
    """The fittest genes found. It stops early once a quarter of the generations gain nothing."""
    source = random.Random(seed)
    toolbox = base.Toolbox()
    toolbox.register("clone", _Individual)
    toolbox.register("mate", tools.cxBlend, alpha=0.3)
    rate = max(0.15, 1 / len(seeds[0]))
    toolbox.register("mutate", tools.mutGaussian, mu=0, sigma=0.5, indpb=rate)

    def scored(individuals: list[Any]) -> list[_Individual]:
        genes = np.array([repair(np.array(individual)) for individual in individuals])
        repaired = [_Individual(row) for row in genes]
        for individual, value in zip(repaired, fitness(genes).tolist(), strict=True):
            individual.fitness.values = (value,)
        return repaired

    with _drawing_from(source):
        mutants = [toolbox.mutate(list(seeds[n % len(seeds)]))[0] for n in range(len(seeds), size)]
    population = scored([*seeds, *mutants])
    record, last_gain = np.inf, 0
    for number in range(generations + 1):
        values = [individual.fitness.values[0] for individual in population]
        watch(Generation(number, min(values), float(np.median(values))))
        if min(values) < record - _WORTHWHILE:
            record, last_gain = min(values), number
        if number == generations or number - last_gain > max(generations // 4, 3):
            break
        with _drawing_from(source):
            parents = tools.selTournament(population, size - _ELITE, tournsize=3)
            children = algorithms.varAnd(parents, toolbox, cxpb=0.7, mutpb=0.5)
        population = tools.selBest(population, _ELITE) + scored(children)
    return np.array(tools.selBest(population, 1)[0])
