"""The `cbr` command. Each module of `tui.commands` adds its own commands."""

import atexit
import gc
import importlib
import pkgutil
import sys
from functools import cache
from typing import Any

import typer
from typer.core import TyperGroup

from cbr.errors import USER_ERRORS
from cbr.progress import compile_listeners
from tui import commands

_SECTIONS = {
    "Asking": "demo ui query wound image abr leads",
    "Keeping cases": "import info schema retain revise delete export clean check backup erase",
    "Teaching": "learn models weights feedback leaks ontology rule constraint cluster assign",
    "Analysing": "evaluate rank maintain assess impute stats tree",
}


class _Sectioned(TyperGroup):
    """Lists the commands by what they are for."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        for title, names in _SECTIONS.items():
            with formatter.section(title):
                helps = [(name, self.commands[name].help or "") for name in names.split()]
                formatter.write_dl([(name, text.partition("\n\n")[0]) for name, text in helps])


app = typer.Typer(
    cls=_Sectioned,
    name="cbr",
    help="Find the most similar past patients, and what happened to them. Start with: cbr demo",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for module in pkgutil.iter_modules(commands.__path__):
    app.add_typer(importlib.import_module(f"{commands.__name__}.{module.name}").app)


@cache
def _announce_compiling() -> None:
    # Under the terminal UI this stream is captured, and the UI shows a notice of its own.
    print("Compiling for this machine; later runs will be quicker.", file=sys.stderr)


def main() -> None:
    # Importing Numba makes half a million lasting objects. Looking for garbage among them, as they
    # come and again at exit, took a quarter of a short command's time.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    compile_listeners[:] = [_announce_compiling]
    try:
        app(prog_name="cbr")
    except USER_ERRORS as error:
        from tui.output import printable

        sys.exit(f"Error: {printable(error, lines=True)}")
