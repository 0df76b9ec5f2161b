import shutil
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from pathlib import Path

import pytest

import cbr
from casebases import store as store_module
from casebases.store import Store
from cbr.reasoner.upkeep import back_up, check_base

ROOT = Path(__file__).parents[2]
CASES = "id,patient,age,y\n" + "".join(f"{n},P{n},{20 + n % 60},{n % 2}\n" for n in range(300))
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs fork and resource limits")


@pytest.fixture
def base(make_base):
    return make_base(CASES, id="id", outcome="y")


def python(*arguments):
    done = subprocess.run(
        [sys.executable, *map(str, arguments)], cwd=ROOT, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@posix_only
def test_a_kill_leaves_each_change_whole_or_absent():
    out = python("-m", "tests.benchmarks.kill_trial", 12, "import", "retain", "erase")
    assert out.count("'killed': 4") == 3


FULL_DISK = """
import resource, sys, cbr
from pathlib import Path
from cbr.ingest.erasing import erase
from cbr.reasoner.upkeep import back_up, check_base
from tests.benchmarks.kill_trial import state, write_cases

base = Path(sys.argv[1])
more = write_cases(base.with_name("more.csv"), 1000, 2000)
before, files = state(base), set(base.parent.iterdir())
size, unlimited = base.stat().st_size, resource.getrlimit(resource.RLIMIT_FSIZE)
for limit, work in [
    (size + 20_000, lambda: cbr.import_cases(base, more)),
    (size, lambda: cbr.CaseBase.open(base).retain({"patient": "x" * 100_000})),
    (8_000, lambda: erase(base, "P7")),
    (size // 2, lambda: erase(base, "P7")),
    (1_000, lambda: cbr.CaseBase.open(base).export(base.with_name("out.csv"))),
    (size // 2, lambda: back_up(base, base.with_name("copy.cbr"))),
    (1_000, lambda: cbr.import_cases(base.with_name("new.cbr"), more)),
]:
    resource.setrlimit(resource.RLIMIT_FSIZE, (limit, unlimited[1]))
    try:
        work()
    except cbr.CaseBaseError as error:
        print(error)
    resource.setrlimit(resource.RLIMIT_FSIZE, unlimited)
    assert state(base) == before and not check_base(base).faults
    assert set(base.parent.iterdir()) == files, set(base.parent.iterdir()) - files
"""


@posix_only
def test_a_full_disk_changes_nothing(base):
    assert len(python("-c", FULL_DISK, base).splitlines()) == 7


def test_a_base_that_cannot_grow_says_so_and_stays_usable(base):
    with cbr.CaseBase.open(base) as cases:
        cases.store.all(f"PRAGMA max_page_count = {cases.store.one('PRAGMA page_count')}")
        with pytest.raises(cbr.CaseBaseError, match="the disk is full"):
            cases.retain({"patient": "x" * 100_000})
        cases.store.all("PRAGMA max_page_count = 100000")
        assert cases.retain({"age": 5}) == "new-301"


WORKER = """
import sys, cbr
with cbr.CaseBase.open(sys.argv[1]) as cases:
    print(flush=True)
    for n in range(25):
        cases.retain({"age": n})
        cases.revise(n, {sys.argv[2]: sys.argv[3]})
        assert len(cases.table) > 300 + n
"""


def test_programs_that_share_a_base_lose_no_update(base, tmp_path):
    workers = [
        subprocess.Popen(
            [sys.executable, "-c", WORKER, base, *edit], cwd=ROOT, stdout=subprocess.PIPE
        )
        for edit in (("age", "99"), ("y", "7"))
    ]
    with cbr.CaseBase.open(base) as watcher:
        assert len(watcher.table) == 300
        for worker in workers:
            with worker.stdout:
                worker.stdout.readline()
        for n in range(4):
            (tmp_path / "batch.csv").write_text(f"id,patient\n{n},Q{n}\nb{n},R{n}\n")
            cbr.import_cases(base, tmp_path / "batch.csv")
            back_up(base, tmp_path / "copy.cbr", overwrite=True)
            assert check_base(tmp_path / "copy.cbr").faults == []
        assert [worker.wait() for worker in workers] == [0, 0]
        assert len(watcher.table) == 354
        assert watcher.case(3) == {"id": "3", "patient": "Q3", "age": "99", "y": "7"}
        assert all(watcher.case(n).items() >= {("age", "99"), ("y", "7")} for n in range(25))


def test_a_long_change_lets_readers_in_and_makes_writers_wait(base, run, monkeypatch):
    with Store(base) as other, other.change("import"):
        other.db.execute("UPDATE cases SET cells = cells || printf('%20000s', ' ')")
        with monkeypatch.context() as patch:
            patch.setattr(store_module, "PATIENCE_SECONDS", 0.05)
            assert "300 cases" in run("info", base).out
            assert "busy with another program" in run("retain", base, "age=5").err
        cases = cbr.CaseBase.open(base)
        waiting = threading.Thread(target=cases.retain, args=[{"age": 5}])
        waiting.start()
    waiting.join()
    with cases:
        assert len(cases.table) == 301


def newer(path):
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA user_version = 99")


def foreign(path):
    path.unlink()
    with closing(sqlite3.connect(path)) as db:
        db.execute("CREATE TABLE t (x)")


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:20_000]), "truncated"),
        (lambda path: path.write_bytes(path.read_bytes()[:-100]), "truncated"),
        (lambda path: path.write_bytes(b""), "not a case base"),
        (lambda path: path.write_text(CASES), "not a case base"),
        (foreign, "not a case base"),
        (newer, "newer version"),
    ],
)
def test_an_unusable_file_is_named_and_untouched(base, run, tmp_path, spoil, cause):
    spoil(base)
    before = base.read_bytes()
    for command, *rest in (
        *(["check"], ["query", "age=5"], ["retain", "age=5"], ["import", tmp_path / "base.csv"]),
        *(["erase", "--patient", "P1", "--yes"], ["backup", tmp_path / "copy.cbr"]),
    ):
        done = run(command, base, *rest)
        assert done.status and cause in done.err
    assert base.read_bytes() == before


@pytest.mark.parametrize(
    ("damage", "fault"),
    [
        ("UPDATE cases SET cells = replace(cells, '\"25\"', '\"26\"')", "column age differs"),
        ("UPDATE cases SET cells = '[1' WHERE row = 5", "cases cannot be read"),
        ("UPDATE cases SET id = 'x' WHERE row = 5", "index of ids"),
        ("DELETE FROM cases WHERE row = 5", "do not list the cases"),
        ("UPDATE items SET arrays = x'00' WHERE collection = 'models'", "of models is damaged"),
        ("DELETE FROM audit", "audit trail lacks"),
    ],
)
def test_check_finds_damage(base, run, damage, fault):
    assert "is sound: 300 cases" in run("check", base).out
    with closing(sqlite3.connect(base)) as db, db:
        db.execute(damage)
    done = run("check", base)
    assert done.status == 1 and fault in done.err


def test_check_finds_any_page_that_is_lost(base, tmp_path):
    content, copy = base.read_bytes(), tmp_path / "copy.cbr"
    with Store(base) as store:
        assert store.one("PRAGMA freelist_count") == 0
    for start in range(4096, len(content), 4096):
        copy.write_bytes(content[:start] + bytes(4096) + content[start + 4096 :])
        try:
            assert check_base(copy).faults, start
        except cbr.CaseBaseError as error:
            assert "damaged" in str(error)


def test_a_base_can_be_moved(base, tmp_path):
    assert check_base(shutil.move(base, tmp_path / "ward ?#1 é.cbr")).cases == 300
