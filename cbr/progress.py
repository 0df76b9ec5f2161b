"""How long work reports on itself."""

from collections.abc import Callable

#: Called with what is being done, the steps finished and the steps in all. It may raise to cancel.
Progress = Callable[[str, int, int], None]


def silent(task: str, done: int, total: int) -> None:
    """Report nothing."""


#: Each is called when a kernel has to be compiled, which happens once after installing.
compile_listeners: list[Callable[[], object]] = []
