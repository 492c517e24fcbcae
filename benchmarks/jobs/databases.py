"""Databases: a label on Chinook, and two million rows beside the same graph as Parquet files.

It needs the `db` extra, SELFGRAPH_DATA with the `wild` sets and, for `large`, an idle machine.
"""

import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd

import selfgraph as sg
from benchmarks.common import header, parse, row, selfgraph, usage, wild


def chinook():
    path, genre = wild("chinook/Chinook_Sqlite.sqlite"), "Track.GenreId"
    with closing(sqlite3.connect(f"file:{path}?mode=ro", uri=True)) as connection:
        query = """
            SELECT 'track:' || TrackId AS id, AlbumId, ArtistId
            FROM Track JOIN Album USING (AlbumId)
        """
        keys = pd.read_sql(query, connection, index_col="id")
    graph = sg.read_database(path, label=genre)
    fits = (sg.Embedder(random_state=seed).fit_transform(graph) for seed in range(3))
    entrants = {
        "One-hot album and artist": [pd.get_dummies(keys.astype(str), dtype=float)],
        "Default": [pd.DataFrame(vectors, graph.ids) for vectors in fits],
    }
    splits = [{}, {"split": "group", "split_column": "Track.AlbumId"}]
    header("Vectors", "Random splits", "Split by album")
    for name, runs in entrants.items():
        scores = [
            [sg.evaluate(v, path, genre, **split)["score"][0] for split in splits] for v in runs
        ]
        row(name, *np.mean(scores, axis=0))


def shop():
    """Six tables of two million rows in all. Each customer favours one category."""
    random = np.random.default_rng(0)
    n_customers, n_products, n_orders, n_lines, n_wishes = (
        150_000,
        49_800,
        400_000,
        900_000,
        500_000,
    )
    tastes, buyers = (
        random.integers(200, size=n_customers),
        random.integers(n_customers, size=n_orders),
    )
    orders, wishers = (
        random.integers(n_orders, size=n_lines),
        random.integers(n_customers, size=n_wishes),
    )

    def chosen_by(customers):
        own = tastes[customers] + 200 * random.integers(n_products // 200, size=len(customers))
        return np.where(random.random(len(own)) < 0.7, own, random.permutation(own))

    days = pd.date_range("2020-01-01", periods=1500).strftime("%Y-%m-%d")
    tables = {
        "category": {"margin": random.random(200)},
        "product": {
            "category_id": np.arange(n_products) % 200,
            "price": random.lognormal(3, 1, n_products),
        },
        "customer": {
            "age": 18 + tastes // 4,
            "tier": random.choice(["free", "plus", "pro"], n_customers),
        },
        "purchase": {"customer_id": buyers, "placed_at": random.choice(days, n_orders)},
        "line": {
            "purchase_id": orders,
            "product_id": chosen_by(buyers[orders]),
            "quantity": 1 + random.poisson(1, n_lines),
        },
    }
    frames = {name: pd.DataFrame(each).reset_index(names="id") for name, each in tables.items()}
    return frames | {
        "wish": pd.DataFrame({"customer_id": wishers, "product_id": chosen_by(wishers)})
    }


def write_both(folder):
    """The arguments that name the database, and those that name its graph's files."""
    with closing(sqlite3.connect(database := folder / "shop.sqlite")) as connection:
        for name, frame in shop().items():
            frame.to_sql(name, connection, index=False)
    graph, files = sg.read_database(database), [folder / "edges.parquet"]
    edges, columns = graph.edges, {}
    bare, types = np.asarray(graph.index.bare).astype(int), graph.index.types
    for end, rows in {"source": edges.sources, "target": edges.targets}.items():
        columns |= {end: bare[rows], f"{end}_type": types[rows]}
    pd.DataFrame(columns | {"relation": edges.relations}).to_parquet(files[0])
    for name, frame in graph.features_by_type.items():
        frame.assign(id=bare[graph.index.rows_of_type(name)]).to_parquet(folder / f"{name}.parquet")
        files += ["--nodes", f"{name}={folder / name}.parquet"]
    return {"SQLite": [database], "Parquet edges and nodes": files}


def large():
    header("Input", "Seconds", "GB")
    with tempfile.TemporaryDirectory() as scratch:
        for name, files in write_both(folder := Path(scratch)).items():
            done = selfgraph("embed", *files, "--memory", "4GB", "-o", folder / "out.parquet")
            row(name, *usage(done))


def main():
    parts = {"chinook": chinook, "large": large}
    for part in parse(__doc__, parts=parts).parts:
        parts[part]()
