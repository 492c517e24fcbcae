"""The default model's accuracy beside the baselines, and the time of its first fit.

Scores are the common probe's, on the test rows, in percent. `time` needs an idle machine.
"""

from statistics import mean

import selfgraph as sg
from benchmarks.common import apart, header, parse, row, spread, timed, title
from benchmarks.data import tasks
from benchmarks.model import robustness
from selfgraph import evaluation


def default(data, seed):
    return sg.Embedder(random_state=seed).fit_transform(data)


def untrained(data, seed):
    return sg.Embedder(random_state=seed, epochs=0).fit_transform(data)


def scores_of(entrants, data, score, seeds):
    """A list for each entrant, with a score for each seed."""
    return [
        [score(entrant(data, seed=seed), seed)["test"] for seed in range(seeds)]
        for entrant in entrants
    ]


def scored_row(name, scores):
    """Print the entrants' means, the last with its spread, and return them."""
    means = [*map(mean, scores)]
    row(name, *means[:-1], spread(scores[-1]))
    return means


def mean_row(name, rows):
    *baselines, ours = map(mean, zip(*rows, strict=True))
    row(f"**{name}**", *baselines, f"**{ours:.2f}**")


def node_row(name, entrants, seeds):
    graph, labels, split = tasks.GRAPHS[name]()
    metric = "accuracy" if labels.ndim == 1 else "micro_f1"

    def score(vectors, seed):
        return evaluation.node_scores(vectors, labels, split(seed), metric)

    return scored_row(title(name), scores_of(entrants, graph, score, seeds))


def nodes(seeds):
    header("Set", "Raw features", "Diffused features", "Untrained", "Default")
    entrants = [evaluation.raw_features, evaluation.diffused_features, untrained, default]
    mean_row("Mean of these six", [node_row(name, entrants, seeds) for name in tasks.SIX])
    for name in tasks.WITH_FEATURES:
        if name not in tasks.SIX:
            node_row(name, entrants, seeds)


def bare(seeds):
    header("Without features", "Default")
    for name in tasks.WITHOUT_FEATURES:
        node_row(name, [default], seeds)


def graphs(seeds):
    def one(name):
        data, entrants = sg.datasets.load(name), [evaluation.subtree_features, default]

        def score(vectors, seed):
            return evaluation.graph_scores(vectors, data.labels, seed)

        return scored_row(title(name), scores_of(entrants, data, score, seeds))

    header("Whole graphs", "Subtree counts", "Default")
    mean_row("Mean", [*map(one, ["mutag", "ptc-mr", "imdb-b", "imdb-m", "reddit-b"])])


def molecules(seeds):
    def one(name, label):
        data, labels, split, fingerprints = tasks.molecules(name, label)

        def score(vectors, seed):
            return evaluation.graph_scores(vectors, labels, split=split, metric="roc_auc")

        row(name, score(fingerprints, 0)["test"], spread(*scores_of([default], data, score, seeds)))

    header("ROC-AUC, scaffold split", "Morgan, 2,048 bits", "Default")
    one("BBBP", "BBBP")
    one("HIV", "HIV_active")


def first_fit(name):
    graph, model = sg.datasets.load(name), sg.Embedder(random_state=0)
    return timed(model.fit_transform, graph)[1]


def timing(seeds):
    """In a new process, so that whatever loads on first use is charged too."""
    header("Set", "Seconds of the first fit")
    for name in ("cora", "pubmed", "photo"):
        row(title(name), apart(first_fit, name))


def main():
    parts = dict(nodes=nodes, bare=bare, graphs=graphs, molecules=molecules, time=timing)
    parts |= robustness.PARTS
    options = parse(__doc__, parts=parts, seeds=5)
    for part in options.parts:
        parts[part](options.seeds)
