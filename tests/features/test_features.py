import numpy as np
import pandas as pd
import pytest
from graphs import from_edges, random_graph
from numpy.testing import assert_allclose
from scipy import sparse

import selfgraph as sg
from selfgraph.features import FeatureSet, GivenFeatures
from selfgraph.features.degrees import DegreeFeatures, RoleFeatures
from selfgraph.features.positions import Positions
from selfgraph.sparse import BlockStore


def positions(graph):
    return Positions.fit(graph, BlockStore.in_memory(graph.n_nodes), required=True)


def bare(features):
    return from_edges(features.shape[0], [], features)


def scaled(features, scaling="auto"):
    return GivenFeatures.fit(bare(features), scaling).transform(bare(features))


def named(graph, prefix="n"):
    return sg.Graph(graph.adjacency, ids=[f"{prefix}{row}" for row in range(graph.n_nodes)])


def test_dense_columns_are_standardised_and_gaps_take_the_mean():
    table = pd.DataFrame({"a": [1, 3, None], "same": [0.1] * 3, "blank": [np.nan] * 3})
    assert_allclose(scaled(table), [[-1, 0, 0], [1, 0, 0], [0, 0, 0]])


@pytest.mark.parametrize("density", [1, 0.05])
def test_neither_units_nor_containers_matter(density):
    features = random_graph(width=50, density=density).features
    expected = sparse.csr_array(scaled(features)).toarray()
    for same in (
        features * np.logspace(-9, 9, 50),
        sparse.csr_array(features),
        pd.DataFrame(features),
    ):
        assert_allclose(sparse.csr_array(scaled(same)).toarray(), expected, atol=1e-6)


def test_sparse_rows_stay_sparse_with_unit_length():
    rows = scaled(random_graph(width=200, density=0.05).features)
    assert sparse.issparse(rows)
    assert_allclose(rows.multiply(rows).sum(axis=1), 1, rtol=1e-5)


def test_the_papers_row_scalings():
    rows = np.array([[1, 3], [0, 0], [0.1, 0.1]])
    assert_allclose(scaled(rows, "l1"), [[0.25, 0.75], [0, 0], [0.5, 0.5]])
    assert_allclose(scaled(rows, "l1-clipped"), [[0.25, 0.75], [0, 0], [0.1, 0.1]])


def test_columns_are_matched_by_name_and_not_refitted():
    model = fitted(bare(pd.DataFrame({"a": [0, 2], "b": [0, 20]})))
    later = pd.DataFrame({"new": ["x"], "b": [10], "a": [3]})
    assert_allclose(model.transform(bare(later)), [[2 / 2**0.5, 0]], atol=0.05)
    assert_allclose(model.transform(bare(np.array([[3, 10]]))), model.transform(bare(later)))
    with pytest.raises(sg.InputError, match="'a'"):
        model.transform(bare(later[["b"]]))
    with pytest.raises(sg.InputError, match=r"2 features.*has 3"):
        model.transform(bare(np.ones((1, 3))))
    with pytest.raises(sg.InputError, match="needs node features"):
        model.transform(from_edges(1, []))


def test_unusable_values_are_named():
    with pytest.raises(sg.InputError, match="'city'"):
        scaled(pd.DataFrame({"city": ["Oslo"]}))
    with pytest.raises(sg.InputError, match="row 1 of column 'x'"):
        scaled(pd.DataFrame({"x": [1, np.inf]}))


def test_roles_are_the_same_in_any_graph():
    star = RoleFeatures().transform(from_edges(4, [(0, 1), (0, 2), (0, 3)]))
    other = RoleFeatures().transform(from_edges(6, [(5, 2), (5, 3), (5, 4), (0, 1)]))
    assert_allclose(other[[5, 2]], star[[0, 1]])
    assert not np.allclose(other[0], star[1])


def test_a_new_node_is_placed_through_its_neighbours():
    cliques = np.kron(np.eye(2), np.ones((10, 10)))
    structure = positions(named(sg.Graph(cliques)))
    grown = np.pad(cliques, (0, 1))
    grown[20, 10:15] = 1
    rows = structure.transform(named(sg.Graph(grown)))
    assert rows[20] @ rows[19] > rows[20] @ rows[0] + 0.5
    assert "20 nodes are known to the model and 1 " in structure.describe(named(sg.Graph(grown)))


@pytest.mark.parametrize(
    ("fitted", "other"),
    [
        (named(random_graph()), named(random_graph(), "m")),
        (random_graph(), random_graph(seed=1)),
        (random_graph(), sg.Graph(np.ones((30, 30)))),
        (random_graph(200), from_edges(3, [])),
        (named(random_graph(), ""), random_graph(seed=1)),
    ],
    ids=["other ids", "same row numbers", "complete", "edgeless", "row numbers as text"],
)
def test_an_unrelated_graph_is_refused(fitted, other):
    with pytest.raises(sg.InputError, match="features='roles'"):
        positions(fitted).transform(other)


def test_real_ids_are_trusted_whatever_the_edges():
    structure = positions(named(random_graph()))
    assert np.isfinite(structure.transform(named(random_graph(seed=1)))).all()


def fitted(data, choice="auto"):
    return FeatureSet.fit(data, choice, "auto")


def test_categories_are_indicators_and_a_new_one_sets_none():
    colours = bare(pd.DataFrame({"colour": pd.Categorical(["red", "blue", None])}))
    later = bare(pd.DataFrame({"colour": ["green", "red"]}))
    assert fitted(colours).transform(colours).toarray().tolist() == [[0, 1], [1, 0], [0, 0]]
    assert fitted(colours).transform(later).toarray().tolist() == [[0, 0], [0, 1]]


def test_a_column_that_was_blank_is_not_needed_later():
    features = fitted(bare(pd.DataFrame({"a": [0, 2], "note": [np.nan] * 2})))
    assert_allclose(features.transform(bare(pd.DataFrame({"a": [2]}))), [[1]])


@pytest.mark.parametrize("kind", [np.array, sparse.csr_array, pd.DataFrame])
def test_features_that_are_the_same_for_all_give_way_to_structure(kind):
    graph = sg.Graph(random_graph().adjacency, kind(np.ones((30, 2))))
    assert "structure; the graph's own are not used" in fitted(graph).describe(graph)


def test_small_degrees_are_exact_and_large_ones_binned():
    def place(degree):
        star = from_edges(degree + 1, [(0, leaf + 1) for leaf in range(degree)])
        return DegreeFeatures().transform(star).indices[0]

    assert [place(d) for d in (0, 1, 63, 64, 70, 128, 50_000)] == [0, 1, 63, 64, 64, 68, 95]


def test_an_integer_category_survives_a_gap_in_its_column():
    model = fitted(bare(pd.DataFrame({"kind": pd.Categorical([1, 2])})))
    later = bare(pd.DataFrame({"kind": [2, None, 3]}))
    assert model.transform(later).toarray().tolist() == [[0, 1], [0, 0], [0, 0]]
    assert "2 gaps" in model.describe(later)


def test_a_small_part_of_a_large_graph_with_row_numbers_is_still_related():
    ring = from_edges(9000, [(row, (row + 1) % 9000) for row in range(9000)])
    fitted = Positions.fit(ring, BlockStore.in_memory(9000), required=True, rank=4)
    assert fitted.transform(ring.subgraph(np.array([4, 5])))[:, :4].any(axis=1).all()
