"""Products of a sparse matrix and a stored one, in which each rank computes its own rows.

A product gathers one panel of columns from all ranks, and then goes through this rank's edges a
range of rows at a time. Only that panel has to be in memory.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from selfgraph.graph import Array
from selfgraph.sparse.pattern import Pattern
from selfgraph.sparse.polynomials import Polynomial
from selfgraph.sparse.storage import Storage, write_rows
from selfgraph.sparse.store import BlockStore, StoredMatrix
from selfgraph.sparse.streaming import cut_by_entries

_ONE_STEP = Polynomial.from_series((0, 1))


class RowRange(NamedTuple):
    """Some consecutive rows of a CSR matrix."""

    rows: slice
    offsets: Tensor
    """They start at zero."""
    columns: Storage
    values: Storage


@dataclass(frozen=True, eq=False)
class SparseRows:
    """This rank's rows of a square matrix: the sum of the `ranges` and the `diagonal`."""

    ranges: list[RowRange]
    diagonal: Tensor
    """Of the whole matrix."""

    def norm(self, store: BlockStore) -> float:
        """The Frobenius norm. The ranges must hold no entry of the diagonal."""
        values = (store.read(each.values, slice(None)) for each in self.ranges)
        squares = torch.stack([each.square().sum().double() for each in values]).sum()
        return math.sqrt(store.context.group.all_reduce(squares) + self.diagonal.square().sum())

    def propagate(self, matrix: StoredMatrix, polynomial: Polynomial = _ONE_STEP) -> StoredMatrix:
        """The product with `matrix` of this one, or of a polynomial in it."""
        panels = [self._evaluate(polynomial, panel, matrix) for panel in matrix.panels]
        return StoredMatrix(panels, matrix.store)

    def _evaluate(self, polynomial: Polynomial, panel: Storage, matrix: StoredMatrix) -> Storage:
        # Panels are reused, as the system clears new memory a page at a time.
        store, used, whole = matrix.store, list[Storage](), None
        for step in polynomial.steps:
            if step.starts_factor:
                addend = panel
            result = next((each for each in used if each is not panel and each is not addend), None)
            if result is None:
                used.append(result := store.new_panel(panel.shape[1], matrix.width))
            whole = store.gather(panel, reuse=whole)
            for rows, block in self._products(
                whole, step.scale * polynomial.gain, step.shift, store
            ):
                place = store.partition.place_of(rows)
                if step.coefficient:
                    block.add_(store.read(addend, place), alpha=step.coefficient)
                write_rows(result, place, block)
            panel = result
        return panel

    def _products(
        self, dense: Tensor, gain: float, shift: float, store: BlockStore
    ) -> Iterator[tuple[slice, Tensor]]:
        """Each range's rows of gain·(this − shift·I) @ dense."""
        for rows, offsets, columns, values in self.ranges:
            shape = len(offsets) - 1, store.n_rows
            pattern = Pattern(offsets, store.read(columns, slice(None)), shape)
            weights = (gain * store.read(values, slice(None))).to(dense.dtype)
            diagonal = (gain * (self.diagonal[rows, None] - shift)).to(dense.dtype)
            yield rows, pattern.multiply(dense, weights).addcmul_(dense[rows], diagonal)


def own_ranges(offsets: Array, store: BlockStore) -> Iterator[tuple[slice, Tensor, slice]]:
    """This rank's rows of a CSR matrix as ranges, each with its offsets from zero and its entries.

    A block of hubs may hold much of a graph, so it is cut further.
    """
    for block in store.partition.blocks:
        own = offsets[block.start : block.stop + 1]
        for rows in cut_by_entries(own):
            some = np.asarray(own[rows.start : rows.stop + 1])
            yield (
                slice(block.start + rows.start, block.start + rows.stop),
                torch.from_numpy(some - some[0]).to(store.device),
                slice(int(some[0]), int(some[-1])),
            )
