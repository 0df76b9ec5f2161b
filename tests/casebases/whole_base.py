"""A small simulated base that holds one of everything.

    python -m tests.casebases.whole_base

writes the fixture of the present format version, with a record of what it holds and answers.
Once a version is released, its fixture is never written again.
"""

import hashlib
import json
import os
import tempfile
from datetime import date
from pathlib import Path

import numpy as np
from PIL import Image

import cbr
from casebases.readers.images import Photo
from casebases.schema import Attribute, Schema
from casebases.store import FORMAT_VERSION, Store
from cbr.demo.hearing import add_demo_abr
from cbr.demo.records import SCHEMA, simulate_visits
from cbr.demo.wounds import LEGEND, simulate_wound
from cbr.reasoner.notes import add_note
from cbr.wound.photos import Details, WoundPhoto
from tui.cli import app

FIXTURES = Path(__file__).with_name("versions")
QUERY = {"age": 67, "sex": "M", "hba1c": 9.1, "finding": "heel ulcer"}
#: Everything of this patient's holds the marker.
MARKER = "Zq7marker"
PATIENT = f"{MARKER}-MRN"
FINDINGS = "code,parent,label\nF,,finding\nU,F,ulcer\nU1,U,heel ulcer\nU2,U,toe ulcer\nC,F,callus\n"


def command(*words):
    app([str(word) for word in words], standalone_mode=False)


def build(base, folder, patients=40):
    """Make the base, and give the marked patient's cases."""
    cbr.import_cases(base, simulate_visits(patients), schema=SCHEMA)
    with cbr.CaseBase.open(base) as cases:
        ids = [cases.table.id(position) for position in range(len(cases.table))]
        first = [key for key in ids if cases.case(key)["patient"] == cases.case(ids[0])["patient"]]
    for seed in range(2):
        Image.fromarray(simulate_wound(seed, 3)[0][::3, ::3]).save(folder / f"{MARKER}{seed}.png")
    lines = ["visit,surname,finding,crp,remark,photo"]
    for n, key in enumerate(ids):
        photo = f"{MARKER}{int(n > 0)}.png" if n in (0, 10) else ""
        cells = [f"Simulated{n}", ("U1", "U2", "C")[n % 3], n % 17 + 0.5, "feels well today"]
        if key in first:
            cells = [f"{MARKER}name", f"{MARKER}code", f"{MARKER}stray", f"ulcer {MARKER}word seen"]
        lines.append(",".join(map(str, [key, *cells, photo])))
    (folder / "more.csv").write_text("\n".join(lines))
    cbr.import_cases(base, folder / "more.csv", schema=Schema((Attribute("remark", "text"),)))
    (folder / "findings.csv").write_text(FINDINGS)
    command("ontology", "add", base, folder / "findings.csv", "--attribute", "finding")
    with cbr.CaseBase.open(base) as cases:
        for key in first:
            marked = {
                "patient": PATIENT,
                "diagnosis": f"{MARKER}dx",
                "complications": f"{MARKER}set",
            }
            cases.revise(key, marked | {"remark": f"now {MARKER}again", "bmi": 31.415926535})
        first.append(cases.retain({"visit": f"{MARKER}-visit", "patient": PATIENT, "age": 70}))
        add_note(cases.store, first[0], f"{MARKER}note")
        add_note(cases.store, ids[20], "A simulated note")
        cases.delete(ids[-1])
    add_demo_abr(base, patients=2)
    command("abr", "correct", base, first[0], "--level", 30, "--call", "present")
    command("constraint", "add", base, first[0], ids[20], "--must", "--reason", f"{MARKER}why")
    command("constraint", "add", base, ids[20], ids[30], "--cannot", "--reason", "simulated")
    command("feedback", base, f"diagnosis={MARKER}dx", f"patient={PATIENT}", "--similar", ids[20])
    command("feedback", base, "--case", ids[20], "--similar", ids[40])
    add_wounds(base)
    command("learn", base, "--weights", "gradient")
    command("cluster", base, "-k", 2)
    return first


def add_wounds(base):
    with cbr.Wounds.open(base) as wounds:
        tissues, records = wounds.tissues, []
        tissues.read_legend(LEGEND)
        for seed, (patient, wound) in enumerate([(PATIENT, f"{MARKER}heel"), ("P0005", "toe")]):
            pixels, labels = (layer[::2, ::2] for layer in simulate_wound(seed, 5))
            details = Details("", patient, wound, date(2019, 3, 4), 13)
            records.append(WoundPhoto(Photo.of(pixels), details, {"mask": labels}))
        wounds.save([wounds.pack(record) for record in records], tissues)
        wounds.model()


def contents(base):
    """A digest of the cases, and of each collection but those that are derived from them."""

    def digest(*parts):
        return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]

    def described(collection, name):
        item = store.item(collection, name)
        arrays = {key: np.ascontiguousarray(a).tobytes().hex() for key, a in item.arrays.items()}
        about = "SELECT row FROM item_cases JOIN items ON item = key WHERE collection=? AND name=?"
        return name, item.meta, arrays, store.all(about, collection, name)

    with Store(base) as store:
        found = {"cases": digest(store.all("SELECT * FROM cases"), store.next_row)}
        for collection in set(store.collections()) - {"snapshot", "columns"}:
            found[collection] = digest(
                *(described(collection, n) for n in store.listing(collection))
            )
    return found


def answer(base):
    with cbr.Reasoner.open(base) as reasoner:
        found = reasoner.query(QUERY, k=5).to_dict()
    return {
        "cases": {case["id"]: case["similarity"] for case in found["cases"]},
        "probabilities": found["prediction"]["probabilities"],
    }


if __name__ == "__main__":
    os.environ["CBR_AUTHOR"] = "simulated"
    FIXTURES.mkdir(exist_ok=True)
    path = FIXTURES / f"version-{FORMAT_VERSION}.cbr"
    if path.exists():
        raise SystemExit(f"{path} exists already.")
    with tempfile.TemporaryDirectory() as scratch:
        build(path, Path(scratch))
    with Store(path) as opened:
        opened.compact()
    record = {"contents": contents(path), "answer": answer(path)}
    path.with_suffix(".json").write_text(json.dumps(record, indent=2, sort_keys=True) + "\n")
