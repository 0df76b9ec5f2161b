"""A schema for a new table: each column's kind, then its role."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from casebases.errors import CaseBaseError
from casebases.identifiers import identifies, is_record_number, needs_case
from casebases.infer_kinds import as_category, guess_kind, known_counts, stated_kind
from casebases.names import is_measured, name_words, named_like_code
from casebases.raw import RawColumn, RawTable
from casebases.schema import MEDIA_KINDS, Attribute, Role, Schema
from casebases.values import code_key, read_number

_PATIENT = re.compile(
    r"(unique|study|anon)?(patient|pat|pt|subject|usubj|subj|person|participant|mrn|p(?=id))"
    r"(id|identifier|nbr|nr|no|num|number|code|key|name)*"
)
_ROW = re.compile(
    r"(row|index|idx|case|record|rec|unnamed|seqn?|uuid|guid|serial|obs|column|s|sn|sl|sr|study|entry"
    r"|id|nbr|nr|no|num|number|code|key|names?)*"
)
#: An id of these is shared by many patients.
_SHARED = re.compile(
    r"hosp|site|cent(re|er)|clinic|ward|unit|practice|provider|doctor|physician|surgeon|gp|drug"
    r"|diag|disease|procedure|concept|type|region|payer|item|device"
)
_AMOUNT = re.compile(
    r"(?<!en)count|total|cost|charge|price|income|amount|load|cop(y|ies)|reads|time|date|size|area|volume"
    r"|pos|start|end|popul|rbc|wbc|platelet|dose|level|rna|dna|cfu|snomed|sct|rxnorm|ndc|icd"
)
_NUMBERED = frozenset(
    {"encounter", "episode", "visit", "admission", "sample", "specimen", "ref", "reference"}
    | {"identifier", "no", "nr", "number"}
)
_REFERENCE = re.compile(r"[A-Za-z]{1,4}[-/ ]?\d{3,}|\d{5,}")
_LONG_NUMBER = re.compile(r"\d{7,}|[A-Za-z]{1,4}[-/ ]?\d{5,}")
#: A blood pressure or a visual acuity.
_RATIO = re.compile(r"\d{1,3} ?/ ?\d{1,3}")
#: An integer outcome with more values than this is a quantity.
_MOST_CLASSES = 10
_LIKELY_ID = "likely an id, so not matched on"
_IDENTIFIER = "identifies a person: not matched on, shown or exported"


@dataclass(frozen=True)
class Inference:
    schema: Schema
    #: What a user should check, by column.
    checks: dict[str, list[str]] = field(default_factory=dict)


def infer_schema(raw: RawTable, roles: Mapping[str, Role] | None = None) -> Inference:
    """Decide each column. `roles` are the user's word, and are never overruled."""
    stated = dict(roles or {})
    taken = set(stated.values())
    own: dict[str, Role | None] = {
        name: a.role if (a := raw.declared.get(name)) else raw.described.get(name, {}).get("role")
        for name in raw.columns
    }
    has_patient = "patient" in taken or "patient" in own.values()
    attributes, checks = [], {}
    for name, column in raw.columns.items():
        counts, said = known_counts(column), raw.described.get(name, {})
        attribute, checks[name] = (
            (raw.declared[name], []) if name in raw.declared else _described(name, counts, said)
        )
        role = stated.get(name, attribute.role)
        if name not in stated and role in taken & {"outcome", "id", "patient", "time"}:
            checks[name] = [f"the file's own {role}, so not matched on"]
            role = "later" if role == "outcome" else "ignored"
        elif name not in stated and role == "feature" and "role" not in said:
            role, reason = _guess_role(attribute, counts, has_patient)
            has_patient |= role == "patient"
            checks[name] = [reason] if reason else checks[name]
        if role in ("id", "patient", "identifier") and (name in stated or own[name] == role):
            checks[name] = []
        attribute = with_role(attribute, role, column, counts)
        if attribute.identifying:
            checks[name].append("identifies a person: left out of exports")
        attributes.append(attribute)
    return Inference(Schema(tuple(attributes)), checks)


def _described(
    name: str, counts: Counter[str], said: dict[str, Any]
) -> tuple[Attribute, list[str]]:
    """What the file says of a column, and a guess at the rest."""
    unknown = said.get("unknown", [])
    if codes := set(map(code_key, unknown)):
        counts = Counter({text: n for text, n in counts.items() if code_key(text) not in codes})
    guess, checks = stated_kind(name, counts, said) if "kind" in said else guess_kind(name, counts)
    return replace(replace(guess, **said), unknown=[*unknown, *guess.unknown]), checks


def with_role(
    attribute: Attribute, role: Role, column: RawColumn, counts: Counter[str] | None = None
) -> Attribute:
    """The attribute in a role, with the kind that the role calls for."""
    name, label = attribute.name, attribute.label
    counts = known_counts(column) if counts is None else counts
    if role == "identifier":
        return Attribute(name, "category", role, label, match_case=needs_case(counts))
    if role in ("id", "patient"):
        private = attribute.is_private or identifies(name, counts)
        return Attribute(
            name, "category", role, label, identifying=private, match_case=needs_case(counts)
        )
    private = attribute.is_private and role in ("time", "ignored", "later")
    attribute = replace(attribute, role=role, identifying=private, match_case=False)
    if role == "ignored" and attribute.kind == "category":
        return replace(attribute, match_case=needs_case(counts))
    if role == "outcome" and attribute.kind == "number":
        numbers = {read_number(text) for text in counts.keys() - set(attribute.unknown)} - {None}
        if 0 < len(numbers) <= _MOST_CLASSES and all((n or 0) % 1 == 0 for n in numbers):
            # Beside numbered classes, a word such as "dead" is a class too.
            unknown = [text for text in attribute.unknown if not text[:1].isalpha()]
            return replace(attribute, kind="category", unknown=unknown)
    elif role == "outcome" and attribute.kind not in ("ordinal", "category"):
        return replace(as_category(name, counts), role=role, label=label)
    return attribute


def _guess_role(attribute: Attribute, counts: Counter[str], has_patient: bool) -> tuple[Role, str]:
    joined = "".join(name_words(attribute.name))
    distinct, total = len(counts), counts.total()
    is_private = attribute.kind not in MEDIA_KINDS and identifies(attribute.name, counts)
    if attribute.value_labels or not (is_private or attribute.kind in ("number", "category")):
        return "feature", ""
    is_whole = attribute.kind != "number" or all(text.isdecimal() for text in counts)
    is_key = named_like_code(attribute.name) and joined.endswith(("id", "nbr"))
    if is_measured(attribute.name) and not _counts_up(counts):
        return "feature", ""
    # PT alone is a clotting time, and PAT a test.
    names_patient = _PATIENT.fullmatch(joined) and joined not in ("pt", "pat") and is_whole
    if is_private:
        names_patient = is_record_number(attribute.name)
    elif is_key and distinct < total and not _SHARED.search(joined):
        names_patient = names_patient or distinct > max(0.2 * total, 2 if joined == "id" else 50)
    if names_patient and distinct > 2 and not has_patient and (distinct < total or not is_private):
        return "patient", "likely the patient: their records are kept together"
    if is_private:
        return "identifier", _IDENTIFIER
    if names_patient and distinct > 2:
        return "ignored", _LIKELY_ID
    if distinct > max(1, 0.95 * total) and is_whole:
        # A name without a Latin letter says nothing, unless it is empty of letters altogether.
        is_row = _ROW.fullmatch(joined) and (joined or not any(map(str.isalpha, attribute.name)))
        is_row = is_row and (
            joined not in ("", "s", "sn", "no", "index", "obs") or _counts_up(counts)
        )
        is_opaque = attribute.kind == "category" and total >= 20
        is_opaque &= not all(map(_RATIO.fullmatch, counts))
        if is_key or is_row or is_opaque or (total >= 20 and _is_serial(joined, counts)):
            return "ignored", f"{_LIKELY_ID}; name it with --id"
    if _is_issued(attribute, counts):
        return "ignored", _LIKELY_ID
    return "feature", ""


def _is_issued(attribute: Attribute, counts: Counter[str]) -> bool:
    """Whether the values are long, of one length and mostly different, as issued numbers are."""
    if len(counts) < max(4, 0.5 * counts.total()) or attribute.unit:
        return False
    words = name_words(attribute.name)
    if _AMOUNT.search("".join(words)) or _SHARED.search("".join(words)):
        return False
    if _NUMBERED.intersection(words) and all(map(_REFERENCE.fullmatch, counts)):
        return True
    is_rounded = sum(text.endswith("00") for text in counts) > len(counts) / 2
    is_long = len(set(map(len, counts))) == 1 and all(map(_LONG_NUMBER.fullmatch, counts))
    return is_long and not is_rounded


def _counts_up(counts: Counter[str]) -> bool:
    numbers = [int(text) for text in counts if text.isdecimal() and len(text) < 19]
    return len(numbers) == len(counts) and max(numbers) - min(numbers) < 1.5 * len(numbers)


def _is_serial(joined: str, counts: Counter[str]) -> bool:
    """Whether whole numbers, all different, are a numbering rather than a measurement."""
    if re.search("age|day|week|month|year|time|dose|score|count|level", joined):
        return False
    if len(counts) >= 200 and (
        _counts_up(counts) or {len(text) for text in counts} <= {*range(8, 40)}
    ):
        return True
    return any(list(counts) == [*map(str, range(n, n + len(counts)))] for n in (0, 1))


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
