"""New nodes get from `online` about what a transform of the whole graph gives them."""

import runpy
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from fastapi.testclient import TestClient
from graphs import fitted_table, logistic, molecules, planted, purchases
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.metrics.pairwise import paired_cosine_distances

import selfgraph as sg
from selfgraph.features.matrices import as_dense
from selfgraph.methods.online.cells import row_encoder

EXAMPLES = Path(__file__).parents[2] / "examples"
RELEASE = Path(__file__).parents[1] / "models" / "0.1"
PLANTED = planted(width=40)
RANDOM = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {
        "age": (10 * PLANTED.labels + RANDOM.normal(30, 9, 600)).round(1),
        "plan": RANDOM.choice(["free", "pro plus", "Café", "7"], 600),
        "paid": RANDOM.choice(["yes", "no", "pending"], 600),
        "tags": [f"t{label}|u{RANDOM.integers(9)}" for label in PLANTED.labels],
        "bio": [
            " ".join(RANDOM.choice([*"abcdefghijk", "yes", "7", "naïve", "東京"], 7))
            for _ in range(600)
        ],
        "joined": (
            np.datetime64("2020-01-01") + RANDOM.integers(900, size=600).astype("m8[D]")
        ).astype(str),
        "taste": list(RANDOM.normal(size=(600, 3))),
    }
)
UPPER = sparse.triu(PLANTED.adjacency, format="csr")
GRAPHS = {
    "matrix": PLANTED,
    "sparse": sg.Graph(UPPER, sparse.csr_array(PLANTED.features > 1.5)),
    "table": sg.Graph(UPPER, TABLE),
    "edges": sg.Graph(UPPER),
    "weighted": sg.Graph(UPPER * RANDOM.uniform(5, 50, (600, 600)), PLANTED.features),
    "directed": sg.Graph(UPPER + sparse.triu(UPPER, 300).T, PLANTED.features, directed=True),
}


def request(graph, row):
    def ends(edges):
        return dict(zip(graph.ids[edges.indices], edges.data, strict=True))

    node_type = None if graph.index.types is None else graph.node_types[row]
    return {
        "neighbors": ends(graph.adjacency[[row]]),
        "incoming": ends(graph.adjacency.T.tocsr()[[row]]),
        "features": graph.subgraph([row]).features_by_type.get(node_type),
    }


def cosines(model, graph, rows, fit=True):
    """For each of these nodes, between its vector as the only new one and in the whole graph."""
    others = np.arange(graph.n_nodes)
    if fit:
        model.fit(graph.subgraph(np.setdiff1d(others, rows)))
    new = [
        model.online(graph.subgraph(others[others != r])).embed(**request(graph, r)) for r in rows
    ]
    whole = model.transform(graph)
    center = whole.mean(axis=0)
    return 1 - paired_cosine_distances(np.array(new) - center, whole[rows] - center)


@cache
def served(name="table"):
    return sg.Embedder(dim=16, epochs=5, random_state=0).fit(GRAPHS[name]).online(GRAPHS[name])


@pytest.mark.parametrize("name", GRAPHS)
def test_the_default_model_agrees_with_the_whole_graph(name):
    model = sg.Embedder(dim=32, epochs=10, random_state=0)
    assert cosines(model, GRAPHS[name], [3, 100, 301, 598]).min() > 0.98


@pytest.mark.parametrize(
    ("model", "name", "least"),
    [
        (sg.DGI(), "table", 0.9999),
        (sg.DGI(), "directed", 0.9999),
        (sg.DGI(), "weighted", 0.999),
        (sg.DGI(), "edges", 0.97),
        (sg.DGI(encoder="mean-pool", layers=1), "sparse", 0.9999),
        (sg.DGI(encoder="dense-skip"), "matrix", 0.95),
        (sg.MVGRL(), "matrix", 0.99),
        (sg.MVGRL(views=("heat", "masked")), "matrix", 0.98),
        (sg.GraphBarlowTwins(), "matrix", 0.99),
        (sg.GraphBarlowTwins(encoder="gat", layers=1), "weighted", 0.999),
    ],
)
def test_the_papers_methods_agree_with_the_whole_graph(model, name, least):
    model.set_params(dim=32, epochs=2, random_state=0)
    assert cosines(model, GRAPHS[name], [3, 100, 301]).min() > least


def test_a_refit_serves_vectors_of_its_space():
    first = sg.Embedder(dim=16, epochs=8, random_state=0).fit(PLANTED.subgraph(range(400)))
    model = sg.Embedder().fit(PLANTED.subgraph(range(598)), previous=first)
    assert cosines(model, PLANTED, [598, 599], fit=False).min() > 0.98
    assert model.online(PLANTED).space == first.space_


def test_a_model_of_version_0_1_can_be_served():
    model = sg.load(RELEASE / "auto-table.model")
    graph = sg.read_graph(RELEASE / "fitted/edges.csv", RELEASE / "fitted/people.csv")
    assert np.median(cosines(model, graph, [1, 2, 3, 4, 5], fit=False)) > 0.95


def test_the_type_follows_from_the_columns_or_the_neighbours():
    bought = purchases()
    users = pd.DataFrame({"id": range(150), "age": np.arange(150) % 4 * 10 + RANDOM.random(150)})
    shops = pd.DataFrame({"item_id": range(120), "shop_id": np.arange(120) % 4})
    edges = {("user", "bought", "item"): bought, ("item", "from", "shop"): shops}
    graph = sg.read_graph(edges, nodes={"user": users})
    model = sg.Embedder(dim=16, epochs=5, random_state=0)
    assert cosines(model, graph, [*graph.index.find(["user:3", "user:70"], "node")]).min() > 0.98
    online, items = model.online(graph), ["item:1", "item:5"]
    assert_array_equal(
        online.embed(items, {"age": 9}), online.embed(items, {"age": 9}, node_type="User")
    )
    assert_array_equal(online.embed("user:1"), online.embed(["user:1"], node_type="item"))
    with pytest.raises(sg.InputError, match=r"types .*: give `node_type=`"):
        online.embed(items)
    with pytest.raises(sg.InputError, match="No node has the type 'film'"):
        online.embed(items, node_type="film")


def test_a_node_may_lack_its_columns_or_its_edges_or_both():
    model = sg.Embedder(dim=16, epochs=5, random_state=0).fit(GRAPHS["table"])
    online, blank = model.online(GRAPHS["table"]), TABLE.iloc[:0].reindex([0])
    for neighbors, row in [([0, 4, 8], blank), ([], TABLE[5:6])]:
        adjacency = sparse.lil_array(sparse.block_diag([UPPER, [[0]]]))
        adjacency[600, neighbors] = 1
        whole = model.transform(sg.Graph(adjacency, pd.concat([TABLE, row], ignore_index=True)))
        vector = online.embed(neighbors or None, None if row is blank else row)
        assert paired_cosine_distances([vector], whole[600:]) < (0.03 if neighbors else 0.001)
    assert not online.embed().any()


def test_a_node_without_edges_suits_a_classifier_of_linked_ones():
    graph = planted(1500, width=300)
    known, new = graph.subgraph(range(1000)), graph.subgraph(range(1000, 1500))
    model = sg.Embedder(dim=32, random_state=0)
    classifier = logistic(1).fit(model.fit_transform(known), known.labels)
    vectors = model.online(known).embed_batch(features=new.features)
    alone = logistic(0.001).fit(known.features, known.labels).score(new.features, new.labels)
    assert classifier.score(vectors, new.labels) > alone - 0.08  # Seeds give 0.03 to 0.06 less.


def test_a_row_of_a_matrix_may_come_from_a_data_frame():
    online, frame = served("matrix"), pd.DataFrame(PLANTED.features[:2])
    expected = online.embed_batch(features=PLANTED.features[:2])
    assert_array_equal(online.embed_batch(features=frame), expected)
    assert_allclose(online.embed(features=frame.iloc[0]), expected[0], atol=1e-5)


def test_each_direction_has_its_own_weight():
    light, heavy = (served("directed").embed({1: 9, 2: 9}, incoming={1: w, 2: 1}) for w in (1, 9))
    assert abs(light - heavy).max() > 0.01


def test_batches_and_threads_give_what_single_calls_do():
    online, rows = served(), TABLE[:70].to_dict("records")
    neighbors = [list(range(row % 5)) for row in range(70)]
    single = np.array(list(map(online.embed, neighbors, rows, strict=True)))
    assert_allclose(online.embed_batch(neighbors, TABLE[:70]), single, atol=1e-4)
    with ThreadPoolExecutor(8) as pool:
        assert_array_equal(list(pool.map(online.embed, neighbors, rows)), single)
    assert online.embed_batch([]).shape == (0, 16)
    assert_array_equal(online.embed([1, "1", 2]), online.embed({1: 1, 2: 1, 3: 0}))


@cache
def encoders(name):
    table = fitted_table(TABLE[[name]])
    return table, row_encoder(table)


CELLS = {
    "age": [40, 40.5, "41", " 1,234.5 ", None, np.nan, "n/a", True],
    "plan": ["free", "FREE", " Pro  Plus", "café", "CAFE\u0301", 7, 7.0, "007", "new", "", None],
    "paid": ["yes", "Y", True, False, "no", 1, "0", "Pending"],
    "tags": ["t1|u2", "T1 | u2|t1", ["t1", "U2", "new"], "['t1', 'u2']", "", "NA", "t1|a b"],
    "bio": ["A, b; c!", "Yes 007 true", "NAÏVE naïve, 東京 b-c", "new words", "", "a_b 7.0", 7],
    "joined": [
        "2021-03-04",
        "2021-03-04T10:00+02:00",
        date(2021, 3, 4),
        "4 March 2021",
        pd.Timestamp("2021-03-04 05:00"),
        "20210304",
        None,
    ],
    "taste": [[1, 2, 3], np.ones(3), "[1, 2, 3]", None],
}


@pytest.mark.parametrize("name", CELLS)
def test_one_cell_is_encoded_as_it_is_in_a_column(name):
    table, encode = encoders(name)
    for cell in CELLS[name]:
        expected = as_dense(table.encode(pd.Series([cell]).to_frame(name)))[0]
        assert_allclose(encode({name: cell}), expected, atol=1e-5, err_msg=repr(cell))


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("table", dict(neighbors=[1, 999]), "There is no node '999'"),
        ("table", dict(neighbors={1: -2}), "not negative, but 1 has -2"),
        ("table", dict(features={"Age": 3}), "no column 'Age'; the model reads 'age'"),
        ("table", dict(features={"age": "old"}), "'old' among the numbers of 'age'"),
        ("table", dict(features={"age": 10**400}), "age"),
        ("table", dict(features={"age": np.inf}), "must be finite"),
        ("table", dict(features=TABLE[:2]), "2 rows: use `embed_batch`"),
        ("matrix", dict(features=np.ones((2, 40))), "one row of 40 numbers"),
        ("edges", dict(features={"age": 3}), "the model reads none"),
    ],
)
def test_a_bad_request_is_named(name, arguments, message):
    with pytest.raises(sg.InputError, match=message):
        served(name).embed(**arguments)


def test_what_needs_the_whole_graph_is_refused():
    for model, data in [
        (sg.Embedder(), molecules()),
        (sg.DGI(features="degrees"), PLANTED),
        (sg.MVGRL(views=("adjacency", "distance")), PLANTED),
        (sg.DGI(encoder=torch.nn.Linear(40, 4)), PLANTED),
    ]:
        with pytest.raises(sg.InputError, match="use `transform`"):
            model.set_params(dim=4, epochs=0).fit(data).online(data)
    with pytest.raises(sg.InputError, match="neighbors: 1, features: 2"):
        served().embed_batch([[1]], TABLE[:2])


def test_the_example_serves_vectors(run):
    Path("examples").symlink_to(EXAMPLES)
    inputs = "examples/edges.csv --nodes examples/nodes.csv --label segment"
    run(f"embed {inputs} --dim 8 --set epochs=2 -o vectors.npz --save-model shop.model")
    example = runpy.run_path("examples/serve.py")
    client, node = (
        TestClient(example["app"]),
        {"neighbors": ["shopper-001"], "features": {"age": 40}},
    )
    assert_allclose(
        client.post("/embed", json=node).json()["vector"], example["online"].embed(**node)
    )
    refusal = client.post("/embed", json={"neighbors": ["nobody"]})
    assert (refusal.status_code, "no node 'nobody'" in refusal.text) == (422, True)


PIECES = [*"aBé7 0,|'.-[]ß東", "yes", "t1", "u2", "free", "pro plus", "naïve", "na", "\t", "\u2019"]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    st.sampled_from(["plan", "paid", "tags", "bio"]), st.lists(st.sampled_from(PIECES), max_size=6)
)
def test_any_text_is_encoded_as_it_is_in_a_column(name, pieces):
    table, encode = encoders(name)
    expected = as_dense(table.encode(pd.DataFrame({name: ["".join(pieces)]})))[0]
    assert_allclose(encode({name: "".join(pieces)}), expected, atol=1e-5)
