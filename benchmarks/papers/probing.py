"""The time to probe one embedding, beside the time to train it.

    python benchmarks/probing.py [SET ...] [--methods auto dgi] [--limit 10]

The default model gets the common probe, and each paper's recipe its own protocol. Training that
reaches `--limit` seconds is stopped at the end of that epoch: its time is then a lower bound,
marked ">", and the vectors are probed as they are. It needs an idle machine.
"""

import argparse
import time

import selfgraph as sg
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


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=CITATIONS + COLLECTIONS)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=METHODS)
    parser.add_argument("--limit", type=float, default=10)
    options = parser.parse_args()
    print("| Set | Method | Training s | Probing s | Share | Score |\n|---|---|--:|--:|--:|--:|")
    for name in options.sets:
        data = sg.datasets.load(name)
        for method in [method for method in options.methods if name in METHODS[method]]:
            vectors, training, cut = train(method, name, data, options.limit)
            start = time.perf_counter()
            score = probe(method, name, data, vectors)["test"]
            probing = time.perf_counter() - start
            print(
                f"| {name} | {method} | {'> ' * cut}{training:.2f} | {probing:.2f} "
                f"| {'< ' * cut}{probing / training:.0%} | {score:.1f} |",
                flush=True,
            )
