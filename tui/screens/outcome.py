"""Asking for a case's outcomes."""

from casebases.table import Table, natural_key
from tui.screens.ask import Prompt


def outcome_prompts(table: Table, position: int | None = None) -> list[Prompt]:
    """Each starts at what is on record, never at a prediction: that must not become a fact."""
    prompts = []
    for outcome in table.schema.with_role("outcome"):
        classes = outcome.levels or sorted(table[outcome.name].levels, key=natural_key)
        choices = [(outcome.value_labels.get(name, name), name) for name in classes]
        choices = [("not known yet", ""), *choices] if choices else []
        recorded = "" if position is None else table.text(outcome.name, position)
        prompts.append(Prompt(outcome.name, outcome.title, recorded, choices))
    return prompts
