"""Scores without labels: the model is fitted again without some edges, and has to find them."""

import warnings
from contextvars import Context

import numpy as np
from sklearn.base import clone

from selfgraph.errors import InputError, SelfgraphWarning, TrainingError
from selfgraph.evaluation.checks.links import LinkSplit
from selfgraph.evaluation.checks.rankers import RANKERS
from selfgraph.graph import Array, Graph
from selfgraph.methods import Estimator
from selfgraph.report.scores import baseline_vectors
from selfgraph.report.verdict import MODEL, Bar, Panel, judge
from selfgraph.wording import counted

_MAX_WHOLE, _PART_NODES = 3000, 2000  # A larger graph is tested on a part, to bound the time.
_PART_SEEDS = 10
_MIN_EPOCHS, _EPOCH_DIVISOR = 10, 5


def link_panel(graph: Graph, model: Estimator) -> Panel:
    """The model beside baselines, none of which has seen the edges that are scored."""
    if graph.is_collection:
        return Panel.empty("whole graphs are scored on labels, so embed again with a --label.")
    whole = graph.n_nodes <= _MAX_WHOLE or not graph.n_edges
    part = graph if whole else graph.subgraph(dense_part(graph, _PART_NODES))
    try:
        split = LinkSplit.of(part, seed=0)
    except InputError:
        return Panel.empty("there are no labels, and too few edges or too many to hide some.")
    epochs = len(model.losses_)
    shorter = None if whole else min(epochs, max(_MIN_EPOCHS, epochs // _EPOCH_DIVISOR))
    try:
        vectors = _refit(model, split.train_graph, shorter)
    except (InputError, TrainingError) as error:
        return Panel.empty(f"the fit without the hidden edges failed. {error}")
    baselines = baseline_vectors(split.train_graph, np.arange(part.n_nodes))[0]
    scores = {name: split.scores(each) for name, each in {MODEL: vectors, **baselines}.items()}
    scores |= {name: RANKERS[name](split, 0) for name in ("popularity", "resource allocation")}
    bars = [Bar(name, each["roc_auc"]["test"]) for name, each in scores.items()]
    bars.append(Bar("chance", 50))
    tested = np.tile([0, 1], len(split.positives[::2]))  # The other half is for validation.
    task = "find hidden edges" + ("" if whole else " in a part of the graph")
    which = "The latest" if split.by_time else "Random"
    caption = (
        f"{which} {split.relation} were hidden, the model was fitted again without them, and "
        f"{counted(len(tested) // 2, 'hidden pair')} were ranked against as many unlinked ones. "
        "No baseline saw them either. "
    )
    if shorter is not None:
        caption += (
            f"To save time, this was done on a closely linked part of {part.n_nodes:,} of the "
            f"{graph.n_nodes:,} nodes, with {counted(shorter, 'epoch')}. For the whole graph, "
            "run selfgraph compare."
        )
    verdict = judge(task, "roc_auc", bars, tested, "pair")
    return Panel("Finding hidden edges", verdict, caption, "roc_auc", bars)


def _refit(model: Estimator, graph: Graph, epochs: int | None) -> Array:
    copy = clone(model).set_params(verbose=False, level="node").set_output(transform="default")
    if epochs is not None:
        copy.set_params(epochs=epochs)
    if copy.random_state is None:
        copy.set_params(random_state=0)
    with warnings.catch_warnings(action="ignore", category=SelfgraphWarning):
        # An empty context leaves any `together` block, as only one rank writes the report.
        vectors: Array = Context().run(copy.fit_transform, graph)
    return vectors


def dense_part(graph: Graph, size: int) -> Array:
    """The rows of up to `size` nodes: a few random ones, and those most tied to the nodes so far.

    Nodes drawn at random would have next to no edges among them.
    """
    edges, random = graph.undirected().adjacency, np.random.default_rng(0)
    degrees: Array = np.diff(edges.indptr)
    free: Array = degrees > 0
    ties = np.zeros(graph.n_nodes)
    chosen: list[int] = []
    while len(chosen) < size and free.any():
        near: Array = np.flatnonzero(free & (ties > 0))
        count = min(size - len(chosen), max(_PART_SEEDS, len(chosen) // 10))
        if len(near):
            # By ties alone the part is all hubs, and by their share of the degree all fringe.
            strength: Array = ties[near] / degrees[near] ** 0.25
            added: Array = near[np.argsort(-strength, kind="stable")[:count]]
        else:
            added = random.permutation(np.flatnonzero(free))[:count]
        free[added] = False
        np.add.at(ties, edges[added].indices, 1)
        chosen += added.tolist()
    return np.sort(chosen)
