"""The schema as a TOML document that a user edits."""

import re
import tomllib
from dataclasses import fields
from typing import Any

import tomli_w
from pydantic import TypeAdapter, ValidationError

from casebases.errors import CaseBaseError, suggest
from casebases.schema import Attribute, Schema

_CONTROL = re.compile("[\x80-\x9f\u202a-\u202e\u2066-\u2069]")


def to_toml(schema: Schema) -> str:
    """One `[attributes.NAME]` table for each column."""
    tables = {attribute.name: attribute.to_dict() for attribute in schema}
    for table in tables.values():
        del table["name"]
    # TOML lets these stand as they are, but a terminal would obey them.
    return _CONTROL.sub(lambda c: f"\\u{ord(c[0]):04x}", tomli_w.dumps({"attributes": tables}))


def from_toml(text: str, current: Schema) -> Schema:
    """The schema after an edit. Attributes that the document leaves out stay as they are."""
    try:
        document = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise CaseBaseError(f"The schema is not valid TOML: {error}") from error
    tables = document.get("attributes")
    if set(document) != {"attributes"} or not isinstance(tables, dict):
        raise CaseBaseError("A schema holds [attributes.NAME] tables and nothing else.")
    edited = {current[name].name: _read(current[name], table) for name, table in tables.items()}
    return Schema(tuple(edited.get(a.name, a) for a in current), current.simulated)


def _read(old: Attribute, table: Any) -> Attribute:
    if not isinstance(table, dict):
        raise CaseBaseError(f"attributes.{old.name} must be a table: [attributes.{old.name}]")
    settings = {"kind": old.kind, "role": old.role, **table, "name": old.name}
    for key in ("unknown", "known", "levels"):
        if isinstance(settings.get(key), list):
            settings[key] = [str(value) for value in settings[key]]
    for key in settings.keys() & {"no_event", "yes", "no"}:
        settings[key] = str(settings[key])
    if strange := sorted(settings.keys() - set(names := [f.name for f in fields(Attribute)])):
        raise CaseBaseError(
            f"attributes.{old.name} has no setting {strange[0]!r}. {suggest(strange[0], names)}"
        )
    try:
        return TypeAdapter(Attribute).validate_python(settings)
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"]))
        raise CaseBaseError(f"attributes.{old.name}.{place}: {fault['msg']}.") from error
