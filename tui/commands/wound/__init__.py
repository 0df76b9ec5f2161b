"""`cbr wound`."""

import typer

from tui.commands.wound import asking, keeping

wound = typer.Typer(no_args_is_help=True, rich_markup_mode=None)
wound.add_typer(asking.app)
wound.add_typer(keeping.app)
app = typer.Typer()
app.add_typer(wound, name="wound", help="Tissue, size and healing of wounds, from their photos.")
