"""What each column of a case base means."""

from collections.abc import Iterator
from dataclasses import MISSING, dataclass, field, fields, replace
from functools import cached_property
from typing import Any, Literal

from casebases.errors import CaseBaseError, suggest

Kind = Literal[
    "number", "ordinal", "date", "category", "set", "text", "concept", "image", "waveform"
]
Role = Literal[
    "feature", "outcome", "id", "patient", "time", "identifier", "ignored", "later", "treatment"
]
NUMERIC_KINDS = frozenset({"number", "ordinal", "date"})
MEDIA_KINDS = frozenset({"image", "waveform"})
DIGITS = "digits"


@dataclass(frozen=True)
class Attribute:
    """One column: how its text is read, and what part it plays."""

    name: str
    kind: Kind = "category"
    role: Role = "feature"
    label: str = ""
    unit: str = ""
    #: Other units that cells may state, and how many of `unit` make one of each.
    conversions: dict[str, float] = field(default_factory=dict)
    minimum: float | None = None
    maximum: float | None = None
    #: An ordinal's values, lowest first.
    levels: list[str] = field(default_factory=list)
    value_labels: dict[str, str] = field(default_factory=dict)
    #: Codes that mean "unknown" in this column, beside the usual spellings.
    unknown: list[str] = field(default_factory=list)
    #: Values of this column that would usually mean "unknown", such as NA for sodium.
    known: list[str] = field(default_factory=list)
    #: How a yes-or-no column spells them; the other usual spellings are read as these.
    yes: str = ""
    no: str = ""
    #: Other words for a category's values, each with the value that it stands for.
    synonyms: dict[str, str] = field(default_factory=dict)
    #: Values that differ only in letter case are different, as the pseudonyms aB and Ab are.
    match_case: bool = False
    #: For an id, patient or time column: its values would identify a person outside the base.
    identifying: bool = False
    #: Standard deviation of one measurement.
    noise: float | None = None
    #: What joins a set's members; `DIGITS` reads 13 as {1, 3}.
    separator: str = ";"
    #: A `strptime` pattern; dates that can be read one way only need none.
    date_format: str = ""
    #: The similarity measure: its `name` and its parameters. Empty for the kind's default.
    measure: dict[str, Any] = field(default_factory=dict)
    #: Settings of a concept, image or waveform attribute.
    options: dict[str, Any] = field(default_factory=dict)
    #: For an outcome: it is judged at `horizon`, in the units of the `follow_up` column.
    horizon: float | None = None
    follow_up: str = ""
    #: For an outcome with a horizon: the class that means "nothing has happened".
    no_event: str = ""
    #: For an outcome: a filter that says who counts.
    eligible: str = ""

    __pydantic_config__ = {"extra": "forbid"}  # noqa: RUF012

    @property
    def is_numeric(self) -> bool:
        return self.kind in NUMERIC_KINDS

    @property
    def is_private(self) -> bool:
        """Whether its values are kept out of reports, and of exports unless asked for."""
        return self.role == "identifier" or self.identifying

    @property
    def title(self) -> str:
        return self.label or self.name

    def to_dict(self) -> dict[str, Any]:
        """The name, kind and role, and whatever else differs from its default."""
        stated = {}
        for item in fields(self):
            default = item.default if item.default_factory is MISSING else item.default_factory()
            if item.name in ("kind", "role") or getattr(self, item.name) != default:
                stated[item.name] = getattr(self, item.name)
        return stated


def _loosely(name: str) -> str:
    return "".join(name.replace("_", " ").split()).casefold()


@dataclass(frozen=True)
class Schema:
    """The attributes of a case base, in the order of its columns."""

    attributes: tuple[Attribute, ...] = ()
    #: Marks generated data wherever it shows.
    simulated: bool = False

    def __post_init__(self) -> None:
        for role in ("id", "patient", "time"):
            if len(names := [a.name for a in self.attributes if a.role == role]) > 1:
                raise CaseBaseError(f"Only one column can be the {role}, not {', '.join(names)}.")
        for attribute in self.attributes:
            self._check(attribute)

    def _check(self, attribute: Attribute) -> None:
        name = attribute.name
        if attribute.kind == "ordinal" and not attribute.levels:
            raise CaseBaseError(f"{name} is ordinal, so it needs its levels, lowest first.")
        if attribute.role in ("id", "patient") and attribute.kind != "category":
            raise CaseBaseError(f"{name} is the {attribute.role}, so its kind must be category.")
        if attribute.role == "outcome" and attribute.kind not in ("category", "ordinal", "number"):
            raise CaseBaseError(f"The outcome {name} must be a category, an ordinal or a number.")
        if attribute.identifying and attribute.role in ("feature", "outcome", "treatment"):
            raise CaseBaseError(f"{name} is identifying, so its role cannot be {attribute.role}.")
        if attribute.match_case and attribute.role in ("feature", "outcome", "treatment"):
            raise CaseBaseError(f"{name}: match_case is for ids, not for a {attribute.role}.")
        if bool(attribute.yes) != bool(attribute.no):
            raise CaseBaseError(f"{name}: give yes and no together.")
        if not attribute.separator:
            raise CaseBaseError(f"{name}: the separator cannot be empty.")
        if attribute.noise is not None and not attribute.noise >= 0:
            raise CaseBaseError(f"{name}: noise cannot be negative.")
        if (attribute.horizon is None) != (not attribute.follow_up):
            raise CaseBaseError(f"{name}: give horizon and follow_up together.")
        if attribute.follow_up:
            follow_up = self[attribute.follow_up]
            if attribute.kind == "number":
                raise CaseBaseError(f"{name}: a horizon needs an outcome that is a class.")
            if follow_up.kind != "number" or follow_up.role == "feature":
                raise CaseBaseError(
                    f"{follow_up.name} is the follow-up of {name}, so it must be a number "
                    'with role = "later".'
                )

    @cached_property
    def _by_name(self) -> dict[str, Attribute]:
        return {attribute.name: attribute for attribute in self.attributes}

    def __iter__(self) -> Iterator[Attribute]:
        return iter(self.attributes)

    def __len__(self) -> int:
        return len(self.attributes)

    def __contains__(self, name: str) -> bool:
        return name in self._by_name

    def __getitem__(self, name: str) -> Attribute:
        return self.find(name) or self._refuse(name)

    def _refuse(self, name: str) -> Attribute:
        raise CaseBaseError(f"There is no attribute {name!r}. {suggest(name, self.names)}")

    def find(self, name: str) -> Attribute | None:
        """The one attribute of that name or label, whatever its case and spacing."""
        if name in self._by_name:
            return self._by_name[name]
        alike = self._by_loose_name.get(_loosely(name)) or [
            a for a in self.attributes if a.label and _loosely(a.label) == _loosely(name)
        ]
        return alike[0] if len(alike) == 1 else None

    @cached_property
    def _by_loose_name(self) -> dict[str, list[Attribute]]:
        found: dict[str, list[Attribute]] = {}
        for attribute in self.attributes:
            found.setdefault(_loosely(attribute.name), []).append(attribute)
        return found

    @property
    def names(self) -> list[str]:
        return list(self._by_name)

    def with_role(self, *roles: Role) -> list[Attribute]:
        return [attribute for attribute in self.attributes if attribute.role in roles]

    def name_of(self, role: Role) -> str | None:
        """The first column with this role, if there is one."""
        return next((a.name for a in self.attributes if a.role == role), None)

    @property
    def person(self) -> Attribute | None:
        """The column that says whose a case is: the patient, or else the id."""
        return next(iter(self.with_role("patient") or self.with_role("id")), None)

    @property
    def features(self) -> list[Attribute]:
        return self.with_role("feature")

    def outcome(self, name: str | None = None) -> Attribute | None:
        """The named outcome, or else the first one."""
        outcomes = self.with_role("outcome")
        if name is None:
            return outcomes[0] if outcomes else None
        attribute = self.find(name)
        if attribute is None or attribute.role != "outcome":
            raise CaseBaseError(
                f"{name!r} is not an outcome. {suggest(name, [a.name for a in outcomes])}"
            )
        return attribute

    def change(self, name: str, /, **changes: Any) -> "Schema":
        """A copy in which one attribute has other settings."""
        old = self[name]
        return replace(
            self, attributes=tuple(replace(a, **changes) if a is old else a for a in self)
        )

    def to_dict(self) -> dict[str, Any]:
        return {"simulated": self.simulated, "attributes": [a.to_dict() for a in self]}

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "Schema":
        return cls(tuple(Attribute(**a) for a in stored["attributes"]), stored["simulated"])
