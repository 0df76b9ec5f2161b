"""From a sentence to values.

A clause counts only if every word of it is understood: "ex smoker" and "family history of stroke"
must not turn into "smoker" and "stroke".
"""

import re
from dataclasses import dataclass, field

from casebases.values import read_number, value_reader
from cbr.ingest.sentence.vocabulary import NO, TOKEN, YES, Meaning, Vocabulary, stem, stems

_NEGATIONS = set(stems("no not non without denies never nil"))
_BREAKS = set(stems(", ; . and or nor with but without"))
_FILLERS = set(stems("a an the is has had of was who patient currently current known does have"))
_YEARS_OLD = [stems(p) for p in ("years old", "year old", "yrs old", "yr old", "yo", "y/o")]
_BAND = re.compile(r"\[?(\d+)\s*[-–]\s*(\d+)(\)?)\]?")
MOST_CHARACTERS = 2000


@dataclass
class Reading:
    #: By attribute, as a user would type them.
    values: dict[str, str] = field(default_factory=dict)
    #: Each clause that was not used, with the reason.
    unread: list[tuple[str, str]] = field(default_factory=list)


@dataclass
class _Clause:
    #: The word that joins it to the clause before.
    joint: str
    start: int
    stop: int = 0
    negated: bool = False
    #: Terms that a negation would reverse, and values stated outright.
    terms: list[Meaning] = field(default_factory=list)
    stated: list[tuple[str, str]] = field(default_factory=list)
    fault: str = ""


def read_sentence(text: str, vocabulary: Vocabulary) -> Reading:
    """Read "72 year old woman, non-smoker, HbA1c 9.1" as values."""
    if len(text) > MOST_CHARACTERS:
        return Reading(unread=[(text[:20], f"longer than {MOST_CHARACTERS:,} characters")])
    tokens = list(TOKEN.finditer(text))
    clauses = _clauses([token[0] for token in tokens], vocabulary)
    _spread_negation(clauses)
    reading, found = Reading(), dict[str, list[str]]()
    for clause in clauses:
        try:
            if clause.fault:
                raise ValueError(clause.fault)
            pairs = clause.stated + [_resolve(t, clause.negated, vocabulary) for t in clause.terms]
            for name, value in pairs:
                value_reader(vocabulary.schema[name])(value)
        except ValueError as error:
            words = text[tokens[clause.start].start() : tokens[clause.stop - 1].end()]
            reading.unread.append((words, str(error)))
            continue
        for name, value in pairs:
            found.setdefault(name, []).append(value)
    for name, values in found.items():
        distinct = list(dict.fromkeys(values))
        if len(distinct) == 1 or vocabulary.schema[name].kind in ("set", "concept"):
            reading.values[name] = ";".join(distinct)
        else:
            reading.unread.append((name, f"given as both {' and '.join(distinct)}"))
    return reading


def _clauses(tokens: list[str], vocabulary: Vocabulary) -> list[_Clause]:
    words = [stem(token) for token in tokens]
    clauses, place = [_Clause("", 0)], 0
    while place < len(words):
        clause, word = clauses[-1], words[place]
        stop, meanings = vocabulary.longest(words, place)
        is_plain_word = stop <= place + 1 and word in _BREAKS | _NEGATIONS | _FILLERS
        if word == "aged" and vocabulary.age:
            stop, meanings = place + 1, [Meaning(vocabulary.age)]
        if meanings and not is_plain_word:
            place = _read_term(tokens, words, stop, meanings, clause, vocabulary)
        elif word in _BREAKS or (word in _NEGATIONS and (clause.terms or clause.stated)):
            negated = word in _NEGATIONS
            if negated and word not in _BREAKS and words[place + 1 : place + 2] in ([], [","]):
                clause.fault = f"{tokens[place]!r} comes after what it denies"
            clauses.append(_Clause(word, place + (not negated), negated=negated))
            place += 1
        elif vocabulary.age and (stop := _years_old(tokens, words, place)):
            clause.stated.append(_quantity(vocabulary.age, tokens[place], vocabulary))
            place = stop
        else:
            if word in _NEGATIONS:
                clause.fault = "a double negative" if clause.negated else clause.fault
                clause.negated = True
            elif word not in _FILLERS:
                clause.fault = clause.fault or f"{tokens[place]!r} is not a word of this base"
            place += 1
        clauses[-1].stop = place
    return [clause for clause in clauses if clause.terms or clause.stated or clause.fault]


def _years_old(tokens: list[str], words: list[str], place: int) -> int:
    if read_number(tokens[place]) is not None:
        for phrase in _YEARS_OLD:
            if tuple(words[place + 1 : place + 1 + len(phrase)]) == phrase:
                return place + 1 + len(phrase)
    return 0


def _read_term(
    tokens: list[str],
    words: list[str],
    place: int,
    meanings: list[Meaning],
    clause: _Clause,
    vocabulary: Vocabulary,
) -> int:
    """Take in a phrase that ends at `place`, with any value after it; give where that ends."""
    meanings = [m for m in meanings if m.value is None] or meanings
    if len(meanings) > 1:
        options = [f"{m.attribute} {m.value or ''}".strip() for m in meanings[:4]]
        clause.fault = clause.fault or f"could be {' or '.join(options)}"
        return place
    meaning, name = meanings[0], meanings[0].attribute
    attribute = vocabulary.schema[name]
    after = place + (words[place : place + 1] in (["is"], ["of"], ["was"]))
    if meaning.value is None and after < len(words):
        stop, values = vocabulary.longest(words, after, name)
        if len(values) == 1:
            clause.terms.append(values[0])
            return stop
        if attribute.is_numeric and tokens[after].lstrip("-")[0].isdigit():
            if clause.negated:
                clause.fault = "a number cannot be denied"
            clause.stated.append(_quantity(name, tokens[after], vocabulary))
            unit = stems(attribute.unit or ("years" if name == vocabulary.age else ""))
            return after + 1 + len(unit) * (tuple(words[after + 1 : after + 1 + len(unit)]) == unit)
        said = tokens[after].casefold()
        ends = after + 1 == len(words) or words[after + 1] in _BREAKS
        if ends and said in (*YES, *NO) and (value := vocabulary.answer(name, said in YES)):
            clause.terms.append(Meaning(name, value))
            return after + 1
    if clause.negated and clause.terms:
        clause.fault = "it is unclear how far the denial reaches; use commas"
    clause.terms.append(meaning)
    return place


def _quantity(name: str, number: str, vocabulary: Vocabulary) -> tuple[str, str]:
    """A number as its attribute takes it: for a banded one, the band that holds it."""
    number = re.sub(r",(?=\d\d?$)", ".", number)
    value = read_number(number)
    for level in vocabulary.schema[name].levels if value is not None else ():
        band = _BAND.fullmatch(level)
        if band and value is not None and float(band[1]) <= value < float(band[2]) + (not band[3]):
            return name, level
    return name, number


def _spread_negation(clauses: list[_Clause]) -> None:
    """ "No A, B or C" denies all three; "no A and B" is unclear about B."""
    listed: list[_Clause] | None = None
    for clause in clauses:
        if clause.negated:
            listed = []
        elif listed is not None and not clause.stated and clause.joint in (",", "or", "nor", "and"):
            if clause.joint == "and" and not listed:
                clause.fault = "it is unclear whether this is denied too"
            listed.append(clause)
            if clause.joint in ("or", "nor"):
                for member in listed:
                    member.negated = True
                listed = []
        else:
            listed = None
    for before, clause in zip(clauses, clauses[1:], strict=False):  # noqa: RUF007
        if clause.joint == "or" and not clause.negated:
            before.fault = clause.fault = "one or the other cannot be matched"


def _resolve(term: Meaning, negated: bool, vocabulary: Vocabulary) -> tuple[str, str]:
    name = term.attribute
    if term.value is None:
        if (value := vocabulary.answer(name, not negated)) is None:
            raise ValueError(f"{vocabulary.schema[name].title} needs a value")
        return name, value
    if not negated:
        return name, term.value
    if {term.value} & {vocabulary.answer(name, True), vocabulary.answer(name, False)}:
        raise ValueError("a double negative")
    raise ValueError(f"the absence of one value of {name} cannot be matched on")
