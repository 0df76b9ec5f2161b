"""Finding similar patients: a form on the left, the answer following on the right."""

from pathlib import Path
from typing import Any, ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.widgets import Input, Select, Static

from cbr.explain.explanation import Explanation
from cbr.ingest.sentence.reader import read_sentence
from cbr.reasoner.answer import Answer
from cbr.reasoner.entry import Entry
from tui.output import plain
from tui.panes.pane import Pane
from tui.screens.ask import Ask, Prompt
from tui.screens.outcome import outcome_prompts
from tui.views.explanation import explanation_view
from tui.widgets.answer_panel import AnswerPanel
from tui.widgets.chooser import Chooser
from tui.widgets.form import PatientForm

PAUSE = 0.5
_WELCOME = (
    "Type what you know of the patient into the form, or describe them in the line above. "
    "The most similar past cases appear here as you type.\n\nTo start from a stored case, press F3."
)
_WHAT_IF = "Case {} with other {}: this is how such patients fared, not the effect of a change."


class FindPane(Pane):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+g", "results", "Cases", tooltip="Go to the similar cases"),
        Binding("ctrl+n", "clear", "New", tooltip="Empty the form for a new patient"),
        Binding("ctrl+r", "retain", "Retain", tooltip="Keep this patient as a case"),
        Binding("ctrl+s", "summary", "Summary", tooltip="Save the answer as a one-page HTML file"),
    ]

    def __init__(self, values: dict[str, str] | None = None) -> None:
        super().__init__()
        self.form, self.panel = PatientForm(values or {}), AnswerPanel()
        self.entry: Entry | None = None
        #: The stored case that the form was filled from, and its values.
        self._case: str | None = None
        self._stored: dict[str, str] = {}
        self._from_sentence: dict[str, str] = {}

    def compose(self) -> ComposeResult:
        yield Input(
            placeholder="Describe the patient: 72 year old woman, …", id="sentence", compact=True
        )
        yield Static(id="reading")
        with Horizontal():
            yield self.form
            with Vertical():
                with Horizontal(id="choices"):
                    yield Chooser("outcome")
                    yield Chooser("reuse")
                    yield Input(placeholder="Filter", id="where", compact=True)
                yield self.panel

    def reload(self) -> None:
        def prepare(_: object) -> Entry:
            entry = Entry(self.reasoner)
            entry.vocabulary  # noqa: B018  A large ontology's phrases take a while to list.
            return entry

        self.background("entry", prepare, self._build, doing="Opening")

    def _build(self, entry: Entry) -> None:
        self.entry = entry
        self.form.build(entry.guides)
        outcomes = [(a.title, a.name) for a in entry.table.schema.with_role("outcome")]
        methods = [(f"by {name}", name) for name in entry.methods] if outcomes else []
        for name, choices in (("#outcome", outcomes), ("#reuse", methods)):
            chooser = self.query_one(name, Chooser)
            chooser.offer(choices)
            chooser.display = len(choices) > 1
        self._ask()

    @on(Input.Changed, "#sentence")
    def _read(self, event: Input.Changed) -> None:
        if self.entry is None:
            return
        reading = read_sentence(event.value, self.entry.vocabulary)
        schema = self.entry.table.schema
        reading.values = {n: schema[n].value_labels.get(v, v) for n, v in reading.values.items()}
        read = ", ".join(f"{name} {value}" for name, value in reading.values.items())
        unread = "; ".join(f"“{words}” ({why})" for words, why in reading.unread)
        line = self.query_one("#reading", Static)
        line.update(
            plain(f"✓ {read}  " if read else "")
            + plain(f"✗ Not used: {unread}" if unread else "", "bold")
        )
        line.display = bool(read or unread)
        if reading.values != self._from_sentence:
            typed = {n: v for n, v in self.form.values.items() if self._from_sentence.get(n) != v}
            self._from_sentence = reading.values
            self.form.fill(typed | reading.values)

    @on(PatientForm.Changed)
    @on(Select.Changed)
    @on(Input.Changed, "#where")
    def _ask(self) -> None:
        if (entry := self.entry) is None:
            return
        values, case = dict(self.form.values), self._case
        changed = {
            name: values.get(name, "")
            for name in values | self._stored
            if values.get(name, "").strip() != self._stored.get(name, "")
        }
        options: dict[str, Any] = {
            "case": case,
            "where": self.query_one("#where", Input).value.strip() or None,
            "outcome": self.query_one("#outcome", Chooser).chosen or None,
            "reuse": self.query_one("#reuse", Chooser).chosen or "cbr",
        }

        def ask(_: object) -> tuple[Answer | None, dict[str, str]]:
            faults = entry.faults(changed)
            usable = {name: "" if name in faults else value for name, value in changed.items()}
            if case is None and not any(usable.values()):
                return None, faults
            answer = self.reasoner.query(usable, **options)
            # These are worked out when first read, which must not hold up the keyboard.
            _ = answer.contrast, len(answer.prediction.steps), len(answer.prediction.ask_next)
            return answer, faults

        def show(result: tuple[Answer | None, dict[str, str]]) -> None:
            answer, faults = result
            self.form.show_faults(faults)
            warnings = [f"Left out. {why}" for why in faults.values()]
            if answer is None:
                self.panel.say(plain(" ".join(warnings)) if warnings else _WELCOME)
                return
            if case is not None:
                asked = f"Case {case}, without its patient's own records."
                warnings.append(_WHAT_IF.format(case, ", ".join(changed)) if changed else asked)
            self.panel.show(answer, warnings)
            self._explain(answer)

        # The old answer would pass for the new one while a slow method is fitted.
        if options["reuse"] != "cbr":
            self.panel.say(plain(f"Asking {options['reuse']} …"))
        self.background("answer", ask, show, failed=lambda why: self.panel.say(plain(f"✗ {why}")))

    def _explain(self, answer: Answer) -> None:
        """It takes longer than the answer, so it waits for a pause in the typing."""

        def show(explanation: Explanation) -> None:
            if self.panel.answer is answer:
                schema = answer.query.schema
                self.panel.explain(explanation_view(explanation, schema, answer.outcome_name))

        def start() -> None:
            if self.panel.answer is answer and answer.prediction.outcome is not None:
                self.background("explain", lambda _: answer.explain(), show)

        self.set_timer(PAUSE, start)

    def load_case(self, case_id: str) -> None:
        def fill(values: dict[str, str]) -> None:
            self.action_clear()
            self._case, self._stored = case_id, values
            self.form.fill(values)

        self.background("load", lambda _: Entry(self.reasoner).values_of(case_id), fill)

    @on(Input.Submitted, "#sentence, #where")
    def action_results(self) -> None:
        self.query_one("#matches").focus()

    def action_clear(self) -> None:
        self._case, self._stored, self._from_sentence = None, {}, {}
        self.query_one("#sentence", Input).value = ""
        self.form.fill({})
        self.take_focus()

    def action_retain(self) -> None:
        reasoner, values = self.reasoner, {n: v for n, v in self.form.values.items() if v.strip()}
        if self._case is not None or not values:
            self.host.say("Retain is for a new patient: press Ctrl+N, then fill in the form.")
            return
        table = reasoner.table
        extras = table.schema.with_role("id", "patient", "time", "treatment")
        prompts = outcome_prompts(table) + [Prompt(a.name, f"{a.title} (optional)") for a in extras]

        def retain(answers: dict[str, str]) -> None:
            self.commit(lambda: reasoner.retain(values | answers), "Retained.", reasoner.delete)

        self.app.push_screen(Ask("Keep this patient as a case", prompts, retain))

    def action_summary(self) -> None:
        from cbr.report.summary import save_summary

        if (answer := self.panel.answer) is None:
            self.host.say("There is no answer to save yet.")
            return

        def save(answers: dict[str, str]) -> None:
            path = Path(answers["path"]).expanduser()
            self.commit(lambda: save_summary(answer, path), f"Saved {path}.")

        prompts = [Prompt("path", "File", "summary.html")]
        self.app.push_screen(Ask("Save a summary, without identifiers", prompts, save))
