"""Write a seeded power-law graph with planted classes, as the files that a user would have.

FOLDER gets edges.parquet, and nodes.parquet with `id`, the features and `label`.
"""

import numpy as np
import pyarrow as pa
import pyarrow.parquet

from benchmarks.common import parse

CLASSES = 10
EXPONENT = 2.5  # Of the degrees' distribution.
WITHIN = 0.7  # The share of edges that are drawn within a class.
SIGNAL = 0.77  # The length of a class's mark, beside noise of spread 1 in every column.
BLOCK = 2**19


def edge_blocks(labels, count, random):
    """Each end is drawn in proportion to its node's Pareto weight (Chung and Lu's model)."""
    order = np.argsort(labels, kind="stable")
    weights = np.minimum(1 + random.pareto(EXPONENT - 1, len(labels)), np.sqrt(len(labels)))
    heights = np.concatenate([[0], weights.cumsum()])
    bounds = heights[np.searchsorted(labels[order], np.arange(CLASSES + 1))]

    def draw(low, high, size):
        return order[np.searchsorted(heights, random.uniform(low, high, size), "right") - 1]

    for start in range(0, count, BLOCK):
        size = min(BLOCK, count - start)
        sources, within = draw(0, heights[-1], size), random.random(size) < WITHIN
        low, high = bounds[labels[sources]], bounds[labels[sources] + 1]
        targets = draw(low * within, np.where(within, high, heights[-1]), size)
        yield pa.table({"source": sources, "target": targets})


def node_blocks(labels, width, random):
    marks = random.standard_normal((width, CLASSES), np.float32)
    marks *= SIGNAL / np.linalg.norm(marks, axis=0)
    for start in range(0, len(labels), BLOCK):
        some = labels[start : start + BLOCK]
        columns = marks[:, some] + random.standard_normal((width, len(some)), np.float32)
        features = {f"x{index}": column for index, column in enumerate(columns)}
        yield pa.table({"id": start + np.arange(len(some)), **features, "label": some})


def write(folder, nodes, degree=20, features=100, seed=0):
    random = np.random.default_rng(seed)
    labels = random.integers(CLASSES, size=nodes)
    folder.mkdir(parents=True, exist_ok=True)
    tables = {
        "edges": edge_blocks(labels, nodes * degree // 2, random),
        "nodes": node_blocks(labels, features, random),
    }
    for name, blocks in tables.items():
        first, path = next(blocks), folder / f"{name}.parquet"
        with pyarrow.parquet.ParquetWriter(path, first.schema, use_dictionary=False) as writer:
            writer.write_table(first)
            for block in blocks:
                writer.write_table(block)


def main():
    write(**vars(parse(__doc__, "folder", nodes=1_000_000, degree=20, features=100, seed=0)))
