"""Import beside pandas, import's growth with size, and retain in a small and a large base.

python -m tests.benchmarks.speed_import [LARGEST]
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import cbr
from tests.benchmarks.harness import DATA, report


def process(*arguments):
    """A Python process's wall seconds, CPU seconds and peak megabytes."""
    start = time.perf_counter()
    child = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    assert status == 0
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def import_process(base, *arguments):
    base.unlink(missing_ok=True)
    return process("-m", "tui", "import", base, *arguments)


def simulate(path, size):
    """An id, a patient, ten numbers, eight categories and an outcome."""
    random = np.random.default_rng(0)
    with path.open("w") as file:
        print("id,patient", *(f"x{n}" for n in range(18)), "outcome", sep=",", file=file)
        for start in range(0, size, 10_000):
            ids = np.arange(start, start + 10_000)[:, None]
            numbers = random.normal(100, 20, (10_000, 10)).round(1)
            rows = np.hstack([ids, ids // 2, numbers, random.integers(0, 5, (10_000, 9))])
            np.savetxt(file, rows, "%d,%d," + "%.1f," * 10 + "c%d," * 8 + "%d")
    return path


def retain_seconds(base):
    with cbr.CaseBase.open(base) as cases:
        start, cpu = time.perf_counter(), time.process_time()
        for _ in range(200):
            cases.retain({"x0": 101.5, "x10": "c1"})
        return (time.perf_counter() - start) / 200, (time.process_time() - cpu) / 200


def main(folder, largest):
    base, source = folder / "base.cbr", DATA / "clinical" / "diabetes130.csv.gz"
    roles = ["--id", "encounter_id", "--patient", "patient_nbr", "--outcome", "readmitted"]
    reading = f"import pandas; pandas.read_csv({str(source)!r}, low_memory=False)"
    ours = np.min([import_process(base, source, *roles) for _ in range(3)], axis=0)
    theirs = np.min([process("-c", reading) for _ in range(3)], axis=0)
    report("`cbr import` of diabetes130.csv.gz", ours[0], "pandas, reading it", theirs[0])
    report("The same, in CPU time", ours[1], "pandas, reading it", theirs[1])
    print("\n| Cases | Import | CPU | Peak memory | Retain | CPU |")
    for size in (largest // 100, largest // 10, largest):
        source = simulate(folder / "cases.csv", size)
        roles = ["--id", "id", "--patient", "patient", "--outcome", "outcome"]
        wall, cpu, memory = import_process(base, source, *roles)
        retain = " | ".join(f"{seconds * 1000:.2f} ms" for seconds in retain_seconds(base))
        print(
            f"| {size:,} | {wall:.1f} s | {cpu:.1f} s | {memory:,.0f} MB | {retain} |", flush=True
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), int(sys.argv[1]) if sys.argv[1:] else 2_000_000)
