"""What `compare` sets beside the vectors in link prediction: `LinkPredictor` and simple scores."""

from collections.abc import Callable

from selfgraph.evaluation.checks.links import LinkSplit
from selfgraph.evaluation.common.probe import Scores
from selfgraph.methods.links.graph import LinkGraph
from selfgraph.methods.links.products import DenseProduct, DotProduct, SparseProduct, truncated_svd
from selfgraph.methods.links.weighting import scaled, transposed, two_steps

_SVD_RANK, _SIMILAR_TARGETS = 32, 256


def popularity(links: LinkGraph) -> DotProduct:
    """The product of the two ends' degrees."""
    return DenseProduct(*(1 + links.pattern.sum(axis=axis)[:, None] for axis in (1, 0)))


def resource_allocation(links: LinkGraph) -> DotProduct:
    """Paths of length two, or between two types three, each divided by its inner degrees."""
    pattern = links.pattern
    if links.one_type:
        either_way = pattern.maximum(pattern.T).tocsr()
        return SparseProduct(scaled(either_way, 0, 1), either_way)
    similar = two_steps(transposed(pattern), scaled(pattern, 1), _SIMILAR_TARGETS)
    return SparseProduct(scaled(pattern, 0, 1), similar)


RANKERS: dict[str, Callable[[LinkSplit, int], Scores]] = {
    "popularity": lambda split, seed: split.of_product(popularity(split.visible)),
    "resource allocation": lambda split, seed: split.of_product(resource_allocation(split.visible)),
    "svd": lambda split, seed: split.of_product(truncated_svd(split.visible.pattern, _SVD_RANK)),
    "recommend": LinkSplit.of_predictor,
}
