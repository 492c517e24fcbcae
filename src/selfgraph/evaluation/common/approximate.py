"""Approximate nearest neighbours by cosine similarity, from USearch's HNSW index.

Faiss is about twice as fast, but on macOS its OpenMP library and torch's crash the process.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from usearch.index import Index

from selfgraph.arrays import unit_rows
from selfgraph.evaluation.common.nearest import nearest
from selfgraph.graph import Array
from selfgraph.memory import require

MIN_ROWS = 30_000
"""With fewer queries or candidates, building an index saves little."""

_MIN_RECALL, _CHECKED_QUERIES = 0.95, 500
_FIRST_EXPANSION = 48
_ROWS_PER_EXPANSION = 200  # A step of the search takes as long as scoring this many rows exactly.
_MAX_FETCHED, _BLOCK_QUERIES = 128, 2**13
_BYTES_PER_NODE = 250  # Its neighbours in the index, and its key.


def approximately_nearest(
    vectors: Array, queries: Array, top: int, excluded: sparse.csr_array | None, candidates: Array
) -> tuple[Array, Array, float | None]:
    """What `nearest` returns, and the recall on a sample of the queries.

    The search is widened until that is high. If an exact search would by then be faster, it is
    used instead, and the recall is None.
    """
    if min(len(queries), len(candidates)) >= MIN_ROWS and 2 * top <= _MAX_FETCHED:
        is_subset = len(candidates) < len(vectors)
        require(_memory(vectors, len(candidates), len(queries) * top), ", or use `exact=True`")
        index = Index(ndim=vectors.shape[1], metric="cos", dtype="bf16", expansion_add=64)
        search = _Search(unit_rows(vectors), index, top, excluded, candidates)
        index.add(candidates, search.unit[candidates] if is_subset else search.unit)
        sample = np.random.default_rng(0).choice(queries, _CHECKED_QUERIES)
        lowest = nearest(vectors, sample, top, excluded, candidates)[1][:, -1:]
        index.expansion_search = _FIRST_EXPANSION
        while index.expansion_search * _ROWS_PER_EXPANSION <= len(candidates):
            recall = float((search(sample)[1] >= lowest - 1e-6).mean())  # Ties are as good.
            if recall >= _MIN_RECALL:
                return *search(queries), recall
            index.expansion_search *= 2
    return *nearest(vectors, queries, top, excluded, candidates), None


def _memory(vectors: Array, n_candidates: int, n_results: int) -> int:
    """The unit vectors, the index in bfloat16, and either its input or a block of its proposals."""
    count, width = vectors.shape
    rows = max(n_candidates * (n_candidates < count), 20 * _BLOCK_QUERIES)
    index = n_candidates * (2 * width + _BYTES_PER_NODE)
    return int(4 * width * (count + rows) + index + 12 * n_results)


@dataclass(frozen=True, eq=False)
class _Search:
    unit: Array
    index: Index
    top: int
    excluded: sparse.csr_array | None
    candidates: Array

    def __call__(self, queries: Array) -> tuple[Array, Array]:
        """Queries left with too few neighbours search again for more, and at last exactly."""
        rows = np.zeros((len(queries), self.top), np.intp)
        scores = np.full(rows.shape, -np.inf, np.float32)
        short = np.arange(len(queries))
        for count in (2 * self.top, 2 * _MAX_FETCHED):
            for block in np.array_split(short, 1 + len(short) * count // (16 * _BLOCK_QUERIES)):
                rows[block], scores[block] = self._best_of(queries[block], count)
            if not (short := np.flatnonzero(np.isinf(scores[:, -1]))).size:
                return rows, scores
        exact = nearest(self.unit, queries[short], self.top, self.excluded, self.candidates)
        rows[short], scores[short] = exact
        return rows, scores

    def _best_of(self, queries: Array, count: int) -> tuple[Array, Array]:
        """The index proposes `count` rows, whose exact cosines decide."""
        # The first query is repeated, as a single one gives a result of another type.
        matches = self.index.search(self.unit[np.append(queries, queries[0])], count)
        usable = np.arange(count) < matches.counts[:-1, None]
        rows = np.where(usable, matches.keys[:-1], 0).astype(np.intp)
        usable &= rows != queries[:, None]
        if self.excluded is not None:
            usable &= self.excluded[queries.repeat(count), rows.ravel()].reshape(rows.shape) == 0
        scores = np.where(usable, np.matvec(self.unit[rows], self.unit[queries]), -np.inf)
        order = np.argsort(-scores, axis=1, kind="stable")[:, : self.top]
        return np.take_along_axis(rows, order, 1), np.take_along_axis(scores, order, 1)
