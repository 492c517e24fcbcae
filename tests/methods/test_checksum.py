"""The hash by which a resumed run, and each rank, knows that it has the same data."""

import time

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import sparse

import selfgraph as sg
from selfgraph.methods.estimator.checksum import checksum

SIZE, ROW = 3000, 1501
PATH = sparse.eye_array(SIZE, k=1)


def arrow(kind):
    return lambda cells: pd.arrays.ArrowExtensionArray(pa.array(cells, kind))


# How to make a column, its usual cell, and what one cell is changed to.
COLUMNS = {
    "text": (pd.array, "old maps", "old mops"),
    "text to a gap": (pd.array, "a", None),
    "objects": (lambda cells: pd.Series(cells, dtype=object), "a", 7),
    "category": (pd.Categorical, "free", "pro"),
    "number": (np.array, 1.0, 1.0000001),
    "nullable integer": (lambda cells: pd.array(cells, "Int64"), 0, None),
    "date": (pd.to_datetime, "2024-01-31", "2024-02-01"),
    "tags": (pd.Series, ["a", "b"], ["ab"]),
    "sets": (pd.Series, {"a", "b"}, {"a", "c"}),
    "vector": (pd.Series, np.zeros(1200), np.eye(1200)[600]),
    "arrow list": (arrow(pa.list_(pa.float32(), 2)), [1, 2], [2, 1]),
    "arrow map": (arrow(pa.map_(pa.int32(), pa.float32())), [(1, 2.0)], [(2, 2.0)]),
}


@pytest.mark.parametrize(("make", "usual", "edited"), COLUMNS.values(), ids=COLUMNS)
def test_any_edited_cell_is_noticed(make, usual, edited):
    def hashed(cell):
        cells = [usual] * ROW + [cell] + [usual] * (SIZE - ROW - 1)
        return checksum(sg.Graph(PATH, pd.DataFrame({"x": make(cells)})))

    assert hashed(usual) == hashed(usual) != hashed(edited)


def test_ids_direction_names_and_the_ends_of_edges_are_noticed():
    def hashed(sources="aab", targets="bcc", column="kind", **options):
        edges = pd.DataFrame({"source": [*sources], "target": [*targets], column: [*"xyx"]})
        nodes = pd.DataFrame({"id": sorted({*sources, *targets})})
        return checksum(sg.read_graph(edges, nodes, edge_features=column, **options))

    others = [
        hashed(targets="bdd"),
        hashed(targets="cbc"),
        hashed(column="k"),
        hashed(directed=True),
    ]
    assert hashed() == hashed()
    assert len({hashed(), *others}) == 5


def test_a_run_is_not_resumed_after_one_category_was_edited(tmp_path):
    frame = pd.DataFrame({"plan": ["free", "pro"] * (SIZE // 2)})
    model = sg.DGI(dim=4, epochs=1, random_state=0)
    resume = dict(checkpoint=tmp_path / "run", resume=True)
    # Progress is first saved after two seconds.
    model.fit(sg.Graph(PATH, frame), callback=lambda *_: time.sleep(2.1), **resume)
    model.fit(sg.Graph(PATH, frame), **resume)
    frame.loc[ROW, "plan"] = "free"
    with pytest.raises(sg.InputError, match="other data"):
        model.fit(sg.Graph(PATH, frame), **resume)
