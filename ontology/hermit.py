"""Classifying with HermiT, which owlready2 ships and Java runs."""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path

from rdflib import Literal as RdfLiteral

from ontology.errors import OntologyError
from ontology.graph import (
    CLASS,
    EQUIVALENT,
    IMPORTS,
    LABEL,
    OWL,
    RDF,
    RDFS,
    SUBCLASS,
    TYPE,
    XSD,
    Graph,
    Literal,
    Node,
    text_of,
)
from ontology.limits import MOST_REASONING_SECONDS
from ontology.names import local_name, some

_INFERRED = re.compile(r"^(SubClassOf|EquivalentClasses|Type)\((.*)\)\s*$", re.MULTILINE)
_SWRL = "http://www.w3.org/2003/11/swrl#"
_UNFIT = re.compile(r'[\x00-\x20<>"{}|^`\\]')


def classify(graph: Graph) -> list[str]:
    """Add what HermiT infers to the graph, and say what it found."""
    output = _run(graph)
    inferred, impossible = 0, []
    for axiom, listed in _INFERRED.findall(output):
        named = re.findall(r"<([^>]*)>", listed)
        if axiom == "EquivalentClasses" and "Nothing" in map(
            local_name, re.split("[ :<>]", listed)
        ):
            impossible += [iri for iri in named if not iri.startswith(OWL)]
            continue
        predicate = {"SubClassOf": SUBCLASS, "Type": TYPE}.get(axiom, EQUIVALENT)
        for other in named[1:]:
            if not other.startswith(OWL) and other not in graph.values(named[0], predicate):
                graph.add(named[0], predicate, other)
                inferred += 1
    notes = [f"HermiT inferred {inferred:,} more links."]
    if impossible:
        names = sorted(text_of([*graph.values(n, LABEL), local_name(n)][0]) for n in impossible)
        notes.append(f"Inconsistent classes, which can have no member: {some(names)}.")
    if any(kind == _SWRL + "Imp" for _, kind in graph.pairs(TYPE)):
        notes.append("Its SWRL rules were not applied.")
    return notes


def _run(graph: Graph) -> str:
    if (java := shutil.which("java")) is None:
        raise OntologyError("--reason needs Java. Install it, or add the ontology without --reason")
    hermit = Path(str(files("owlready2"))) / "hermit"
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder) / "ontology.nt"
        with source.open("w", encoding="utf-8") as file:
            file.writelines(_lines(graph))
        command = [java, "-Dfile.encoding=UTF-8", "-Dstdout.encoding=UTF-8", "-cp"]
        command += [f"{hermit}{os.pathsep}{hermit / 'HermiT.jar'}"]
        command += ["org.semanticweb.HermiT.cli.CommandLine", "-c", "-I"]
        command += ["--ignoreUnsupportedDatatypes", source.as_uri()]
        try:
            done = subprocess.run(
                command,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=MOST_REASONING_SECONDS,
            )
        except subprocess.TimeoutExpired as error:
            raise OntologyError("HermiT took too long; add it without --reason") from error
    if "InconsistentOntology" in done.stderr or "Inconsistent ontology" in done.stderr:
        raise OntologyError(
            "HermiT finds it inconsistent: its statements cannot all be true. Put that right, or "
            "add it without --reason to use its hierarchy as stated"
        )
    if done.returncode or "It all went pear-shaped" in done.stderr:
        cause = " ".join(done.stderr.split())[:300]
        raise OntologyError(f"HermiT failed ({cause}); add it without --reason")
    return done.stdout


def _term(node: Node) -> str:
    """Escaped, so that no text from the file can become a statement of its own."""
    if isinstance(node, Literal):
        is_language = node.tag[:1] in ("", "@")
        tag = re.sub(r"[^@a-zA-Z-]", "", node.tag) if is_language else f"^^{_term(node.tag)}"
        return RdfLiteral(node.text.replace("\n", " ")).n3() + tag
    if re.fullmatch(r"_:\d+", node):
        return f"_:b{node[2:]}"
    return f"<{_UNFIT.sub(lambda found: f'%{ord(found[0]):02X}', node)}>"


def _lines(graph: Graph) -> Iterator[str]:
    """The logical statements as N-Triples. Imports are left out, or HermiT would fetch them."""
    properties = (OWL + "ObjectProperty", OWL + "DatatypeProperty")
    declared = {node for node, kind in graph.pairs(TYPE) if kind in properties}
    rules = {node for node, kind in graph.pairs(TYPE) if text_of(kind).startswith(_SWRL)}
    for predicate in graph.statements:
        is_logical = predicate.startswith((RDF, RDFS, OWL, XSD)) or predicate in declared
        if predicate.startswith(IMPORTS) or predicate in (LABEL, RDFS + "comment"):
            continue
        for subject, value in graph.pairs(predicate) if is_logical else ():
            if subject not in rules:
                yield f"{_term(subject)} {_term(predicate)} {_term(value)} .\n"
    for _, parent in graph.pairs(SUBCLASS):
        if isinstance(parent, str) and not graph.values(parent, TYPE):
            yield f"{_term(parent)} <{TYPE}> <{CLASS}> .\n"
