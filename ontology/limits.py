"""How much an ontology may hold. Each limit is well above what SNOMED CT needs."""

#: A file together with its imports, once decompressed.
MOST_BYTES = 1 << 30
MOST_STATEMENTS = 20_000_000
MOST_CONCEPTS = 2_000_000
TOO_MANY_CONCEPTS = f"it has more than {MOST_CONCEPTS:,} concepts"
#: Levels of the hierarchy, and of nested XML elements or class expressions.
MOST_DEPTH = 200
#: Pairs of a concept and one of its ancestors.
MOST_ANCESTRY = 30_000_000
MOST_IMPORTS = 500
MOST_NAME_LENGTH = 10_000
#: An XML entity may stand for a namespace, and no more.
MOST_ENTITY_LENGTH = 1_000
MOST_ENTITIES = 1_000
MOST_REASONING_SECONDS = 1_800
