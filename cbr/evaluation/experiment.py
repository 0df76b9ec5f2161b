"""An experiment: all that is needed to repeat an evaluation. It is also a TOML file."""
# ruff: noqa: RUF012 (pydantic copies each default)

from pathlib import Path
from typing import Annotated, Any, Self

import tomli_w
from pydantic import Field, NonNegativeInt, PositiveInt, field_validator

from casebases.cleaning.recipe import Step
from casebases.cleaning.settings import Settings, read_toml

Share = Annotated[float, Field(gt=0, lt=1)]


class Data(Settings):
    """A file to clean and import afresh for each run, in place of a case base."""

    file: str
    clean: list[Step] = []
    outcome: list[str] = []
    id: str | None = None
    patient: str | None = None
    time: str | None = None
    ignore: list[str] = []
    later: list[str] = []
    #: Columns that the check for leaks would stop at, but that are known in time.
    confirm: list[str] = []
    #: Settings of attributes, by name, as in a schema.
    attributes: dict[str, dict[str, Any]] = {}
    simulated: bool = False


class Experiment(Settings):
    title: str = ""
    #: Where the data come from, for the report.
    credit: str = ""
    base: str | None = None
    data: Data | None = None
    outcome: str | None = None
    #: The class that precision, recall and the curves are about.
    positive: str | None = None
    where: str | None = None
    #: The features to use; by default all.
    attributes: list[str] = []
    #: Names, perhaps with settings; from Python also estimators, or a dict that labels them.
    methods: list[Any] | dict[str, Any] = ["cbr"]

    #: A scheme's name, or from Python any scikit-learn splitter.
    split: Any = "kfold"
    folds: Annotated[int, Field(ge=2, le=1000)] | None = None
    repeats: Annotated[int, Field(ge=1, le=100)] = 1
    #: The column that marks the split, or holds the site or the time.
    by: str | None = None
    cutoff: Any = None
    #: When an outcome is known: so long after its case's time, or a column that says when.
    known_after: Annotated[float, Field(ge=0)] | str | None = None
    #: A second file to test on; from Python also a DataFrame.
    test: Any = None

    #: Numbers of best attributes, or shares of them, to try each method with.
    top: list[PositiveInt | Share] = []
    rankers: list[str] = ["relieff"]
    #: Values to try for some settings, one setting at a time.
    sweep: dict[str, list[Any]] = {}
    subgroups: list[str] = []
    sensitivity: bool = False
    #: Attributes to draw response curves over.
    response: list[str] = []

    k: PositiveInt = 10
    conformal: Share = 0.9
    seed: NonNegativeInt = 0

    @field_validator("methods", mode="before")
    @classmethod
    def _listed(cls, methods: Any) -> Any:
        return methods if isinstance(methods, list | tuple | dict) else [methods]

    @field_validator("base", "test", mode="before")
    @classmethod
    def _as_text(cls, path: Any) -> Any:
        return str(path) if isinstance(path, Path) else path

    @classmethod
    def read(cls, path: str | Path) -> Self:
        """Paths in the file are taken from its folder."""
        path = Path(path)
        return cls.checked(read_toml(path), path.name).located(path.parent)

    def located(self, folder: Path) -> Self:
        paths = {"base": self.base, "test": self.test}
        found: dict[str, Any] = {k: str(folder / v) for k, v in paths.items() if isinstance(v, str)}
        if data := self.data:
            steps = [step.located(folder) for step in data.clean]
            found["data"] = data.model_copy(
                update={"file": str(folder / data.file), "clean": steps}
            )
        return self.model_copy(update=found)

    def changed(self, **settings: Any) -> Self:
        """A copy with other settings. None leaves one as it is."""
        given = {name: value for name, value in settings.items() if value is not None}
        return self.checked(dict(self) | given)

    def to_dict(self) -> dict[str, Any]:
        """Every setting that has a value. An object from Python appears as its description."""
        plain = self.model_copy(update={"test": self._test_name()})
        return plain.model_dump(mode="json", exclude_none=True, fallback=repr)

    def _test_name(self) -> str | None:
        return self.test if isinstance(self.test, str | None) else "(a table given from Python)"

    def to_toml(self) -> str:
        stated = {
            name: value for name, value in self.to_dict().items() if value not in ([], {}, "")
        }
        return tomli_w.dumps(stated)
