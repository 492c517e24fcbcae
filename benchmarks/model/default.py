"""The default model's accuracy beside the baselines, and its time beside PyG's MVGRL.

    python benchmarks/default.py [nodes] [bare] [graphs] [molecules] [time] [--seeds 5]
    python benchmarks/default.py [noise] [gaps] [components] [ranking] [refits] [unseen] [typed]

Scores are the common probe's, on the test rows, in percent. `time` needs an idle machine.
"""

import argparse
import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor
from statistics import mean, pstdev
from types import SimpleNamespace

import robustness
import tasks

import selfgraph as sg
from selfgraph import evaluation


def default(data, seed):
    return sg.Embedder(random_state=seed).fit_transform(data)


def untrained(data, seed):
    return sg.Embedder(random_state=seed, epochs=0).fit_transform(data)


def row(name, data, entrants, score, seeds):
    """Print each entrant's score and the last one's time, and give the last one's mean."""
    cells = []
    for entrant in entrants:
        scores, seconds = [], []
        for seed in range(seeds):
            start = time.perf_counter()
            vectors = entrant(data, seed=seed)
            seconds.append(time.perf_counter() - start)
            scores.append(score(vectors, seed)["test"])
        cells.append(f"{mean(scores):.2f}")
    print(
        f"| {name} | {' | '.join(cells)} ± {pstdev(scores):.1f} | {mean(seconds):.1f} |", flush=True
    )
    return mean(scores)


def node_rows(sets, entrants, seeds):
    def one(name):
        graph, labels, split = sets[name]()
        metric = "accuracy" if labels.ndim == 1 else "micro_f1"

        def score(vectors, seed):
            return evaluation.node_scores(vectors, labels, split(seed), metric)

        return row(name, graph, entrants, score, seeds)

    return {name: one(name) for name in sets}


def nodes(seeds):
    print("| Set | Raw | Diffused | Untrained | Default | Seconds |")
    entrants = [evaluation.raw_features, evaluation.diffused_features, untrained, default]
    scores = node_rows(tasks.WITH_FEATURES, entrants, seeds)
    print(f"Mean of the first six: {mean(scores[name] for name in tasks.SIX):.2f}")


def bare(seeds):
    print("| Set | Default | Seconds |")
    node_rows(tasks.WITHOUT_FEATURES, [default], seeds)


def graphs(seeds):
    def one(name):
        data = sg.datasets.load(name)

        def score(vectors, seed):
            return evaluation.graph_scores(vectors, data.labels, seed)

        return row(name, data, [evaluation.subtree_features, default], score, seeds)

    print("| Set | Subtree counts | Default | Seconds |")
    print(f"Mean: {mean(map(one, ['mutag', 'ptc-mr', 'imdb-b', 'imdb-m', 'reddit-b'])):.2f}")


def molecules(seeds):
    def one(name, label):
        data, labels, split, fingerprints = tasks.molecules(name, label)

        def score(vectors, seed):
            return evaluation.graph_scores(vectors, labels, split=split, metric="roc_auc")

        row(f"{name}, Morgan", data, [lambda data, seed: fingerprints], score, 1)
        row(f"{name}, default", data, [default], score, seeds)

    print("| Set | ROC-AUC | Seconds |")
    one("BBBP", "BBBP")
    one("HIV", "HIV_active")


def first_fit(name):
    """In a new process, so that whatever loads on first use is charged too."""
    graph, model = sg.datasets.load(name), sg.Embedder(random_state=0)
    start = time.perf_counter()
    model.fit_transform(graph)
    return time.perf_counter() - start


def timing(seeds):
    import speed

    print("| Set | Default s | PyG's MVGRL step s | Steps |")
    for name in ("cora", "pubmed", "photo"):
        options = SimpleNamespace(steps=8, lend_allocator=False)
        step = speed.take_turns([speed.start("pyg", "mvgrl", name, options)])[0][0] / 1000
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            ours = pool.submit(first_fit, name).result()
        print(f"| {name} | {ours:.2f} | {step:.2f} | {ours / step:.1f} |", flush=True)


if __name__ == "__main__":
    parts = dict(nodes=nodes, bare=bare, graphs=graphs, molecules=molecules, time=timing)
    parts |= robustness.PARTS
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=parts)
    parser.add_argument("--seeds", type=int, default=5)
    options = parser.parse_args()
    for part in options.parts:
        parts[part](options.seeds)
