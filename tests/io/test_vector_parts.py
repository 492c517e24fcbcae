"""Vectors as a folder of Parquet files."""

import os
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import selfgraph as sg
from selfgraph.index import NodeIndex
from selfgraph.io import read_vectors, write_vectors

IDS = np.array(["film:1", "film:2", "film:3", "user:1", "user:2"], object)
VECTORS = np.arange(10, dtype=np.float32).reshape(5, 2)


def write(folder, ranks, count, vectors=VECTORS):
    for rank in ranks:
        with patch.dict(os.environ, RANK=str(rank), WORLD_SIZE=str(count), MASTER_ADDR="localhost"):
            write_vectors(folder, NodeIndex.typed(IDS), vectors, {"space": "a"}, parts=True)


def test_parts_are_read_as_one_file_and_replace_those_of_an_earlier_run(tmp_path):
    write(folder := tmp_path / "v.parquet", range(3), 3)
    write(folder, range(2), 2)
    read = read_vectors(folder)
    assert_array_equal(read.vectors, VECTORS)
    assert [*read.ids] == [*IDS] == [*pd.read_parquet(folder)["id"]]
    assert [*read.index.type_names] == ["film", "user"]


def test_missing_parts_and_parts_of_two_runs_are_refused(tmp_path):
    write(folder := tmp_path / "v.parquet", [0], 2)
    with pytest.raises(sg.InputError, match="not the 2 of one run"):
        read_vectors(folder)
    write(folder, [1], 2, vectors=VECTORS + 1)
    with pytest.raises(sg.InputError, match="from different runs"):
        read_vectors(folder)


def test_the_commands_write_and_read_parts(run, tmp_path):
    assert run("embed edges.csv --dim 4 --parts -o v.parquet --save-model m")[0] == 0
    assert run("apply m edges.csv --parts -o v.parquet")[0] == 0
    assert run("cluster v.parquet -o groups.csv")[0] == 0
    assert len(pd.read_csv("groups.csv")) == 150
    assert "add --parts" in run("apply m edges.csv -o v.parquet")[2]
    for given in ("v.parquet", "v.parquet/part-00000-of-00001.parquet"):
        line = f"embed edges.csv --nodes {given} --parts -o v.parquet"
        assert "would overwrite" in run(line)[2]
    assert "must end in .parquet" in run("embed edges.csv --parts -o v.csv")[2]
    (tmp_path / "v.parquet" / "notes.txt").touch()
    assert "holds something else" in run("embed edges.csv --parts -o v.parquet")[2]
