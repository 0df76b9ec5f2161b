"""Turning what an ontology forbids into rules on a base's own columns."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from casebases.schema import Attribute
from casebases.table import Table
from casebases.values import NO, YES, code_key, members, read_number
from cbr.retrieve.filters import quoted
from cbr.retrieve.rulebook import Disjoint, Require, Rule
from cbr.similarity.bindings import bound_to
from ontology.hierarchy import Ontology, Restriction
from ontology.names import some, spaced

#: These part kinds of being, such as a quality from a process, and any patient has both.
_UPPER_ONTOLOGIES = ("BFO:", "COB:")


def property_key(name: str) -> str:
    """What `hasAge`, `has age` and `AGE` share."""
    words = re.sub(r"^(has|had|is) ", "", spaced(name).casefold())
    return re.sub(r"\W", "", words).replace("gender", "sex")


def stated_rules(
    table: Table, name: str, ontology: Ontology, properties: Mapping[str, str], old: list[Rule]
) -> tuple[list[Rule], list[str]]:
    """The ontology's rules, and notes on any left out. One that was switched off stays off."""
    holders = [quoted(attribute.name) for attribute in bound_to(table, name)]
    if not holders:
        return [], []
    rules: list[Rule] = [
        Disjoint(ids, name)
        for ids in ([ontology.ids[concept] for concept in group] for group in ontology.disjoint)
        if not all(identifier.startswith(_UPPER_ONTOLOGIES) for identifier in ids)
    ]
    unread = set()
    for restriction, attribute in _on_columns(table, ontology, properties):
        concept = ontology.ids[restriction.concept]
        if condition := _condition(table, name, ontology, restriction, attribute):
            when = " or ".join(f"{holder} is_a {quoted(concept)}" for holder in holders)
            condition = f"not ({condition})" if restriction.negated else condition
            rules.append(Require(condition, when=when))
        else:
            unread.add(f"{ontology.describe(restriction.concept)} on {attribute.name}")
    off = {_content(rule) for rule in old if rule.source == name and not rule.active}
    rules = list({rule.description: rule for rule in rules}.values())
    rules = [
        replace(rule, name=f"{name}.{number}", source=name, active=_content(rule) not in off)
        for number, rule in enumerate(rules, 1)
    ]
    notes = [
        f"Not checked, as the column spells its values otherwise: {some(sorted(unread))}. "
        "State these with: cbr rule add --require"
    ]
    return rules, notes if unread else []


def _content(rule: Rule) -> tuple[str, str]:
    """What a rule says, whichever columns hold its concepts."""
    return replace(rule, when="").description, rule.when.rpartition(" is_a ")[2]


def _on_columns(
    table: Table, ontology: Ontology, properties: Mapping[str, str]
) -> Iterator[tuple[Restriction, Attribute]]:
    usable = [a for a in table.schema if a.role not in ("id", "patient") and not a.is_private]
    columns = {property_key(text): a for a in usable for text in (a.title, a.name)}
    columns |= {property_key(key): table.schema[name] for key, name in properties.items()}
    for restriction in ontology.restrictions:
        keys = [key for key in map(property_key, restriction.names) if key in columns]
        if keys:
            yield restriction, columns[keys[0]]


def _condition(
    table: Table, name: str, ontology: Ontology, restriction: Restriction, attribute: Attribute
) -> str:
    """The restriction as a filter; empty if the column cannot be tested against it."""
    column, title = table[attribute.name], quoted(attribute.name)
    if restriction.bounds:
        tests = [f"{title} {sign} {bound:.15g}" for sign, bound in restriction.bounds]
        return " and ".join(tests) if attribute.kind == "number" else ""
    if attribute.kind == "number":
        numbers = [text for text in restriction.literals if read_number(text) is not None]
        return f"{title} in ({', '.join(numbers)})" if numbers else ""
    # A list of findings need not be complete, so it contradicts nothing.
    is_list = any(len(members(level)) > 1 for level in column.levels)
    if is_list or attribute.kind not in ("category", "ordinal", "concept"):
        return ""
    if attribute.options.get("ontology") == name and restriction.concepts:
        return f"{title} is_a ({', '.join(quoted(ontology.ids[c]) for c in restriction.concepts)})"
    stated = [*restriction.literals, *(ontology.labels[c] for c in restriction.concepts)]
    spellings = {code_key(text) for text in (*stated, *_other_names(ontology, restriction))}
    for truth, words in (("true", YES), ("false", NO)):
        spellings |= words if truth in spellings else set()
    # F for female, as long as the letter has no label to say otherwise.
    initials = {code_key(text)[:1] for text in stated if text[:1].isalpha()}
    labels = attribute.value_labels
    values = [
        value
        for value in dict.fromkeys([*attribute.levels, *column.levels, *labels])
        if spellings & {code_key(value), code_key(labels.get(value, value))}
        or (code_key(value) in initials and value not in labels)
    ]
    if values and not restriction.negated:
        # Registries record "Unknown" as a category, and that contradicts nothing.
        values += [level for level in column.levels if code_key(level).startswith("unknown")]
    return f"{title} in ({', '.join(map(quoted, sorted(set(values))))})" if values else ""


def _other_names(ontology: Ontology, restriction: Restriction) -> list[str]:
    """The names of all that fits a restriction's concepts: those below, and vaguer ones above."""
    fitting: set[int] = set()
    for concept in restriction.concepts:
        fitting.update(ontology.descendants(concept).tolist())
        fitting.update(() if restriction.negated else ontology.ancestors(concept).tolist())
    ways = ("id", "other id", "label", "synonym") if fitting else ()
    return [text for way in ways for text, concept in ontology.names(way) if concept in fitting]
