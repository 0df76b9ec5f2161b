"""The `cbr` command. Each module of `tui.commands` adds its own commands."""

import importlib
import pkgutil
import sys

import typer

from cbr.errors import USER_ERRORS
from tui import commands

app = typer.Typer(
    name="cbr",
    help="Find the most similar past patients, and what happened to them. Start with: cbr demo",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for module in pkgutil.iter_modules(commands.__path__):
    app.add_typer(importlib.import_module(f"{commands.__name__}.{module.name}").app)


def main() -> None:
    try:
        app(prog_name="cbr")
    except USER_ERRORS as error:
        from tui.output import printable

        sys.exit(f"Error: {printable(error, lines=True)}")
