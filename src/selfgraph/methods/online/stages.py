"""The default model's stages for new nodes."""

from functools import cache

import numpy as np
import torch
from scipy.special import ndtr

from selfgraph.arrays import unit_rows
from selfgraph.errors import InputError
from selfgraph.features.degrees import degree_histogram
from selfgraph.graph import Array
from selfgraph.methods.embedder.contrast import Contrast
from selfgraph.methods.embedder.fusion import Fusion
from selfgraph.methods.embedder.gaps import (
    CompletedPositions,
    FilledFeatures,
    LoneNodes,
)
from selfgraph.methods.embedder.isolated import OWN_SHARE, IsolatedNodes
from selfgraph.methods.embedder.nodes import Diffused, NeighborMean, OwnFeatures
from selfgraph.methods.embedder.roles import (
    BIN_WIDTH,
    BINS,
    NEIGHBOR_WEIGHT,
    Centralities,
    DegreeHistograms,
)
from selfgraph.methods.embedder.rotation import Rotation
from selfgraph.methods.embedder.stages import Pipeline, Stage, StageData
from selfgraph.methods.online import maps
from selfgraph.methods.online.diffusion import OnlineDiffusion
from selfgraph.methods.online.maps import as_array
from selfgraph.methods.online.nodes import Embed, NewNodes
from selfgraph.sparse import Adjacency, StoredAdjacency


def online_pipeline(pipeline: Pipeline, data: StageData) -> Embed:
    pipeline.transform(data)
    known = _KnownNodes(data)
    parts = {stage.name: known.prepare(stage) for stage in pipeline.stages}
    if "positions" in data.blocks:
        positions = known.block("positions")
        parts = {"positions": lambda new: unit_rows(new.edges.normalized.sum(positions))} | parts

    def embed(new: NewNodes) -> Array:
        for name, part in parts.items():
            new.blocks[name] = part(new)
        return new.blocks[pipeline.stages[-1].name]

    return embed


class _KnownNodes:
    """Stores what each stage reads of the known nodes. Its results must not keep `data` alive."""

    def __init__(self, data: StageData) -> None:
        self.data = data
        self.block = cache(lambda name: np.asarray(data.store.collect(data.blocks[name])))

    def prepare(self, stage: Stage) -> Embed:
        match stage:
            case OwnFeatures():
                reduce = maps.own_features(stage)
                return lambda new: reduce(new.features)
            case FilledFeatures():
                return _filled(stage, self.block(stage.name))
            case NeighborMean():
                known = self.block(stage.source)
                return lambda new: new.incoming.normalized.sum(known)
            case Diffused():
                block = self.data.blocks[stage.source]
                diffuse = OnlineDiffusion(stage.series, self.data.edges, block)
                return lambda new: diffuse(new.edges, new.blocks[stage.source])
            case CompletedPositions():
                return _completed(stage)
            case Contrast():
                network = maps.contrast(stage)
                return lambda new: network(new.blocks[stage.source])
            case Centralities():
                return _centralities(stage, self.data.edges)
            case DegreeHistograms():
                return _degree_histograms(self.data.edges)
            case Fusion():
                fuse = maps.fusion(stage)
                return lambda new: fuse(new.blocks)
            case Rotation():
                rotation = as_array(stage.rotation)
                return lambda new: new.blocks[stage.source] @ rotation
            case IsolatedNodes():
                return _isolated(stage)
            case LoneNodes():
                return _lone(stage)
        raise InputError(f"`online` cannot run a stage of the kind {stage.kind!r}.")


def _filled(stage: FilledFeatures, known: Array) -> Embed:
    def filled(new: NewNodes) -> Array:
        own = new.blocks[stage.source]
        if not new.missing.any():
            return own
        return np.where(new.missing[:, None], new.edges.normalized.mean(known), own)

    return filled


def _completed(stage: CompletedPositions) -> Embed:
    mean, coefficients = as_array(stage.mean), as_array(stage.coefficients)

    def completed(new: NewNodes) -> Array:
        positions = new.blocks["positions"]
        if (placed := positions.any(axis=1, keepdims=True)).all():
            return unit_rows(positions - mean)
        guessed = new.blocks[stage.predictor] @ coefficients if stage.predictor else positions
        return unit_rows(np.where(placed, positions - mean, guessed))

    return completed


def _centralities(stage: Centralities, edges: StoredAdjacency) -> Embed:
    store, sizes = edges.store.in_float32(), edges.counts[:, None].float().numpy() + 1
    log_sizes = store.materialize(lambda rows: torch.from_numpy(np.log(sizes[rows])))
    total = sizes * store.collect(edges.view(Adjacency.mean).propagate(log_sizes))
    # A neighbour grows by one, and the new node becomes another term in its mean.
    grown = sizes + 1
    known = np.hstack([np.log(grown), 1 / grown, (total + np.log(grown / sizes)) / grown])
    mean, spread, centres = as_array(stage.mean), as_array(stage.spread), np.linspace(0, 1, BINS)

    def centralities(new: NewNodes) -> Array:
        size, step = new.edges.sizes, new.edges.view(Adjacency.mean)
        (near, inverses, far), own = step.sum(known).T, np.log(size)
        near = near + own / size
        shares = np.log([size * inverses + 1 / size, new.incoming.sizes / size])
        logarithms = np.array([own, *shares, near, far + own * inverses + near / size]).T
        distances = (ndtr((logarithms - mean) / spread)[:, :, None] - centres) / BIN_WIDTH
        return np.asarray(np.exp(distances**2 / -2, dtype=np.float32).reshape(len(new), -1))

    return centralities


def _degree_histograms(edges: StoredAdjacency) -> Embed:
    known = degree_histogram(edges.counts.numpy() + 2)

    def histograms(new: NewNodes) -> Array:
        own, step = degree_histogram(new.edges.sizes), new.edges.normalized
        neighbors = NEIGHBOR_WEIGHT * unit_rows(step.loops * own + step.sum(known))
        return np.hstack([own, degree_histogram(new.incoming.sizes), neighbors])

    return histograms


def _isolated(stage: IsolatedNodes) -> Embed:
    coefficients = as_array(stage.coefficients)
    means = dict(zip(stage.types, as_array(stage.means), strict=True))

    def predicted(new: NewNodes) -> Array:
        vectors, chosen = new.blocks[stage.source], new.edges.sizes == 1
        if chosen.any() and (mean := means.get(new.node_type or "")) is not None:
            values, columns = maps.used_columns(new.features[chosen])
            prediction = stage.stretch(values) * (values @ coefficients[columns]) + mean
            vectors[chosen] = OWN_SHARE * vectors[chosen] + (1 - OWN_SHARE) * prediction
        return vectors

    return predicted


def _lone(stage: LoneNodes) -> Embed:
    """A node of which nothing is known has no id to draw a row from, and gets the mean, zero."""
    return lambda new: new.blocks[stage.source] * (~new.missing | (new.edges.sizes > 1))[:, None]
