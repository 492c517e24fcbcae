"""Rows become nodes and keys become edges, from every kind of source."""

import sqlite3
import sys
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
import shop
from graphs import pairs
from numpy.testing import assert_array_equal
from sklearn.metrics.pairwise import paired_cosine_distances

import selfgraph as sg
from selfgraph.io.database import database_labels


@pytest.fixture(scope="module")
def graph():
    return sg.read_database(shop.frames())


def neighbors(graph, node):
    return set(graph.ids[graph.adjacency[graph.index.align([node])].indices])


def test_every_kind_of_key_is_inferred_and_nothing_else(graph):
    assert shop.keys_of(graph) == shop.KEYS
    assert {t.name: t.primary_key for t in graph.schema.tables if t.primary_key} == shop.PRIMARY
    assert [t.name for t in graph.schema.tables if t.link] == ["wishes"]
    assert graph.n_nodes == 4 + 3 + 20 + 30 + 60 + 120 + 3
    assert neighbors(graph, "returns:2,50,1") == {"order_lines:50,2", "orders:50"}
    assert neighbors(graph, "customers:1") == {
        "countries:NA",
        "orders:30",
        "orders:60",
        "products:1",
        "products:2",
    }
    assert {"categories:1", "categories:4"} < neighbors(graph, "categories:2")
    assert list(graph.features_by_type["order_lines"]) == ["quantity"]
    assert "categories.parent_id: blank in 1 row." in graph.notes


@pytest.mark.parametrize("kind", ["csv", "semicolons", "parquet", "xlsx", "sqlite", "url"])
def test_every_source_gives_the_same_graph(graph, kind, tmp_path):
    given, tables = tmp_path, shop.frames()
    for name, frame in tables.items():
        if kind == "csv":  # As pandas saves integers with gaps, and with its index.
            frame.astype(dict.fromkeys({"parent_id"} & {*frame}, float)).to_csv(
                tmp_path / f"{name}.csv"
            )
        elif kind == "semicolons":
            frame.to_csv(tmp_path / f"{name}.CSV", sep=";", decimal=",", index=False, na_rep="\\N")
        elif kind == "parquet":
            frame.to_parquet(tmp_path / f"{name}.parquet")
    if kind == "xlsx":
        with pd.ExcelWriter(given := tmp_path / "shop.xlsx") as book:
            for name, frame in tables.items():
                frame.to_excel(book, sheet_name=name, index=False)
    elif kind in ("sqlite", "url"):
        shop.write_sql(url := f"sqlite:///{tmp_path}/my shop.db")
        given = url if kind == "url" else tmp_path / "my shop.db"
    for read in (sg.read_database, sg.read_graph):
        shop.assert_same_graph(graph, read(given))


def test_a_missing_duckdb_names_its_extra(tmp_path, monkeypatch):
    pytest.importorskip("duckdb").connect(path := tmp_path / "shop.duckdb").close()
    monkeypatch.setitem(sys.modules, "duckdb", None)
    with pytest.raises(sg.InputError, match=r"needs duckdb: run pip install '\.\[db\]'"):
        sg.read_database(path)


def test_duckdb_declares_its_keys(tmp_path):
    duckdb = pytest.importorskip("duckdb")
    with duckdb.connect(path := tmp_path / "odd.db") as connection:
        connection.execute("""
            CREATE TABLE "a ""b"".c" (n INTEGER PRIMARY KEY, price DECIMAL(5, 2));
            CREATE TABLE t (m INTEGER REFERENCES "a ""b"".c"(n));
            INSERT INTO "a ""b"".c" VALUES (8, 1.5), (7, 2.25);
            INSERT INTO t VALUES (8), (NULL), (7)
        """)
    graph = sg.read_graph(path)
    assert pairs(graph) == {('a "b".c:8', "t:8,1"), ('a "b".c:7', "t:7,1")}
    assert graph.features_by_type['a "b".c']["price"].tolist() == [2.25, 1.5]


def test_sqlite_may_hold_anything(tmp_path):
    pytest.importorskip("sqlalchemy")
    with closing(sqlite3.connect(path := tmp_path / "odd#1.sqlite")) as connection:
        connection.executescript("""
            CREATE TABLE "x; DROP TABLE t" ("select" INTEGER PRIMARY KEY, mixed, picture BLOB);
            CREATE TABLE empty (id INTEGER PRIMARY KEY);
            CREATE TABLE t (a REFERENCES "X; drop table t", b REFERENCES empty,
                c REFERENCES gone(id));
            INSERT INTO "x; DROP TABLE t" VALUES (1, 5, x'00ff'), (2, 'five', NULL);
            INSERT INTO t VALUES (1, NULL, 1), ('2', NULL, 1), (9, NULL, 1), (NULL, NULL, 1)
        """)
    before = path.read_bytes()
    with pytest.warns(sg.SelfgraphWarning, match="no edge for 1 row with a key that .* lacks .'9'"):
        graph = sg.read_database(path)
    assert pairs(graph) == {("t:1,1", "x; drop table t:1"), ("t:2,1", "x; drop table t:2")}
    assert path.read_bytes() == before


def test_a_rare_word_among_missing_values_is_a_category():
    tables = {"users": pd.DataFrame({"id": range(9000), "banned": ["\\N"] * 9000})}
    tables["users"].loc[[17, 4001], "banned"] = "D"
    graph = sg.read_database(tables | {"posts": pd.DataFrame({"user_id": [1, 1, 2]})})
    assert graph.schema.node_features("users") == {"banned": "category"}


def test_a_label_that_is_a_key_makes_no_edges(graph):
    labelled = sg.read_database(shop.frames(), label="Products.category_id")
    assert labelled.label_names == ["Products.category_id"]
    assert labelled.labels[labelled.index.rows_of_type("products")].tolist() == [*"1234"] * 5
    assert pairs(graph) - pairs(labelled) == {
        (f"categories:{n % 4 + 1}", f"products:{n + 1}") for n in range(20)
    }
    for schema in (labelled.schema, sg.Schema.from_dict(labelled.schema.to_dict())):
        assert pairs(sg.read_database(shop.frames(), schema=schema)) == pairs(labelled)


def test_a_schema_can_make_a_table_with_columns_into_edges():
    tables = {k: v for k, v in shop.frames().items() if k != "returns"}
    schema = sg.read_database(tables).schema
    next(each for each in schema.tables if each.name == "order_lines").link = True
    graph = sg.read_database(tables, schema=schema)
    assert "order_lines" not in graph.node_types
    assert f"products:{tables['order_lines']['product_id'][0]}" in neighbors(graph, "orders:1")


@pytest.mark.parametrize(
    ("columns", "source"),
    [
        (["book_id", "customer_id"], "customers"),
        (["customer_id", "book_id"], "customers"),
        (["shelf_id", "book_id"], "shelf"),
        (["book_id", "shelf_id"], "books"),
    ],
)
def test_a_links_source_is_the_person_or_else_the_first_column(columns, source):
    tables = {name: pd.DataFrame({"id": [1, 2]}) for name in ("books", "customers", "shelf")}
    tables["picks"] = pd.DataFrame([[1, 1], [1, 2], [2, 1]], columns=columns)
    graph = sg.read_database(tables)
    assert {*graph.node_types[graph.edges.sources]} == {source}
    tables["picks"] = tables["picks"][columns[::-1]]
    later = sg.read_database(tables, schema=graph.schema)
    assert {*later.node_types[later.edges.sources]} == {source}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("role", ["number", "weight"])
def test_a_link_tables_columns_belong_to_its_edges(role):
    tables = {k: v for k, v in shop.frames().items() if k != "returns"}
    schema = sg.read_database(tables).schema
    next(each for each in schema.tables if each.name == "order_lines").link = True
    next(t for t in schema.nodes if t.node_type == "order_lines").columns["quantity"] = role
    for _ in range(2):  # The second time by the schema that a model would save.
        graph = sg.read_database(tables, schema=schema)
        lines, schema = graph.edges[graph.edges.relations == "order_lines"], graph.schema
        found = lines.weights if role == "weight" else lines.features["quantity"]
        assert_array_equal(found, tables["order_lines"]["quantity"])


def test_rows_without_a_key_keep_their_ids_and_vectors_when_others_go():
    random, keys = np.random.default_rng(0), pd.DataFrame({"id": range(1, 31)})
    sales = pd.DataFrame(random.integers(1, 31, (600, 2)), columns=["shop_id", "item_id"])
    sales["amount"] = random.random(600)
    first, later = (
        sg.read_database({"shops": keys, "items": keys, "sales": rows})
        for rows in (sales, sales[:0:-1])
    )
    model = sg.Embedder(dim=16, random_state=0).fit(first)
    before, after = (model.transform(g)[g.node_types == "sales"] for g in (first, later))
    assert {*later.ids} < {*first.ids}
    assert np.median(paired_cosine_distances(before[:0:-1], after)) < 0.02


def test_rows_without_a_key_are_named_by_their_keys_and_time(tmp_path):
    (tmp_path / "shops.csv").write_text("id,size\n1,5\n2,7\n")
    (tmp_path / "sales.csv").write_text(
        "shop_id,date,paid\n2,2024-01-05,card\n2,2024-01-05,cash\n1,2024-01-06 09:30,card\n,,cash\n"
    )
    ids = [
        "sales:2,2024-01-05,1",
        "sales:2,2024-01-05,2",
        "sales:1,2024-01-06T09:30,1",
        "sales:,,1",
    ]
    assert sg.read_database(tmp_path).ids[:4].tolist() == ids
    assert database_labels(tmp_path, ["sales.paid"])["id"].tolist() == ids


def test_until_leaves_out_later_rows_and_those_that_depend_on_them():
    graph = sg.read_database(shop.frames(), until="2024-01")
    sizes = pd.Series(graph.node_types).value_counts()
    assert sizes[["orders", "order_lines", "returns", "customers"]].tolist() == [31, 62, 2, 30]
    assert (
        graph.features_by_type["orders"]["shipped_at"].isna().tolist() == [False] * 26 + [True] * 5
    )
    assert (
        graph.edges.times[graph.edges.relations == "returns.order_id"].tolist()
        == [pd.Timestamp("2024-01-03")] * 2
    )


def test_a_pointer_to_a_later_row_does_not_remove_a_customer():
    tables = shop.frames()
    tables["customers"]["last_order_id"] = [60, *range(31, 60)]
    graph = sg.read_database(tables, until="2024-01-20")
    assert (graph.node_types == "customers").sum() == 30
    assert "customers.last_order_id" not in set(graph.edges.relations)


def test_no_later_row_of_formula_1_affects_a_vector(data, tmp_path):
    files = sorted((data / "wild/formula1").glob("*.csv"))
    tables = {file.stem: pd.read_csv(file, dtype=str, keep_default_na=False) for file in files}
    early = tables["races"].query("date < '1956'")["raceId"]
    for name, table in tables.items():
        table = table[table["raceId"].isin(early)] if "raceId" in table else table
        table.to_csv(tmp_path / f"{name}.csv", index=False)
    graphs = [sg.read_database(folder, until=1955) for folder in (files[0].parent, tmp_path)]
    assert_array_equal(*(graph.ids for graph in graphs))
    assert_array_equal(*(sg.Embedder(dim=16, random_state=0).fit_transform(g) for g in graphs))


def test_the_keys_of_formula_1(data):
    graph = sg.read_graph(data / "wild/formula1")
    parents = dict(raceId="races", driverId="drivers", constructorId="constructors")
    expected = {"races.circuitId": "circuits", "results.statusId": "status"}
    for name, columns in {
        "constructor_results": ["constructorId"],
        "constructor_standings": ["constructorId"],
        "driver_standings": ["driverId"],
        "qualifying": ["driverId", "constructorId"],
        "results": ["driverId", "constructorId"],
    }.items():
        expected |= {f"{name}.{column}": parents[column] for column in ("raceId", *columns)}
    assert shop.keys_of(graph) == expected
    assert all(len(table.primary_key) == 1 for table in graph.schema.tables)


def test_chinooks_keys_are_inferred_as_they_are_declared(data):
    pytest.importorskip("sqlalchemy")
    declared = sg.read_graph(path := data / "wild/chinook/Chinook_Sqlite.sqlite")
    with closing(sqlite3.connect(f"file:{path}?mode=ro", uri=True)) as connection:
        names = [table.name for table in declared.schema.tables]
        inferred = sg.read_database(
            {n: pd.read_sql(f"SELECT * FROM {n}", connection) for n in names}
        )
    assert len(shop.keys_of(declared)) == 11
    assert shop.keys_of(inferred) == shop.keys_of(declared)
    assert pairs(inferred) == pairs(declared)


def test_the_commands_take_a_database(run):
    shop.write_sql("sqlite:///shop.sqlite")
    label, small = "--label customers.segment", "--dim 8 --set epochs=2"
    assert run(f"schema shop.sqlite {label} -o shop.toml")[0] == 0
    line = f"embed sqlite:///shop.sqlite --schema shop.toml {small} --save-model shop.model"
    assert run(f"{line} --to Customers -o first.parquet")[0] == 0
    assert run("apply shop.model shop.sqlite --to customers -o again.parquet")[0] == 0
    first, again = (pd.read_parquet(f"{name}.parquet") for name in ("first", "again"))
    assert first["id"].tolist() == [f"customers:{n}" for n in range(1, 31)]
    np.testing.assert_allclose(*(np.stack(each["embedding"]) for each in (first, again)), atol=1e-4)
    assert "accuracy" in run(f"evaluate first.parquet --labels shop.sqlite {label}")[1]
    for leaked in ("customers.country", "customers.orders", "country"):
        assert (
            "prove nothing"
            in run(f"evaluate first.parquet --labels shop.sqlite --label {leaked}")[2]
        )
    assert run("prepare shop.sqlite -o prepared")[0] == 0
    shop.assert_same_graph(sg.read_graph("prepared"), sg.read_graph("shop.sqlite"))
    assert "products:" in run("recommend shop.sqlite customers:1 --edge-type wishes")[1]
    assert "No node has the type 'shops'" in run("embed shop.sqlite --to shops -o no.csv")[2]


def test_a_key_that_nearly_every_row_shares_does_not_hide_the_others(data):
    pytest.importorskip("sqlalchemy")
    path, genre = data / "wild/chinook/Chinook_Sqlite.sqlite", "Track.GenreId"
    graph = sg.read_database(path, label=genre)
    vectors = pd.DataFrame(sg.Embedder(random_state=0).fit_transform(graph), graph.ids)
    assert sg.evaluate(vectors, path, genre, seeds=1)["score"][0] > 94


def test_rows_that_have_no_edges_yet_are_counted():
    tables = {name: shop.frames()[name] for name in ("orders", "customers")}
    notes = sg.read_database(tables, until="2024-01-20").notes
    assert "Rows without edges, which only their columns describe: 10 of customers." in notes


@pytest.mark.parametrize("blank", ["NULL", "N/A", "\\N"])
def test_a_word_for_a_blank_key_is_found_in_its_own_row(blank, tmp_path):
    keys = [1, 2, blank, 3, 1, 2, 3, 1]
    (tmp_path / "teams.csv").write_text("id,size\n1,5\n2,7\n3,4\n")
    rows = [f"{number},{key}" for number, key in enumerate(keys)]
    (tmp_path / "players.csv").write_text("\n".join(["id,team_id", *rows]))
    graph = sg.read_database(tmp_path)
    assert "players.team_id: blank in 1 row." in graph.notes
    for number, key in enumerate(keys):
        assert neighbors(graph, f"players:{number}") == {f"teams:{key}"} - {f"teams:{blank}"}
