"""Slow work off the UI's thread."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, cast

from textual.dom import DOMNode
from textual.worker import get_current_worker

from cbr.errors import USER_ERRORS
from cbr.progress import Progress
from tui.output import printable

if TYPE_CHECKING:
    from cbr import Reasoner
    from tui.app import CaseApp


class CancelledError(Exception):
    """Raised into the work from its progress callback."""


def describe(error: Exception) -> str:
    if isinstance(error, USER_ERRORS):
        return printable(error, lines=True)
    return printable(f"Something went wrong in the program: {type(error).__name__}: {error}")


class Working(DOMNode):
    """For widgets and screens that call the reasoner."""

    @property
    def host(self) -> "CaseApp":
        return cast("CaseApp", self.app)

    @property
    def reasoner(self) -> "Reasoner":
        assert self.host.opened is not None
        return self.host.opened

    def background(
        self,
        group: str,
        work: Callable[[Progress], Any],
        then: Callable[[Any], object],
        *,
        doing: str = "",
        failed: Callable[[str], object] | None = None,
    ) -> None:
        """Run `work` in a thread, then hand its result to `then`.

        Newer work in the same `group` cancels it, and a cancelled result is dropped. With `doing`,
        it shows in the status line and Escape cancels it.
        """
        host = self.host

        def run() -> None:
            worker = get_current_worker()

            def progress(task: str, done: int, total: int) -> None:
                if worker.is_cancelled:
                    raise CancelledError
                if doing:
                    host.activities[worker] = f"{task} {done / total:.0%}" if total else task

            def deliver(receiver: Callable[[Any], object], result: Any) -> object:
                # Checked on the UI's thread, where newer work is started, so there is no race.
                return None if worker.is_cancelled or not self.is_attached else receiver(result)

            receiver: Callable[[Any], object]
            try:
                progress(doing, 0, 0)
                receiver, result = then, work(progress)
            except CancelledError:
                return
            except Exception as error:
                receiver, result = failed or host.complain, describe(error)
            finally:
                host.activities.pop(worker, None)
            if not worker.is_cancelled:
                host.call_from_thread(deliver, receiver, result)

        self.run_worker(run, group=group, exclusive=True, thread=True, exit_on_error=False)

    def commit(
        self,
        work: Callable[[], Any],
        message: str,
        undo: Callable[[Any], object] | None = None,
        then: Callable[[Any], object] | None = None,
    ) -> None:
        """Change the base. Nothing cancels it, and `undo`, given its result, takes it back."""
        host = self.host

        def done(result: Any) -> None:
            if undo:
                host.undo_stack.append((message, lambda: undo(result)))
            host.say(f"{message}{' Ctrl+Z undoes it.' if undo else ''}")
            if then and self.is_attached:
                then(result)
            host.look_for_changes()

        host.background(f"change {next(host.changes)}", lambda _: work(), done)
