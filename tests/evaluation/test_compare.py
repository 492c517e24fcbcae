"""`compare`: the same splits for all, no leaked edges or labels, and a recommendation."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from graphs import planted, purchases, random_graph, rings_and_trees, with_edge_columns

import selfgraph as sg
from selfgraph.cli import main
from selfgraph.evaluation.checks import comparison
from selfgraph.evaluation.checks.links import LinkSplit
from selfgraph.io import read_vectors
from selfgraph.methods.registry import ESTIMATORS

EXAMPLES = Path(__file__).parents[2] / "examples"
QUICK = dict(methods=["gbt"], seeds=2, dim=16)


def compare(*arguments, **options):
    return sg.compare(*arguments, **QUICK | options).set_index("method")


def test_every_method_and_baseline_takes_part():
    table = compare(planted(120, width=8), methods=None, seeds=1)
    assert list(table.index) == ["trivial", "raw", "diffused", "untrained", *ESTIMATORS]
    assert table["error"].isna().all()
    assert table["score"]["trivial"] == 25
    assert table["recommended"].sum() == 1


def test_a_baseline_is_recommended_when_the_edges_are_noise():
    labels = np.arange(200) % 4
    table = compare(sg.Graph(random_graph(200).adjacency, np.eye(4)[labels], labels=labels))
    assert table["recommended"].idxmax() == "raw"
    assert table.attrs["verdict"].startswith("Use raw")


def test_validation_decides_and_ties_go_to_the_simpler_or_faster():
    def choice(validation):
        columns = dict(validation=validation, validation_std=1.0, seconds=[1, 2, 9, 5])
        table = pd.DataFrame(columns, ["raw", "diffused", "dgi", "gbt"])
        return comparison.choose_candidate(table, ["raw", "diffused", "untrained"], 61)

    assert choice([70, 79.5, 80, 80])[0] == "diffused"
    assert choice([70, 70, 80, 79.5])[0] == "gbt"
    assert choice([70, 70, 80, 70]) == ("dgi", "Use dgi: it has the best validation score, 80.0.")
    assert "trivial guess" in choice([60, 60, 60.5, 60])[1]


def test_a_method_that_fails_is_shown_as_failed(monkeypatch):
    def fail(*arguments):
        raise sg.TrainingError("It diverged.")

    monkeypatch.setattr(sg.GraphBarlowTwins, "fit_transform", fail)
    table = compare(planted(120, width=8))
    assert table["error"].dropna().to_dict() == {"gbt": "It diverged."}
    assert table["score"].isna().tolist() == [False] * 4 + [True]


def test_without_labels_hidden_links_are_found_only_where_there_is_structure(few_holdouts):
    communities = compare(sg.Graph(planted(300).adjacency))
    assert communities["score"]["diffused"] > 65
    # Vectors that had seen the hidden edges would find them here too.
    noise = compare(sg.Graph(np.random.default_rng(0).random((300, 300)) < 0.02))
    assert noise["score"].between(42, 58).all()


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("density", [0.1, 0.7])
def test_nothing_is_left_of_a_hidden_link(directed, density):
    edges = np.random.default_rng(0).random((30, 30)) < density
    amounts = pd.DataFrame({"amount": np.arange(edges.sum())})
    graph = with_edge_columns(sg.Graph(edges, directed=directed), *edges.nonzero(), amounts)
    links = LinkSplit.of(graph, 0)
    hidden = (links.ranking.hidden + links.ranking.hidden.T).toarray() > 0
    assert hidden[*links.positives.T].all()
    before, after = graph.adjacency.toarray(), links.train_graph.adjacency.toarray()
    assert (before + before.T)[hidden].all()
    np.testing.assert_array_equal(after, before * ~hidden)
    kept = links.train_graph.edges
    assert len(kept.features) == (edges & ~hidden).sum()
    assert not hidden[kept.sources, kept.targets].any()
    assert not (before + before.T + np.eye(30))[*links.negatives.T].any()


def test_random_ratings_score_as_chance_and_the_verdict_says_so():
    random = np.random.default_rng(0)
    ratings = pd.DataFrame(random.integers([300, 80], size=(2000, 2)), columns=["user", "item"])
    graph = sg.read_graph(ratings, bipartite=True)
    assert all(a[0] != b[0] for a, b in graph.ids[LinkSplit.of(graph, 0).negatives])
    table = compare(graph, methods=[], seeds=1)
    assert table["score"].between(38, 62).all()
    assert "trivial guess" in table.attrs["verdict"]


def test_a_negative_pair_is_within_one_connected_component():
    graphs = sg.Collection.of(rings_and_trees(20)[0])
    first, second = graphs.graph.graphs.owners[LinkSplit.of(graphs.nodes, 0).negatives.T]
    assert first.size
    np.testing.assert_array_equal(first, second)


def test_a_column_of_the_edges_is_a_feature_too():
    graph = planted(120)
    ends = graph.adjacency.nonzero()
    teams = pd.DataFrame({"team": graph.labels[ends[0]]})
    linked = with_edge_columns(sg.Graph(graph.adjacency), *ends, teams)
    with pytest.raises(sg.InputError, match="'team' as a feature"):
        compare(linked, pd.Series(graph.labels, name="team"))


def test_a_complete_graph_has_no_links_to_find():
    with pytest.raises(sg.InputError, match="hidden edges"):
        compare(sg.Graph(np.ones((9, 9))))


def test_names_that_a_reader_took_for_labels_are_passed_over():
    graph = sg.Graph(planted(120).adjacency, labels=[f"name {n}" for n in range(120)])
    assert "not used" in compare(graph, methods=[]).attrs["notes"][0]
    with pytest.raises(sg.InputError, match="too many for classes"):
        compare(graph, graph)


def test_collections_need_labels():
    graphs, labels = rings_and_trees(40)
    table = compare(graphs, labels, methods=[], seeds=1)
    assert table["score"]["raw"] > 90
    with pytest.raises(sg.InputError, match="only be compared on labels"):
        compare(graphs)


def test_the_command_writes_the_winners_vectors(tmp_path, capsys):
    command = ["compare", str(EXAMPLES / "edges.csv"), "--nodes", str(EXAMPLES / "nodes.csv")]
    command += ["--label", "segment", "--method", "gbt", "--dim", "8", "--seeds", "2"]
    assert main([*command, "--json", "-o", str(tmp_path / "best.parquet")]) == 0
    result, written = json.loads(capsys.readouterr().out), read_vectors(tmp_path / "best.parquet")
    assert len(written.ids) == 150
    assert written.metadata["method"] == result["recommended"]
    assert "age" in written.metadata["feature_columns"]
    assert main(command) == 0
    assert capsys.readouterr().out.splitlines()[-2].startswith("Use ")


def test_estimators_take_part_with_their_own_settings():
    graph, idle = planted(120, width=8), sg.MVGRL(epochs=0).set_output(transform="pandas")
    table = compare(graph, methods=[idle, "mvgrl", "MVGRL"], seeds=1)
    assert list(table.index[-3:]) == ["untrained", "mvgrl", "mvgrl 2"]
    assert table["score"]["mvgrl 2"] == table["score"]["untrained"] != table["score"]["mvgrl"]
    assert not hasattr(idle, "method_")
    with pytest.raises(sg.InputError, match="a name, or an estimator"):
        compare(graph, methods=[sg.DGI])


def test_links_are_ranked_beside_the_simple_scores():
    table = compare(
        pd.concat([purchases(), purchases(20, groups=1)]), methods=[], task="links", seeds=1
    )
    ndcg = table["ndcg"]
    assert table["error"].isna().all()
    assert (
        min(ndcg["recommend"], ndcg["resource allocation"])
        > 2 * ndcg[["trivial", "popularity"]].max()
    )
    assert table["score"]["recommend"] > 75
    assert table["recall"]["svd"] > table["recall"]["trivial"]
    assert table["recommended"].idxmax() in ("raw", "diffused", "untrained")


def test_links_with_times_are_split_by_time():
    table = (
        purchases().sample(1500, replace=True, random_state=0).assign(time=range(1500), weight=2)
    )
    graph = sg.read_graph(table)
    split, earlier = LinkSplit.of(graph, 0), sg.read_graph(table, until=1274)
    rows = graph.index.align(earlier.ids)
    assert split.train_graph.adjacency.sum() == earlier.adjacency.sum()
    assert (split.train_graph.adjacency[rows][:, rows] != earlier.adjacency).nnz == 0
    assert graph.adjacency[*split.positives.T].all()
    assert not split.train_graph.adjacency[*split.positives.T].any()
