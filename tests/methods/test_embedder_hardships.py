"""The default model on graphs as users have them: irrelevant columns, gaps, types and refits."""

import numpy as np
import pandas as pd
import pytest
from graphs import accuracy, from_edges, logistic, planted
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.preprocessing import normalize

import selfgraph as sg

SIZE, CLASSES = 600, 12
LABELS = np.arange(SIZE) % CLASSES


def communities(seed=0):
    """Twelve communities in two clearer groups, as an upper triangular matrix."""
    chance = np.where(LABELS[:, None] % 2 == LABELS % 2, 0.008, 0.001)
    chance[LABELS[:, None] == LABELS] = 0.15
    return np.triu(np.random.default_rng(seed).random(chance.shape) < chance, 1)


def model(**settings):
    return sg.Embedder(**dict(dim=32, epochs=10, random_state=0) | settings)


def noise(width, size=SIZE):
    return np.random.default_rng(1).normal(size=(size, width))


def customers():
    random = np.random.default_rng(2)
    return pd.DataFrame(
        {
            "region": np.array(["north", "south"])[LABELS % 2],
            "age": random.integers(18, 80, SIZE),
            "plan": random.choice(["free", "plus", "team"], SIZE),
        }
    )


@pytest.fixture(scope="module")
def edges_alone():
    score = accuracy(model().fit_transform(sg.Graph(communities())), LABELS)
    assert score > 0.95
    return score


@pytest.mark.parametrize(
    "features",
    [
        noise(3),
        noise(100),
        noise(300),
        customers(),
        customers()[["region"]],
        noise(128) + noise(128, 2)[LABELS % 2],
    ],
    ids=["3 noise", "100 noise", "300 noise", "a table", "a coarse category", "a coarse embedding"],
)
def test_no_column_hides_the_communities(features, edges_alone, device):
    vectors = model(device=device).fit_transform(sg.Graph(communities(), features))
    assert accuracy(vectors, LABELS) > edges_alone - 0.03


def test_a_column_that_ignores_the_links_can_still_be_read_from_the_vectors():
    vectors = model().fit_transform(sg.Graph(communities(), table := customers()))
    assert accuracy(vectors, table["plan"]) > 0.9


@pytest.mark.parametrize("kind", [sg.Embedder, sg.DGI])
def test_features_on_a_few_nodes_do_not_hide_the_communities(kind):
    features = np.where(np.arange(SIZE)[:, None] < 30, noise(40), np.nan)
    vectors = kind(dim=64, epochs=10, random_state=0).fit_transform(
        sg.Graph(communities(), features)
    )
    assert accuracy(vectors, LABELS) > 0.9


def test_a_node_without_features_is_like_its_neighbours_and_not_like_the_mean():
    sides = np.arange(40) // 20
    features = np.where(np.arange(40) % 20 == 0, np.nan, 10.0 * sides + noise(1, 40)[:, 0])
    graph = sg.Graph(sides[:, None] == sides, features[:, None])
    vectors = normalize(model(features="given").fit_transform(graph))
    assert (vectors[0] @ vectors[1:20].T).mean() > 0.7 > 0 > vectors[0] @ vectors[20]


@pytest.mark.parametrize("kind", [sg.Embedder, sg.DGI])
def test_small_components_do_not_hide_the_communities(kind):
    graph = sg.Graph(sparse.block_diag([sparse.coo_array(communities()), *[np.eye(2, k=1)] * 300]))
    vectors = kind(dim=64, epochs=10, random_state=0).fit_transform(graph)
    assert accuracy(vectors[:SIZE], LABELS) > 0.9


def test_a_small_components_nodes_are_nearest_to_each_other():
    graph = sg.Graph(sparse.block_diag([sparse.coo_array(communities()), *[np.eye(2, k=1)] * 50]))
    vectors = normalize(model(dim=64).fit_transform(graph))
    nearest = np.argsort(-vectors[SIZE:] @ vectors.T)[:, :2] - SIZE
    assert (nearest // 2 == np.arange(100)[:, None] // 2).all()


@pytest.mark.parametrize("described", [False, True])
def test_nodes_with_neither_edges_nor_features_are_like_no_other(described):
    features = np.vstack([noise(3), np.full((20, 3), np.nan)]) if described else None
    graph = sg.Graph(np.pad(communities(), (0, 20)), features)
    vectors = normalize(model(dim=256, epochs=2).fit_transform(graph))
    assert np.sort(vectors[SIZE:] @ vectors.T)[:, -2].max() < 0.35


@pytest.mark.parametrize(
    "features", [None, noise(3) + LABELS[:, None] % 3], ids=["bare", "described"]
)
def test_a_stored_classifier_survives_a_refit(features):
    graph = sg.Graph(communities(), features, ids=[f"n{row}" for row in range(SIZE)])
    before = model(dim=64).fit_transform(graph.subgraph(np.arange(570)))
    order = np.random.default_rng(0).permutation(SIZE)
    after = model(dim=64, random_state=1).fit_transform(graph.subgraph(order))
    assert logistic(10).fit(before, LABELS[:570]).score(after, LABELS[order]) > 0.9


def test_each_columns_worth_is_measured_said_and_saved(tmp_path, capsys):
    fitted = model(verbose=True).fit(sg.Graph(communities(), customers()))
    summary = capsys.readouterr().err
    assert "'region' says much about the links; 'age', 'plan' say nothing about" in summary
    assert "from both the links and the columns" in summary
    weights = fitted.worth_.set_index("name")["weight"]
    assert weights["region"] > 3 * weights["age"] == 3 * weights["plan"] > 0
    fitted.save(tmp_path / "model")
    pd.testing.assert_frame_equal(sg.load(tmp_path / "model").worth_, fitted.worth_)


@pytest.mark.parametrize("count", [4000, 30_000])
def test_a_random_relation_counts_for_little(count, edges_alone):
    real = pd.DataFrame(np.argwhere(communities()), columns=["source", "target"])
    spam = pd.DataFrame(
        np.random.default_rng(0).integers(SIZE, size=(count, 2)), columns=real.columns
    )
    edges = {("person", "knows", "person"): real, ("person", "spams", "person"): spam}
    graph, fitted = sg.read_graph(edges, directed=False), model()
    rows = graph.index.align([f"person:{row}" for row in range(SIZE)])
    assert accuracy(fitted.fit_transform(graph)[rows], LABELS) > edges_alone - 0.03
    weights = fitted.worth_.set_index("name")["weight"]
    assert weights["knows"] == 1 > 0.1 > weights["spams"]
    assert "the edges of 'spams' count for less" in " ".join(fitted.notes(graph))


def test_positions_are_not_stored_beside_features_that_tell_as_much():
    random, topics = np.random.default_rng(0), np.arange(SIZE) % 40
    words = random.random((SIZE, 800)) < np.where(np.arange(800) % 40 == topics[:, None], 0.5, 0.01)
    links = random.random((SIZE, SIZE)) < np.where(topics == topics[:, None], 0.4, 0.002)
    fitted = model().fit(sg.Graph(np.triu(links, 1), words))
    assert fitted.features_.positional is None
    assert fitted.worth_["verdict"].iloc[-1] == "not used"


def test_users_without_features_are_near_the_films_that_they_like():
    random, users = np.random.default_rng(0), np.arange(200).repeat(15)
    films = 4 * random.integers(75, size=len(users)) + users % 4
    ratings = pd.DataFrame({"user": users, "film": films})
    table = pd.DataFrame(
        {"id": np.arange(300), "colour": random.choice(["yes", "no", "some"], 300)}
    )
    graph = sg.read_graph({("user", "rated", "film"): ratings}, nodes={"film": table})
    vectors = normalize(model().fit_transform(graph))
    people, movies = (
        vectors[graph.index.align([f"{kind}:{row}" for row in range(count)])]
        for kind, count in (("user", 200), ("film", 300))
    )
    best = np.argsort(-people @ movies.T)[:, :20]
    assert np.mean(best % 4 == np.arange(200)[:, None] % 4) > 0.95
    assert np.median(people @ people.T) < 0.3


def test_directions_count():
    """Two kinds of node link to both of two groups. They differ in which way the links point."""
    random = np.random.default_rng(0)
    kinds, edges = np.arange(200) % 2, []
    for node, kind in enumerate(kinds):
        edges += [(node, 200 + 2 * other + kind) for other in random.integers(50, size=4)]
        edges += [(201 + 2 * other - kind, node) for other in random.integers(50, size=4)]
    groups = [(200 + a, 200 + b) for a in range(100) for b in range(a % 2, a, 2)]
    vectors = model(dim=64).fit_transform(from_edges(300, edges + groups, directed=True))
    assert accuracy(vectors[:200], kinds) > 0.9


def test_a_graph_whose_links_are_random_is_described_by_its_features():
    random, labels = np.random.default_rng(0), np.arange(4000) % 3
    edges = random.integers(4000, size=(30_000, 2))
    fitted = model()
    vectors = fitted.fit_transform(from_edges(4000, edges, noise(8, 4000) + 4 * np.eye(8)[labels]))
    assert accuracy(vectors, labels) > 0.97
    assert fitted.worth_["verdict"].tolist() == ["shows no pattern", "not used"]


def test_the_vectors_of_the_fitted_graph_come_again():
    graph, fitted = sg.Graph(planted().adjacency, customers()), model()
    assert_allclose(fitted.fit_transform(graph), fitted.transform(graph), atol=1e-4)


@pytest.mark.parametrize("density", [0.15, 1])
def test_communities_that_only_the_weights_show_survive_noise_columns(density):
    random, labels = np.random.default_rng(0), np.arange(400) % 6
    weights = random.uniform(0.5, 1, (400, 400)) * np.where(labels[:, None] == labels, 8, 1)
    adjacency = np.triu(weights * (random.random((400, 400)) < density), 1)
    assert accuracy(model().fit_transform(sg.Graph(adjacency, noise(3, 400))), labels) > 0.9


def test_a_node_that_was_alone_is_placed_once_it_has_edges():
    late = np.arange(SIZE) >= 540
    ids = [f"n{row}" for row in range(SIZE)]
    fitted = sg.DGI(dim=64, epochs=10, random_state=0)
    fitted.fit(sg.Graph(communities() & ~late & ~late[:, None], ids=ids))
    vectors = fitted.transform(sg.Graph(communities(), ids=ids))
    assert logistic(10).fit(vectors[~late], LABELS[~late]).score(vectors[late], LABELS[late]) > 0.9


def test_what_is_too_small_to_measure_is_said_to_be():
    graph = from_edges(12, [(row, row + 1) for row in range(11)], customers()[["age"]][:12])
    verdicts = model().fit(graph).worth_["verdict"].tolist()
    assert verdicts == ["cannot be tested on so little data"] * 2 + ["used"]


def test_the_raw_baseline_of_a_partly_described_graph_has_no_structure():
    features = np.where(np.arange(SIZE)[:, None] < 300, noise(3), np.nan)
    assert sg.evaluation.raw_features(sg.Graph(communities(), features)).shape == (SIZE, 3)
