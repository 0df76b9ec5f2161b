"""The schema that an import works under: the stored one, and a guess at each new column."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, get_args

from casebases.conventions import date_orders, plain_spellings
from casebases.errors import CaseBaseError, closest, suggest
from casebases.infer import Inference, columns_between, infer_schema, with_role
from casebases.infer_kinds import as_category, known_counts, stated_kind
from casebases.numbers import plain_number, split_quantity
from casebases.raw import RawColumn, RawTable
from casebases.readers.options import DEFAULTS, ReadOptions
from casebases.schema import Attribute, Kind, Role, Schema
from casebases.snapshot import read_raw
from casebases.store import Store
from casebases.table import Table, parse_column

Names = str | Sequence[str]
_CONVERSION = re.compile(
    r"(?P<name>.+):\s*(?:1 +)?(?P<source>.+?)\s*=\s*(?P<factor>\S+)\s+(?P<unit>.+)"
)


@dataclass(frozen=True)
class Wishes:
    """What the user has said about the columns."""

    #: The columns, or spans of them, in each role. A later entry wins.
    roles: Mapping[Role, Names] = field(default_factory=dict)
    kinds: Mapping[str, str] = field(default_factory=dict)
    #: Each as in `glucose: mmol/L = 18.016 mg/dL`.
    conversions: Sequence[str] = ()
    attributes: Schema | None = None


def under_known_names(raws: list[RawTable], schema: Schema) -> list[RawTable]:
    """The tables with each column named as the base, or an earlier table, names it."""
    renamed = []
    for raw in raws:
        absent = [name for name in schema.names if name not in raw.columns]
        names = {name: _known_name(raw, name, schema, absent) for name in raw.columns}
        if len(set(names.values())) < len(names):
            raise CaseBaseError(f"{raw.source} has two columns for one of the base's.")
        declared = {names[n]: replace(a, name=names[n]) for n, a in raw.declared.items()}
        described = {names[n]: said for n, said in raw.described.items() if n in names}
        columns = {names[name]: column for name, column in raw.columns.items()}
        renamed.append(replace(raw, columns=columns, declared=declared, described=described))
        schema = Schema((*schema, *(Attribute(name) for name in columns if name not in schema)))
    return renamed


def _known_name(raw: RawTable, name: str, schema: Schema, absent: list[str]) -> str:
    if attribute := schema.find(name):
        return attribute.name if attribute.name in absent else name
    # diag_2 is no misspelling of diag_3.
    alike = [n for n in absent if re.findall(r"\d+", n) == re.findall(r"\d+", name)]
    if name not in raw.described and (near := closest(name, alike)):
        raise CaseBaseError(
            f"{raw.source} has a new column {name!r} and lacks {near[0]!r}. If they are the "
            "same, rename it in the file; if not, add the other as an empty column."
        )
    return name


def decide_schema(
    raws: list[RawTable],
    wishes: Wishes | None = None,
    options: ReadOptions = DEFAULTS,
    cases: Table | None = None,
) -> Inference:
    """The schema for these tables, in a new base or in the stored one that holds `cases`."""
    wishes, old = wishes or Wishes(), Schema() if cases is None else cases.schema
    names = list(dict.fromkeys([*old.names, *(name for raw in raws for name in raw.columns)]))
    roles = {
        name: role
        for role, spans in wishes.roles.items()
        for span in ([spans] if isinstance(spans, str) else spans)
        for name in columns_between(names, span)
    }
    settings = _settings(wishes, Schema(tuple(map(Attribute, names))))
    described: dict[str, dict[str, Any]] = {name: {} for name in names}
    for raw in raws:
        for name in raw.described.keys() & raw.columns.keys():
            described[name] = _joined(described[name], raw.described[name])
    described |= {name: described[name] | stated for name, stated in settings.items()}
    declared = {n: a for raw in raws for n, a in raw.declared.items() if n not in settings}
    declared |= {attribute.name: attribute for attribute in wishes.attributes or ()}
    # A column that has been empty so far has had no kind to guess.
    empty = [a for a in old if cases and not cases[a.name].known.any()]
    blank = {a.name for a in empty if a == Attribute(a.name, role=a.role)}
    fresh = {n: c for n in names if (n not in old or n in blank) and (c := _pooled(raws, n))}
    sole = set(roles.values()) & {"id", "patient", "time"}
    held: dict[str, Role] = {a.name: "ignored" if a.role in sole else a.role for a in old}
    held = {name: role for name, role in held.items() if name not in fresh or role != "feature"}
    inferred = infer_schema(RawTable(fresh, declared=declared, described=described), held | roles)
    attributes = {a.name: _updated(a, described[a.name], raws) for a in old}
    recast = [n for n, role in held.items() if roles.get(n, role) != old[n].role or n in settings]
    if recast and cases is not None and isinstance(cases.resources, Store):
        cells = read_raw(cases.resources).columns
        for name in recast:
            role, stated = roles.get(name, held[name]), settings.get(name, {})
            attributes[name] = _recast(attributes[name], role, stated, cells[name])
    attributes |= {attribute.name: attribute for attribute in inferred.schema}
    simulated = old.simulated or bool(wishes.attributes and wishes.attributes.simulated)
    schema = Schema(tuple(attributes.values()), simulated)
    for name in fresh.keys() - declared.keys():
        attributes[name] = _settled(schema[name], raws, schema, options)
    checks = {a.name: _outgrown(attributes[a.name], raws) for a in old} | inferred.checks
    return Inference(Schema(tuple(attributes.values()), simulated), checks)


def _outgrown(attribute: Attribute, raws: list[RawTable]) -> list[str]:
    if attribute.kind == "category" and attribute.yes == "1":
        texts = [t for raw in raws if (c := raw.columns.get(attribute.name)) for t in c.texts]
        if any(plain_number(text) not in (None, 0, 1) for text in texts):
            return [f"no longer only 0 and 1; if it is a quantity: --kind {attribute.name}=number"]
    return []


def _settings(wishes: Wishes, names: Schema) -> dict[str, dict[str, Any]]:
    settings: dict[str, dict[str, Any]] = {}
    for name, kind in wishes.kinds.items():
        if kind not in get_args(Kind):
            raise CaseBaseError(f"{kind!r} is not a kind. {suggest(kind, get_args(Kind))}")
        settings[names[name].name] = {"kind": kind}
    for text in wishes.conversions:
        found = _CONVERSION.fullmatch(text.strip())
        if not found or (factor := plain_number(found["factor"]) or 0) <= 0:
            raise CaseBaseError(f"Write {text!r} as in 'glucose: mmol/L = 18.016 mg/dL'.")
        stated = settings.setdefault(names[found["name"]].name, {"kind": "number"})
        if stated.setdefault("unit", found["unit"]) != found["unit"]:
            raise CaseBaseError(f"Convert every unit of {found['name']} to the same one.")
        stated.setdefault("conversions", {})[found["source"]] = factor
    return settings


def _joined(earlier: dict[str, Any], later: dict[str, Any]) -> dict[str, Any]:
    labels = later.get("value_labels", {}) | earlier.get("value_labels", {})
    unknown = list(dict.fromkeys([*earlier.get("unknown", []), *later.get("unknown", [])]))
    return later | earlier | {"value_labels": labels, "unknown": unknown}


def _pooled(raws: list[RawTable], name: str) -> RawColumn | None:
    columns = [raw.columns[name] for raw in raws if name in raw.columns]
    if len(columns) > 1:
        return RawColumn.of([cell for column in columns for cell in column.cells()])
    return columns[0] if columns else None


def _updated(attribute: Attribute, said: dict[str, Any], raws: list[RawTable]) -> Attribute:
    """A stored attribute with the labels, missing codes and unit that these files add."""
    if attribute.role in ("id", "patient", "identifier"):
        return attribute
    joined = _joined(attribute.to_dict(), said)
    unit = attribute.unit or said.get("unit", "")
    if attribute.kind == "number" and not unit and (column := _pooled(raws, attribute.name)):
        numbers = (split_quantity(text) for text in column.texts if plain_number(text) is None)
        unit = next((written.unit for written in numbers if written and written.unit), "")
    return replace(
        attribute, value_labels=joined["value_labels"], unknown=joined["unknown"], unit=unit
    )


def _recast(
    attribute: Attribute, role: Role, stated: dict[str, Any], cells: RawColumn
) -> Attribute:
    if "conversions" in stated and attribute.unit not in ("", stated["unit"]):
        raise CaseBaseError(
            f"The base holds {attribute.name} in {attribute.unit}; convert to that."
        )
    if "conversions" in stated:
        stated = stated | {"conversions": attribute.conversions | stated["conversions"]}
    elif stated and stated["kind"] != attribute.kind:
        levels = stated_kind(attribute.name, known_counts(cells), stated)[0].levels
        stated = stated | {"levels": levels}
    attribute = replace(attribute, **stated)
    return attribute if role == attribute.role else with_role(attribute, role, cells)


def _settled(
    attribute: Attribute, raws: list[RawTable], schema: Schema, options: ReadOptions
) -> Attribute:
    """With its order of day and month. Doubt about a column that is never used stops nothing."""
    name = attribute.name
    having = [raw for raw in raws if name in raw.columns]
    if attribute.kind == "date" and any(map(_has_slashed_dates, (r.columns[name] for r in having))):
        orders = date_orders(having[0], name, schema, options)
        attribute = replace(attribute, date_format=min(orders) if len(orders) == 1 else "")
    if attribute.role in ("ignored", "later") and attribute.kind in ("number", "date"):
        try:
            for raw in having:
                plain, column = plain_spellings(raw, name, schema, options), raw.columns[name]
                texts = [plain.get(text, text) for text in column.texts]
                parse_column(attribute, replace(column, texts=texts), raw)
        except CaseBaseError:
            kept = as_category(name, known_counts(having[0].columns[name]))
            return replace(kept, role=attribute.role, label=attribute.label)
    return attribute


def _has_slashed_dates(column: RawColumn) -> bool:
    return any(re.match(r"\s*\d\d?[-/]\d", text) for text in column.texts)
