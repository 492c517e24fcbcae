"""The time to probe one embedding, beside the time to train it.

The default model gets the common probe, and each paper's recipe its own protocol. Training that
reaches `--limit` seconds is stopped at the end of that epoch: its time is then a lower bound,
marked "over", and the vectors are probed as they are. It needs an idle machine.
"""

import time

import selfgraph as sg
from benchmarks.common import header, parse, row, timed, title
from selfgraph import evaluation
from selfgraph.bench.recipes import find_recipe

CITATIONS = ["cora", "citeseer", "pubmed"]
COLLECTIONS = ["mutag", "ptc-mr", "imdb-binary", "imdb-multi", "reddit-binary"]
METHODS = {"auto": CITATIONS + COLLECTIONS, "dgi": CITATIONS}
METHODS |= {"mvgrl": CITATIONS + COLLECTIONS, "gbt": CITATIONS}


def train(method, name, data, limit):
    """The vectors, the seconds that they took, and whether training was cut short."""
    model, start, late = sg.recipe(method, name), time.perf_counter(), []

    def stop(epoch, loss):
        late.append(method != "auto" and time.perf_counter() - start > limit)
        return late[-1]

    vectors = model.set_params(random_state=0).fit_transform(data, callback=stop)
    return vectors, time.perf_counter() - start, any(late)


def probe(method, name, data, vectors):
    if name in COLLECTIONS:
        scores = evaluation.graph_scores if method == "auto" else evaluation.svm_scores
        return scores(vectors, data.labels, 0)
    if method == "auto":
        return evaluation.node_scores(vectors, data.labels, data.split())
    return evaluation.split_scores(
        vectors, data.labels, data.split(), find_recipe(method, name).probe
    )


def cell(method, name, data, limit):
    if name not in METHODS[method]:
        return ""
    vectors, training, cut = train(method, name, data, limit)
    _, probing = timed(probe, method, name, data, vectors)
    return f"{'over ' * cut}{training:.2f}, then {probing:.2f}"


def main():
    options = parse(__doc__, parts=CITATIONS + COLLECTIONS, methods=[*METHODS], limit=10.0)
    header("Set", *map(title, options.methods))
    for name in options.parts:
        data = sg.datasets.load(name)
        row(title(name), *(cell(method, name, data, options.limit) for method in options.methods))
