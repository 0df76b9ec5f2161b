"""Old files, full exports and erasure, on a base that holds one of everything."""

import json
import shutil
import struct
import zipfile

import pytest

import cbr
from casebases.store import FORMAT_VERSION, Store
from cbr.ingest.erasing import erase
from cbr.reasoner.upkeep import check_base
from tests.casebases.whole_base import FIXTURES, MARKER, PATIENT, answer, contents


def copy_of(version, folder):
    return shutil.copy(FIXTURES / f"version-{version}.cbr", folder / "clinic.cbr")


@pytest.fixture
def base(tmp_path):
    return copy_of(FORMAT_VERSION, tmp_path)


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_each_format_version_opens_whole(version, tmp_path, run):
    base = copy_of(version, tmp_path)
    recorded = json.loads((FIXTURES / f"version-{version}.json").read_text())
    assert check_base(base).faults == []
    assert contents(base) == recorded["contents"]
    for part, found in answer(base).items():
        assert found == pytest.approx(recorded["answer"][part], abs=1e-3)
    for words, expected in [
        (["models", base], "gradient"),
        (["ontology", "find", base, "heel"], "heel ulcer"),
        (["constraint", "list", base], "simulated"),
        (["wound", "list", base], "toe"),
        (["abr", "list", base], "dB"),
    ]:
        assert expected in run(*words).out


def test_a_full_export_imports_to_an_equal_base(base, tmp_path, run):
    archive, copy = tmp_path / "all.zip", tmp_path / "copy.cbr"
    assert run("export", base, archive, "--identifiers").status == 0
    assert run("import", copy, archive).status == 0
    assert contents(copy) == contents(base)
    assert answer(copy) == answer(base)
    assert check_base(copy).faults == []
    with Store(base) as old, Store(copy) as new:
        assert new.audit()[:-1] == old.audit()
    assert "under a new name" in run("import", copy, archive).err


def test_a_full_export_leaves_identifiers_out_unless_asked(base, tmp_path):
    with cbr.CaseBase.open(base) as cases:
        cases.set_schema(cases.schema.change("patient", identifying=True))
        cases.export(tmp_path / "all.zip")
        patients = len(set(cases.table.groups))
    with zipfile.ZipFile(tmp_path / "all.zip") as archive:
        content = b"".join(map(archive.read, archive.namelist()))
    assert [word for word in (PATIENT, "P0005", "Simulated7") if word.encode() in content] == []
    cbr.import_cases(tmp_path / "copy.cbr", tmp_path / "all.zip")
    with cbr.CaseBase.open(tmp_path / "copy.cbr") as cases:
        assert len(set(cases.table.groups)) == patients


def traces(folder, marks):
    content = b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())
    return [name for name, mark in marks.items() if mark in content or mark in content.lower()]


def test_erase_leaves_no_trace(base, tmp_path, run):
    with cbr.CaseBase.open(base) as cases:
        store, own = cases.store, cases.case(cases.table.id(0))
        photo = next(
            n for n, meta in store.listing("wound photos").items() if meta["patient"] == PATIENT
        )
        theirs = [("media", own["photo"]), ("media", own["abr"]), ("wound photos", photo)]
        marks = {"text": MARKER.lower().encode(), "number": struct.pack("d", 31.415926535)}
        marks["digits"] = b"31.415926535"
        for collection, name in theirs:
            array = max(store.item(collection, name).arrays.values(), key=lambda a: a.nbytes)
            marks[name] = array.tobytes()[array.nbytes // 2 :][:24]
        before = {name: len(store.listing(name)) for name in store.collections()}
        count = len(cases.table)
        (unfinished := tmp_path / "clinic.cbr.resume").mkdir()
        (unfinished / "fold.npz").write_text(MARKER)
        assert traces(tmp_path, marks) == list(marks)
        done = run("erase", base, "--patient", PATIENT.lower(), "--yes")
        assert "Source files, exports and backups are beyond" in done.out
        assert traces(tmp_path, marks) == []
        assert MARKER.lower().encode("utf-32-le") not in base.read_bytes().lower()
        assert count - 5 <= len(cases.table) < count
        for collection in ("notes", "constraints", "feedback", "wound photos"):
            assert len(store.listing(collection)) == before[collection] - 1 > 0
        assert {"wound model", "clusters", "abr-corrections"}.isdisjoint(store.collections())
    assert check_base(base).faults == []
    assert "learned again after an erasure" in run("models", base).out
    assert erase(base, PATIENT).cases == 0
