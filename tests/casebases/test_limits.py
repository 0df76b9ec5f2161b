import gzip
import subprocess
import sys
import zipfile
from pathlib import Path

import openpyxl
import pytest

from casebases import limits

CAPPED = """
import resource, sys
from casebases.errors import CaseBaseError
from casebases.readers import read_table
import openpyxl

with open("/proc/self/statm") as usage:
    cap = int(usage.read().split()[0]) * resource.getpagesize() + (400 << 20)
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
for path in sys.argv[1:]:
    try:
        print("read", read_table(path).columns)
    except CaseBaseError as error:
        print(error)
"""


def workbook(path, change):
    """A small workbook, with `change` applied to its sheet's XML."""
    book = openpyxl.Workbook()
    book.active.append(["x"]), book.active.append([12345])
    book.save(plain := path.with_name("plain.xlsx"))
    with zipfile.ZipFile(plain) as old, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as new:
        for name in old.namelist():
            new.writestr(name, change(old.read(name)) if "sheet1" in name else old.read(name))


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory as Linux does")
def test_input_past_a_limit_is_refused_within_caps_on_memory_and_time(tmp_path):
    wide = ",".join(f"c{n}" for n in range(limits.COLUMNS + 1))
    long = "x" * (limits.CELL_CHARACTERS + 1)
    files = {
        "wide.csv": (f"{wide}\n{wide.replace('c', 'd')}\n", "20,000 columns"),
        "cell.csv": (f"a,b\n1,{long}\n", "1,000,000 characters"),
        "cell.json": (f'[{{"a": "{long}"}}]', "1,000,000 characters"),
        "line.csv": ("a" + "," * limits.LINE_CHARACTERS, "10,000,000 characters"),
        "deep.json": ('{"a":' * 200 + "1" + "}" * 200, "nested more than 100"),
        "deeper.json": ("[" * 100_000, "nested more than 100"),
    }
    for name, (content, _) in files.items():
        (tmp_path / name).write_text(content)
    causes = {name: cause for name, (_, cause) in files.items()}
    (tmp_path / "big.csv.gz").write_bytes(gzip.compress(b"a" * (1 << 22)) * 120)
    causes["big.csv.gz"] = "256 MiB"
    with zipfile.ZipFile(tmp_path / "big.xlsx", "w") as archive:
        archive.writestr("xl/sharedStrings.xml", "")
        archive.filelist[0].file_size = 1 << 30
    causes["big.xlsx"] = "256 MiB"
    entity = b'<!DOCTYPE worksheet [<!ENTITY e "678">]><worksheet'
    workbook(
        tmp_path / "entity.xlsx",
        lambda xml: xml.replace(b"<worksheet", entity).replace(b"12345", b"&e;"),
    )
    causes["entity.xlsx"] = "Cannot read entity.xlsx"
    workbook(tmp_path / "far.xlsx", lambda xml: xml.replace(b'<row r="2"', b'<row r="999999999"'))
    causes["far.xlsx"] = "empty rows"
    command = [sys.executable, "-c", CAPPED, *(tmp_path / name for name in causes)]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    for line, cause in zip(done.stdout.splitlines(), causes.values(), strict=True):
        assert cause in line


def test_what_users_really_bring_is_within_the_limits(table_of):
    names = [f"gene{n}" for n in range(600)]
    rows = [[*names, "note"], [*map(str, range(600)), "word " * 40_000]]
    table = table_of("\n".join(map(",".join, rows)))
    assert (len(table.schema), len(table.text("note", 0))) == (601, 199_999)
