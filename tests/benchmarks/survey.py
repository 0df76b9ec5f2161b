"""Times every feature through the command, Python and the UI, on a small and a large input.

    python -m tests.benchmarks.survey [commands] [python] [ui] [shapes] [scaling] [start]

The tables are simulated here, from a seed that nothing else uses. The side-by-side runs against
other libraries are the `speed_*` modules.
"""

import sys
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

#: Loaded in turn, processes first: a child's peak memory starts from its parent's.
PARTS = {
    "start": "survey_commands.start_up",
    "commands": "survey_commands.every_command",
    "scaling": "survey_commands.scaling",
    "python": "survey_python.every_call",
    "shapes": "survey_python.shapes",
    "ui": "survey_ui.keys",
}

if __name__ == "__main__":
    for name in [name for name in PARTS if name in (sys.argv[1:] or PARTS)]:
        module, function = PARTS[name].split(".")
        part = getattr(import_module(f"tests.benchmarks.{module}"), function)
        print(f"\n{name}: {part.__doc__}\n", flush=True)
        with TemporaryDirectory() as folder:
            part(Path(folder))
