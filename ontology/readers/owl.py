"""OWL as RDF/XML, OWL/XML or Turtle.

Only the libraries' parsers are used: owlready2's own loader would fetch imports, and import any
Python module that the file names.
"""

import io
import logging
import re
from collections import defaultdict
from typing import Any
from urllib.parse import urljoin
from xml.etree import ElementTree

import rdflib

from ontology.errors import OntologyError
from ontology.graph import OWL, RDF, Graph, Literal, Node
from ontology.readers.xml_check import checked_root

#: What a relative IRI is resolved against, so that it does not depend on where the file lies.
LOCAL = "file:///ontology"
# rdflib logs a traceback for each literal that it cannot convert; only their text is used here.
logging.getLogger("rdflib.term").setLevel(logging.ERROR)


class _Sink(rdflib.Graph):
    """Passes statements on, without the cost of rdflib's indexes."""

    def __init__(self, graph: Graph) -> None:
        super().__init__()
        self._graph = graph
        self._blanks: dict[Any, str] = defaultdict(graph.blank)

    def _node(self, term: Any) -> Node:
        if isinstance(term, rdflib.Literal):
            tag = f"@{term.language}" if term.language else str(term.datatype or "")
            return Literal(str(term), tag)
        return self._blanks[term] if isinstance(term, rdflib.BNode) else str(term)

    def add(self, triple: Any) -> "_Sink":
        subject, predicate, value = triple
        self._graph.add(str(self._node(subject)), str(predicate), self._node(value))
        return self


def read_owl(text: str, graph: Graph) -> None:
    text = text.lstrip()
    is_xml = re.match(r"<[?!]|<[\w:.-]+\s", text) is not None
    # The text is decoded already, whatever encoding it declares.
    text = re.sub(r"\A<\?xml\s[^>]*>", "", text)
    root = checked_root(text) if is_xml else ""
    if is_xml and root not in (RDF + "RDF", OWL + "Ontology"):
        raise OntologyError("it is XML, but neither RDF/XML nor OWL/XML")
    if re.match(r"(Prefix|Ontology)\s*[(:]", text):
        raise OntologyError("it is in functional or Manchester syntax; save it as RDF/XML")
    try:
        if root == OWL + "Ontology":
            _read_owl_xml(text, graph)
        else:
            _Sink(graph).parse(data=text, format="xml" if is_xml else "turtle", publicID=LOCAL)
    except OntologyError:
        raise
    except RecursionError as error:
        raise OntologyError("its expressions are nested too deeply") from error
    except Exception as error:  # The parsers report bad input through many unrelated types.
        cause = " ".join(str(error).split())[:200].rstrip(".")
        raise OntologyError(f"it is not valid {'OWL' if is_xml else 'Turtle'}: {cause}") from error


def _read_owl_xml(text: str, graph: Graph) -> None:
    from owlready2 import owlxml_2_ntriples

    def add_literal(subject: str, predicate: str, value: object, tag: str) -> None:
        graph.add(subject, predicate, Literal(str(value), tag))

    source = io.BytesIO(ElementTree.tostring(_simplified(ElementTree.fromstring(text))))
    owlxml_2_ntriples.parse(source, graph.add, add_literal, graph.blank)


def _simplified(root: ElementTree.Element) -> ElementTree.Element:
    """OWL/XML as owlready2 reads it rightly: with whole IRIs, and equivalences in pairs."""
    name = root.attrib.setdefault("ontologyIRI", LOCAL)
    base = root.get("{http://www.w3.org/XML/1998/namespace}base", name)

    def whole(iri: str) -> str:
        iri = iri.strip()
        return base.rstrip("#") + iri if iri.startswith("#") else urljoin(base, iri)

    root.insert(0, ElementTree.Element(f"{{{OWL}}}Prefix", name="", IRI=f"{base}#"))
    for element in root.iter():
        if element.tag == f"{{{OWL}}}IRI":
            element.text = whole(element.text or "")
        elif "IRI" in element.attrib and element.tag != f"{{{OWL}}}Prefix":
            element.set("IRI", whole(element.attrib["IRI"]))
    for axiom in root.findall(f"{{{OWL}}}EquivalentClasses"):
        first, *others = (part for part in axiom if part.tag != f"{{{OWL}}}Annotation")
        axiom[:] = [first, others[0]]
        for other in others[1:]:
            ElementTree.SubElement(root, axiom.tag).extend([first, other])
    return root
