"""A patient's values, as a form made from the schema."""

from collections.abc import Mapping

from textual import events, on
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.message import Message
from textual.suggester import Suggester
from textual.widgets import Button, Input, Label, Static

from casebases.schema import MEDIA_KINDS
from cbr.reasoner.entry import FieldGuide
from tui.output import plain, printable
from tui.widgets.file_picker import PickFile

#: Fields are mounted this many at a time, so that a wide table opens at once.
PAGE = 60


def _placeholder(guide: FieldGuide) -> str:
    if guide.attribute.kind in MEDIA_KINDS:
        return "(file)"
    if guide.attribute.kind == "date":
        return "(yyyy-mm-dd)"
    # In brackets, so that it cannot pass for a value where there is no colour.
    listed = "/".join(guide.choices[:12])
    return f"({listed})" if 0 < len(listed) <= 11 else ""


def _hint(guide: FieldGuide) -> str:
    attribute = guide.attribute
    parts = [attribute.title + (f" ({attribute.unit})" if attribute.unit else "")]
    if attribute.minimum is not None and attribute.maximum is not None:
        parts.append(f"{attribute.minimum:g} to {attribute.maximum:g}")
    if attribute.kind in ("set", "concept"):
        parts.append("join several with ;")
    if guide.choices:
        parts.append(", ".join(guide.choices[:12]) + (" …" if len(guide.choices) > 12 else ""))
    if attribute.kind in MEDIA_KINDS:
        parts.append("press Enter to pick a file")
    return ": ".join(parts)


class _Completion(Suggester):
    def __init__(self, guide: FieldGuide) -> None:
        super().__init__(case_sensitive=True)
        self.guide = guide

    async def get_suggestion(self, value: str) -> str | None:
        last = value.rpartition(";")[2].lstrip()
        found = self.guide.complete(last) if last else []
        fitting = [word for word in found if word.casefold().startswith(last.casefold())]
        return value + printable(fitting[0][len(last) :]) if fitting else None


class Field(Horizontal):
    def __init__(self, guide: FieldGuide, value: str) -> None:
        super().__init__()
        self.guide = guide
        self.input = Input(
            printable(value),
            printable(_placeholder(guide)),
            suggester=_Completion(guide),
            compact=True,
        )
        self.label = Label()
        self.mark(False)

    def compose(self) -> ComposeResult:
        # Every widget here is laid out again at each key, so the unit and the mark share the label.
        yield self.label
        yield self.input

    def mark(self, is_wrong: bool) -> None:
        attribute = self.guide.attribute
        unit = plain(f" {attribute.unit}", "dim")
        self.label.update(
            plain("✗ " * is_wrong, "bold red") + plain(attribute.title) + unit, layout=False
        )

    def on_input_submitted(self) -> None:
        def use(path: object) -> None:
            self.input.value = str(path)

        attribute = self.guide.attribute
        if attribute.kind in MEDIA_KINDS:
            self.app.push_screen(PickFile(attribute.title, use, attribute.kind == "waveform"))
        else:
            self.screen.focus_next()


class PatientForm(Vertical):
    class Changed(Message):
        pass

    def __init__(self, values: Mapping[str, str]) -> None:
        super().__init__()
        self.values = dict(values)
        self.fields: dict[str, Field] = {}
        self._guides: list[FieldGuide] = []
        self._faults: Mapping[str, str] = {}

    def compose(self) -> ComposeResult:
        yield VerticalScroll(id="fields", can_focus=False)
        yield Button("More fields", id="more", compact=True)
        yield Static(id="hint")

    def build(self, guides: list[FieldGuide]) -> None:
        if [g.attribute for g in guides] != [g.attribute for g in self._guides]:
            self.query_one("#fields").remove_children()
            names = {guide.attribute.name for guide in guides}
            self.values = {name: value for name, value in self.values.items() if name in names}
            self.fields, self._guides = {}, guides
            self._more()

    @on(Button.Pressed, "#more")
    def _more(self) -> None:
        fresh = {
            guide.attribute.name: Field(guide, self.values.get(guide.attribute.name, ""))
            for guide in self._guides[len(self.fields) : len(self.fields) + PAGE]
        }
        self.fields |= fresh
        self.query_one("#fields").mount_all(fresh.values())
        self.query_one("#more").display = len(self.fields) < len(self._guides)

    def fill(self, values: Mapping[str, str]) -> None:
        """Replace every value."""
        self.values = {name: value for name, value in values.items() if value}
        for name, field in self.fields.items():
            field.input.value = printable(self.values.get(name, ""))
        self.post_message(self.Changed())

    @on(Input.Changed)
    def _typed(self, event: Input.Changed) -> None:
        event.stop()
        field = event.input.query_ancestor(Field)
        name, value = field.guide.attribute.name, event.input.value
        if value != printable(self.values.get(name, "")):
            self.values[name] = value
            self.post_message(self.Changed())

    def show_faults(self, faults: Mapping[str, str]) -> None:
        for name in (faults.keys() ^ self._faults.keys()) & self.fields.keys():
            self.fields[name].mark(name in faults)
        self._faults = faults
        self._show_hint()

    @on(events.DescendantFocus)
    def _show_hint(self) -> None:
        field = self.screen.focused.parent if self.screen.focused else None
        if isinstance(field, Field):
            fault = self._faults.get(field.guide.attribute.name)
            hint = plain(f"✗ {fault}", "bold") if fault else plain(_hint(field.guide))
            self.query_one("#hint", Static).update(hint, layout=False)

    def key_down(self) -> None:
        self.screen.focus_next()

    def key_up(self) -> None:
        self.screen.focus_previous()
