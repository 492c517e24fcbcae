"""Running a benchmark: train and score a fresh encoder for each seed, beside two baselines."""

import time
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone

from selfgraph import datasets, evaluation
from selfgraph.arrays import one_hot
from selfgraph.bench.recipes import Recipe, find_recipe
from selfgraph.datasets import Dataset
from selfgraph.errors import InputError
from selfgraph.features.matrices import as_dense
from selfgraph.graph import Array, Collection, Graph, Matrix
from selfgraph.methods import Estimator

PROTOCOLS = ("paper", "inductive", "cluster")


@dataclass(frozen=True)
class Benchmark:
    """The results of `run`."""

    published: float | None
    """The paper's score, in percent."""
    rows: dict[str, list[dict[str, float]]] = field(default_factory=lambda: defaultdict(list))
    """For "trained", "untrained" and "raw_features": each seed's scores, the main one first."""
    seconds: list[float] = field(default_factory=list)
    """How long each seed took to fit and embed."""
    chosen: list[dict[str, float]] = field(default_factory=list)
    """The settings that each seed's search chose."""

    def summary(self, row: str) -> dict[str, Any]:
        """The main score's mean, standard deviation and values, and each score's mean by name."""
        runs = self.rows[row]
        main = [next(iter(scores.values())) for scores in runs]
        means = {name: float(np.mean([scores[name] for scores in runs])) for name in runs[0]}
        return {"mean": float(np.mean(main)), "std": float(np.std(main)), "scores": main} | means


def run(
    estimator: Estimator,
    name: str,
    seeds: int,
    *,
    protocol: str = "paper",
    search: bool = False,
    baselines: bool = True,
) -> Benchmark:
    """Score `estimator` on a published set, with seeds 0 to `seeds` − 1.

    The protocol is the paper's; or "inductive", which hides the test nodes from training; or
    "cluster". `search` first chooses G-BT's two rates on each seed's validation nodes.
    """
    if protocol not in PROTOCOLS:
        raise InputError(f"There is no protocol {protocol!r}; choose from {', '.join(PROTOCOLS)}.")
    recipe, data = find_recipe(estimator.name, name), datasets.load(name)
    experiment = _Experiment(recipe, data, protocol)
    if experiment.nodes is None and (protocol != "paper" or search):
        raise InputError(
            f"{name} labels whole graphs, so it has only its paper's protocol, and no search."
        )
    if search and experiment.inductive:
        raise InputError(
            "A search trains on the whole graph, so it does not go with an inductive protocol."
        )
    if protocol == "cluster" and experiment.nodes is not None and experiment.nodes.labels.ndim > 1:
        raise InputError(f"The cluster protocol needs one label a node, and {name} has several.")
    result = Benchmark(recipe.published if protocol == "paper" else None)
    for seed in range(seeds):
        model = clone(estimator).set_params(random_state=seed)
        if search and experiment.nodes is not None:
            table = evaluation.search(model, data, experiment.nodes.split(seed), probe=recipe.probe)
            result.chosen.append({str(k): float(v) for k, v in table.iloc[0, :-1].items()})
            model.set_params(**result.chosen[-1])
        start = time.perf_counter()
        vectors = experiment.embed(model, seed)
        result.seconds.append(time.perf_counter() - start)
        result.rows["trained"].append(experiment.score(vectors, seed))
        if baselines:
            untrained = experiment.embed(clone(model).set_params(epochs=0, verbose=False), seed)
            result.rows["untrained"].append(experiment.score(untrained, seed))
            features = experiment.raw_features(model)
            result.rows["raw_features"].append(experiment.score(features, seed))
    return result


@dataclass(frozen=True)
class _Experiment:
    """How one set is embedded and scored."""

    recipe: Recipe
    data: Dataset | Collection
    protocol: str

    @property
    def nodes(self) -> Dataset | None:
        """The labelled nodes; None if it is whole graphs that have labels."""
        nodes = Graph.of(self.data)
        return nodes if isinstance(nodes, Dataset) else None

    @property
    def inductive(self) -> bool:
        return self.protocol == "inductive" or self.recipe.inductive

    def embed(self, model: Estimator, seed: int) -> Array:
        if self.nodes is not None and self.inductive:
            split = self.nodes.split(seed)
            hidden = (
                np.union1d(split.test, split.validation) if self.recipe.inductive else split.test
            )
            return evaluation.embed_inductively(model, self.data, hidden)
        model.level = "graph" if self.nodes is None else "node"
        return model.fit_transform(self.data)

    def raw_features(self, model: Estimator) -> Matrix:
        """The model's own input; for a whole graph, its sum over the nodes."""
        features, graphs = model.features_.transform(self.data), Graph.of(self.data).graphs
        if self.nodes is not None:
            return features
        return sparse.csr_array(one_hot(graphs.owners, len(graphs)).T @ features)

    def score(self, vectors: Matrix, seed: int) -> dict[str, float]:
        if self.nodes is None:
            assert self.data.labels is not None
            return evaluation.svm_scores(vectors, self.data.labels, seed)
        labels = self.nodes.labels
        if self.protocol == "cluster":
            known = labels >= 0
            return evaluation.cluster_scores(as_dense(vectors)[known], labels[known], seed)
        split = self.nodes.split(seed)
        return evaluation.split_scores(vectors, labels, split, self.recipe.probe, seed)
