"""Timing helpers for the benchmarks. Run one as `python -m tests.benchmarks.NAME`."""

import time
from pathlib import Path

DATA = Path(__file__).parents[3] / "shared" / "data"


def best_seconds(work, repeats=5, warm_up=True):
    """The shortest wall time of several runs."""
    if warm_up:
        work()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def duration(seconds):
    return f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def report(task, ours, peer, theirs):
    """Print a row of the table in docs/benchmarks.md."""
    row = (task, duration(ours), peer, duration(theirs), f"{theirs / ours:,.1f}x")
    print(f"| {' | '.join(row)} |", flush=True)
