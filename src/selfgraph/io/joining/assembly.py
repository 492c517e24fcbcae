"""A network and whatever describes its nodes, joined by id into a `Graph`."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from selfgraph.errors import InputError
from selfgraph.graph import Array, Checked, Features, Graph, Reading
from selfgraph.io.ids import Ids, match, rows_of
from selfgraph.io.joining import feature_files
from selfgraph.io.joining.feature_files import Rows, as_column, ids_for, read_rows, reordered
from selfgraph.io.joining.network import Network
from selfgraph.io.joining.nodes import read_keyed, refuse_repeats
from selfgraph.io.joining.roles import Described, assign_roles, check_named
from selfgraph.io.limits import check_size
from selfgraph.io.numbering import number
from selfgraph.io.options import Options
from selfgraph.io.tables import UNNAMED, is_position
from selfgraph.io.tables.columns import aligned, as_labels
from selfgraph.memory import return_freed_memory
from selfgraph.wording import counted, listed


class Listing(NamedTuple):
    """A file's word on some nodes: their ids, and a row for each."""

    ids: Ids
    content: Described | Rows
    notes: list[str]


def assemble(network: Network, options: Options) -> Graph:
    """The graph, with the node files that `options` names."""
    listings, rows = [], read_rows(options.nodes)
    if options.nodes is not None and rows is None:
        listings.append(node_table(network, options))
    if options.features is not None:
        if rows is not None:
            raise InputError("Beside --features, --nodes must be a table.")
        if (rows := read_rows(options.features)) is None:
            raise InputError("--features takes npy, npz or a JSON map: give a table as --nodes.")
    if rows is not None and rows.ids is not None:
        listings.append(Listing(rows.ids, rows, []))
    elif rows is not None:
        ids, note = ids_for(rows, network, listings[0].ids if listings else None)
        listings.append(Listing(ids, rows, [note]))
    return join(network, listings, options)


def node_table(network: Network, options: Options, *taken: str) -> Listing:
    """`taken` are names of columns that do not hold its ids."""
    table, key, ids = read_keyed(
        options.nodes, "The node table", network.ids, options, network.sides, taken=taken
    )
    note = f"Nodes: ids from {'the index' if key == UNNAMED else repr(key)}."
    outcome = [] if table.get("x") else list(filter(None, [table.get("y")]))  # Not a coordinate.
    return Listing(ids, Described(table, [key], outcome), [*table.notes, note])


def join(network: Network, listings: list[Listing], options: Options) -> Graph:
    """The first listing's nodes come first, in its order, and then the network's."""
    check_size("The graph", nodes=len(network.ids), edges=len(network.sources))
    notes = [*network.notes, *(note for listing in listings for note in listing.notes)]
    own = np.arange(len(network.ids))
    contents: list[tuple[Described | Rows, Array]] = []
    if listings:
        first, *rest = (listing.ids for listing in listings)
        ids, (head, own, *tail) = match([first, Ids.of(network.ids), *rest])
        for listing, places in zip(listings, [head, *tail], strict=True):
            notes += _overlap(listing, ids, places, own, network)
            contents.append((listing.content, rows_of(places, len(ids))))
        return_freed_memory()
        ends = own[network.sources], own[network.targets]
        network = replace(network, ids=ids, sources=ends[0], targets=ends[1])
    directed = bool(network.directed if options.directed is None else options.directed)
    if directed and network.directed is False:
        directed, notes = False, [*notes, "Edges: undirected, as the input gives no direction."]
    adjacency, merges = network.adjacency(directed)
    rows = rows_of(own, len(network.ids))
    if network.attributes is not None:
        picked = network.attributes.rows
        contents.append((network.attributes, rows if picked is None else picked))
    if network.matrix is not None:
        contents.append((Rows("The graph", network.matrix), rows))

    claimed = [name for names in network.claimed.values() for name in names]
    features, labels, roles = _columns(contents, options.without(claimed))
    names = list(labels.columns)
    if network.labels is not None and (not names or network.claimed.get("label")):
        labels, names = aligned(pd.DataFrame(network.labels), rows), list(network.label_names)
    remembered = options.remembered()
    if matrices := network.claimed.get("keep"):
        remembered["keep"] = matrices
    notes += roles + merges + _lookalikes(network.ids)
    kept = list(features.columns) if options.keep and isinstance(features, pd.DataFrame) else []
    return Graph(
        Checked(adjacency),
        features,
        ids=Checked(network.ids),
        labels=as_labels(labels),
        directed=directed,
        edge_features=network.edge_features(),
        reading=Reading(notes, remembered, names, kept=kept),
    )


def _columns(
    contents: list[tuple[Described | Rows, Array]], options: Options
) -> tuple[Features | None, pd.DataFrame, list[str]]:
    """The features and labels of all nodes, from sources in the order of their precedence."""
    tables = [(part, rows) for part, rows in contents if isinstance(part, Described)]
    blocks = [reordered(part.values, rows) for part, rows in contents if isinstance(part, Rows)]
    notes = ["Nodes: the graph's own matrix of features is replaced."] * (len(blocks) > 1)
    # A model that needs no column by name was fitted on the matrix, if there is one.
    only = options.needed or options.keep or ([] if options.needed == [] and blocks else None)
    if blocks and not any(part.table.get(feature_files.NAME) for part, _ in tables):
        options = replace(options, keep=[n for n in options.keep if n != feature_files.NAME])
    if tables:
        check_named([part for part, _ in tables], options)
    elif options.label or options.keep or options.drop:
        name = (*options.label, *options.keep, *options.drop)[0]
        raise InputError(f"The column {name!r} would belong to a node table, but none was given.")
    features: dict[str, pd.Series] = {}
    labels: dict[str, pd.Series] = {}
    for part, rows in tables:
        roles = assign_roles(part, options, only)
        notes += roles.notes
        # Positions count the first table's columns only.
        options = options.without([*filter(is_position, (*options.label, *options.drop))])
        only = only and [name for name in only if not is_position(name)]
        for found, frame in (features, roles.features), (labels, roles.labels):
            for title, column in aligned(frame, rows).items():
                if found.setdefault(str(title), column) is not column:
                    notes.append(f"Nodes: took {title!r} from the node table, not from the graph.")
    marks = pd.DataFrame(labels)
    if blocks:
        name = feature_files.NAME + "_" * (feature_files.NAME in features)
        if not features and not isinstance(blocks[0], pa.Array) and name not in (only or ()):
            return blocks[0], marks, notes
        features[name] = as_column(blocks[0])
    return pd.DataFrame(features, copy=False) if features else None, marks, notes


def _overlap(
    listing: Listing, ids: Array, places: Array, own: Array, network: Network
) -> list[str]:
    """Count the nodes that only the listing has, or only the network."""
    where = "the features"
    if isinstance(listing.content, Described):
        where = "the node table"
        refuse_repeats(listing.content.table, listing.ids, places)
    linked, described = np.zeros((2, len(ids)), bool)
    linked[own] = described[places] = True
    if not (linked & described).any():
        raise InputError(
            f"The edges and {where} share no id: the nodes have {listed(ids[places], 3)}, "
            f"and the edges {listed(ids[own], 3)}: if those are the wrong columns, name the right "
            "ones with --id, --source and --target."
        )
    extra, missing = ids[described & ~linked], ids[linked & ~described]
    if (
        network.lists_nodes
        and len(extra) == len(missing) == 1 < len(own) - 1
        and ids.dtype.kind == "i"
        and {extra[0], missing[0]} == {0, len(own)}
    ):
        raise InputError(
            f"The graph counts its nodes from {network.ids.min()}, and {where} from "
            f"{ids[places].min()}: give each node the same id in both."
        )
    alone = {
        "in the edges only, kept with gaps for features": missing,
        f"in {where} only, kept without edges": extra,
    }
    return [
        f"Nodes: {counted(len(some), 'id')} {which} ({listed(some, 3)})."
        for which, some in alone.items()
        if len(some)
    ]


def _lookalikes(ids: Array) -> list[str]:
    """Ids that differ only in letter case stay apart, but may be one node typed twice."""
    if ids.dtype.kind != "O" or pd.api.types.infer_dtype(ids) != "string":
        return []
    text = pa.array(ids, pa.large_string())
    if (lower := pc.utf8_lower(text)).equals(text):
        return []
    codes = number(lower).codes
    alike = ids[np.bincount(codes)[codes] > 1]
    note = f"Nodes: {listed(alike, 4)} differ only in letter case, and are kept apart."
    return [note] if len(alike) else []
