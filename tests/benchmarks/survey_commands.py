"""The survey's whole processes: wall time and peak memory."""

import os
import shlex
import subprocess
import sys
import time
from pathlib import Path

from tests.benchmarks.harness import DATA, duration

SMALL, LARGE = 2_000, 100_000
OPTIONS = "--id visit --patient patient --outcome result"
ROOT = Path(__file__).parents[2]
#: Each runs in turn on one base. The first word of a baseline is `python`.
COMMANDS = [
    ("Baseline: pandas reads the file", "python -c 'import pandas; pandas.read_csv(\"t.csv\")'"),
    ("import", f"import b.cbr t.csv {OPTIONS}"),
    ("info", "info b.cbr"),
    ("query", "query b.cbr --case 7"),
    ("learn", "learn b.cbr"),
    ("query, learned", "query b.cbr --case 7"),
    ("query, partial and filtered", "query b.cbr lab1=60 sign1=v2 --where 'lab2 > 40'"),
    ("query --explain", "query b.cbr --case 7 --explain"),
    ("query --file, 1,000 rows", "query b.cbr --file q.csv --json"),
    ("query --file --brief", "query b.cbr --file q.csv --brief"),
    ("query --reuse logit", "query b.cbr --case 7 --reuse logit"),
    ("retain", "retain b.cbr lab1=60 result=ill"),
    ("rank", "rank b.cbr"),
    ("maintain", "maintain b.cbr"),
    ("constraint add", "constraint add b.cbr 1 9 --must"),
    ("cluster", "cluster b.cbr"),
    ("constraint suggest", "constraint suggest b.cbr"),
    ("impute", "impute b.cbr --out filled.csv"),
    ("assess", "assess b.cbr"),
    ("evaluate", "evaluate b.cbr"),
    ("stats", "stats b.cbr"),
    ("export", "export b.cbr out.csv"),
    ("check", "check b.cbr"),
    ("backup", "backup b.cbr copy.cbr"),
    ("erase, with relearning", "erase b.cbr --patient 20 --yes"),
]
BASELINE = """
import numba, pandas

@numba.njit(cache=True)
def one(x):
    return x + 1

one(1)
"""


def process(line, folder, **environment):
    """Seconds and megabytes of a command."""
    words = shlex.split(line)
    words = [sys.executable, *(words[1:] if words[0] == "python" else ["-m", "tui", *words])]
    environment = os.environ | {"PYTHONPATH": str(ROOT)} | environment
    start = time.perf_counter()
    child = subprocess.Popen(words, cwd=folder, env=environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = status
    if status:
        raise SystemExit(f"Failed: {line}")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def row(title, *runs):
    print(
        f"| {title} | {' | '.join(f'{duration(s)}, {mb:,.0f} MB' for s, mb in runs)} |", flush=True
    )


def write_registry(folder, rows):
    """In another process: a child's peak memory would otherwise start from this one's."""
    folder.mkdir()
    code = (
        f"from tests.benchmarks.survey_data import registry; t = registry({rows} + 1000); "
        't[:-1000].to_csv("t.csv", index=False); t[-1000:].to_csv("q.csv", index=False)'
    )
    process(f"python -c '{code}'", folder)
    return folder


def every_command(folder):
    """2,000 and 100,000 cases of 24 attributes; then photos and recordings."""
    folders = [write_registry(folder / str(rows), rows) for rows in (SMALL, LARGE)]
    for title, line in COMMANDS:
        row(title, *(process(line, place) for place in folders))
    wounds, abr = DATA / "images" / "dfutissue", DATA / "abr" / "human-smartep"
    tissues = "--tissue 1=fibrin --tissue 2=granulation --tissue 3=callus"
    for title, line in [
        (
            "wound learn, 78 photos",
            f"wound learn w.cbr {wounds}/train/images {wounds}/train/masks {tissues}",
        ),
        ("wound assess, 16 photos", f"wound assess w.cbr {listed(wounds / 'test/images')} --json"),
        ("abr analyse, 26 files", f"abr analyse {listed(abr / 'P6')} {listed(abr / 'P8')} --json"),
        ("ontology add, hp.obo", f"ontology add {SMALL}/b.cbr {DATA}/ontologies/hp.obo"),
    ]:
        row(title, process(line, folder))


def listed(folder):
    return shlex.join(map(str, sorted(folder.iterdir())))


def scaling(folder):
    """20,000, 200,000 and 2,000,000 cases."""
    folders = [write_registry(folder / str(n), n) for n in (20_000, 200_000, 2_000_000)]
    wanted = (
        "Baseline",
        "import",
        "query",
        "query, learned",
        "learn",
        "retain",
        "cluster",
        "export",
    )
    for title, line in COMMANDS:
        if title.partition(":")[0] in wanted:
            row(title, *(process(line, place) for place in folders))


def start_up(folder):
    """The median of nine processes in turns, on 100,000 learned cases; then first runs."""
    place = write_registry(folder / "base", LARGE)
    (place / "baseline.py").write_text(BASELINE)
    for line in (f"import b.cbr t.csv {OPTIONS}", "learn b.cbr"):
        process(line, place)
    timed = [
        ("`cbr --help`", "--help"),
        ("Baseline: import pandas, call one cached Numba function", "python baseline.py"),
        ("`cbr query`, a stored case", "query b.cbr --case 7"),
        ("`cbr query`, two values", "query b.cbr lab1=60 sign1=v2"),
    ]
    rounds = [[process(line, place) for _, line in timed] for _ in range(9)]
    for (title, _), runs in zip(timed, zip(*rounds, strict=True), strict=True):
        row(title, sorted(runs)[4])
    for number, line in enumerate(["query b.cbr --case 7", "demo"]):
        empty = str(folder / f"cache{number}")
        row(f"`cbr {line.split()[0]}`, first run", process(line, place, NUMBA_CACHE_DIR=empty))
    row("`cbr demo`, later runs", process("demo", place, NUMBA_CACHE_DIR=empty))
