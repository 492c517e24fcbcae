"""What each of two ranks runs for test_ranks.py. The first saves all results to a file."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import torch
from graphs import encoded, molecules, planted, random_graph

import selfgraph as sg
from selfgraph import nn
from selfgraph.methods.task import Task
from selfgraph.parallel import collectives, current_group
from selfgraph.sparse import BlockStore
from selfgraph.training import (
    Batch,
    Strategy,
    checkpoint,
    inference,
    training_batches,
)
from selfgraph.training.loop import Plan, train

ODD = sg.Collection.of(molecules(7))
GRAPH = random_graph(41)
GBT = sg.GraphBarlowTwins

# Draws that belong to a node or an edge are each rank's own, so these cases make none.
GRADIENTS = {
    "dgi rows": (sg.DGI(), "rows"),
    "dgi graphs": (sg.DGI(corruption="graph", corruption_rate=0), "graphs"),
    "gbt graphs": (GBT(edge_drop=0), "graphs"),
    "gbt sampled": (GBT(edge_drop=0, layers=1, batch_size=21, neighbors=99), "sampled"),
    "mvgrl rows": (sg.MVGRL(), "rows"),
    "mvgrl rows nce": (sg.MVGRL(objective="nce", head="mlp"), "rows"),
    "mvgrl batch norm": (sg.MVGRL(batch_norm=True), "graphs"),
    **{
        f"mvgrl {objective} {mode}": (sg.MVGRL(objective=objective, mode=mode), "graphs")
        for objective, mode in [("jsd", "hybrid"), ("dv", "ensemble"), ("nt-xent", "multi-scale")]
    },
}


THREADED = ["gbt graphs", "mvgrl batch norm"]


def gradient(case, backward=torch.Tensor.backward):
    """The gradient of the first batch. The first rank's generator is the one that deals it."""
    estimator, name = GRADIENTS[case]
    data = ODD if name == "graphs" else GRAPH
    graphs, generator = sg.Graph.of(data), torch.Generator().manual_seed(0)
    task = Task.of(graphs, graphs.features.shape[1])
    method = estimator.set_params(dim=8).build(task, generator)
    how = Strategy(name, 21)
    batch = next(iter(training_batches(method, encoded(data), how, torch.float32, generator)))
    assert isinstance(batch, Batch)
    with collectives.synchronized_step(current_group(), method.parameters()):
        backward(method.loss(batch, torch.Generator().manual_seed(1)))
    return torch.cat([each.grad.ravel() for each in method.parameters()])


def on_another_thread(loss):
    """As autograd does for tensors on a GPU."""
    with ThreadPoolExecutor(1) as pool:
        pool.submit(loss.backward).result()


def pair_gradient():
    """The default model's loss."""
    generator = torch.Generator().manual_seed(0)
    weight, rows = nn.glorot(5, 4, generator), torch.randn(2, 16, 5, generator=generator)
    with collectives.synchronized_step(current_group(), [weight]):
        nn.pair_loss(
            *(current_group().shard(each) @ weight for each in rows), 0.5, rivals=4
        ).backward()
    return weight.grad


def vectors(method, collection, **settings):
    model = sg.methods.estimator_class(method)(dim=16, random_state=0, **settings)
    return model.fit_transform(molecules(33) if collection else planted())


DEFAULT = {
    "features": lambda: planted(),
    "edges": lambda: planted().undirected(),
    "directed weights": lambda: random_graph(600, weighted=True, directed=True),
    "a rank without rows": lambda: GRAPH,
}


def default_vectors(case):
    model = sg.Embedder(dim=16, epochs=10, precision="fp32", random_state=0)
    return model.fit_transform(DEFAULT[case]())


def resumed():
    def interrupt(epoch, loss):
        if epoch == 3:
            raise KeyboardInterrupt

    model = GBT(dim=8, epochs=5, random_state=0, device="cpu")
    unbroken, file = model.fit_transform(GRAPH), f"{sys.argv[1]}.checkpoint"
    try:
        model.fit(GRAPH, callback=interrupt, checkpoint=file)
    except KeyboardInterrupt:
        return unbroken, model.fit_transform(GRAPH, checkpoint=file, resume=True)


def own_encoder():
    """Each rank's vectors, from a module that each initialises differently."""
    torch.manual_seed(current_group().rank)
    model = sg.DGI(encoder=torch.nn.Linear(6, 4), layers=1, epochs=2, random_state=0)
    return current_group().all_gather_object(model.fit_transform(GRAPH))


def own_losses():
    """Each rank's record of a loss that does not span the ranks."""
    learner = torch.nn.Linear(1, 1)
    learner.loss = lambda batch, generator: 0 * learner.bias.sum() + current_group().rank
    return current_group().all_gather_object(
        train(learner, [None], Plan(2, 0.1), torch.Generator(), group=current_group())
    )


def refusal():
    try:
        sg.DGI().fit(random_graph(seed=current_group().rank))
    except sg.InputError as error:
        return str(error)


if __name__ == "__main__":
    sg.methods.estimator.base.BlockStore = partial(BlockStore, block_rows=130)
    inference._MAX_LAYER_VALUES, inference._PART_VALUES = 100, 800
    checkpoint._MIN_INTERVAL = checkpoint._WORK_PER_SAVE = 0
    with sg.together() as rank:
        results = {case: gradient(case) for case in GRADIENTS}
        results |= {(case, "thread"): gradient(case, on_another_thread) for case in THREADED}
        results |= {
            "pairs": pair_gradient(),
            "resumed": resumed(),
            "refusal": refusal(),
            "own": own_encoder(),
            "losses": own_losses(),
        }
        results |= {("default", case): default_vectors(case) for case in DEFAULT}
        results["attention"] = vectors("gbt", False, encoder="gat", epochs=0)
        for method in sg.methods.registry.ESTIMATORS:
            results[method, "trained"] = vectors(method, False)
            results[method, "trained graphs"] = vectors(method, True, epochs=2)
            for collection in (False, True):
                results[method, collection] = vectors(method, collection, epochs=0)
        if rank == 0:
            torch.save(results, sys.argv[1])
        # Then the second rank dies in the middle of a fit.
        sg.DGI(dim=8).fit(GRAPH, callback=lambda epoch, loss: rank and os._exit(9))
