"""Vector files and model files."""

import errno
import os
import pickle

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest
from graphs import random_graph
from safetensors.numpy import load_file, save_file

import selfgraph as sg
from selfgraph.io import write_vectors

PLAIN = ["a b", "a\tb", 'say "hi"', "<script>", "@ann", "-5", "'tis", "007"]
FORMULAS = ["=1+1", "@SUM(A1)", "+cmd|x", "-2+3", "'=1"]


def vectors_for(ids):
    return np.random.default_rng(0).normal(size=(len(ids), 3)).astype(np.float32)


@pytest.mark.parametrize("ids", [np.array(PLAIN + FORMULAS, object), np.array([2**53 + 1, -5])])
def test_parquet_holds_ids_and_a_fixed_list(tmp_path, ids):
    write_vectors(tmp_path / "out.parquet", ids, vectors_for(ids))
    table = pyarrow.parquet.read_table(tmp_path / "out.parquet")
    assert table["id"].to_pylist() == ids.tolist()
    assert table["embedding"].type == pa.list_(pa.float32(), 3)
    np.testing.assert_array_equal(table["embedding"].to_pylist(), vectors_for(ids))


def test_csv_is_exact_and_safe_in_a_spreadsheet(tmp_path):
    ids, path = np.array(PLAIN + FORMULAS, object), tmp_path / "out.CSV"
    (note,) = write_vectors(path, ids, vectors_for(ids))
    table = pd.read_csv(path, dtype={"id": str})
    assert table.pop("id").tolist() == PLAIN + [f"'{formula}" for formula in FORMULAS]
    np.testing.assert_array_equal(table.to_numpy(np.float32), vectors_for(ids))
    assert "5 ids" in note
    edges = pd.DataFrame({"from": ["a b"], "to": ["=1+1"]})
    assert sg.read_graph(edges, path).ids.tolist() == ids.tolist()


@pytest.fixture
def saved(tmp_path):
    model = sg.DGI(dim=4, epochs=1).fit(random_graph())
    model.save(tmp_path / "model")
    return model, tmp_path / "model"


@pytest.mark.parametrize("failure", [OSError(errno.ENOSPC, "No space left"), KeyboardInterrupt()])
def test_a_failed_write_leaves_the_old_file(saved, write, monkeypatch, failure):
    (model, path), output = saved, write("old", "out.csv")
    before = {file: file.read_bytes() for file in path.parent.iterdir()}

    def fail(_):
        raise failure

    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(type(failure)):
        model.fit(random_graph(seed=1)).save(path)
    with pytest.raises(type(failure)):
        write_vectors(output, np.arange(2), vectors_for("ab"))
    assert {file: file.read_bytes() for file in path.parent.iterdir()} == before


def test_what_is_no_model_is_refused(saved, write, tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    content = saved[1].read_bytes()
    for broken in (content[:-10], content[:20], b"", b"id,x\n", pickle.dumps(Trap())):
        with pytest.raises(sg.InputError, match="not a selfgraph model"):
            sg.load(write(broken, "broken"))
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("metadata", "lost", "message"),
    [
        (None, None, "not a selfgraph model"),
        ({"selfgraph_format": "99"}, None, r"format 99.*upgrade"),
        ({"selfgraph_format": "1"}, "description", "damaged"),
        ({"selfgraph_format": "1"}, "weights.discriminator.bias", "damaged"),
    ],
)
def test_foreign_newer_and_damaged_models_are_refused(saved, tmp_path, metadata, lost, message):
    arrays = {name: array for name, array in load_file(saved[1]).items() if name != lost}
    save_file(arrays, tmp_path / "other", metadata)
    with pytest.raises(sg.InputError, match=message):
        sg.load(tmp_path / "other")
