"""The cheap first stage: a few dozen targets for each source, which the ranker then orders."""

import re

import numpy as np
from scipy import sparse

from selfgraph.graph import Array
from selfgraph.methods.links.features import PairFeatures
from selfgraph.methods.links.products import DotProduct, ranked_rows
from selfgraph.methods.links.weighting import transposed
from selfgraph.sparse.pruning import largest_per_row

_MAIN = ("paths", "resource allocation")
"""The features whose best targets are candidates."""
_MINOR = re.compile(
    r"(latest|heavy) paths|(similar|\w+ from) columns|(edge|\w+ (neighbors|terms)) in .*"
)
"""Those that bring half as many: paths by weight and time, the columns, and the other relations."""
_FEW_LINKS = 6

MAX_COUNT = 48
"""The candidates that a feature offers for a query, unless more are asked for."""


class Candidates:
    """With `reverse`, it finds sources for targets. `excluded` has the pairs never to offer."""

    def __init__(self, features: PairFeatures, excluded: sparse.csr_array, reverse: bool) -> None:
        graph = features.graph
        self.count = 16 if features.structure.large else MAX_COUNT
        main = {*_MAIN, *(() if graph.one_type else ("svd", "plain svd"))}
        if graph.pattern.nnz < _FEW_LINKS * graph.shape[0]:  # Few nodes are three steps away.
            main.add("diffusion 32")
        self.products = [
            (product.T if reverse else product, 1 if name in main else 0.5)
            for name, product in features.by_name.items()
            if isinstance(product, DotProduct) and (name in main or _MINOR.fullmatch(name))
        ]
        self.excluded = transposed(excluded) if reverse else excluded
        popularity = features.popularity("source" if reverse else "target")
        self.popular = np.argsort(-popularity, kind="stable")
        # Whoever has linked to a node, or was linked to by it before, is likely to be so next.
        links = transposed(graph.pattern) if reverse else graph.pattern
        self.partners = links + links.T if graph.one_type else links

    def of(self, queries: Array, top: int) -> sparse.csr_array:
        """A row of ones for each query. It has `top` or more, if the graph has that many left."""
        n_excluded = np.diff(self.excluded.indptr)[queries]
        # Excluded targets may well be the best, so that many more are asked for.
        extra = 2 ** np.ceil(np.log2(np.maximum(n_excluded, 16))).astype(int)
        groups = [self._search(queries[extra == each], top, each) for each in np.unique(extra)]
        found = sparse.vstack(groups, format="csr")[extra.argsort(kind="stable").argsort()]
        found.data[:] = 1
        return found

    def _search(self, queries: Array, top: int, extra: int) -> sparse.csr_array:
        excluded, count = self.excluded[queries], max(self.count, top)

        def allowed(best: sparse.csr_array, count: int) -> sparse.csr_array:
            best.sort_indices()
            return largest_per_row(sparse.csr_array(best - best.multiply(excluded)), count)

        partners = sparse.csr_array(self.partners[queries])
        found, linked = allowed(partners.copy(), 4 * count), np.diff(partners.indptr) > 0
        # A node of which nothing is known gets the most popular targets, and no others.
        for rows, n_popular in ((~linked, top), (linked, max(top, self.count * 2 // 3))):
            found = found + allowed(self._most_popular(n_popular + extra, rows), n_popular)
        for product, share in self.products:
            wanted = int(share * count)
            found = found + allowed(product.best(queries, wanted + extra), wanted)
        return found

    def _most_popular(self, count: int, rows: Array) -> sparse.csr_array:
        targets = self.popular[:count]
        everyone = np.broadcast_to(targets, (len(rows), len(targets)))
        return ranked_rows(everyone, len(self.popular), rows)
