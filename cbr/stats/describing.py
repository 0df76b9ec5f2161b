"""Descriptives, and completeness by attribute and by site."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from casebases.schema import Attribute
from casebases.table import Table
from casebases.values import show_value
from cbr.stats.groups import groups_by, is_reportable, reportable
from cbr.stats.sheet import Sheet, finite, number

_MOST_LEVELS, _SHOWN_LEVELS, _MOST_SITES = 50, 5, 1000
_QUANTILES = {"minimum": 0, "q1": 0.25, "median": 0.5, "q3": 0.75, "maximum": 1}


@dataclass(frozen=True)
class Description:
    cases: int
    patients: int
    #: By attribute: its kind, known and completeness; then its figures, or its levels' counts.
    attributes: dict[str, dict[str, Any]]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def sheets(self) -> list[Sheet]:
        numbers, others = [], []
        for name, found in self.attributes.items():
            start = [name, f"{found['known']:,}", f"{found['completeness']:.1%}"]
            if "median" in found:
                values = [found.get(key) for key in ("mean", "sd", *_QUANTILES)]
                numbers.append([*start, *(f if isinstance(f, str) else number(f) for f in values)])
                continue
            levels = list(found.get("counts", {}).items())[:_SHOWN_LEVELS]
            common = "; ".join(f"{level}: {n:,} ({n / found['known']:.1%})" for level, n in levels)
            others.append([*start, f"{found['distinct']:,}", common])
        first = ["Attribute", "Known", "Complete"]
        size = f"{self.cases:,} cases of {self.patients:,} patients"
        figures = ["Mean", "SD", "Least", "Q1", "Median", "Q3", "Greatest"]
        sheets = [
            Sheet(f"Numbers and dates: {size}", first + figures, numbers),
            Sheet(f"Categories and others: {size}", [*first, "Values", "Commonest"], others),
        ]
        return [sheet for sheet in sheets if sheet.rows]


def _chosen(table: Table, names: list[str] | None) -> list[Attribute]:
    if names:
        return [table.schema[name] for name in names]
    return [a for a in table.schema if a.role not in ("id", "patient") and not a.is_private]


def describe(table: Table, names: list[str] | None = None) -> Description:
    """Of a column that could identify someone, only how complete it is."""
    attributes = {}
    for attribute in _chosen(table, names):
        column = table[attribute.name]
        values = column.data[column.known]
        found: dict[str, Any] = {
            "kind": attribute.kind,
            "known": len(values),
            "completeness": len(values) / len(table),
            "distinct": len(np.unique(values)),
        }
        if len(values) and is_reportable(attribute):
            found |= _figures(table, attribute, values)
        attributes[attribute.name] = found
    return Description(len(table), len(np.unique(table.groups)), attributes)


def _figures(table: Table, attribute: Attribute, values: Any) -> dict[str, Any]:
    if attribute.kind == "date":
        dates = np.quantile(values, list(_QUANTILES.values()), method="lower").tolist()
        return {key: show_value(attribute, day) for key, day in zip(_QUANTILES, dates, strict=True)}
    if attribute.kind == "number":
        quantiles = np.quantile(values, list(_QUANTILES.values())).tolist()
        spread = finite(values.std(ddof=1)) if len(values) > 1 else None
        moments = {"mean": finite(values.mean()), "sd": spread}
        return moments | dict(zip(_QUANTILES, quantiles, strict=True))
    # A column that nobody matches on, with a value for nearly every case, may be a key.
    if attribute.role == "ignored" and len(np.unique(values)) > _MOST_LEVELS:
        return {}
    groups = groups_by(table.take(table[attribute.name].known), attribute.name, _MOST_LEVELS)
    counts = [(level, int(cases.sum())) for level, cases in groups.items()]
    if attribute.kind != "ordinal":
        counts.sort(key=lambda pair: -pair[1])
    return {"counts": dict(counts)}


@dataclass(frozen=True)
class Completeness:
    by: str
    #: By site: its cases, its share of known values overall, and that for each attribute.
    sites: dict[str, dict[str, Any]]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def sheets(self) -> list[Sheet]:
        shares = [site["attributes"] for site in self.sites.values()]
        worst = sorted(shares[0], key=lambda name: sum(share[name] for share in shares))
        gappy = [name for name in worst if any(share[name] < 1 for share in shares)]
        shown = worst if len(worst) <= 8 else gappy[:8]
        rows = [
            [name, f"{site['cases']:,}", f"{site['overall']:.1%}"]
            + [f"{site['attributes'][attribute]:.0%}" for attribute in shown]
            for name, site in self.sites.items()
        ]
        note = "Only the least complete attributes are shown." if shown != worst else ""
        return [
            Sheet(f"Recorded values, by {self.by}", [self.by, "Cases", "All", *shown], rows, note)
        ]


def completeness(table: Table, by: str, names: list[str] | None = None) -> Completeness:
    """How often each attribute is recorded at each site or practice."""
    by = reportable(table, by).name
    names = [a.name for a in _chosen(table, names) if a.name != by] or [by]
    known, sites = np.array([table[name].known for name in names]).T, {}
    for site, cases in groups_by(table, by, _MOST_SITES, codes=True).items():
        shares = known[cases].mean(axis=0)
        sites[site] = {
            "cases": int(cases.sum()),
            "overall": float(shares.mean()),
            "attributes": dict(zip(names, shares.tolist(), strict=True)),
        }
    return Completeness(by, sites)
