"""Settings that a user writes, in TOML or as keywords."""

import tomllib
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from casebases.errors import CaseBaseError, suggest
from casebases.readers.text import read_text


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    @classmethod
    def checked(cls, given: dict[str, Any], source: str = "") -> Self:
        """Raises `CaseBaseError`, naming the setting and its fault."""
        start = f"{source}: " if source else ""
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            fault = error.errors()[0]
            # A union adds the name of each type that it tried.
            path = [p for p in map(str, fault["loc"]) if "[" not in p and "constrained" not in p]
            if fault["type"] == "extra_forbidden":
                hint = suggest(path[0], cls.model_fields) if len(path) == 1 else ""
                cause = f"There is no setting {'.'.join(path)!r}. {hint}".strip()
            else:
                message = fault["msg"].removeprefix("Value error, ").rstrip(".")
                cause = f"{'.'.join(path)}: {message}."
            raise CaseBaseError(start + cause) from error


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise CaseBaseError(f"{path.name} is not valid TOML: {error}") from error
