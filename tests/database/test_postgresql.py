"""A real server. SELFGRAPH_POSTGRESQL is the URL of one on which databases may be created."""

import os
import secrets
import socket
import sys
from pathlib import Path

import pytest
import shop

import selfgraph as sg
from selfgraph.io.database import sql as reader

sql = pytest.importorskip("sqlalchemy")


@pytest.fixture
def url():
    """Of a new, empty database."""
    if not (given := os.environ.get("SELFGRAPH_POSTGRESQL")):
        pytest.skip("it needs a server, and SELFGRAPH_POSTGRESQL does not name one")
    name = f"selfgraph_{secrets.token_hex(4)}"
    with sql.create_engine(
        given, isolation_level="AUTOCOMMIT", poolclass=sql.NullPool
    ).connect() as server:
        server.exec_driver_sql(f"CREATE DATABASE {name}")
        yield sql.make_url(given).set(database=name).render_as_string(hide_password=False)
        server.exec_driver_sql(f"DROP DATABASE {name} WITH (FORCE)")


def test_it_gives_the_graph_that_the_frames_do(url, monkeypatch):
    monkeypatch.setattr(reader, "_BATCH_ROWS", 7)
    shop.write_sql(url)
    shop.assert_same_graph(sg.read_database(url), sg.read_database(shop.frames()))


def test_chinook_gives_the_graph_that_sqlite_does(url, data):
    path, metadata = data / "wild/chinook/Chinook_Sqlite.sqlite", sql.MetaData()
    engines = [
        sql.create_engine(each, poolclass=sql.NullPool) for each in (reader.sqlite_url(path), url)
    ]
    with engines[0].connect() as source, engines[1].begin() as target:
        metadata.reflect(source)
        rows = {
            table: source.execute(table.select()).mappings().all()
            for table in metadata.sorted_tables
        }
        for column in (column for table in rows for column in table.columns):
            column.type = (
                sql.Text() if isinstance(column.type, sql.String) else column.type.as_generic()
            )
        metadata.create_all(target)
        for table, values in rows.items():
            target.execute(table.insert(), values)
    first, second = sg.read_graph(path), sg.read_graph(url)
    assert first.ids.tolist() == second.ids.tolist()
    shop.assert_same_graph(first, second)


def test_its_own_types_are_read(url):
    with sql.create_engine(url, poolclass=sql.NullPool).begin() as connection:
        connection.exec_driver_sql("""
            CREATE TABLE "User" (
                id uuid PRIMARY KEY DEFAULT gen_random_uuid(), tags text[], more jsonb, ok boolean,
                seen timestamptz, born date, wait interval, ip inet, wakes time, raw bytea
            );
            CREATE TABLE posts (id numeric(30) PRIMARY KEY, writer uuid REFERENCES "User");
            INSERT INTO "User" (tags, more, ok, seen, born, wait, ip, wakes, raw)
            SELECT ARRAY['a', 'b' || mod(n, 3)], '{"k": [1]}', n > 9, now() - n * interval '1 day',
                current_date - n, n * interval '1 hour', '10.0.0.1', '07:30', 'ab'
            FROM generate_series(1, 20) n;
            CREATE TABLE log (n integer) PARTITION BY RANGE (n);
            CREATE TABLE log_1 PARTITION OF log FOR VALUES FROM (0) TO (9);
            INSERT INTO log VALUES (1);
            INSERT INTO posts SELECT 1e25 + row_number() OVER (), id FROM "User"
        """)
    graph = sg.read_database(url)
    assert (graph.n_nodes, graph.n_edges) == (41, 20)
    types = graph.schema.node_features("user")
    assert [types[name] for name in ("tags", "ok", "seen", "born")] == [
        "tags",
        "number",
        "date",
        "date",
    ]
    assert sg.Embedder(dim=4, epochs=1).fit_transform(graph).shape == (41, 4)


def test_the_connection_cannot_write(url):
    with (
        pytest.raises(sg.InputError, match="read-only"),
        reader._connected(sql.make_url(url), "It") as connection,
    ):
        connection.exec_driver_sql("CREATE TABLE t (n integer)")


def test_the_password_reaches_no_output(url, run):
    shop.write_sql(url)
    line = f"embed {url} --dim 8 --json -o v.npz --save-model v.model --report v.html"
    printed = [
        *run(line),
        *run(f"schema {url}"),
        *run(f"similar {url}"),
        *run(f"embed {url} -o x.doc"),
    ]
    assert printed[::3] == [0, 0, 2, 2]
    written = [Path(name).read_bytes().decode("latin-1") for name in ("v.npz", "v.model", "v.html")]
    assert not [text for text in map(str, printed + written) if sql.make_url(url).password in text]


def test_a_wrong_password_gets_one_sentence(url, run):
    wrong = sql.make_url(url).set(password="not-this-one").render_as_string(hide_password=False)
    status, _, err = run(f"schema {wrong}")
    assert (status, err.count("\n"), "not-this-one" in err) == (2, 1, False)
    assert "password authentication failed" in err


def test_a_server_that_is_down_gets_one_sentence(run):
    pytest.importorskip("psycopg")
    with socket.socket() as closed:  # The port is ours, and nothing listens on it.
        closed.bind(("127.0.0.1", 0))
        status, _, err = run(f"schema postgres://ann:hush@127.0.0.1:{closed.getsockname()[1]}/shop")
    assert (status, err.count("\n"), "hush" in err) == (2, 1, False)
    assert "The database 'shop' cannot be read" in err


@pytest.mark.parametrize(
    ("missing", "address", "message"),
    [
        ("psycopg", "postgresql://ann:hush@127.0.0.1/shop", "needs the driver psycopg"),
        ("sqlalchemy", "postgresql://ann:hush@127.0.0.1/shop", r"pip install '\.\[db\]'"),
        ("psycopg", "postgresql://ann:so@hush@127.0.0.1/shop", "%40 for an @"),
        ("psycopg", "nosuch://ann:hush@127.0.0.1/shop", "No database driver reads nosuch://"),
    ],
)
def test_what_fails_before_any_connection_gets_one_sentence(missing, address, message, monkeypatch):
    monkeypatch.setitem(sys.modules, missing, None)
    with pytest.raises(sg.InputError, match=message) as error:
        sg.read_database(address)
    assert "hush" not in str(error.value)
