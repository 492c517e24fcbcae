"""A table's schema in sentences."""

from selfgraph.schema.names import UNNAMED
from selfgraph.schema.table import Table
from selfgraph.wording import listed

_PHRASES = {
    "source": "from",
    "target": "to",
    "source_type": "with the sources' types in",
    "target_type": "and the targets' in",
    "weight": "weighted by",
    "relation": "relations in",
    "time": "times in",
    "direction": "directions in",
    "smiles": "from",
    "id": "ids from",
    "node_type": "types in",
    "graph": "graphs told apart by",
}


def describe(table: Table, subject: str) -> list[str]:
    """The table's notes, and what its columns were taken for. Models describe the features."""
    schema = table.schema
    if schema.node_type:
        subject += f" of type {schema.node_type!r}"
    elif schema.relation:
        subject += f" of relation {schema.relation!r}"
    roles = [
        f"{phrase} {'the index' if name == UNNAMED else repr(name)}"
        for role, phrase in _PHRASES.items()
        if (name := schema.column(role))
    ]
    notes = [f"{subject}: {', '.join(roles).replace(', to ', ' to ', 1)}."] if roles else []
    if schema.source_type:
        types = f"'{schema.source_type}:' and '{schema.target_type}:'"
        notes.append(f"{subject}: the ids of their ends start with {types}.")
    if labels := schema.having("label"):
        notes.append(f"{subject}: {listed(labels, 10)} kept as labels, not as features.")
    if (unused := listed(schema.having("ignore"), 10)) and subject.startswith("Edges"):
        notes.append(f"{subject}: did not use {unused} (see `weight=` and `edge_features=`).")
    elif unused:
        notes.append(f"{subject}: {unused} left out.")
    return [*table.notes, *notes]
