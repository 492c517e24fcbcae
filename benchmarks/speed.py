"""Time per training step and peak memory, beside PyTorch Geometric.

    python benchmarks/speed.py [--methods dgi] [--datasets cora] [--steps 20]

Each figure comes from a process of its own that fits and embeds. Both sides import both libraries,
so neither is charged for the size of its code. It needs Linux and an idle machine.
"""

import argparse
import multiprocessing
import re
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from contextlib import nullcontext
from pathlib import Path
from statistics import geometric_mean

import numpy as np
import peer
import torch
from scipy import sparse

import selfgraph as sg
from selfgraph.features import GivenFeatures
from selfgraph.memory import reserved_heap
from selfgraph.training import choose_device, choose_precision

METHODS, DATASETS = ["dgi", "mvgrl", "gbt"], ["cora", "pubmed", "photo"]
WARM_UP = 4


def precisions():
    """Those that the hardware has instructions for."""
    native = choose_precision("auto", choose_device("auto")) == torch.bfloat16
    return ["bf16", "fp32"] if native else ["fp32"]


def estimator(method, dataset, steps):
    """The recipe, at the width of the comparison and for a fixed number of steps."""
    model = sg.recipe(method, dataset).set_params(epochs=WARM_UP + steps, random_state=0)
    if method == "gbt":  # Photo's recipe drops no edges, which would spare both sides that work.
        return model.set_params(dim=256, feature_mask=0.3, edge_drop=0.4)
    return model.set_params(dim=256 if dataset == "pubmed" else 512, patience=None)


def measure(side, method, dataset, options):
    """The median milliseconds of a step, and the process's peak megabytes."""
    warnings.simplefilter("ignore")
    graph, model = sg.datasets.load(dataset), estimator(method, dataset, options.steps)
    stamps = []

    def stamp(epoch, loss):
        stamps.append(time.perf_counter())

    if side == "pyg":
        features = GivenFeatures.fit(graph, model.scaling).transform(graph)
        features = features.toarray() if sparse.issparse(features) else features
        with reserved_heap() if options.lend_allocator else nullcontext():
            peer.fit_transform(model, graph, features, choose_device("auto"), stamp)
    else:
        model.set_params(precision=side).fit_transform(graph, callback=stamp)
    peak = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]
    return 1000 * np.median(np.diff(stamps[WARM_UP - 1 :])), int(peak) / 1024


def in_new_process(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--methods", nargs="+", default=METHODS)
    parser.add_argument("--datasets", nargs="+", default=DATASETS)
    parser.add_argument("--precisions", nargs="+", default=precisions())
    parser.add_argument("--steps", type=int, default=20)
    parser.add_argument(
        "--lend-allocator", action="store_true", help="give PyG selfgraph's reserved heap too"
    )
    options = parser.parse_args()

    sides = " | ".join(f"{name} ms | × PyG | MB" for name in options.precisions)
    print(f"| Method | Set | PyG fp32 ms | MB | {sides} |")
    print("|---|---|" + "--:|" * (2 + 3 * len(options.precisions)))
    ratios = {precision: [] for precision in options.precisions}
    for method in options.methods:
        for dataset in options.datasets:
            theirs, memory = in_new_process(measure, "pyg", method, dataset, options)
            row = f"| {method} | {dataset} | {theirs:.0f} | {memory:.0f} |"
            for precision, found in ratios.items():
                ours, memory = in_new_process(measure, precision, method, dataset, options)
                found.append(theirs / ours)
                row += f" {ours:.1f} | {found[-1]:.1f} | {memory:.0f} |"
            print(row, flush=True)
    for precision, found in ratios.items():
        print(f"{precision}: geometric mean {geometric_mean(found):.1f}×, least {min(found):.1f}×")


if __name__ == "__main__":
    main()
