"""GA4GH phenopackets, version 2: a case for each, alone or in a family or a cohort."""

import re
from collections.abc import Iterator
from typing import Any

from casebases.raw import RawTable
from casebases.readers.records import table_of

_DURATION = re.compile(r"P(?:(\d+)Y)?(?:(\d+)M)?(?:(\d+)W)?(?:(\d+)D)?(?:T.*)?")
_YEARS = (1, 1 / 12, 7 / 365.25, 1 / 365.25)
_COLUMNS: dict[str, dict[str, Any]] = {
    "id": {"role": "id"},
    "subject": {"role": "identifier"},
    "birth_date": {"role": "identifier"},
    "sex": {"kind": "category"},
    "age": {"kind": "number", "unit": "years"},
    "phenotypes": {"kind": "concept"},
    # Authors rule out what the diagnosis they have in mind would show, so this gives it away.
    "excluded": {"kind": "concept", "role": "later"},
    "genes": {"kind": "set", "role": "later"},
    "vital_status": {"kind": "category", "role": "later"},
    "publication": {"kind": "category", "role": "ignored"},
    "diagnosis": {"kind": "category", "role": "outcome"},
}


def is_phenopacket(document: Any) -> bool:
    keys = {"subject", "phenotypicFeatures", "proband", "members"}
    return isinstance(document, dict) and "metaData" in document and bool(keys & document.keys())


def read_phenopackets(documents: list[Any], source: str) -> RawTable:
    described = {name: dict(settings) for name, settings in _COLUMNS.items()}
    records = [_case(packet, described) for whole in documents for packet in _packets(whole)]
    return table_of(records, source, described=described)


def _packets(document: dict[str, Any]) -> Iterator[dict[str, Any]]:
    if "proband" in document:
        yield document["proband"]
        yield from document.get("relatives", [])
    else:
        yield from document.get("members", [document])


def _case(packet: dict[str, Any], described: dict[str, dict[str, Any]]) -> dict[str, Any]:
    def codes(column: str, terms: list[dict[str, str]]) -> list[str]:
        labels = described[column].setdefault("value_labels", {})
        labels.update({term["id"]: term["label"] for term in terms if term.get("label")})
        return [term["id"] for term in terms]

    subject, features = packet.get("subject", {}), packet.get("phenotypicFeatures", [])
    solved = [i["diagnosis"] for i in packet.get("interpretations", []) if "diagnosis" in i]
    diseases = [d["disease"] for d in solved if "disease" in d]
    diseases += [d["term"] for d in packet.get("diseases", []) if not d.get("excluded")]
    references = packet.get("metaData", {}).get("externalReferences") or [{}]
    case = {
        "id": packet.get("id"),
        "subject": subject.get("id"),
        "birth_date": subject.get("dateOfBirth"),
        "sex": subject.get("sex", "").lower().replace("unknown_sex", ""),
        "age": _age(subject.get("timeAtLastEncounter", {})),
        "phenotypes": codes("phenotypes", [f["type"] for f in features if not f.get("excluded")]),
        "excluded": codes("excluded", [f["type"] for f in features if f.get("excluded")]),
        "genes": {gene for diagnosis in solved for gene in _genes(diagnosis)},
        "vital_status": subject.get("vitalStatus", {}).get("status", "").lower(),
        "publication": references[0].get("id"),
        "diagnosis": codes("diagnosis", diseases[:1]),
    }
    for measurement in packet.get("measurements", []):
        value, assay = measurement.get("value", {}), measurement["assay"]
        quantity = value.get("quantity", {})
        unit = quantity.get("unit", {}).get("label", "")
        name = f"{assay.get('label') or assay['id']}{f' ({unit})' if unit else ''}"
        case[name] = quantity.get("value") or value.get("ontologyClass", {}).get("label")
        described[name] = {"kind": "number", "unit": unit} if quantity else {"kind": "category"}
    return case


def _genes(diagnosis: dict[str, Any]) -> Iterator[str]:
    for found in diagnosis.get("genomicInterpretations", []):
        variant = found.get("variantInterpretation", {}).get("variationDescriptor", {})
        if symbol := (found.get("gene") or variant.get("geneContext", {})).get("symbol"):
            yield symbol


def _age(time: dict[str, Any]) -> float | None:
    found = _DURATION.fullmatch(time.get("age", {}).get("iso8601duration", ""))
    if not found:
        return None
    return round(sum(int(n) * years for n, years in zip(found.groups("0"), _YEARS, strict=True)), 2)
