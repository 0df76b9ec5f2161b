"""Reading an ontology's file, with the imports that lie beside it. Nothing is ever fetched."""

import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from urllib.parse import unquote

from ontology.building import build
from ontology.errors import OntologyError
from ontology.graph import IMPORTS, OWL, TYPE, Graph, text_of
from ontology.hierarchy import Ontology
from ontology.limits import MOST_BYTES, MOST_CONCEPTS, MOST_IMPORTS, TOO_MANY_CONCEPTS
from ontology.readers.codes import read_codes
from ontology.readers.obo import read_obo

ReadText = Callable[[Path], str]
ReadColumns = Callable[[Path], Mapping[str, Sequence[str]]]
_SUFFIXES = (".owl", ".rdf", ".owx", ".ttl", ".nt", ".obo", ".rdfs", ".xml")
#: The usual ways to declare a concept. Counting them is far quicker than parsing.
_DECLARATIONS = ("[Term]", "<owl:Class rdf:about=")
_TOO_LARGE = f"an ontology may hold {MOST_BYTES >> 30} GiB at most; extract the part that you need"


def load_ontology(
    path: Path, read_text: ReadText, read_columns: ReadColumns, reason: bool = False
) -> Ontology:
    """Read OWL or OBO through `read_text`, and any other file as a table of codes."""
    graph, notes = Graph(), []
    current = path
    try:
        _check_size([path])
        if Path(path.name.lower().removesuffix(".gz")).suffix in _SUFFIXES:
            files, seen = [path], set()
            for current in files:
                _check_size(files)
                _read(read_text(current), graph)
                seen |= {node for node, kind in graph.pairs(TYPE) if kind == OWL + "Ontology"}
                for iri in dict.fromkeys(text_of(value) for _, value in graph.pairs(IMPORTS)):
                    if iri in seen:
                        continue
                    seen.add(iri)
                    if (found := _beside(path.parent, iri)) is None:
                        notes.append(
                            f"The import {iri} is not beside {path.name}, and was left out. "
                            "Nothing is fetched: put the file there to include it."
                        )
                    elif found not in files:
                        files.append(found)
                    if len(files) + len(notes) > MOST_IMPORTS:
                        raise OntologyError(f"it has more than {MOST_IMPORTS} imports")
        else:
            read_codes(read_columns(path), graph)
        current = path
        if reason:
            from ontology.hermit import classify

            notes += classify(graph)
        return build(graph, notes)
    except OntologyError as error:
        raise OntologyError(f"Cannot use {current.name}: {error}.") from error


def _check_size(files: list[Path]) -> None:
    if sum(file.stat().st_size for file in files if file.is_file()) > MOST_BYTES:
        raise OntologyError(_TOO_LARGE)


def _read(text: str, graph: Graph) -> None:
    if len(text) > MOST_BYTES:
        raise OntologyError(_TOO_LARGE)
    if sum(map(text.count, _DECLARATIONS)) > MOST_CONCEPTS:
        raise OntologyError(TOO_MANY_CONCEPTS)
    text = re.sub(r"\r\n?", "\n", text)
    # A file's name often misleads: `.owl` is used for every syntax.
    if re.match(r"(?:\s*+![^\n]*+)*+\s*+(?:\[\w+\]|[a-z_-]+:\s)", text):
        read_obo(text, graph)
    else:
        from ontology.readers.owl import read_owl

        read_owl(text, graph)


def _beside(folder: Path, iri: str) -> Path | None:
    """The file that an import's last part names, in the folder or in its `imports`."""
    name = re.split(r"[/\\:]", unquote(iri).rstrip("/#"))[-1].casefold()
    stem = name.rpartition(".")[0] if name.endswith(_SUFFIXES) else name
    files = {
        file.name.casefold(): file
        for file in (*folder.glob("imports/*"), *folder.glob("*"))
        if file.name.casefold().endswith(_SUFFIXES) and file.is_file()
    }
    return next((files[n] for n in (name, *(stem + s for s in _SUFFIXES)) if n in files), None)
