"""Time per epoch on many graphs, beside PyTorch Geometric, and the neighbour sampler's rate."""

import time
import warnings

import numpy as np
import torch
from scipy import sparse
from sklearn.base import clone

import selfgraph as sg
from benchmarks.common import header, parse, row, title
from benchmarks.data.parts import facebook_parts
from benchmarks.peers import pyg_graphs
from benchmarks.performance.speed import precisions, side_names
from selfgraph.features.matrices import as_dense
from selfgraph.training import choose_device


def epoch_seconds(fit):
    """The median over all epochs but the first."""
    stamps = []
    fit(lambda epoch, loss: stamps.append(time.perf_counter()))
    return np.median(np.diff(stamps))


def compare(name, model, graphs):
    features = as_dense(clone(model).set_params(epochs=0).fit(graphs).features_.transform(graphs))
    device = choose_device("auto")
    theirs = epoch_seconds(
        lambda tick: pyg_graphs.fit_collection(model, graphs, features, device, tick)
    )
    cells = [round(1000 * theirs)]
    for precision in precisions():
        model.set_params(precision=precision)
        ours = epoch_seconds(lambda tick: model.fit(graphs, callback=tick))
        cells += [round(1000 * ours), f"{theirs / ours:.1f}"]
    row(name, *cells)


def sampling_rates(size=1_000_000, edges=10_000_000):
    """On a random graph with heavy-tailed degrees, far too large for the cache."""
    random = np.random.default_rng(0)
    ends = random.integers(size, size=edges), (size * random.random(edges) ** 3).astype(int)
    for kind, weights in (("unweighted", np.ones(edges, bool)), ("weighted", random.random(edges))):
        graph = sg.Graph(sparse.csr_array((weights, ends), (size, size)))
        sampler, generator = (
            sg.nn.NeighborSampler(sg.nn.Adjacency.from_graph(graph)),
            torch.Generator(),
        )
        for draw, count, fanouts in (
            (sampler.patches, 256, [10, 10, 25]),
            (sampler.sample, 1024, [10] * 3),
        ):
            drawn, start = 0, time.perf_counter()
            for centres in torch.randperm(size, generator=generator)[: 20 * count].split(count):
                weights = draw(centres, fanouts, generator).weights
                drawn += weights.cost - weights.shape[0]  # Self-loops are not drawn.
            rate = drawn / (time.perf_counter() - start) / 1e6
            row(kind, f"{draw.__name__} {fanouts}", f"{rate:.1f}")


def main():
    parse(__doc__)
    warnings.simplefilter("ignore")
    sides = (cell for name in side_names(precisions()) for cell in (f"{name} ms", "× PyG"))
    header("Model", "PyG ms", *sides)
    for name, epochs in (("mutag", 20), ("ptc-mr", 10), ("imdb-b", 4)):
        model = sg.recipe("mvgrl", name).set_params(epochs=epochs)
        compare(f"MVGRL, {title(name)}", model, sg.datasets.load(name))
    model = sg.recipe("gbt", "ppi").set_params(epochs=3)
    compare("G-BT with GAT, 6 Facebook parts", model, facebook_parts()[:6])
    header("Graph", "Sampling", "Million edges a second", left=2)
    sampling_rates()
