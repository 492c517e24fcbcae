from selfgraph.evaluation.common.clusters import k_means
from selfgraph.evaluation.common.scaling import unit_rows
from selfgraph.graph import Array


def partition(vectors: Array, clusters: int | None, seed: int) -> Array:
    unit = unit_rows(vectors)
    count = clusters or max(1, min(10, len(unit) // 3))
    return k_means(unit, count, seed, 1)
