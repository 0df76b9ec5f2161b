"""Kill import, retain, learn and erase at random points, and see what the base then holds.

    python -m tests.benchmarks.kill_trial [KILLS [OPERATION...]]

A third of the kills come at a random time, a third soon after the change first writes to its
journal, and a third as it starts to write to the base itself. The data is simulated.
"""

import os
import random
import shutil
import signal
import sys
import tempfile
import time
import traceback
from collections import Counter
from pathlib import Path

import cbr
from casebases.store import Store
from cbr.ingest.erasing import erase
from cbr.reasoner.upkeep import check_base


def write_cases(path, first, count):
    draw = random.Random(first)
    lines = ["id,patient,age,sex,note,outcome"]
    for n in range(first, first + count):
        age, note = draw.randint(20, 90), f"{draw.getrandbits(800):x}"
        outcome = "dead" if draw.random() < age / 120 else "alive"
        lines.append(f"{n},P{n // 2},{age},{draw.choice('FM')},{note},{outcome}")
    path.write_text("\n".join(lines))
    return path


def retain(base, acknowledge):
    with cbr.CaseBase.open(base) as cases:
        for n in range(5):
            cases.retain({"id": f"r{n}", "age": 50 + n, "sex": "F"})
            acknowledge()


def learn(base, acknowledge):
    from cbr.learn.settings import Settings
    from cbr.reasoner.learning import Teacher

    with cbr.Reasoner.open(base) as reasoner:
        Teacher(reasoner).learn(Settings(weights="gradient"))
        acknowledge()


def import_more(base, acknowledge):
    cbr.import_cases(base, base.with_name("more.csv"))
    acknowledge()


def erase_one(base, acknowledge):
    erase(base, "P7")
    acknowledge()


OPERATIONS = {"import": import_more, "retain": retain, "learn": learn, "erase": erase_one}


def state(base):
    with Store(base) as store:
        # What was removed is named by a salted hash, which differs from run to run.
        items = "SELECT collection, iif(collection = 'removed', '', name) FROM items ORDER BY 1, 2"
        return store.all("SELECT * FROM cases"), store.all(items), store.revision


def rehearse(operation, template, base):
    """The states that an operation goes through, and how long it takes once warm."""
    shutil.copy(template, base)
    states = [state(base)]
    operation(base, lambda: states.append(state(base)))
    shutil.copy(template, base)
    start = time.perf_counter()
    operation(base, lambda: None)
    return states, time.perf_counter() - start


def kill_once(operation, base, seconds, draw):
    """Give how many changes were acknowledged, and whether the kill came before the end."""
    reading, writing = os.pipe()
    journal, written = Path(f"{base}-journal"), base.stat().st_mtime_ns
    if not (child := os.fork()):
        try:
            operation(base, lambda: os.write(writing, b"."))
        except BaseException:
            traceback.print_exc()
            os._exit(1)
        os._exit(0)
    os.close(writing)
    signs = (lambda: True, journal.exists, lambda: base.stat().st_mtime_ns != written)
    sign, longest = draw.choice(list(zip(signs, (seconds, 0.005, 0.001), strict=True)))
    while not sign() and not os.waitid(os.P_PID, child, os.WEXITED | os.WNOHANG | os.WNOWAIT):
        time.sleep(0.0001)
    time.sleep(draw.uniform(0, longest))
    os.kill(child, signal.SIGKILL)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status in (0, -signal.SIGKILL), "the operation failed by itself"
    with os.fdopen(reading, "rb") as pipe:
        return len(pipe.read()), status != 0


def trial(folder, kills, names):
    template, base, draw = folder / "template.cbr", folder / "base.cbr", random.Random(0)
    roles = {"id": "id", "patient": "patient", "outcome": "outcome", "ignore": "note"}
    cbr.import_cases(template, write_cases(folder / "first.csv", 0, 300), **roles)
    write_cases(folder / "more.csv", 200, 2000)
    results = {}
    for name in names:
        states, seconds = rehearse(OPERATIONS[name], template, base)
        tally = results[name] = Counter()
        while tally["killed"] < kills // len(names):
            Path(f"{base}-journal").unlink(missing_ok=True)
            shutil.copy(template, base)
            acknowledged, was_killed = kill_once(OPERATIONS[name], base, seconds, draw)
            is_torn = (
                Path(f"{base}-journal").exists() and base.read_bytes() != template.read_bytes()
            )
            assert check_base(base).faults == []
            found = state(base)
            assert found in states[acknowledged : acknowledged + 2], f"{name} lost or tore a change"
            if was_killed:
                tally.update(["killed", "change absent" if found == states[0] else "change whole"])
                tally["with the file half written"] += is_torn
    return results


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        count = int(sys.argv[1]) if sys.argv[1:] else 200
        for name, tally in trial(Path(scratch), count, sys.argv[2:] or list(OPERATIONS)).items():
            print(f"{name}: {dict(tally)}")
