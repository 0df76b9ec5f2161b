"""What FHIR R4 resources say about a patient, as dated facts."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from math import inf
from typing import Any

from casebases.dates import read_date

Resource = dict[str, Any]
_VOID = {"entered-in-error", "refuted", "cancelled", "not-done", "not-taken", "draft"}
_ENDED = {"resolved", "inactive", "remission", "stopped", "completed"}
_TIMES = (
    *("effectiveDateTime", "effectiveInstant", "effectivePeriod", "authoredOn", "recordedDate"),
    *("onsetDateTime", "onsetPeriod", "performedDateTime", "performedPeriod", "period", "issued"),
)
#: For each type of resource, the column that lists its codes.
LISTS = {
    "Condition": "conditions",
    "MedicationRequest": "medications",
    "MedicationStatement": "medications",
    "AllergyIntolerance": "allergies",
    "Procedure": "procedures",
}
#: LOINC codes of answers that identify a person: address and its parts, name and telephone.
_IDENTIFYING = {"56799-0", "45401-7", "68997-6", "54125-0", "42077-8", "21112-8"}
#: LOINC codes that are recorded after a death.
_AFTER_DEATH = {"69453-9", "81956-5"}


@dataclass(frozen=True)
class Fact:
    """A member of a listing column, or else a value that holds until the next in its column."""

    #: In days since 1970; infinite when the resource has no date.
    time: float
    column: str
    value: str
    is_member: bool = False
    label: str = ""
    #: When a member stopped applying: infinite if it has not, and None if it has but not when.
    end: float | None = inf
    settings: dict[str, Any] = field(default_factory=dict)


def moment(value: Any, part: str = "start") -> float | None:
    """A FHIR date, time or period in days. A year or a month stands for its middle."""
    text = value.get(part) or value.get("start") if isinstance(value, dict) else value
    return read_date(text + {4: "-07-01", 7: "-15"}.get(len(text), "")) if text else None


def time_of(resource: Resource) -> float:
    times = (moment(resource.get(key)) for key in _TIMES)
    return next((time for time in times if time is not None), inf)


def concept(codeable: Resource | None) -> tuple[str, str]:
    """The code and the name of a CodeableConcept."""
    coding = ((codeable or {}).get("coding") or [{}])[0]
    name = coding.get("display") or (codeable or {}).get("text", "")
    return coding.get("code") or name, name or coding.get("code", "")


def _statuses(resource: Resource) -> set[str]:
    keys = ("clinicalStatus", "verificationStatus")
    return {resource.get("status", ""), *(concept(resource.get(key))[0] for key in keys)}


def is_void(resource: Resource) -> bool:
    return bool(_statuses(resource) & _VOID or resource.get("doNotPerform"))


def facts_in(resource: Resource, linked: dict[str, Resource]) -> Iterator[Fact]:
    time, kind = time_of(resource), resource["resourceType"]
    if kind == "Observation":
        for part in (resource, *resource.get("component", [])):
            yield from _observed(part, time)
    elif kind in LISTS:
        reference = resource.get("medicationReference", {}).get("reference", "")
        known = {f"#{inner.get('id')}": inner for inner in resource.get("contained", [])}
        drug = known.get(reference) or follow(reference, linked) or resource
        code, label = concept(resource.get("medicationCodeableConcept") or drug.get("code"))
        end = moment(resource.get("abatementDateTime") or resource.get("abatementPeriod"), "end")
        if end is None and (kind == "Procedure" or not _statuses(resource) & _ENDED):
            end = inf
        if code:
            yield Fact(time, LISTS[kind], code, True, label, end)


def follow(reference: str, linked: dict[str, Resource]) -> Resource | None:
    short = "/".join(reference.partition("/_history")[0].split("/")[-2:])
    return linked.get(reference) or linked.get(short)


def _observed(part: Resource, time: float) -> Iterator[Fact]:
    code, name = concept(part.get("code"))
    settings: dict[str, Any] = {"label": name}
    if "value" in (quantity := part.get("valueQuantity", {})):
        value = f"{quantity.get('comparator', '')}{quantity['value']}"
        settings |= {"kind": "number", "unit": quantity.get("code") or quantity.get("unit", "")}
    elif "valueCodeableConcept" in part:
        value, settings["kind"] = concept(part["valueCodeableConcept"])[1], "category"
    else:
        keys = ("valueInteger", "valueBoolean", "valueString", "valueDateTime")
        value = next((str(part[key]) for key in keys if key in part), "")
    if code in _IDENTIFYING | _AFTER_DEATH:
        settings["role"] = "identifier" if code in _IDENTIFYING else "later"
    if code and value:
        # Named by code and unit, so that two units never share a column.
        unit = settings.get("unit")
        yield Fact(time, f"{code} ({unit})" if unit else code, value, settings=settings)
