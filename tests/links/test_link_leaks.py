"""No hidden link reaches the features that score it, and no tested link is trained on."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import selfgraph as sg
from selfgraph.methods.links import fitting
from selfgraph.methods.links.context import Columns
from selfgraph.methods.links.features import PairFeatures
from selfgraph.methods.links.graph import LinkGraph

SIZE = 40
KINDS = {
    "undirected": (("user", "likes", "user"), False),
    "directed": (("user", "likes", "user"), True),
    "bipartite": (("user", "likes", "item"), False),
}


def random_edges(count, seed):
    """With repeats, pairs in both directions, weights, times and a column."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.integers(SIZE, size=(count, 2)), columns=["source", "target"])
    more = {"weight": 1 + random.random(count), "time": random.random(count)}
    return table.assign(**more, fee=random.random(count)).query("source != target")


def read(key, directed, links, others):
    nodes = pd.DataFrame({"id": range(SIZE), "age": np.arange(SIZE) % 7})
    edges = {key: links, ("user", "knows", "user"): others}
    graph = sg.read_graph(
        edges, dict.fromkeys(key[::2], nodes), directed=directed, edge_features="fee"
    )
    return graph.subgraph(np.argsort(graph.ids))  # The order of first mention would differ.


@pytest.fixture(scope="module", params=KINDS)
def case(request):
    """A fit, with each holdout, the features that were made of it, and the pairs trained on."""
    key, directed = KINDS[request.param]
    tables, draws, tests = (random_edges(500, 0), random_edges(100, 1)), [], []
    draw, measure = fitting.Examples.draw, fitting.HeldOutScores.measure

    def spied_draw(holdout, features, *more):
        describe = features.describe
        features.describe = lambda *pairs: (
            draws.append((holdout, features, pairs)) or describe(*pairs)
        )
        examples = draw(holdout, features, *more)
        del features.describe
        return examples

    graph = read(key, directed, *tables)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(fitting.Examples, "draw", spied_draw)
        patch.setattr(
            fitting.HeldOutScores, "measure", lambda *a: tests.append(a[1]) or measure(*a)
        )
        model = sg.LinkPredictor(edge_type="likes", random_state=0).fit(graph)
    return key, directed, tables, graph, model, draws, tests[0]


def test_the_features_are_those_of_a_file_that_never_had_the_hidden_links(case):
    key, directed, (links, others), graph, model, draws, _ = case
    assert {holdout.by_time for holdout, _, _ in draws} == {True, False}
    for holdout, features, (sources, targets, names) in draws:
        ends = (
            holdout.visible.sources[holdout.hidden.sources],
            holdout.visible.targets[holdout.hidden.targets],
        )
        hidden = set(zip(*(graph.ids[each] for each in ends), strict=True))
        hidden |= set() if directed else {pair[::-1] for pair in hidden}
        if holdout.by_time:
            start = holdout.visible.links.times.max()
            assert start < holdout.hidden.times.min()
            tables = links[links["time"] <= start], others[others["time"] <= start]
        else:
            pairs = zip(links["source"], links["target"], strict=True)
            tables = (
                links[[(f"{key[0]}:{u}", f"{key[2]}:{v}") not in hidden for u, v in pairs]],
                others,
            )
        fresh = read(key, directed, *tables)
        divided = LinkGraph.of(fresh, model.relation_)
        columns = Columns.of(fresh, divided.sources), Columns.of(fresh, divided.targets)
        expected = PairFeatures(divided, columns, model.choice_, holdout.by_time)
        assert_array_equal(
            *(each.describe(sources, targets, names) for each in (features, expected))
        )


def test_no_tested_link_is_among_the_examples(case):
    *_, draws, test = case
    rows, targets = test.hidden[test.queries].nonzero()
    tested = draws[0][0].visible.keys(test.queries[rows], targets)
    assert len(tested) > 5
    for holdout, _, pairs in draws:
        assert not np.isin(holdout.visible.keys(*pairs[:2]), tested).any()


@pytest.mark.usefixtures("few_holdouts")
def test_random_links_are_found_no_better_than_by_chance():
    pairs = [*map(tuple, np.random.default_rng(0).integers(400, size=(4000, 2)))]
    scores = sg.LinkPredictor(random_state=0).fit(pairs).scores_
    assert scores["recall"]["model"] < 2 * 100 * 20 / 400
