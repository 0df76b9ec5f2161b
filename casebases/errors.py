"""Errors that a user can put right, and help in wording them."""

import difflib
import importlib
from collections.abc import Iterable
from types import ModuleType


class CaseBaseError(ValueError):
    """A file, value or request cannot be used; the message says why."""


def closest(word: str, choices: Iterable[str]) -> list[str]:
    """The choices that `word` may be a misspelling or a longer form of."""
    folded = {choice.casefold(): choice for choice in choices}
    return [folded[match] for match in difflib.get_close_matches(word.casefold(), folded, n=3)]


def suggest(word: str, choices: Iterable[str]) -> str:
    """A sentence that offers the nearest choices, or all of them when they are few."""
    options = list(choices)
    if near := closest(word, options):
        return f"Did you mean {' or '.join(map(repr, near))}?"
    if not options:
        return "There is none to choose from."
    more = f" and {len(options) - 20:,} more" if len(options) > 20 else ""
    return f"Choose from: {', '.join(options[:20])}{more}."


def require_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise CaseBaseError(
            f"This needs {module}. In the project's folder, run: pip install '.[{extra}]'"
        ) from error
