"""The engine's own learning and reuse as a method, so that it is judged like any other."""

from dataclasses import dataclass, field, fields
from typing import Any

from numpy.typing import NDArray

from casebases.outcomes import Outcomes
from casebases.table import Table
from cbr.learn.fit import fit_model
from cbr.learn.knowledge import Knowledge
from cbr.learn.settings import Settings
from cbr.reuse.methods.protocol import Floats, Method
from cbr.reuse.methods.registry import DEFAULT, configured, make_method, parse_name
from cbr.reuse.predictor import Predictor


@dataclass
class CaseMethod(Method):
    """What `cbr learn` and then `cbr query` would do, except that it never abstains."""

    name = DEFAULT
    settings: Settings = field(default_factory=Settings)
    knowledge: Knowledge | None = None
    seed: int = 0

    def learn(self, table: Table, outcomes: Outcomes) -> None:
        model = fit_model(table, outcomes, self.knowledge, seed=self.seed, settings=self.settings)
        self.predictor = Predictor(model, table, outcomes)

    def predict(self, table: Table) -> Floats:
        return self.predictor.predict(table)

    def retrieve(self, table: Table, k: int) -> NDArray[Any]:
        return self.predictor.index.nearest(table, k).positions


def method_for(reuse: Any, seed: int = 0, knowledge: Knowledge | None = None) -> Method:
    """As `make_method`, but also for `cbr`, whose settings are those of learning."""
    if not isinstance(reuse, str) or (parsed := parse_name(reuse))[0] != DEFAULT:
        return make_method(reuse, seed)
    return CaseMethod(configured(Settings, DEFAULT, parsed[1]), knowledge, seed)


def settings_of(method: Any) -> dict[str, Any]:
    """A built-in method's settings and their values."""
    holder = method.settings if isinstance(method, CaseMethod) else method
    return {item.name: getattr(holder, item.name) for item in fields(holder) if item.name != "seed"}
