"""A schema for a new table: each column's kind, then its role."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from casebases.errors import CaseBaseError
from casebases.infer_kinds import infer_kind, known_counts, name_words, named_like_code
from casebases.raw import RawColumn, RawTable
from casebases.schema import Attribute, Role, Schema
from casebases.values import read_number

_PATIENT_WORDS = frozenset({"patient", "pat", "pt", "subject", "person", "participant", "mrn"})
_KEY_WORDS = frozenset({"id", "nbr", "no", "num", "number", "code", "key"})
_ROW_WORDS = frozenset({"row", "index", "case", "record", "unnamed", "seqn", "uuid"})
#: An integer outcome with more values than this is a quantity.
_MOST_CLASSES = 10


@dataclass(frozen=True)
class Inference:
    schema: Schema
    #: What a user should check, by column.
    checks: dict[str, list[str]] = field(default_factory=dict)


def infer_schema(raw: RawTable, roles: Mapping[str, Role] | None = None) -> Inference:
    """Decide each column. `roles` are the user's word, and are never overruled."""
    stated = dict(roles or {})
    attributes, checks = [], {}
    has_patient = "patient" in stated.values()
    has_outcome = "outcome" in stated.values()
    for name, column in raw.columns.items():
        attribute, checks[name] = (
            (raw.declared[name], []) if name in raw.declared else infer_kind(name, column)
        )
        role = stated.get(name, attribute.role)
        if name not in stated and role == "outcome" and has_outcome:
            role = "later"
            checks[name] = ["the file's own outcome, so not matched on"]
        elif name not in stated and role == "feature":
            role, reason = _guess_role(attribute, column, has_patient)
            has_patient |= role == "patient"
            checks[name] = [reason] if reason else checks[name]
        if role in ("id", "patient") and name in stated:
            checks[name] = []
        attributes.append(with_role(attribute, role, column))
    return Inference(Schema(tuple(attributes)), checks)


def with_role(attribute: Attribute, role: Role, column: RawColumn) -> Attribute:
    """The attribute in a role, with the kind that the role calls for."""
    if role in ("id", "patient"):
        return Attribute(attribute.name, "category", role, attribute.label)
    if role == "outcome" and attribute.kind == "number":
        texts = set(known_counts(column)) - set(attribute.unknown)
        numbers = {read_number(text) or 0.0 for text in texts}
        if len(numbers) <= _MOST_CLASSES and all(number.is_integer() for number in numbers):
            return replace(attribute, kind="category", role=role)
    elif role == "outcome" and attribute.kind != "ordinal":
        return replace(attribute, kind="category", role=role)
    return replace(attribute, role=role)


def _guess_role(attribute: Attribute, column: RawColumn, has_patient: bool) -> tuple[Role, str]:
    if attribute.kind not in ("number", "category"):
        return "feature", ""
    counts = known_counts(column)
    words = set(name_words(attribute.name))
    distinct, total = len(counts), counts.total()
    is_key = named_like_code(attribute.name) and (
        words & _KEY_WORDS or attribute.name.lower().endswith("id")
    )
    names_patient = (words & _PATIENT_WORDS and words <= _PATIENT_WORDS | _KEY_WORDS) or (
        attribute.name.lower() in {f"{word}id" for word in _PATIENT_WORDS}
    )
    repeats = is_key and attribute.name.lower().endswith("id") and 50 < distinct > 0.2 * total
    if (names_patient and distinct > 2) or (repeats and distinct < total):
        if has_patient:
            return "ignored", "likely an id, so not matched on"
        return "patient", "likely the patient: their records are kept together"
    if distinct == total > 1:
        named = is_key or (words and words <= _ROW_WORDS | _KEY_WORDS) or not words
        if (named and _is_whole(attribute, counts)) or (
            total >= 20 and (attribute.kind == "category" or _counts_up(list(counts)))
        ):
            return "ignored", "likely an id, so not matched on; name it with --id"
    return "feature", ""


def _is_whole(attribute: Attribute, counts: Mapping[str, int]) -> bool:
    return attribute.kind == "category" or all(text.isdecimal() for text in counts)


def _counts_up(texts: list[str]) -> bool:
    first = int(texts[0]) if texts[0].isdecimal() else -1
    return first in (0, 1) and texts == [str(first + step) for step in range(len(texts))]


def columns_between(names: list[str], span: str) -> list[str]:
    """The columns of `FIRST..LAST`, in the file's order. An end left out is the file's own."""
    schema = Schema(tuple(Attribute(name) for name in names))
    if span in names or ".." not in span:
        return [schema[span].name]
    first, last = span.split("..", 1)
    start = names.index(schema[first].name) if first else 0
    stop = names.index(schema[last].name) if last else len(names) - 1
    if stop < start:
        raise CaseBaseError(f"In {span!r}, {last} comes before {first} in the file.")
    return names[start : stop + 1]
