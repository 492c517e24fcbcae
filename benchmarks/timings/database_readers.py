"""Reading a database from each kind of source, with its keys declared or inferred."""

import sqlite3
from contextlib import closing
from functools import partial
from pathlib import Path

import duckdb
import pandas as pd

import selfgraph as sg
from benchmarks.timings.harness import Trial, case

DECLARED = """
CREATE TABLE studios (id INTEGER PRIMARY KEY, town TEXT);
CREATE TABLE users (id INTEGER PRIMARY KEY, age INTEGER, spend REAL, town TEXT, label TEXT);
CREATE TABLE films (
    id INTEGER PRIMARY KEY, title TEXT, minutes INTEGER, studio_id INTEGER REFERENCES studios
);
CREATE TABLE ratings (
    user_id INTEGER REFERENCES users, film_id INTEGER REFERENCES films, rating INTEGER, date TEXT
);
"""


def tables_of(data):
    ids = data.films["studio_id"].unique()
    studios = pd.DataFrame({"id": ids, "town": data.words(len(ids), 300)})
    return {"studios": studios, "users": data.users, "films": data.films, "ratings": data.ratings}


def write_sqlite(tables, path, script=""):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)
        for name, table in tables.items():
            table.to_sql(name, connection, index=False, if_exists="append")


def read_sqlite(names, path):
    with closing(sqlite3.connect(path)) as connection:
        return [pd.read_sql(f"SELECT * FROM {name}", connection) for name in names]


def write_duckdb(tables, path):
    with duckdb.connect(path) as connection:
        for name, table in tables.items():
            connection.from_df(table).create(name)


def read_duckdb(names, path):
    with duckdb.connect(path, read_only=True) as connection:
        return [connection.table(name).df() for name in names]


def folder_of(suffix, write, read):
    def write_folder(tables, folder):
        folder.mkdir()
        for name, table in tables.items():
            write(table, folder / f"{name}.{suffix}", index=False)

    def read_folder(names, folder):
        return [read(Path(folder, f"{name}.{suffix}")) for name in names]

    return f"{suffix}-tables", write_folder, read_folder


def write_workbook(tables, path):
    with pd.ExcelWriter(path) as workbook:
        for name, table in tables.items():
            table.to_excel(workbook, sheet_name=name, index=False)


def read_workbook(names, path):
    return pd.read_excel(path, [*names], engine="calamine").values()


PARQUET = folder_of("parquet", pd.DataFrame.to_parquet, pd.read_parquet)
SOURCES = {
    "sqlite": ("keys.sqlite", partial(write_sqlite, script=DECLARED), read_sqlite),
    "sqlite without keys": ("plain.sqlite", write_sqlite, read_sqlite),
    "duckdb": ("cinema.duckdb", write_duckdb, read_duckdb),
    "folder of csv": folder_of("csv", pd.DataFrame.to_csv, pd.read_csv),
    "folder of parquet": PARQUET,
}


def join_keys(tables):
    """What anyone would write: the row that each foreign key refers to."""
    studios, users, films, ratings = tables
    keys = (users, ratings["user_id"]), (films, ratings["film_id"]), (studios, films["studio_id"])
    return [pd.Index(parent["id"]).get_indexer(key) for parent, key in keys]


def database(variant, data, until=None):
    (name, write, read), tables = variant, tables_of(data)
    path = data.file(name, partial(write, tables))
    python = partial(sg.read_database, path, until=until)
    cli = f"prepare {path} -o out" + f" --until {until}" * bool(until)
    count = sum(map(len, tables.values()))
    return Trial(
        count, "rows", python, cli, "pandas, told the keys", lambda: join_keys(read(tables, path))
    )


case("read database", 30_000, SOURCES)(database)
case("read database", 30_000, {"as of a date": PARQUET})(partial(database, until="2015"))
case("read database", 2_000, {"workbook": ("cinema.xlsx", write_workbook, read_workbook)})(database)
