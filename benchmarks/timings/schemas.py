"""Inferring and following a schema, and reading types, relations and times."""

from functools import partial

import numpy as np
import pandas as pd

import selfgraph as sg
from benchmarks.timings.harness import Trial, case
from benchmarks.timings.readers import built, csv, reading

NODES = 30_000


@case("schema", NODES, {"inferred": False, "given": True})
def schema(given, data):
    edges = data.file("edges.csv", partial(csv(), data.edges))
    nodes = data.file("nodes.csv", partial(csv(), data.nodes))
    path = data.file("schema.toml", lambda path: path.write_text(str(data.tabular.schema)))
    cli = f"schema {edges} --nodes {nodes}" + f" --schema {path}" * given

    def python():
        return str(sg.read_graph(edges, nodes, schema=path if given else None).schema)

    def bare():
        return built(pd.read_csv(edges)), pd.read_csv(nodes)

    return Trial(data.count, "nodes", python, cli, "pandas, SciPy, not joined", bare)


def with_types(data):
    types = np.array(["person", "shop", "town"])[np.array(data.ends) % 3]
    return data.edges.assign(source_type=types[0], target_type=types[1])


def with_dates(data):
    return data.edges.assign(date=data.dates(len(data.edges)))


TABLES = {
    "two types": (lambda data: data.ratings.drop(columns="date"), {}),
    "columns of types": (with_types, {}),
    "relations": (lambda data: data.edges.assign(relation=data.words(len(data.edges), 12)), {}),
    "signed weights": (lambda data: data.edges.assign(weight=data.edges["weight"] - 3.1), {}),
    "times": (with_dates, {}),
    "times, until a date": (with_dates, {"until": "2015"}),
}


@case("read csv with", NODES, {name: (name, *rest) for name, rest in TABLES.items()})
def edge_table(variant, data):
    name, make, options = variant
    table = make(data)
    path = data.file(f"{name.replace(' ', '-')}.csv", partial(csv(), table))
    read = partial(pd.read_csv, path, parse_dates=[*table.columns.intersection(["date"])])
    return reading(data, path, "pandas, SciPy", lambda: built(read()), **options)


@case("read node tables by type", NODES)
def node_tables(data):
    edges, users, films = (
        data.file(f"{name}.parquet", getattr(data, name).to_parquet)
        for name in ("ratings", "users", "films")
    )
    python = partial(sg.read_graph, edges, {"user": users, "film": films})
    cli = f"prepare {edges} --nodes user={users} --nodes film={films} -o out"

    def bare():
        return built(pd.read_parquet(edges)), pd.read_parquet(users), pd.read_parquet(films)

    return Trial(len(data.ratings), "edges", python, cli, "pandas, SciPy, not joined", bare)


@case("read dict of relations", NODES)
def relations(data):
    tables = [table.iloc[:, :2].assign(weight=1.0) for table in data.relations.values()]
    python = partial(sg.read_graph, data.relations)
    count = sum(map(len, tables))
    return Trial(count, "edges", python, None, "pandas, SciPy", lambda: [*map(built, tables)])
