"""Models, their weights, experts' knowledge and leaks."""

from collections.abc import Mapping

from rich.console import Group, RenderableType

from cbr.learn.knowledge import Knowledge
from cbr.learn.leaks import Leak
from cbr.learn.versions import Version
from tui.output import grid, plain

_MEASURES = {"auc": "AUC", "log_loss": "log-loss", "mae": "MAE", "rmse": "RMSE", "r2": "R²"}
_MOST_WEIGHTS = 30


def score_text(version: Version) -> str:
    scored = {name: value for name, value in version.score.items() if value is not None}
    return ", ".join(f"{_MEASURES.get(name, name)} {value:.3f}" for name, value in scored.items())


def _weight_rows(weights: Mapping[str, float]) -> list[tuple[str, str, str]]:
    ranked = sorted(weights.items(), key=lambda pair: -pair[1])
    return [(name, f"{weight:.3f}", "█" * round(20 * weight)) for name, weight in ranked]


def version_view(version: Version) -> RenderableType:
    rows, lean = _weight_rows(version.weights), version.lean
    parts: list[RenderableType] = [grid(("Attribute", "Weight", ""), rows[:_MOST_WEIGHTS])]
    if len(rows) > _MOST_WEIGHTS:
        parts.append(plain(f"{len(rows) - _MOST_WEIGHTS} lighter ones: see cbr weights", "dim"))
    title = (
        f"Model {version.version} of {version.outcome}, from {version.cases:,} cases, is in use."
    )
    parts += ["", plain(title, "bold"), plain(f"Cross-validated: {score_text(version)}.")]
    if lean.get("effects") or lean.get("combinations"):
        leaning = ", ".join(f"{name} {value:.2f}" for name, value in lean.items())
        parts.append(plain(f"It leans on: {leaning}.", "dim"))
    return Group(*parts)


def _method(version: Version) -> str:
    if not version.score:
        return "not learned, uncalibrated"
    return f"{version.settings['weights']} weights{', adapted' * version.settings['adapt']}"


def versions_view(versions: list[Version]) -> RenderableType:
    rows = [
        (f"{v.version}{' (in use)' * v.in_use}", _method(v), v.cases or "", score_text(v), v.note)
        for v in versions
    ]
    return grid(("Version", "Method", "Cases", "Cross-validated", "Note"), rows)


def experts_say(name: str, knowledge: Knowledge) -> str:
    parts = [f"more than {lesser}" for greater, lesser in knowledge.orders if greater == name]
    if name in knowledge.bounds:
        low, high = knowledge.bounds[name]
        parts.insert(0, f"fixed at {low:g}" if low == high else f"{low:g} to {high:g}")
    mentions = sum(mentioned == name for _, mentioned in knowledge.mentions)
    return "; ".join(parts + [f"in notes on {mentions:,} cases"] * bool(mentions))


def knowledge_view(weights: Mapping[str, float], knowledge: Knowledge) -> RenderableType:
    rows = [(*row, experts_say(row[0], knowledge)) for row in _weight_rows(weights)]
    judged = f"Judgements of whether two cases are alike: {len(knowledge.judgements):,}."
    return Group(
        grid(("Attribute", "Weight in use", "", "Experts say"), rows),
        plain(f"{judged} What experts say takes effect with the next: cbr learn", "dim"),
    )


def leaks_view(leaks: list[Leak], confirmed: list[str]) -> RenderableType:
    parts: list[RenderableType] = [plain("No column looks as if it gave the outcome away.")]
    if leaks:
        parts = [
            grid(("Column", "Why"), [(x.column, x.reason) for x in leaks], "These may leak"),
            plain("Mark each with --later, and all recorded at the same time, or --confirm it."),
        ]
    if confirmed:
        parts.append(plain(f"Confirmed as known in time: {', '.join(confirmed)}."))
    return Group(*parts)
