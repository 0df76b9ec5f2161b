"""The base's ontologies as trees, and its rules."""

from typing import Any, ClassVar

from rich.console import Group
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, VerticalScroll
from textual.widgets import Static, Tree

import cbr
from tui.output import plain
from tui.panes.pane import Pane
from tui.screens.ask import Ask, Prompt

_MOST_CHILDREN = 500


class ConceptsPane(Pane):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("r", "rules", "Rules", tooltip="Switch the standing rules on or off"),
    ]

    def compose(self) -> ComposeResult:
        self._rules: list[Any] = []
        self._names: list[str] = []
        # A node's data is its ontology and its concept; None stands for the top.
        tree = Tree[tuple[str, str | None]]("Ontologies")
        tree.show_root, tree.guide_depth = False, 2
        with Horizontal():
            yield tree
            with VerticalScroll(classes="report"):
                yield Static(id="rules")

    def reload(self) -> None:
        def load(_: object) -> Any:
            self.ontologies = cbr.Ontologies(self.reasoner)
            return list(self.ontologies.names()), cbr.Rules(self.reasoner).all()

        self.background("concepts", load, self._show)

    def _show(self, found: Any) -> None:
        (names, self._rules), tree = found, self.query_one(Tree)
        advice = [] if names else ["No ontology yet. Add one with: cbr ontology add", ""]
        rules = [
            plain(f"{rule.name} ({'in force' if rule.active else 'off'}): ", "bold")
            + plain(rule.description)
            for rule in self._rules
        ] or [plain("No rules yet. Add one with: cbr rule add")]
        self.query_one("#rules", Static).update(Group(*advice, *rules))
        if names != self._names:
            self._names = names
            tree.clear()
            for name in names:
                tree.root.add(plain(name, "bold"), (name, None)).expand()

    def on_tree_node_expanded(self, event: Tree.NodeExpanded[tuple[str, str | None]]) -> None:
        if (node := event.node).children or node.data is None:
            return
        ontology, parent = node.data

        def add(children: Any) -> None:
            ranked = sorted(children, key=lambda concept: -concept.cases)
            for concept in ranked[:_MOST_CHILDREN]:
                cases = plain(f" {concept.cases:,} cases" if concept.cases else "", "dim")
                label = plain(concept.label or concept.id) + cases
                node.add(label, (ontology, concept.id), allow_expand=concept.descendants > 0)
            if len(ranked) > _MOST_CHILDREN:
                node.add_leaf(f"and {len(ranked) - _MOST_CHILDREN:,} more: cbr ontology find")

        self.background(
            f"under {node.id}", lambda _: self.ontologies.children(parent, ontology), add
        )

    def action_rules(self) -> None:
        rules, was = cbr.Rules(self.reasoner), {rule.name: rule.active for rule in self._rules}
        choices = [("in force", "on"), ("off", "off")]

        def switch(answers: dict[str, str]) -> None:
            def save() -> None:
                for name, answer in answers.items():
                    if was[name] != (answer == "on"):
                        rules.switch(name, answer == "on")

            self.commit(save, "Saved the rules.")

        prompts = [
            Prompt(name, name, "on" if active else "off", choices) for name, active in was.items()
        ]
        if prompts:
            self.app.push_screen(Ask("Standing rules", prompts, switch))
