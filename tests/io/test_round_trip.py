"""A random typed graph, however it is written, reads back the same or is refused."""

import csv
import json
from collections import Counter
from copy import deepcopy
from functools import cache

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import selfgraph as sg

TYPES = ["user", "film", "town"]
RELATIONS = ["rated", "born_in", "worksFor", "likes"]
SEEDS = range(25)
SPELLINGS = [str.lower, str.upper, str.title, lambda name: name.replace("_", " ").title()]


def random_edges(random):
    """No edge repeats or is a loop. Ids coincide across types, unless they are words."""
    size, types = random.choice([3, 12, 80]), TYPES[: random.integers(2, 4)]
    ends = {}
    for end in ("source", "target"):
        ends[f"{end}_type"], ends[end] = random.choice(types, size), random.integers(1, 15, size)
    edges = pd.DataFrame(ends)
    if random.random() < 0.5:
        for end in ("source", "target"):
            edges[end] = edges[f"{end}_type"].str[0] + edges[end].map("{}é".format)
    edges["relation"] = random.choice(RELATIONS[: random.integers(1, 5)], size)
    edges["weight"] = random.integers(1, 40, size) + 0.25
    days = random.integers(900, size=size).astype("timedelta64[D]")
    edges["time"] = (np.datetime64("2021-01-01") + days).astype(str)
    both = with_types_in_ids(edges)[["source", "target"]].apply(frozenset, axis=1)
    return edges[~both.duplicated() & (both.map(len) == 2)]


def with_types_in_ids(edges):
    ids = {end: edges[f"{end}_type"] + ":" + edges[end].astype(str) for end in ("source", "target")}
    return edges.assign(**ids).drop(columns=["source_type", "target_type"])


def rows_of(graph):
    edges = graph.edges
    columns = graph.ids[edges.sources], graph.ids[edges.targets], edges.relations, edges.weights
    assert graph.n_nodes == len({*columns[0], *columns[1]})
    return Counter(zip(*columns, edges.times.astype("datetime64[D]").astype(str), strict=True))


def pick(choices, random):
    return choices[random.integers(len(choices))]


def shuffled(frame, random):
    return frame[random.permutation(frame.columns)]


def as_text(frame, path, random, header=True):
    """In a random dialect."""
    separator, ending = pick(",;\t|", random), pick(["\n", "\r\n"], random)
    text = frame.to_csv(
        index=False,
        header=header,
        sep=separator,
        lineterminator=ending,
        decimal="," if separator == ";" else ".",
        quoting=pick([csv.QUOTE_MINIMAL, csv.QUOTE_ALL], random),
    )
    title = pick(["", f"Export of links{ending}{ending}"], random) if header else ""
    text = title + text + ending * random.integers(3)
    path.write_bytes(text.encode(random.choice(["utf-8", "utf-8-sig"])))


TABLES = {
    "csv": as_text,
    "parquet": lambda frame, path, _: frame.to_parquet(path, index=False),
    "xlsx": lambda frame, path, _: frame.to_excel(path, index=False),
    "json": lambda frame, path, _: frame.to_json(path, orient="records"),
    "jsonl": lambda frame, path, _: frame.to_json(path, orient="records", lines=True),
}
NETWORKS = {
    "graphml": nx.write_graphml,
    "gexf": nx.write_gexf,
    "gml": nx.write_gml,
    "json": lambda graph, path: path.write_text(json.dumps(nx.node_link_data(graph))),
}


def saved(frame, suffix, path, random):
    frame = shuffled(frame, random).rename(columns=random.choice(SPELLINGS))
    TABLES[suffix](frame, path := path.with_suffix(f".{suffix}"), random)
    return path


@cache
def case(seed):
    edges = random_edges(random := np.random.default_rng(seed))
    return random, edges, Counter(with_types_in_ids(edges).itertuples(index=False, name=None))


def cases(seeds=SEEDS):
    """A generator, edges, and the rows that they must be read as."""
    for random, edges, expected in map(case, seeds):
        yield deepcopy(random), edges, expected


@pytest.mark.parametrize("suffix", TABLES)
def test_one_table_with_a_column_for_everything(suffix, tmp_path):
    # Text has many dialects to try. The other formats each take half of the graphs.
    seeds = SEEDS if suffix == "csv" else SEEDS[list(TABLES).index(suffix) % 2 :: 2]
    for random, edges, expected in cases(seeds):
        graph = sg.read_graph(saved(edges, suffix, tmp_path / "edges", random))
        assert rows_of(graph) == expected
        assert set(graph.node_types) == {*edges["source_type"], *edges["target_type"]}


def test_a_table_for_each_relation(tmp_path):
    for random, edges, expected in cases():
        key, tables = ["source_type", "relation", "target_type"], {}
        for number, (kind, rows) in enumerate(edges.groupby(key)):
            rows = rows.drop(columns=key)
            if kind[0] != kind[2] and random.random() < 0.5:
                rows = rows.rename(columns={"source": f"{kind[0]}_id", "target": f"{kind[2]}_id"})
            suffix = random.choice(["csv", "parquet", "jsonl"])
            tables[kind] = saved(rows, suffix, tmp_path / f"{number}", random)
        assert rows_of(sg.read_graph(tables)) == expected


@pytest.mark.parametrize("suffix", NETWORKS)
def test_a_graph_file(suffix, tmp_path):
    for _, edges, expected in cases():
        table = with_types_in_ids(edges)
        network = nx.from_pandas_edgelist(table, edge_attr=True, create_using=nx.DiGraph)
        NETWORKS[suffix](network, path := tmp_path / f"graph.{suffix}")
        assert rows_of(sg.read_graph(path)) == expected


@pytest.mark.parametrize("header", [False, True])
def test_columns_whose_names_say_nothing_give_the_same_links_or_a_question(header, tmp_path):
    refused = 0
    for random, edges, expected in cases():
        for width in (3, 4, 5):
            table = shuffled(with_types_in_ids(edges).iloc[:, :width], random)
            table.columns = ["alpha", "beta", "gamma", "delta", "kappa"][:width]
            as_text(table, path := tmp_path / "edges.csv", random, header)
            try:
                graph = sg.read_graph(path)
            except sg.InputError:
                refused += 1
                continue
            links = graph.ids[np.transpose(graph.adjacency.nonzero())]
            assert {*map(frozenset, links)} == {frozenset(row[:2]) for row in expected}, table
    assert refused < 3 * len(SEEDS) * 2 / 3
