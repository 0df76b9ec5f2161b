"""A wound's tissues, size and healing."""

from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import Any, ClassVar

from rich.console import Group, RenderableType
from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, VerticalScroll
from textual.widgets import Select, Static

import cbr
from cbr.progress import Progress
from cbr.wound.assessment import Assessment
from cbr.wound.size import ruler_scale
from tui.output import plain
from tui.panes.pane import Pane
from tui.screens.ask import Ask, Prompt, number_in
from tui.views import wound as views
from tui.widgets.chooser import Chooser
from tui.widgets.file_picker import PickFile
from tui.widgets.photo import PhotoView

Point = tuple[float, float]
_EMPTY = (
    "This base has no wound photos yet. Teach it from labelled photos first:\n\n"
    "cbr wound learn BASE IMAGES MASKS --tissue 1=fibrin\n\nThen press o to assess a new photo."
)


class WoundPane(Pane):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("o", "open", "Open", tooltip="Assess a photo from a file"),
        Binding("c", "correct", "Correct", tooltip="Give the cell under the cursor its tissue"),
        Binding("b", "box", "Box", tooltip="Mark two corners of a box around the wound"),
        Binding("s", "scale", "Scale", tooltip="Mark two points on a ruler"),
        Binding("k", "keep", "Keep", tooltip="Store the photo as a visit of a patient"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.photo, self.chooser = PhotoView(), Chooser()
        #: A file that is shown but not stored, with the box and scale given for it.
        self._file: tuple[Path, dict[str, Any]] | None = None
        self._first_point: tuple[str, Point] | None = None

    @cached_property
    def wounds(self) -> "cbr.Wounds":
        return cbr.Wounds(self.reasoner.store)

    @property
    def _source(self) -> tuple[Path | str, dict[str, Any]]:
        return self._file if self._file and not self.chooser.chosen else (self.chooser.chosen, {})

    def compose(self) -> ComposeResult:
        yield self.chooser
        with Horizontal():
            yield self.photo
            with VerticalScroll(classes="report"):
                for name in ("found", "cell", "course"):
                    yield Static(id=name)

    def take_focus(self) -> None:
        self.photo.focus()

    def reload(self) -> None:
        def offer(photos: Any) -> None:
            listed = [(f"{self._file[0].name} (not stored)", "")] if self._file else []
            self.chooser.offer(listed + [(d.title, d.name) for d in photos])
            self._assess()

        self.background("photos", lambda _: self.wounds.photos(), offer)

    @on(Select.Changed)
    def _assess(self) -> None:
        (source, details), self._first_point = self._source, None
        width = max(self.screen.size.width // 2 - 3, 20)

        def assess(progress: Progress) -> tuple[Assessment, RenderableType]:
            found = self.wounds.assess(source, progress=progress, **details)
            parts: list[RenderableType] = [views.similar_view(found)]
            if isinstance(source, str) and found.details.patient and found.details.date:
                healing = self.wounds.track(found.details.patient, found.details.wound)
                parts = [
                    views.verdict_view(healing),
                    views.healing_plot(healing, width),
                    "",
                    *parts,
                ]
            return found, Group("", *parts)

        if source:
            self.background("assess", assess, self._show, doing="Assessing", failed=self._say)
        else:
            self._say(_EMPTY)

    def _say(self, message: str) -> None:
        self.photo.show(None)
        self.query_one("#found", Static).update(Group(*map(plain, message.splitlines())))
        for name in ("#cell", "#course"):
            self.query_one(name, Static).update("")

    def _show(self, result: tuple[Assessment, RenderableType]) -> None:
        found, course = result
        self.photo.show(found)
        summary = Group(
            views.size_view(found), views.notes_view(found), views.shares_view(found, 10)
        )
        self.query_one("#found", Static).update(summary)
        self.query_one("#course", Static).update(course)
        self._describe_cell()
        if self.display:
            self.photo.focus()

    @on(PhotoView.Moved)
    def _describe_cell(self) -> None:
        if found := self.photo.assessment:
            try:
                point = self.photo.point
                past = ", ".join(dict.fromkeys(cell.photo for cell in found.behind(point)[:5]))
                words = f"At +: {found.tissue_at(point)}, like cells of {past}"
            except cbr.CaseBaseError as error:
                words = str(error)
            self.query_one("#cell", Static).update(plain(words, "bold"))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action == "open" or bool(self._source[0])

    def action_open(self) -> None:
        def show(path: Path) -> None:
            self._file = path, {}
            self.chooser.wanted = ""
            self.reload()

        self.app.push_screen(PickFile("A photo of a wound", show))

    def _store(
        self, change: Callable[..., Any], message: str, undo: Any = None, **details: Any
    ) -> None:
        source, held = self._source

        def stored(result: Any) -> None:
            self._file = None if isinstance(source, Path) else self._file
            self.chooser.wanted = result.name
            self.reload()

        self.commit(lambda: change(source, **held | details), message, undo, stored)

    def _set(self, message: str, **details: Any) -> None:
        source, held = self._source
        if isinstance(source, Path):
            held.update(details)
            self._assess()
        elif found := self.photo.assessment:
            was: dict[str, Any] = {
                "box": found.details.box or [],
                "pixels_per_cm": found.details.pixels_per_cm,
            }
            undo = partial(self.wounds.add, source, **{name: was[name] for name in details})
            can_undo = all(was[name] is not None for name in details)
            self._store(
                self.wounds.add, message, (lambda _: undo()) if can_undo else None, **details
            )

    def action_correct(self) -> None:
        if self.photo.assessment is None:
            return
        point, names = self.photo.point, self.photo.assessment.tissues.names

        def correct(answers: dict[str, str]) -> None:
            tissue, is_new = answers["new"] or answers["tissue"], bool(answers["new"])
            message = f"Kept as {tissue}; later answers use it."
            self._store(self.wounds.correct, message, points=[point], tissue=tissue, new=is_new)

        prompts = [
            Prompt("tissue", "Tissue", names[0], [(name, name) for name in names]),
            Prompt("new", "Or a tissue that is new to this base"),
        ]
        self.app.push_screen(Ask("The cell under the cursor", prompts, correct))

    def _two_points(self, purpose: str, advice: str) -> tuple[Point, Point] | None:
        if self.photo.assessment is None:
            return None
        first, self._first_point = self._first_point, None
        if first and first[0] == purpose:
            return first[1], self.photo.point
        self._first_point = purpose, self.photo.point
        self.host.say(advice)
        return None

    def action_box(self) -> None:
        advice = "Move to the opposite corner and press b. Press b here again for no box."
        if corners := self._two_points("box", advice):
            (left, right), (top, bottom) = (sorted(pair) for pair in zip(*corners, strict=True))
            box = [] if corners[0] == corners[1] else [left, top, right, bottom]
            self._set("Saved the box.", box=box)

    def action_scale(self) -> None:
        if points := self._two_points("scale", "Move to another mark of the ruler and press s."):

            def scale(answers: dict[str, str]) -> None:
                pixels = ruler_scale(*points, number_in(answers["cm"]))
                self._set("Saved the scale.", pixels_per_cm=pixels)

            self.app.push_screen(Ask("The two marks", [Prompt("cm", "Distance in cm")], scale))

    def action_keep(self) -> None:
        if found := self.photo.assessment:
            prompts = [
                Prompt("patient", "Patient", found.details.patient),
                Prompt("wound", "Wound, such as left heel", found.details.wound),
                Prompt("date", "Date (yyyy-mm-dd)", str(found.details.date or "")),
            ]

            def keep(answers: dict[str, str]) -> None:
                self._store(self.wounds.add, "Stored.", **{n: v for n, v in answers.items() if v})

            self.app.push_screen(Ask("Store this photo as a visit", prompts, keep))
