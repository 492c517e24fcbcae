"""The model file's explicit state, its migrations, and the default model's list of stages."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from graphs import from_edges, molecules, random_graph
from numpy.testing import assert_allclose
from safetensors.numpy import load_file, save_file

import selfgraph as sg
from selfgraph.features.state import Saved, saved_as
from selfgraph.memory import mapping_of
from selfgraph.methods.embedder import recipe
from selfgraph.methods.embedder.nodes import Diffused
from selfgraph.methods.embedder.stages import Stage
from selfgraph.methods.migrations import FORMAT

MODELS = Path(__file__).parents[1] / "models"


def description_in(path):
    return json.loads(load_file(path)["description"].tobytes())


def rewritten(source, target, description, version):
    arrays = load_file(source)
    arrays["description"] = np.frombuffer(json.dumps(description).encode(), np.uint8)
    save_file(arrays, target, {"selfgraph_format": str(version)})
    return target


def test_only_marked_fields_are_saved_and_under_their_keys():
    @dataclass
    class Part(Saved, kind="example part"):
        renamed: int = saved_as("size")
        cache: str = ""

    class Unnamed(Part):
        pass

    assert Part(3, "full").state() == {"kind": "example part", "size": 3}
    assert Saved.from_state({"kind": "example part", "size": 3}) == Part(3)
    with pytest.raises(TypeError, match="Unnamed needs a `kind`"):
        Unnamed(3).state()


def test_columns_may_be_named_like_the_files_keys(tmp_path):
    frame = pd.DataFrame({"kind": ["table", "text"] * 15, "a.0": np.arange(30) / 7})
    graph, model = sg.Graph(random_graph().adjacency, frame), sg.Embedder(dim=4, epochs=1)
    vectors = model.fit_transform(graph)
    model.save(tmp_path / "model")
    assert_allclose(sg.load(tmp_path / "model").transform(graph), vectors, atol=1e-5)


@pytest.mark.parametrize("data", [random_graph(), molecules()], ids=["graph", "collection"])
def test_a_saved_model_does_not_depend_on_the_recipe(data, tmp_path, monkeypatch):
    model = sg.Embedder(dim=4, epochs=1)
    vectors = model.fit_transform(data)
    model.save(tmp_path / "model")
    monkeypatch.delattr(recipe, "node_stages")
    monkeypatch.delattr(recipe, "graph_stages")
    assert_allclose(sg.load(tmp_path / "model").transform(data), vectors, atol=1e-5)


@dataclass(eq=False)
class Squared(Stage, kind="example squared"):
    source: str = saved_as("source")

    def transform(self, data):
        block = data.blocks[self.source]
        return lambda rows: block(rows).square()


def test_a_new_block_is_a_stage_and_a_weight(tmp_path, monkeypatch):
    def feature_stages(*given, usual=recipe._feature_stages):
        yield from usual(*given)
        yield Squared("squared", "own"), 0
        yield Diffused("new", "squared", alpha=0.5), 2

    graph, model = random_graph(), sg.Embedder(dim=4, epochs=1, random_state=0)
    before = model.fit_transform(graph)
    monkeypatch.setattr(recipe, "_feature_stages", feature_stages)
    after = model.fit_transform(graph)
    assert not np.allclose(after, before, atol=0.01)
    model.save(tmp_path / "model")
    assert (
        description_in(tmp_path / "model")["architecture"]["node_stages"][-4]["weights"]["new"] == 2
    )
    assert_allclose(sg.load(tmp_path / "model").transform(graph), after, atol=1e-5)


def test_the_categories_of_format_1_are_matched_exactly(tmp_path):
    source = MODELS / "1-gbt-table.model"
    description = description_in(source)
    description["features"][1]["values"]["kind"] = ["a", "A", "1"]
    features = sg.load(rewritten(source, tmp_path / "model", description, 1)).features_

    def indicators(cells):
        frame = pd.DataFrame({"size": 1.0, "kind": cells})
        return features.transform(from_edges(len(frame), [], frame))[:, 1:].tolist()

    assert indicators(["A", "a", "yes", None]) == [[0, 1, 0], [1, 0, 0], [0, 0, 0], [0, 0, 0]]
    assert indicators([1.0, np.nan]) == [[0, 0, 1], [0, 0, 0]]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        ({"kind": "unheard of"}, "unknown kind 'unheard of'"),
        ({"kind": "task"}, "damaged"),
        ({"parts": None}, "damaged"),
    ],
)
def test_a_damaged_description_is_an_input_error(damage, message, tmp_path):
    sg.DGI(dim=4, epochs=0).fit(random_graph()).save(path := tmp_path / "model")
    description = description_in(path)
    description["features"] |= damage
    with pytest.raises(sg.InputError, match=message):
        sg.load(rewritten(path, tmp_path / "damaged", description, FORMAT))


def test_large_arrays_are_mapped_from_a_copy(tmp_path, monkeypatch):
    graph = random_graph(200).undirected()
    model = sg.Embedder(dim=8, epochs=1, random_state=0).fit(graph)
    model.save(path := tmp_path / "model")
    monkeypatch.setattr("selfgraph.methods.array_file._MAX_LOADED_BYTES", 1000)
    loaded = sg.load(path)
    path.write_bytes(b"")
    assert mapping_of(loaded.features_.positional.vectors) is not None
    np.testing.assert_array_equal(loaded.transform(graph), model.transform(graph))
