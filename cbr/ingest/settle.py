"""What must hold, and what is refitted, once the cases or the schema have changed."""

from casebases.store import Store
from casebases.table import Table
from cbr.learn.versions import refit_models
from cbr.retrieve.outcomes import outcomes_of
from cbr.retrieve.rules import check_rules
from cbr.similarity.registry import bind


def settle(store: Store, table: Table) -> None:
    """Call inside the change, so that a schema that cannot be used undoes it."""
    for attribute in table.schema.features:
        if attribute.measure or attribute.options.get("ontology"):
            bind(table, attribute)
    for attribute in table.schema.with_role("outcome"):
        outcomes_of(table, attribute)
    check_rules(table)
    refit_models(store, table)
