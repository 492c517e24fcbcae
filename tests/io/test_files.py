"""Vector files and model files."""

import errno
import json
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
from selfgraph.graph import Embeddings
from selfgraph.index import NodeIndex
from selfgraph.io import check_vector_file, read_vectors, write_embeddings, write_vectors

PLAIN = ["a b", "a\tb", 'say "hi"', "<script>", "@ann", "-5", "'tis", "007"]
FORMULAS = ["=1+1", "@SUM(A1)", "+cmd|x", "-2+3", "'=1"]
WORDS = np.array(['"quoted"', "a,b;c", "<script>", "@ann", "NA", "東京"], object)
MADE = {"method": "dgi", "settings": {"dim": 3}, "feature_columns": ["age"]}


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


def test_gensim_reads_its_file(tmp_path):
    gensim = pytest.importorskip("gensim")
    write_vectors(tmp_path / "out.txt", WORDS, vectors := vectors_for(WORDS), MADE)
    words = gensim.models.KeyedVectors.load_word2vec_format(tmp_path / "out.txt")
    assert words.index_to_key == list(WORDS)
    np.testing.assert_array_equal(words.vectors, vectors)


def test_numpy_and_tensorboard_read_their_files(tmp_path):
    from tensorboard.plugins.projector.projector_plugin import _read_tensor_tsv_file

    vectors = vectors_for(WORDS)
    for name in ("out.npz", "out.tsv", "out.parquet"):
        write_vectors(tmp_path / name, WORDS, vectors, MADE)
    frame = pd.read_parquet(tmp_path / "out.parquet")
    labels = (tmp_path / "out.metadata.tsv").read_text("utf-8").splitlines()
    with np.load(tmp_path / "out.npz") as arrays:
        for ids, found in [
            (frame["id"], np.stack(frame["embedding"])),
            (arrays["ids"], arrays["vectors"]),
            (labels, _read_tensor_tsv_file(str(tmp_path / "out.tsv"))),
        ]:
            assert list(ids) == list(WORDS)
            np.testing.assert_array_equal(found, vectors)
    schema = pyarrow.parquet.read_schema(tmp_path / "out.parquet")
    assert json.loads(schema.metadata[b"selfgraph"]) == MADE


@pytest.mark.parametrize("suffix", [".parquet", ".csv", ".npz", ".txt", ".tsv"])
@pytest.mark.parametrize("ids", [[*WORDS, *FORMULAS], [2**53 + 1, -5, 0], ["7", "007", "1.5"]])
@pytest.mark.parametrize("width", [1, 3])
def test_every_format_comes_back_as_written(tmp_path, suffix, ids, width):
    vectors = np.memmap(tmp_path / "mapped", np.float32, "w+", shape=(len(ids), width))
    vectors[:] = vectors_for(ids)[:, :width]
    embeddings = Embeddings(NodeIndex(np.array(ids)), vectors, MADE)
    write_embeddings(tmp_path / f"out{suffix}", embeddings, block_values=2)
    found = read_vectors(tmp_path / f"out{suffix}")
    assert found.ids.tolist() == ids
    np.testing.assert_array_equal(found.vectors, np.array(vectors), strict=True)
    assert found.metadata == (MADE if suffix in (".parquet", ".npz") else {})


@pytest.mark.parametrize(("name", "bad"), [("a.txt", "a b"), ("a.vec", ""), ("a.tsv", "a\tb")])
def test_ids_that_a_format_cannot_hold_are_refused_beforehand(tmp_path, name, bad):
    ids = np.array(["ann", bad], object)
    with pytest.raises(sg.InputError, match="cannot hold"):
        check_vector_file(tmp_path / name, ids)
    with pytest.raises(sg.InputError, match="cannot hold"):
        write_vectors(tmp_path / name, ids, vectors_for(ids))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "text",
    [
        "node,x,y\nann,0.5,1\nbo,-2,3.5\n",
        "\ufeff,0,1\r\nann,0.5,1\r\n\r\nbo,-2,3.5\r\n",
        "ann, 0.5, 1\nbo, -2, 3.5\n",
        "ann\t0.5\t1\nbo\t-2\t3.5",
        "id;x;y\nann;0,5;1\nbo;-2;3,5\n",
        "ann;0,5;1,0\nbo;-2,0;3,5\n",
        "2 2\nann 0.5 1 \nbo -2 3.5 \n",
        "ann 0.5 1\nbo -2 3.5\n",
        "x;y;Id\n0.5;1;ann\n;;\n  \n-2;3.5;bo\n",
        "id,x,y,\nann,0.5,1,\nbo,-2,3.5,\n",
    ],
)
def test_other_tools_text_is_read(write, text):
    ids, vectors, _ = read_vectors(write(text, "other.txt"))
    assert (ids.tolist(), vectors.tolist()) == (["ann", "bo"], [[0.5, 1], [-2, 3.5]])


def test_a_first_vector_that_counts_up_is_no_header(write):
    assert read_vectors(write("ann,0,1\nbo,1,0\n")).ids.tolist() == ["ann", "bo"]


def test_a_data_frame_indexed_by_id_is_read(tmp_path):
    pd.DataFrame({"x": [0.5, 1], "y": [2, 3]}, ["ann", "bo"]).to_parquet(tmp_path / "a.parquet")
    ids, vectors, _ = read_vectors(tmp_path / "a.parquet")
    assert (ids.tolist(), vectors.tolist()) == (["ann", "bo"], [[0.5, 2], [1, 3]])


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "", "empty"),
        ("a.csv", "id,x\n", "no vectors"),
        ("a.csv", "id,x\nann,1\nann,2\n", "'ann' repeats"),
        ("a.csv", "id,x\nann,1\nbo,\n", "gap.*'bo'"),
        ("a.csv", "id,x\nann,red\n", "'red'"),
        ("a.csv", "id,x\nann,1\nbo,1,2\n", "bo,1,2"),
        ("a.txt", "3 1\nann 0.5\n", "promises 3"),
        ("a.tsv", "0.5\t1.5\n", "no a.metadata.tsv"),
        ("a.npz", "ann", "zip"),
        ("a.parquet", "id,x\nann,1\n", "Parquet"),
    ],
)
def test_a_bad_vector_file_is_refused(write, name, text, message):
    with pytest.raises(sg.InputError, match=message):
        read_vectors(write(text, name))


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
