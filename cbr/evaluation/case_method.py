"""The engine's own learning and reuse as a method, so that it is judged like any other."""

from dataclasses import dataclass, field, fields
from typing import Any

from numpy.typing import NDArray

from casebases.table import Table
from cbr.learn.fit import fit_model
from cbr.learn.knowledge import Knowledge
from cbr.learn.settings import Settings
from cbr.retrieve.index import Index
from cbr.retrieve.outcomes import Outcomes
from cbr.reuse.methods.nearest import Vote
from cbr.reuse.methods.protocol import Floats, Method
from cbr.reuse.methods.registry import DEFAULT, VOTES, configured, make_method, parse_name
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


@dataclass
class LearnedVote(Vote):
    """The vote of the k nearest under the learned weights."""

    knowledge: Knowledge | None = None
    seed: int = 0

    def index_of(self, table: Table, outcomes: Outcomes) -> Index:
        return fit_model(table, outcomes, self.knowledge, seed=self.seed).index(table)


def method_for(reuse: Any, seed: int = 0, knowledge: Knowledge | None = None) -> Method:
    """As `make_method`, but also for the votes and `cbr`, whose settings are learning's."""
    name, settings = parse_name(reuse) if isinstance(reuse, str) else ("", {})
    if name in VOTES:
        plain = configured(Vote, name, {"weighted": VOTES[name]} | settings)
        return LearnedVote(plain.k, plain.weighted, knowledge, seed)
    if name == DEFAULT:
        return CaseMethod(configured(Settings, name, settings), knowledge, seed)
    return make_method(reuse, seed)


def settings_of(method: Any) -> dict[str, Any]:
    """A built-in method's settings and their values."""
    holder = method.settings if isinstance(method, CaseMethod) else method
    names = [item.name for item in fields(holder) if item.name not in ("seed", "knowledge")]
    return {name: getattr(holder, name) for name in names}
