"""FHIR R4 bundles and bulk exports: a case for each patient, or for each encounter.

An encounter's case holds what was on record by its end, and nothing later.
"""

from collections import defaultdict
from collections.abc import Iterator
from math import inf, isfinite
from typing import Any

from casebases.dates import write_date
from casebases.errors import CaseBaseError
from casebases.raw import RawTable
from casebases.readers.fhir_facts import (
    LISTS,
    Fact,
    Resource,
    concept,
    facts_in,
    follow,
    is_void,
    moment,
    time_of,
)
from casebases.readers.records import table_of

_IDENTIFIERS = ("name", "birth_date", "address", "telecom", "identifiers")
#: How long a medication or a condition that has ended, at no stated time, is taken to last.
_UNDATED_DAYS = 30
Described = dict[str, dict[str, Any]]


def is_fhir(document: Any) -> bool:
    return isinstance(document, dict) and "resourceType" in document


def read_fhir(documents: list[Resource], source: str, per: str) -> RawTable:
    linked: dict[str, Resource] = {}
    resources: dict[str, Resource] = {}
    for number, (address, resource) in enumerate(_resources(documents)):
        key = f"{resource['resourceType']}/{resource.get('id') or address or number}"
        resources[key] = linked[key] = linked[address or key] = resource
    patients = {k.partition("/")[2]: r for k, r in resources.items() if k.startswith("Patient/")}
    if not patients:
        raise CaseBaseError(f"{source} holds no Patient. Give an export's files together.")
    own, strays = _by_patient(resources, linked)
    described: Described = {name: {"role": "identifier"} for name in _IDENTIFIERS}
    described |= {
        "patient": {"role": "id" if per == "patient" else "patient"},
        "encounter": {"role": "id"},
        "date": {"kind": "date", "role": "time"},
        "age": {"kind": "number", "unit": "years"},
        "deceased": {"kind": "category", "role": "later"},
        **{name: {"kind": "category"} for name in ("encounter_type", "race", "ethnicity")},
        "discharge": {"kind": "category", "role": "later"},
    }
    described |= {name: {"kind": "set", "value_labels": {}} for name in LISTS.values()}
    described["conditions"]["kind"] = "concept"
    cases: list[dict[str, Any]] = []
    for key, patient in patients.items():
        record = own[patient.get("id") or id(patient)]
        facts = sorted((f for r in record for f in facts_in(r, linked)), key=lambda f: f.time)
        if per == "patient":
            latest = max(filter(isfinite, map(time_of, record)), default=None)
            person = _person(patient, latest)
            cases.append({"patient": key} | person | _state(facts, inf, inf, described))
            continue
        visits = [r for r in record if r["resourceType"] == "Encounter" and isfinite(time_of(r))]
        for visit in sorted(visits, key=time_of):
            start = time_of(visit)
            state = _state(facts, start, moment(visit.get("period"), "end") or start, described)
            cases.append(_visit(visit, key) | _person(patient, start) | state)
    if not cases:
        raise CaseBaseError(f"{source} holds no dated Encounter; leave out --per encounter.")
    notes = [f"{strays:,} resources of patients who are not in it were left out"] if strays else []
    return table_of(cases, source, described=described, notes=notes)


def _resources(documents: list[Resource], address: str = "") -> Iterator[tuple[str, Resource]]:
    for document in documents:
        if document["resourceType"] != "Bundle":
            yield address, document
        for entry in document.get("entry", []) if document["resourceType"] == "Bundle" else []:
            if "resource" in entry:
                yield from _resources([entry["resource"]], entry.get("fullUrl", ""))


def _by_patient(
    resources: dict[str, Resource], linked: dict[str, Resource]
) -> tuple[dict[Any, list[Resource]], int]:
    own, strays = defaultdict(list), 0
    for resource in resources.values():
        if resource["resourceType"] in (*LISTS, "Observation", "Encounter"):
            subject = resource.get("subject") or resource.get("patient") or {}
            if (patient := follow(subject.get("reference", ""), linked)) is None:
                strays += 1
            elif not is_void(resource):
                own[patient.get("id") or id(patient)].append(resource)
    return own, strays


def _visit(visit: Resource, patient: str) -> dict[str, Any]:
    return {
        "encounter": visit.get("id") or f"{patient}/{write_date(time_of(visit))}",
        "patient": patient,
        "date": write_date(time_of(visit)),
        "encounter_class": visit.get("class", {}).get("code"),
        "encounter_type": concept((visit.get("type") or [{}])[0])[1],
        "discharge": concept(visit.get("hospitalization", {}).get("dischargeDisposition"))[1],
    }


def _person(patient: Resource, time: float | None) -> dict[str, Any]:
    name, home = ((patient.get(key) or [{}])[0] for key in ("name", "address"))
    place = [*home.get("line", []), *(home.get(key) for key in ("city", "state", "postalCode"))]
    born, died = moment(patient.get("birthDate")), moment(patient.get("deceasedDateTime"))
    if time is not None and died is not None:
        time = min(time, died)
    person = {
        "name": name.get("text") or " ".join([*name.get("given", []), name.get("family", "")]),
        "birth_date": patient.get("birthDate"),
        "address": ", ".join(filter(None, place)),
        "telecom": ", ".join(t.get("value", "") for t in patient.get("telecom", [])),
        "identifiers": ", ".join(i.get("value", "") for i in patient.get("identifier", [])),
        "age": None if born is None or time is None else int(max(time - born + 0.5, 0) / 365.25),
        "gender": patient.get("gender"),
        "marital_status": concept(patient.get("maritalStatus"))[1],
        "deceased": "yes" if died is not None or patient.get("deceasedBoolean") else "no",
    }
    for extension in patient.get("extension", []):
        topic = extension.get("url", "").rpartition("/us-core-")[2]
        if topic in ("race", "ethnicity"):
            parts = extension.get("extension", [])
            person[topic] = next((p["valueString"] for p in parts if "valueString" in p), None)
    return person


def _state(facts: list[Fact], start: float, end: float, described: Described) -> dict[str, Any]:
    """The latest values by `end`, and the members that applied between `start` and `end`."""
    state: dict[str, Any] = {name: set() for name in LISTS.values()}
    # An undated value is known only "by now", and yields to any that is dated.
    for fact in sorted((f for f in facts if f.time <= end), key=lambda f: isfinite(f.time)):
        if not fact.is_member:
            state[fact.column], described[fact.column] = fact.value, fact.settings
            continue
        until = fact.time + _UNDATED_DAYS if fact.end is None else fact.end
        # A patient's conditions are their whole history; medications are the current ones.
        is_history = start == inf and fact.column == "conditions"
        if is_history or (until >= start and (fact.end is not None or isfinite(start))):
            state[fact.column].add(fact.value)
            described[fact.column]["value_labels"][fact.value] = fact.label
    return state
