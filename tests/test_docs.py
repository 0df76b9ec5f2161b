"""The manual's examples run, its links lead somewhere, and it names the whole API."""

import os
import re
import shlex
import shutil
from pathlib import Path

import pytest

import cbr

ROOT = Path(__file__).parents[1]
PAGES = {page.name: page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
FILE_NAME = re.compile(r"""["'][^"'\n]*(\.[a-z]{2,7}|/)["']""", re.IGNORECASE)
MAKE_CLINIC = "cbr demo --keep clinic.cbr"
#: Every block of a guide runs. Elsewhere, those run that need only the simulated clinic.
GUIDES = ("analyst.md", "expert.md")


def examples(name):
    blocks = re.findall(r"```(sh|python)\n(.*?)```", PAGES[name].read_text("utf-8"), re.DOTALL)
    return [
        (language, code)
        for language, code in blocks
        if name in GUIDES
        or "clinic.cbr" in code
        or (
            language == "python"
            and code.startswith(("import", "from"))
            and not FILE_NAME.search(code)
        )
    ]


@pytest.mark.parametrize("name", [name for name in PAGES if examples(name)])
def test_the_examples_run(name, run, clinic_file, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(clinic_file, "clinic.cbr")
    names = {"cbr": cbr}
    for language, code in examples(name):
        if language == "python":
            exec(code, names)
            continue
        for line in code.replace("\\\n", " ").splitlines():
            words = shlex.split(line, comments=True)
            if words[:1] != ["cbr"] or words[1] == "ui" or line.startswith(MAKE_CLINIC):
                continue
            words, output = (words[:-2], words[-1]) if words[-2] == ">" else (words, os.devnull)
            result = run(*words[1:])
            assert result.status == 0, f"{line}\n{result.err}"
            Path(output).write_text(result.out, encoding="utf-8")


@pytest.mark.parametrize("name", PAGES)
def test_links_lead_to_a_file_and_a_heading(name):
    for target, anchor in re.findall(
        r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[name].read_text("utf-8")
    ):
        path = PAGES[name].parent / target if target else PAGES[name]
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_the_readme_lists_every_page():
    assert [
        name for name in PAGES if f"docs/{name}" not in PAGES["README.md"].read_text("utf-8")
    ] == ["README.md"]


@pytest.mark.parametrize("name", cbr.__all__)
def test_each_public_name_loads_and_is_documented(name):
    assert getattr(cbr, name) is not None
    assert re.search(rf"`{name}\b", PAGES["api.md"].read_text("utf-8"))
