"""Time per training step and peak memory, beside PyTorch Geometric.

Each figure comes from a process of its own that fits and embeds. Both sides import both libraries,
so neither is charged for the size of its code. The processes take turns, so that a drift in the
machine's speed affects all alike. It needs Linux and an idle machine.

`--lend-allocator` gives PyG selfgraph's reserved heap too.
"""

import multiprocessing
import re
import time
import warnings
from contextlib import nullcontext
from itertools import product
from pathlib import Path
from statistics import geometric_mean

import numpy as np
import torch
from scipy import sparse

import selfgraph as sg
from benchmarks.common import header, parse, row, title
from benchmarks.peers import pyg
from selfgraph.features import GivenFeatures
from selfgraph.memory import reserved_heap
from selfgraph.training import choose_device, choose_precision

METHODS, DATASETS = ["dgi", "mvgrl", "gbt"], ["cora", "pubmed", "photo"]
WARM_UP, TURN = 4, 4


def precisions():
    """Those that the hardware has instructions for."""
    native = choose_precision("auto", choose_device("auto")) == torch.bfloat16
    return ["bf16", "fp32"] if native else ["fp32"]


def side_names(chosen):
    return chosen if len(chosen) > 1 else ["selfgraph"]


def estimator(method, dataset, steps):
    """The recipe, at the width of the comparison and for a fixed number of steps."""
    model = sg.recipe(method, dataset).set_params(epochs=WARM_UP + steps, random_state=0)
    if method == "gbt":  # Photo's recipe drops no edges, which would spare both sides that work.
        return model.set_params(dim=256, feature_mask=0.3, edge_drop=0.4)
    return model.set_params(dim=256 if dataset == "pubmed" else 512, patience=None)


def measure(pipe, side, method, dataset, options):
    """Send None after each turn, and at last a step's median ms and the process's peak MB."""
    warnings.simplefilter("ignore")
    graph, model = sg.datasets.load(dataset), estimator(method, dataset, options.steps)
    starts, ends = [time.perf_counter()], []

    def stamp(epoch, loss):
        ends.append(time.perf_counter())
        if epoch % TURN == 0 or epoch == model.epochs:
            pipe.send(None)
            pipe.recv()
        starts.append(time.perf_counter())

    if side == "pyg":
        features = GivenFeatures.fit(graph, model.scaling).transform(graph)
        features = features.toarray() if sparse.issparse(features) else features
        with reserved_heap() if options.lend_allocator else nullcontext():
            pyg.fit_transform(model, graph, features, choose_device("auto"), stamp)
    else:
        model.set_params(precision=side).fit_transform(graph, callback=stamp)
    peak = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]
    seconds = np.subtract(ends, starts[:-1])[WARM_UP:]
    pipe.send((1000 * np.median(seconds), int(peak) / 1024))


def start(*arguments):
    """A pipe to a new process that runs `measure`."""
    ours, theirs = multiprocessing.Pipe()
    multiprocessing.get_context("spawn").Process(target=measure, args=(theirs, *arguments)).start()
    return ours


def take_turns(pipes):
    """Let each process run in turn, and return their results."""
    replies = [pipe.recv() for pipe in pipes]
    while not any(replies):
        for index, pipe in enumerate(pipes):
            pipe.send(None)
            replies[index] = pipe.recv()
    return replies


def main():
    options = parse(
        __doc__,
        methods=METHODS,
        datasets=DATASETS,
        precisions=precisions(),
        steps=20,
        lend_allocator=False,
    )
    ratios = {precision: [] for precision in options.precisions}
    sides = (cell for name in side_names(ratios) for cell in (f"{name} ms", "MB", "× PyG"))
    header("Method", "Set", "PyG ms", "MB", *sides, left=2)
    for method, dataset in product(options.methods, options.datasets):
        pipes = [start(side, method, dataset, options) for side in ("pyg", *ratios)]
        (theirs, memory), *results = take_turns(pipes)
        cells = [round(theirs), round(memory)]
        for found, (ours, memory) in zip(ratios.values(), results, strict=True):
            found.append(theirs / ours)
            cells += [round(ours), round(memory), f"{found[-1]:.1f}"]
        row(title(method), title(dataset), *cells)
    means = (f"**{geometric_mean(found):.1f}**" for found in ratios.values())
    row("**Geometric mean**", "", "", "", *(cell for each in means for cell in ("", "", each)))
