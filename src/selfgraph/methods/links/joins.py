"""Links that a database holds as rows: an order line joins its order's customer to a product."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations, product

import numpy as np
import pandas as pd

from selfgraph.errors import InputError
from selfgraph.graph import Array, EdgeList, Graph
from selfgraph.schema.database.names import noun_of, relation_name
from selfgraph.schema.model import TableKeys, type_of
from selfgraph.schema.names import PEOPLE, person_and_thing

_MAX_CHOICES = 8


@dataclass(frozen=True)
class Step:
    """A foreign key: its name, and the type that it leads to."""

    name: str
    parent: str


type Path = tuple[Step, ...]


@dataclass(frozen=True)
class JoinPath:
    """A table, and the chains of foreign keys from each of its rows to a source and a target."""

    table: TableKeys
    to_source: Path
    to_target: Path

    @property
    def ends(self) -> tuple[str, str]:
        return self.to_source[-1].parent, self.to_target[-1].parent

    @cached_property
    def steps(self) -> set[Step]:
        return {*self.to_source, *self.to_target}

    @cached_property
    def through(self) -> set[str]:
        """The types on the way to its ends."""
        return {step.parent for step in self.steps} - {*self.ends}

    @property
    def own_type(self) -> str:
        return type_of(self.table.name)

    def reversed(self) -> JoinPath:
        return JoinPath(self.table, self.to_target, self.to_source)

    def __str__(self) -> str:
        keys = f"{self.to_source[-1].name} and {self.to_target[-1].name}"
        return f"{self.ends[1]} for {self.ends[0]} (by {keys})"


def choose_paths(
    graph: Graph, source: str | None, table: str | None, target: str | None
) -> list[JoinPath]:
    """Those that match, which all join one pair of types. None stands for any."""
    paths = [
        path for path in _matching(graph, source, target) if not table or path.own_type == table
    ]
    best = max(map(_familiarity, paths), default=None)
    paths = [path for path in paths if _familiarity(path) == best]
    # A customer buys tracks rather than their albums, and products rather than an order's store.
    paths = [path for path in paths if not any(other.steps < path.steps for other in paths)]
    intermediate = {name for path in paths for name in path.through}
    paths = [path for path in paths if path.own_type not in intermediate] or paths
    by_pair = {frozenset(path.ends): path for path in paths}
    if len(by_pair) > 1 or len({path.own_type for path in paths}) < len(paths):
        choices = [*map(str, by_pair.values() if len(by_pair) > 1 else paths)]
        if len(choices) > _MAX_CHOICES:
            choices[_MAX_CHOICES:] = ["and more"]
        raise InputError(
            f"It is unclear what to suggest: {'; '.join(choices)}. Name the table to suggest from "
            "with `to=`, or the one that joins the two with `edge_type=`, or leave out a key with "
            "`drop=`."
        )
    return paths


def with_joined_rows(graph: Graph, edges: EdgeList, source: str, target: str) -> EdgeList:
    """The edges, with one from a source to a target in place of each row that joins the two."""
    if not (paths := _matching(graph, source, target)):
        return edges
    # The rows in between, and those that refer to them, would give hidden links away.
    intermediate = {name for path in paths for name in (path.own_type, *path.through)}
    left_out = [path.table.name for path in paths]
    for table in graph.schema.tables:
        steps, own = _steps(table), type_of(table.name)
        inward = [step.name for step in steps if step.parent in intermediate]
        if own not in (source, target) and (own in intermediate or inward):
            left_out += [table.name, *(step.name for step in steps)]
        else:
            left_out += inward
    links = [_links(graph, edges, path) for path in paths]
    joined = EdgeList.concat([edges[~pd.Series(edges.relations).isin(left_out).to_numpy()], *links])
    return joined if any(each.times is not None for each in links) else replace(joined, times=None)


def _matching(graph: Graph, source: str | None, target: str | None) -> list[JoinPath]:
    """The paths between these types, turned so as to lead from `source` to `target`."""
    paths = []
    for path in _all_paths(graph):
        both = (path, path.reversed())
        fits = (p for p in both if source in (None, p.ends[0]) and target in (None, p.ends[1]))
        paths += sorted(fits, key=lambda each: noun_of(each.ends[0]) not in PEOPLE)[:1]
    shortest: dict[tuple[str, frozenset[str]], int] = {}
    for path in sorted(paths, key=lambda path: len(path.steps)):
        shortest.setdefault((path.own_type, frozenset(path.ends)), len(path.steps))
    # A return joins a customer to a product only by way of an order line, which already does.
    return [
        path
        for path in paths
        if len(path.steps) == shortest[path.own_type, frozenset(path.ends)]
        and not any((name, frozenset(path.ends)) in shortest for name in path.through)
    ]


def _all_paths(graph: Graph) -> Iterator[JoinPath]:
    if not graph.schema.tables or graph.edges is None:
        return
    present = {*pd.Series(graph.edges.relations).unique()}
    steps = {
        type_of(table.name): [s for s in _steps(table) if {s.name, table.name} & present]
        for table in graph.schema.tables
    }
    for table in graph.schema.tables:
        own = type_of(table.name)
        by_key = [[*_chains(own, step, steps)] for step in steps[own] if step.parent != own]
        for first, second in (pair for keys in combinations(by_key, 2) for pair in product(*keys)):
            meet = {step.parent for step in first} & {step.parent for step in second}
            if not meet or len(first) == len(second) == 1:
                yield JoinPath(table, first, second)


def _steps(table: TableKeys) -> list[Step]:
    return [
        Step(relation_name(table.name, k.columns), type_of(k.table)) for k in table.foreign_keys
    ]


def _chains(start: str, first: Step, steps: dict[str, list[Step]]) -> Iterator[Path]:
    """The shortest chains of keys that begin with this one, to each type that they reach."""
    chains: Sequence[Path] = [(first,)]
    seen = {start}
    while chains:
        yield from chains
        seen |= {chain[-1].parent for chain in chains}
        longer = ((*chain, step) for chain in chains for step in steps[chain[-1].parent])
        chains = [chain for chain in longer if chain[-1].parent not in seen]


def _familiarity(path: JoinPath) -> tuple[bool, bool]:
    """Greatest for a person and a thing, and then for a person and anything else."""
    nouns = [*map(noun_of, path.ends)]
    return person_and_thing(nouns) is not None, not PEOPLE.isdisjoint(nouns)


def _links(graph: Graph, edges: EdgeList, path: JoinPath) -> EdgeList:
    """An edge for each row of the path's table, unless a key on the way is blank."""

    def follow(nodes: Array, steps: Path) -> Array:
        for step in steps:
            own = edges[edges.relations == step.name]
            parents = np.full(graph.n_nodes + 1, -1)  # The last entry takes −1 to −1.
            parents[own.sources] = own.targets
            nodes = parents[nodes]
        return nodes

    table, chains = path.table, (path.to_source, path.to_target)
    rows = edges[edges.relations == (table.name if table.link else path.to_source[0].name)]
    if table.link:  # Its rows are edges, whose ends are already one step along.
        starts = dict(zip(_steps(table), (rows.sources, rows.targets), strict=True))
        sources, targets = (follow(starts[chain[0]], chain[1:]) for chain in chains)
    else:
        sources, targets = (follow(rows.sources, chain) for chain in chains)
    # A time that a row has only from its ends, such as a sign-up date, is not that of the link.
    dated = {type_of(each.name) for each in graph.schema.tables if each.time}
    parents = {step.parent for step in _steps(table)} - {*path.ends}
    times = rows.times if dated & {path.own_type, *path.through, *parents} else None
    names = pd.Categorical.from_codes(np.zeros(len(rows), np.int8), pd.Index([table.name]))
    links = EdgeList(sources, targets, rows.weights, names, times)
    return links[(sources >= 0) & (targets >= 0) & (sources != targets)]
