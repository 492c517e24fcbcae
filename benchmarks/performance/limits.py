"""How far each training step of `speed` is from what this machine could do.

The limit is the step's dense products at the rate of one large product, plus its sparse products
at the rate of one large copy, if each read its operands and wrote its result just once. All else,
such as activations and Adam, counts as free. It needs an idle machine.
"""

import time
import timeit
from contextlib import ExitStack

import numpy as np
import torch
from torch.utils._python_dispatch import TorchDispatchMode

import selfgraph as sg
from benchmarks.common import header, parse, row, title
from benchmarks.performance.speed import DATASETS, METHODS, WARM_UP, estimator
from selfgraph.memory import reserved_heap
from selfgraph.sparse import product
from selfgraph.training import choose_precision

TIMED, COUNTED = 20, 5


class Work(TorchDispatchMode):
    """Counts what torch's product kernels are asked to do."""

    operations = moved = 0

    def __torch_dispatch__(self, function, types, arguments=(), keywords=None):
        result = function(*arguments, **keywords or {})
        name = function.overloadpacket.__name__
        if name in ("mm", "_linear_pointwise"):
            self.operations += 2 * result.numel() * arguments[0].shape[1]
        elif name.startswith("_embedding_bag"):
            tensors = [each for each in (*arguments, result[0]) if torch.is_tensor(each)]
            self.moved += sum(each.nbytes for each in tensors)
        return result


def peak_rates(dtype):
    """Operations a second in a large product, and bytes a second in a large copy."""
    square, source, target = torch.randn(2048, 2048).to(dtype), *torch.ones(2, 2**27)
    with reserved_heap():
        multiplying = min(timeit.repeat(lambda: product(square, square), number=1, repeat=30))
    copying = min(timeit.repeat(lambda: target.copy_(source), number=1, repeat=10))
    return 2 * len(square) ** 3 / multiplying, 2 * source.nbytes / copying


def step_of(method, dataset, precision):
    """A step's median seconds, and its operations and bytes."""
    stamps, work = [], Work()
    model = estimator(method, dataset, TIMED + COUNTED).set_params(precision=precision)
    with ExitStack() as counting:

        def watch(epoch, loss):
            stamps.append(time.perf_counter())
            if epoch == WARM_UP + TIMED:
                counting.enter_context(work)
            if epoch == model.epochs:
                counting.close()

        model.fit(sg.datasets.load(dataset), callback=watch)
    seconds = np.median(np.diff(stamps[WARM_UP - 1 : WARM_UP + TIMED]))
    return seconds, work.operations / COUNTED, work.moved / COUNTED


def main():
    precision = parse(__doc__, precision="auto").precision
    rate, bandwidth = peak_rates(choose_precision(precision, torch.device("cpu")))
    print(f"Peak: {rate / 1e9:.0f} GFLOP/s, {bandwidth / 1e9:.0f} GB/s")
    columns = "Dense GFLOP", "Sparse MB", "Limit ms", "Step ms", "× the limit"
    header("Method", "Set", *columns, left=2)
    for method in METHODS:
        for dataset in DATASETS:
            seconds, operations, moved = step_of(method, dataset, precision)
            limit = operations / rate + moved / bandwidth
            work = f"{operations / 1e9:.1f}", round(moved / 1e6)
            times = (f"{each:.1f}" for each in (1000 * limit, 1000 * seconds, seconds / limit))
            row(title(method), title(dataset), *work, *times)
