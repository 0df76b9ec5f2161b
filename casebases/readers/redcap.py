"""A REDCap export, read with its data dictionary."""

import html
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from casebases.errors import CaseBaseError
from casebases.raw import RawColumn, RawTable
from casebases.values import MEMBER_JOIN

_EVENT_COLUMNS = ("redcap_event_name", "redcap_repeat_instrument", "redcap_repeat_instance")
#: The dictionary's columns, by how their names start in a download and through the API.
_HEADINGS = {
    "name": ("variable / field name", "field_name"),
    "form": ("form name", "form_name"),
    "type": ("field type", "field_type"),
    "label": ("field label", "field_label"),
    "choices": ("choices", "select_choices"),
    "validation": ("text validation type", "text_validation_type"),
    "identifier": ("identifier",),
}
_FIXED_CHOICES = {"yesno": "0, No | 1, Yes", "truefalse": "0, False | 1, True"}
#: Cases name their record and event in this column, where a record has several rows.
CASE = "redcap_case"


def is_dictionary(raw: RawTable) -> bool:
    return all(_heading(raw, key) for key in ("name", "form", "type"))


def dictionary_beside(path: Path) -> Path | None:
    """The dictionary of `trial_data.csv` or `Trial_DATA_2024-01-31.csv`, if there is just one."""
    project = re.match(r"(.+?)[_ -]data(?![a-z])", path.stem.lower())
    found = project and [
        other
        for other in path.parent.glob("*[dD]ictionary*.csv")
        if re.match(rf"{re.escape(project[1])}[_ -](data)?[_ -]?dictionary", other.name.lower())
    ]
    return found[0] if found and len(found) == 1 and found[0] != path else None


def _heading(raw: RawTable, key: str) -> str:
    return next((name for name in raw.columns if name.lower().startswith(_HEADINGS[key])), "")


def with_dictionary(raw: RawTable, dictionary: RawTable) -> RawTable:
    """The export with its labels and roles, and each checkbox field as one set."""
    if not is_dictionary(dictionary):
        raise CaseBaseError(f"{dictionary.source} is not a REDCap data dictionary.")
    rows = dictionary.rows([_heading(dictionary, key) for key in _HEADINGS])
    fields = {row[0].strip(): dict(zip(_HEADINGS, row, strict=True)) for row in rows}
    record = next(iter(fields))
    if record not in raw.columns:
        raise CaseBaseError(
            f"{raw.source} lacks {record!r}, the first field of {dictionary.source}. "
            "Export the raw data, with variable names rather than labels."
        )
    statuses = {f"{f['form']}_{end}" for f in fields.values() for end in ("complete", "timestamp")}
    columns: dict[str, RawColumn] = {}
    described: dict[str, dict[str, Any]] = {}
    for name, column in raw.columns.items():
        field = fields.get(name) or fields.get(name.partition("___")[0])
        if field is None:
            columns[name] = column
            if name in statuses or name.startswith("redcap_"):
                role = "identifier" if name == "redcap_survey_identifier" else "ignored"
                described[name] = {"role": "feature" if name == _EVENT_COLUMNS[0] else role}
        elif field["name"] not in columns:
            is_ticked = field["type"] == "checkbox" and name != field["name"]
            columns[field["name"]] = _ticked(raw, field) if is_ticked else column
            described[field["name"]] = _describe(field)
    events = [name for name in _EVENT_COLUMNS if name in raw.columns]
    identifying = described[record].get("role") == "identifier"
    described[record] |= {"role": "patient" if events else "id", "identifying": identifying}
    if events:
        keys = ["/".join(filter(None, cells)) for cells in raw.rows([record, *events])]
        columns = {CASE: RawColumn.of(keys), **columns}
        described[CASE] = {"role": "id", "identifying": identifying}
    notes = [*raw.notes, f"read with the REDCap dictionary {dictionary.source}"]
    return replace(raw, columns=columns, described=described, notes=notes)


def _choices(field: dict[str, str]) -> dict[str, str]:
    listed = _FIXED_CHOICES.get(field["type"], field["choices"])
    pairs = (choice.partition(",") for choice in listed.split("|"))
    return {code.strip(): _without_tags(label) for code, _, label in pairs if code.strip()}


def _without_tags(label: str) -> str:
    return " ".join(html.unescape(re.sub(r"</?[a-zA-Z][^<>]*>", " ", label)).split())


def _ticked(raw: RawTable, field: dict[str, str]) -> RawColumn:
    """The codes that are ticked: `none` if no box is, and unknown if the form was not filled in."""
    start = f"{field['name']}___"
    codes = {re.sub(r"\W", "_", code.lower()): code for code in _choices(field)}
    boxes = {n: codes.get(n[len(start) :], n[len(start) :]) for n in raw.columns if start in n}
    boxes = {name: code for name, code in boxes.items() if name.startswith(start)}
    sets = []
    for cells in raw.rows(list(boxes)):
        marks = [cell.strip().lower() for cell in cells]
        pairs = zip(boxes.values(), marks, strict=True)
        ticked = [code for code, mark in pairs if mark in ("1", "1.0", "checked")]
        sets.append(MEMBER_JOIN.join(ticked) or ("none" if any(marks) else ""))
    return RawColumn.of(sets)


def _describe(field: dict[str, str]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    if (label := _without_tags(field["label"])) != field["name"]:
        found["label"] = label
    if field["type"] in ("radio", "dropdown", "checkbox", *_FIXED_CHOICES):
        kind = "set" if field["type"] == "checkbox" else "category"
        found |= {"kind": kind, "value_labels": _choices(field)}
    elif field["type"] == "notes":
        found["kind"] = "text"
    elif field["type"] == "file":
        found |= {"kind": "category", "role": "ignored"}
    elif field["validation"].startswith(("integer", "number")) or field["type"] == "slider":
        found["kind"] = "number"
    if field["identifier"].strip().lower() == "y" or field["validation"] in ("email", "phone"):
        found["role"] = "identifier"
    return found
