"""The commands. Each module has a Typer `app`, and imports heavy things only inside a command."""
