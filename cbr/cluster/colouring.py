"""Parting every pair of neighbours in a graph among k clusters, or showing that none can."""

import numpy as np

Graph = dict[int, set[int]]
#: For each node, the clusters from the most to the least wanted.
Wishes = dict[int, list[int]]
MOST_STEPS = 50_000


class Uncolourable(Exception):
    def __init__(self, edges: list[tuple[int, int]]) -> None:
        #: Edges that cannot all be parted.
        self.edges = edges


class OutOfSteps(Exception):
    """The search ended with neither a colouring nor a proof that there is none."""


def components(graph: Graph) -> list[dict[int, int]]:
    """Each connected part as its nodes in breadth-first order, with the one each was reached by."""
    found, seen = [], set[int]()
    for root in graph:
        if root not in seen:
            parents, order = {root: root}, [root]
            for node in order:
                for other in graph[node]:
                    if other not in parents:
                        parents[other] = node
                        order.append(other)
            seen.update(order)
            found.append(parents)
    return found


def two_sides(graph: Graph, parents: dict[int, int]) -> dict[int, int]:
    """The only split of a component in two, but for swapping the sides; else an odd cycle."""
    sides: dict[int, int] = {}
    for node, parent in parents.items():
        sides[node] = 1 - sides.get(parent, 1)
    for node in parents:
        for other in graph[node]:
            if sides[node] == sides[other]:
                cycle = [(node, other)]
                while node != other:
                    cycle += [(node, parents[node]), (other, parents[other])]
                    node, other = parents[node], parents[other]
                raise Uncolourable(cycle)
    return sides


def _greedy(graph: Graph, nodes: list[int], wishes: Wishes, colours: dict[int, int]) -> bool:
    for node in nodes:
        taken = {colours.get(other) for other in graph[node]}
        wish = next((colour for colour in wishes[node] if colour not in taken), None)
        if wish is None:
            return False
        colours[node] = wish
    return True


def _core(graph: Graph, nodes: list[int], k: int) -> tuple[Graph, list[int]]:
    """What is left when nodes with under k neighbours, which always find room, are peeled off."""
    inside = set(nodes)
    core = {node: graph[node] & inside for node in nodes}
    peeled = [node for node in nodes if len(core[node]) < k]
    for node in peeled:
        for other in core.pop(node):
            core[other].remove(node)
            if len(core[other]) == k - 1:
                peeled.append(other)
    return core, peeled


class Search:
    """Colours graphs with `k` colours, within one budget of steps for them all."""

    def __init__(self, k: int, steps: int = MOST_STEPS) -> None:
        self.k, self.budget, self.steps = k, steps, steps

    def colour(self, graph: Graph, nodes: list[int], wishes: Wishes) -> dict[int, int]:
        """Colour a component, whose `nodes` come with the most decided first."""
        colours: dict[int, int] = {}
        if _greedy(graph, nodes, wishes, colours):
            return colours
        (core, peeled), colours = _core(graph, nodes, self.k), {}
        for piece in components(core):
            part = {node: core[node] for node in nodes if node in piece}
            try:
                found = self.backtrack(part, wishes)
            except OutOfSteps:
                found = self._repair(part, wishes)
            if found is None:
                raise Uncolourable(self._culprits(part, wishes))
            colours |= found
        _greedy(graph, peeled[::-1], wishes, colours)
        return colours

    def backtrack(self, graph: Graph, wishes: Wishes) -> dict[int, int] | None:
        """DSATUR: always the node with the fewest colours left. None proves that it cannot be."""
        nodes, beside = _numbered(graph)
        size, used = len(nodes), [0] * self.k
        blocked, colours = np.zeros((self.k, size), np.int64), [-1] * size
        urgency = np.array(list(map(len, beside)), np.int64)

        def paint(place: int, colour: int, sign: int) -> None:
            others = beside[place]
            urgency[others[blocked[colour, others] == (sign < 0)]] += sign * size
            blocked[colour, others] += sign
            urgency[place] -= sign * size * (self.k + 2)
            used[colour] += sign
            colours[place] = colour if sign > 0 else -1

        trail: list[tuple[int, list[int]]] = []
        while len(trail) < size:
            place = int(urgency.argmax())
            free = [c for c in wishes[nodes[place]] if not blocked[c, place]]
            # Colours that no node has yet are interchangeable, so one of them is tried.
            fresh = next((c for c in free if not used[c]), None)
            options = [c for c in free if used[c] or c == fresh]
            while not options:
                if not trail:
                    return None
                place, options = trail.pop()
                paint(place, colours[place], -1)
            self.steps -= 1
            if self.steps < 0:
                raise OutOfSteps
            paint(place, options[0], 1)
            trail.append((place, options[1:]))
        return dict(zip(nodes, colours, strict=True))

    def _repair(self, graph: Graph, wishes: Wishes) -> dict[int, int]:
        """Tabu search, which proves nothing but solves large graphs that backtracking cannot."""
        (nodes, beside), random = _numbered(graph), np.random.default_rng(0)
        colours, everyone = np.array([wishes[node][0] for node in nodes]), np.arange(len(nodes))
        clashes = np.array([np.bincount(colours[others], minlength=self.k) for others in beside])
        barred_until = np.zeros_like(clashes)
        for step in range(self.budget):
            troubled = np.flatnonzero(clashes[everyone, colours])
            if not len(troubled):
                return dict(zip(nodes, colours.tolist(), strict=True))
            change = clashes[troubled] - clashes[troubled, colours[troubled], None]
            barred = barred_until[troubled] > step
            barred[np.arange(len(troubled)), colours[troubled]] = True
            best = (change + len(nodes) * barred + random.random(change.shape)).argmin()
            place, colour = troubled[best // self.k], best % self.k
            barred_until[place, colours[place]] = step + 0.6 * len(troubled) + random.integers(10)
            clashes[beside[place], colours[place]] -= 1
            clashes[beside[place], colour] += 1
            colours[place] = colour
        raise OutOfSteps

    def _culprits(self, graph: Graph, wishes: Wishes) -> list[tuple[int, int]]:
        """The edges of an uncolourable graph, less all that it is found not to need."""
        try:
            for a, b in _edges(graph):
                if b in graph.get(a, ()):
                    self.steps -= len(graph)
                    fewer = graph | {a: graph[a] - {b}, b: graph[b] - {a}}
                    fewer = _core(fewer, list(fewer), self.k)[0]
                    graph = fewer if self.backtrack(fewer, wishes) is None else graph
        except OutOfSteps:
            pass  # What is left is still proof, though not the shortest.
        return _edges(graph)


def can_colour(graph: Graph, k: int, steps: int) -> bool:
    """Whether a colouring is found within some steps."""
    core = _core(graph, list(graph), k)[0]
    try:
        return Search(k, steps).backtrack(core, {n: list(range(k)) for n in core}) is not None
    except OutOfSteps:
        return False


def _edges(graph: Graph) -> list[tuple[int, int]]:
    return [(node, other) for node in graph for other in graph[node] if node < other]


def _numbered(graph: Graph) -> tuple[list[int], list[np.ndarray]]:
    places = {node: place for place, node in enumerate(graph)}
    return list(graph), [np.array([places[o] for o in graph[n]], np.int64) for n in graph]
