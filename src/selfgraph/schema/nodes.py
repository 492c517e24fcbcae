"""Which columns of a table of nodes, or of graphs, are labels, features or neither."""

from copy import deepcopy
from dataclasses import replace

from selfgraph.cells.spelling import is_number
from selfgraph.cells.text import is_nested
from selfgraph.index import NodeIndex
from selfgraph.schema import names
from selfgraph.schema.grid import Grid
from selfgraph.schema.keys import KnownIds, assign_node_type, find_id_column, keyed_table
from selfgraph.schema.molecules import molecule_id_column
from selfgraph.schema.options import NODE_KEYWORDS, Options, finish
from selfgraph.schema.table import Table

_FEW = 20  # In more rows than this, labels that never repeat are names.


def infer_nodes(
    given: Table | Grid, index: NodeIndex, options: Options, graph_column: str | None = None
) -> Table:
    """A node table with its schema complete. `index` has the nodes that the edges name."""
    saved, known = options.saved("nodes", given.schema, given.names), KnownIds(index)
    table = given
    if isinstance(table, Grid) or table.nodes is None:
        named = [c for keyword in (*NODE_KEYWORDS, "id_column") for c in options.columns(keyword)]
        expected = [*named, *saved.columns]
        if graph_column:
            expected += [graph_column, *names.GRAPHS]
        header = saved.header if options.node_header is None else options.node_header
        table = keyed_table(table, known, expected, header)
    schema, stated = table.schema, table.schema.having("label")
    if table.nodes is None and table.frame.columns.size:
        _assign_keys(table, known, options, graph_column)
        saved = options.saved("nodes", schema, table.names)
        roles = {n: r for n, r in saved.columns.items() if r not in ("id", "node_type", "graph")}
        options.apply(table, replace(saved, columns=roles), *NODE_KEYWORDS)
    else:  # A graph file's nodes get other ids only if no node table is there to claim the column.
        keywords = (*NODE_KEYWORDS, "id_column") if options.nodes is None else NODE_KEYWORDS
        options.apply(table, saved, *keywords)
    chosen = [n for each in options.label for n in table.groups.get(str(each), [table.get(each)])]
    for name in stated if options.label else ():  # Naming a label replaces the usual ones.
        if name not in chosen and schema.columns[name] == "label":
            schema.columns[name] = "ignore"
    finish(table, [] if schema.complete else _assign_roles(table, options))
    return table


def infer_graphs(table: Table, options: Options, all_are_labels: bool = False) -> None:
    """Complete the schema of a table with a row for each graph. Only kept columns are features."""
    schema = table.schema
    free = [name for name in table.free if name != names.UNNAMED]
    if not options.label and not schema.complete and not schema.having("label"):
        usual = [name for name in free if _is_label(table, name)]
        schema.columns |= dict.fromkeys(usual or free * all_are_labels, "label")
    finish(table)


def infer_molecules(table: Table, options: Options) -> None:
    """Complete the schema of a table with a row for each molecule."""
    saved = options.saved("graphs", table.schema, table.names)
    # The file that is given decides where its molecules are, and it need not name them.
    known = {name: role for name, role in saved.columns.items() if role != "smiles"}
    known = {name: role for name, role in known.items() if role != "id" or table.get(name)}
    options.apply(table, replace(saved, columns=known), *NODE_KEYWORDS, "id_column")
    options.check_found([table], "id_column")
    if not table.schema.column("id") and (name := molecule_id_column(table)):
        table.schema.assign(name, "id")
    infer_graphs(table, options)


def infer_graph_table(given: Table | Grid, graphs: NodeIndex, options: Options) -> Table:
    """The user's table of the graphs' labels, with its schema complete."""
    known = KnownIds(graphs)
    table = keyed_table(given, known, [*options.label, *names.GRAPHS], None)
    for name in options.label:
        table.schema.columns |= dict.fromkeys(options.select(table, "label", name), "label")
    key = find_id_column(table, known, names.GRAPHS) or table.names[table.n_index]
    table.schema.assign(key, "id")
    table.drop_total(lambda row: known.count([row[key]]) > 0)
    if options.label and not table.schema.having("label"):
        table.column(options.label[0])
    infer_graphs(table, options, all_are_labels=True)
    return table


def _assign_keys(table: Table, known: KnownIds, options: Options, graph_column: str | None) -> None:
    """Find whom the rows describe. That comes first, as each type has its own roles."""
    saved = options.saved("nodes", table.schema, table.names)
    # Roles are given to a copy, where they keep a label or a feature from being taken for the id.
    draft = replace(table, schema=deepcopy(table.schema))
    keywords = NODE_KEYWORDS if draft.schema.column("id") else (*NODE_KEYWORDS, "id_column")
    options.apply(draft, replace(saved, node_type=None), *keywords)
    if graph_column and (name := draft.get(graph_column) or draft.find(names.GRAPHS)):
        draft.schema.assign(name, "graph")
    key = draft.schema.column("id") or find_id_column(draft, known)
    key = key or next((name for name in draft.free if name != names.UNNAMED), draft.names[0])
    draft.schema.assign(key, "id")
    for role in ("id", "node_type", "graph"):
        if name := draft.schema.column(role):
            table.schema.assign(name, role)
    table.drop_total(lambda row: known.count([row[key]]) > 0)
    if known.index.types is not None or table.schema.node_type:
        assign_node_type(table, known, saved.node_type)


def _assign_roles(table: Table, options: Options) -> list[str]:
    """Assign the labels, and return the features. The other free columns will be ignored."""
    features = []
    for name in table.free:
        if names.LABEL.fullmatch(name) or (name in ("y", "Y") and not table.get("x")):
            if not options.label and _is_label(table, name):
                table.schema.assign(name, "label")
        elif not (
            names.OTHER_ID.fullmatch(name)
            or names.SPLIT_MASK.fullmatch(name)
            or name.endswith(":IGNORE")
            or name == names.UNNAMED
        ):
            features.append(name)
    return [] if options.keep else features


def _is_label(table: Table, name: str) -> bool:
    """Whether it is named as a label, and is not, as in Gephi, the text to show beside a node."""
    if name.casefold() != "label" or is_nested(table.frame[name]):
        return name in ("y", "Y") or bool(names.LABEL.fullmatch(name))
    text, key = table.frame[name].astype(str), table.role("id")
    if table.frame[name].isna().all() or (key is not None and text.equals(key.astype(str))):
        return False
    distinct = len(text) > _FEW and text.nunique() > 0.9 * len(text)
    return not distinct or all(map(is_number, text.head(100)))
