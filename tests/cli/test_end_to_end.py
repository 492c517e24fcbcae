"""From a user's files, through `embed`, to the output and on to `apply`."""

import shlex
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import selfgraph as sg
from selfgraph.cli import main
from selfgraph.io import read_vectors

METHODS = ["auto", "dgi", "mvgrl", "gbt"]
SMALL = "--dim 8 --set epochs=2"
SIZE = 40
EDGES = nx.to_pandas_edgelist(nx.connected_watts_strogatz_graph(SIZE, 4, 0.3, seed=0))


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run a command line, and give its vectors by id. `run.said` is its summary."""
    monkeypatch.chdir(tmp_path)
    EDGES.to_csv("edges.csv", index=False)

    def run(line):
        status, run.said = main(shlex.split(f"{line} -o out.parquet")), capsys.readouterr().err
        assert status == 0, run.said
        ids, vectors, _ = read_vectors("out.parquet")
        return pd.DataFrame(vectors, ids)

    return run


def same(first, second):
    assert sorted(first.index) == sorted(second.index)
    assert_allclose(second.loc[first.index], first, atol=1e-4)


def messy():
    random = np.random.default_rng(0)
    words = ["old", "maps", "books", "bees", "honey", "sells", "keeps", "and", "rare", "fresh"]
    columns = {
        "income": random.lognormal(10, 1.5, SIZE).round(),
        "age": random.integers(18, 80, SIZE),
        "country": random.choice(["NA", "PE", "TD"], SIZE),
        "postcode": random.choice(["01234", "99501", "00501"], SIZE),
        "member": random.random(SIZE) < 0.5,
        "joined": pd.Timestamp("2020") + pd.to_timedelta(random.integers(0, 999, SIZE), "D"),
        "about": [" ".join(random.choice(words, 6)) for _ in range(SIZE)],
        "tags": [random.choice(words, 1 + row % 3, False).tolist() for row in range(SIZE)],
        "place": random.normal(size=(SIZE, 3)).round(3).tolist(),
    }
    frame = pd.DataFrame(columns)
    frame = frame.mask(random.random(frame.shape) < 0.1)
    return frame.assign(id=frame.index, serial=frame.index + 500, blank=None, churn=frame.index % 2)


def test_a_messy_table_gives_the_same_vectors_however_it_is_saved(run):
    nodes = messy()
    nodes.to_csv("nodes.csv", index=False)
    nodes.to_csv("german.csv", sep=";", decimal=",", date_format="%d.%m.%Y", index=False)
    nodes.assign(income=nodes["income"] * 100).to_csv("cents.csv")
    nodes.to_excel("nodes.xlsx", index=False)
    nodes.to_parquet("nodes.parquet")
    nodes.to_json("nodes.jsonl", orient="records", lines=True, date_format="iso")
    embed = f"embed edges.csv {SMALL} --label churn --nodes"
    first = run(f"{embed} nodes.csv --save-model m")
    assert read_vectors("out.parquet").metadata["feature_columns"] == list(nodes)[:9]
    for name in ("german.csv", "cents.csv", "nodes.xlsx", "nodes.parquet", "nodes.jsonl"):
        same(first, run(f"{embed} {name}"))
        if name != "cents.csv":
            same(first, run(f"apply m edges.csv --nodes {name}"))


def test_apply_takes_a_new_country_and_a_few_rows(run):
    (nodes := messy()).to_csv("nodes.csv", index=False)
    first = run(f"embed edges.csv {SMALL} --label churn --nodes nodes.csv --save-model m")
    nodes.assign(country="FJ").iloc[:3, ::-1].to_csv("nodes.csv", index=False)
    later = run("apply m edges.csv --nodes nodes.csv")
    assert later.shape == first.shape


def test_keep_brings_in_serial_numbers_and_identifiers(run):
    rows = np.arange(SIZE)
    nodes = pd.DataFrame({"id": rows, "rank": rows[::-1], "handle": [f"h{n}" for n in rows]})
    nodes.to_csv("nodes.csv", index=False)
    run(f"embed edges.csv {SMALL} --nodes nodes.csv")
    assert read_vectors("out.parquet").metadata["feature_columns"] == []
    first = run(f"embed edges.csv {SMALL} --nodes nodes.csv --keep 1 --keep handle --save-model m")
    assert sg.load("m").features_.columns == ["rank", "handle"]
    same(first, run("apply m edges.csv --nodes nodes.csv"))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("nodes", ["", "--nodes users.csv"])
def test_sides_and_edge_columns_are_applied_as_they_were_fitted(run, method, nodes):
    edges = EDGES.set_axis(["user_id", "item_id"], axis=1)
    edges = edges.assign(step=edges.index, kind=np.where(edges.index % 3, "buy", "view"))
    edges.to_csv("edges.csv", index=False)
    pd.DataFrame({"user_id": range(SIZE), "age": np.arange(SIZE) % 7}).to_csv("users.csv")
    options = f"--bipartite --edge-feature kind --edge-feature step --method {method}"
    first = run(f"embed edges.csv {nodes} {options} {SMALL} --save-model m")
    assert {"user:1", "item:1"} <= {*first.index}
    assert sg.load("m").features_.edge_columns == ["step", "kind"]
    edges.sample(frac=1, random_state=0).to_csv("edges.csv", index=False)
    same(first, run(f"apply m edges.csv {nodes}"))
    edges.assign(kind="buy").to_csv("edges.csv", index=False)
    assert not np.allclose(run(f"apply m edges.csv {nodes}").loc[first.index], first, atol=1e-3)


@pytest.mark.parametrize("method", METHODS)
def test_molecules_differ_as_their_chemistry_does(run, method):
    smiles = dict(ethanol="CCO", reversed="OCC", single="C1CCCCC1", aromatic="c1ccccc1")
    smiles |= dict(unclosed="C1CC", methane="C", water="O", salt="[Na+].[Cl-]")
    Path("m.csv").write_text("\n".join(["name,smiles", *map(",".join, smiles.items())]))
    vectors = run(f"embed m.csv {SMALL} --method {method} --save-model m")
    assert "line 6 ('C1CC')" in run.said
    assert list(vectors.index) == [name for name in smiles if name != "unclosed"]
    assert_allclose(vectors.loc["ethanol"], vectors.loc["reversed"], atol=1e-5)
    others = vectors.drop("reversed").to_numpy()
    assert np.sort(abs(others[:, None] - others).max(axis=2))[:, 1].min() > 1e-3
    Path("m.csv").write_text("name,smiles\nwater,O\n")
    same(vectors.loc[["water"]], run("apply m m.csv"))


def test_set_output_is_indexed_by_id():
    edges = pd.DataFrame({"from": ["cy", "bo"], "to": ["bo", "ann"]})
    inputs = [sg.read_graph(edges), edges, nx.from_pandas_edgelist(edges, "from", "to")]
    model = sg.Embedder(dim=4, epochs=1).set_output(transform="pandas")
    for data in inputs:
        assert model.fit_transform(data).index.tolist() == ["cy", "bo", "ann"]
        assert model.transform(data).index.tolist() == ["cy", "bo", "ann"]
    many = sg.read_graphs(edges.assign(graph=["y", "x"]))
    assert model.fit_transform(many).index.tolist() == ["y", "x"]


PAYMENTS = pd.DataFrame(
    {
        "txn_id": [f"T{n}" for n in range(60)],
        "date": [f"2024-03-{1 + n % 28:02}" for n in range(60)],
        "amount": np.arange(60) + 0.25,
        "quantity": np.arange(60) % 3,
        "payer": [f"C{n % 20}" for n in range(60)],
        "payee": [f"C{n * 7 % 19}" for n in range(60)],
    }
)


@pytest.mark.parametrize("between", [["date"], ["amount"], ["quantity"], ["date", "amount"]])
def test_the_ends_of_transactions_are_found_or_asked_for(between):
    table = PAYMENTS[["txn_id", *between, "payer", "payee"]]
    assert set(sg.read_graph(table).ids) == set(PAYMENTS["payer"])
    with pytest.raises(sg.InputError, match="`source='who'` `target='whom'`"):
        sg.read_graph(table.rename(columns={"payer": "who", "payee": "whom"}))


def test_telephone_numbers_are_left_out_and_a_new_unit_is_pointed_out():
    def customers(unit):
        phones = [f"+1 555-{100 + n % 7}-{1000 + 37 * n}" for n in range(100)]
        table = pd.DataFrame({"age": (20 + np.arange(100) % 50) * unit, "phone": phones})
        return sg.Graph(np.eye(100, k=1), table)

    features = sg.DGI(dim=4, epochs=0).fit(customers(1)).features_
    assert features.columns == ["age"]
    assert "check the unit" not in features.describe(customers(1))
    assert "'age' far from the fitted values" in features.describe(customers(365))
