"""The setting `text_model`. Tests that need the extra or the model are skipped without them."""

import shutil
import subprocess
import sys
from collections import Counter

import numpy as np
import pandas as pd
import pytest
import torch

import selfgraph as sg
from selfgraph.features import FeatureSet, feature_set
from selfgraph.features.matrices import as_dense
from selfgraph.features.text_encoder import TextEncoder
from selfgraph.sparse import BlockStore

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
TEXTS = [
    "The cat sleeps on a warm sofa",
    "A kitten naps upon the couch",
    "The bank raised interest rates again",
    "Lenders made loans dearer in the spring",
]


@pytest.fixture(scope="module")
def network():
    library = pytest.importorskip("sentence_transformers")
    try:
        return library.SentenceTransformer(MODEL, device="cpu")
    except OSError:
        pytest.skip(f"{MODEL} cannot be downloaded.")


@pytest.fixture(scope="module")
def folder(network, tmp_path_factory):
    path = tmp_path_factory.mktemp("minilm")
    network.save(str(path), create_model_card=False)
    return path


@pytest.fixture
def encoded(network, monkeypatch):
    """How often each text has been given to the model, which is loaded only once."""
    monkeypatch.setattr("sentence_transformers.SentenceTransformer", lambda *_, **__: network)
    counts, encode = Counter(), type(network).encode

    def counting(self, texts, **options):
        counts.update(texts)
        return encode(self, texts, **options)

    monkeypatch.setattr(type(network), "encode", counting)
    return counts


def chain(**columns):
    table = pd.DataFrame(columns)
    edges = pd.DataFrame({"source": table.index[:-1], "target": table.index[1:]})
    return sg.read_graph(edges, table.reset_index(names="id"), types=dict.fromkeys(columns, "text"))


def shop():
    edges = pd.DataFrame({"source": [0, 1, 2, 3, 0], "target": [0, 1, 2, 3, 1]})
    users = pd.DataFrame({"id": range(4), "bio": TEXTS, "age": [31.5, 20.1, 64.2, 40.7]})
    books = pd.DataFrame({"id": range(4), "title": TEXTS[::-1]})
    return sg.read_graph({("user", "read", "book"): edges}, nodes={"user": users, "book": books})


def embedder(text_model=MODEL, method=sg.Embedder, **settings):
    return method(text_model=text_model, dim=8, epochs=1, random_state=0, **settings)


def fitted_features(graph, network):
    encoder = TextEncoder(MODEL, BlockStore.in_memory(graph.n_nodes))
    encoder.network = network
    features = FeatureSet.fit_without_structure(graph, "auto", "auto")
    return features.with_text_model(graph, encoder), encoder


def test_distances_are_the_text_models_and_blanks_stay_missing(network):
    graph = chain(about=[*TEXTS, None, "  "])
    features, encoder = fitted_features(graph, network)
    matrix = as_dense(features.transform(graph, encoder=encoder))
    ours = torch.pdist(torch.tensor(matrix[:4, -features.sentences.width :]))
    theirs = torch.pdist(torch.tensor(network.encode(TEXTS)))
    np.testing.assert_allclose(ours / ours.mean(), theirs / theirs.mean(), atol=1e-4)
    assert not matrix[4:].any()


def test_a_row_does_not_depend_on_the_others(network):
    features, encoder = fitted_features(graph := chain(about=TEXTS), network)
    whole = as_dense(features.transform(graph, encoder=encoder))
    later = chain(about=[TEXTS[2], "many more words " * 400, None])
    np.testing.assert_allclose(as_dense(features.transform(later))[0], whole[2], atol=1e-5)
    assert not as_dense(features.transform(chain(about=[None, None]), encoder=encoder)).any()


def test_blocks_of_rows_give_the_same_matrix_and_encode_nothing_again(
    network, encoded, monkeypatch
):
    graph = chain(about=[f"{text} {number}" for text in TEXTS for number in range(5)] * 3)
    features, encoder = fitted_features(graph, network)
    whole = as_dense(features.transform(graph, encoder=encoder))
    monkeypatch.setattr(feature_set, "_BLOCK_CELLS", 1000)
    in_blocks = features.transform(graph, encoder.store, encoder)
    np.testing.assert_array_equal(as_dense(in_blocks), whole)
    assert [*encoded.values()] == [1] * 20


@pytest.mark.parametrize("method", [sg.Embedder, sg.DGI, sg.MVGRL, sg.GraphBarlowTwins])
@pytest.mark.parametrize("typed", [False, True])
def test_each_distinct_text_is_encoded_once_a_call(method, typed, encoded, capsys):
    graph = shop() if typed else chain(title=TEXTS * 5, about=[*TEXTS[::-1], None] * 4)
    model = embedder(method=method, verbose=True)
    vectors = model.fit_transform(graph)
    assert "also read by the text model" in model.notes(graph)[0]
    assert encoded == Counter(TEXTS)
    np.testing.assert_allclose(model.transform(graph), vectors, atol=1e-3)
    assert encoded == Counter(TEXTS * 2)
    assert "Loading" not in capsys.readouterr().err


def test_each_type_has_its_own_block(network):
    features, encoder = fitted_features(graph := shop(), network)
    matrix = as_dense(features.transform(graph, encoder=encoder))
    groups = features.groups(graph)
    blocks = np.split(matrix, np.cumsum([group.width for group in groups])[:-1], axis=1)
    assert [group.name for group in groups[-2:]] == [
        "user.bio (text model)",
        "book.title (text model)",
    ]
    for group, block in zip(groups[-2:], blocks[-2:], strict=True):
        assert (block.any(axis=1) == (graph.node_types == group.node_type)).all()


def test_the_file_pins_the_name_and_revision(folder, tmp_path):
    graph, model = chain(about=TEXTS), embedder()
    random_state = torch.get_rng_state()
    vectors = model.fit_transform(graph)
    assert torch.equal(random_state, torch.get_rng_state())
    model.save(tmp_path / "model")
    loaded = sg.load(tmp_path / "model")
    assert loaded.text_model == loaded.features_.sentences.model == MODEL
    assert len(loaded.features_.sentences.revision) == 40
    np.testing.assert_allclose(loaded.transform(graph), vectors, atol=1e-4)
    for other in ("sentence-transformers/all-MiniLM-L12-v2", folder):
        with pytest.raises(sg.InputError, match=r"fitted with the text model .* at revision"):
            loaded.set_params(text_model=other).transform(graph)


def test_the_recorded_revision_is_the_one_that_is_loaded(network, monkeypatch):
    def gone(name, **options):
        assert options == {"device": "cpu", "revision": "a" * 40}
        raise OSError

    monkeypatch.setattr("sentence_transformers.SentenceTransformer", gone)
    encoder = TextEncoder(MODEL, BlockStore.in_memory(0))
    encoder.require(MODEL, "a" * 40)
    with pytest.raises(sg.InputError, match="cannot be loaded at revision aaa") as caught:
        _ = encoder.network
    assert isinstance(caught.value.__cause__, OSError)


def test_a_folder_may_move_but_not_change(folder, tmp_path):
    graph, first, second = chain(about=TEXTS), tmp_path / "first", tmp_path / "second"
    model = embedder(shutil.copytree(folder, first))
    vectors = model.fit_transform(graph)
    model.save(tmp_path / "model")
    loaded = sg.load(tmp_path / "model")
    first.rename(second)
    with pytest.raises(sg.InputError, match="not a folder with those weights"):
        loaded.transform(graph)
    loaded.set_params(text_model=second)
    np.testing.assert_allclose(loaded.transform(graph), vectors, atol=1e-4)
    with (second / "model.safetensors").open("r+b") as file:
        file.seek(-4, 2)
        file.write(b"else")
    with pytest.raises(sg.InputError, match="not a folder with those weights"):
        loaded.transform(graph)


@pytest.mark.parametrize("name", ["", "no/such/folder"])
def test_an_unknown_model_is_refused(name, network, tmp_path):
    with pytest.raises(sg.InputError, match="cannot be loaded: `text_model=` takes"):
        embedder(tmp_path / name).fit(chain(about=TEXTS))


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    with pytest.raises(sg.InputError, match=r"pip install '\.\[text\]'"):
        embedder().fit(chain(about=TEXTS))


@pytest.mark.parametrize("features", [None, np.eye(4), pd.DataFrame({"age": [1.5, 7, 3, 2]})])
def test_a_graph_without_text_is_refused(features):
    with pytest.raises(sg.InputError, match="needs a text column"):
        embedder().fit(sg.Graph(np.eye(4, k=1), features))


@pytest.mark.parametrize("value", ["", 3, True])
def test_the_setting_must_be_a_name(value):
    with pytest.raises(sg.InputError, match="must be a model's name or folder"):
        embedder(value).check()


def test_a_model_that_was_fitted_without_one_takes_none():
    model = embedder(None).fit(graph := chain(about=TEXTS))
    with pytest.raises(sg.InputError, match="fitted without a text model"):
        model.set_params(text_model=MODEL).transform(graph)


def test_the_summary_offers_the_option_for_prose_only(capsys):
    graph = chain(about=TEXTS, name=["Ann Lee", "Bo Lee", "Ann Cruz", "Di Cruz"])
    model = embedder(None, verbose=True).fit(graph)
    assert "prose in 'about', which `text_model=`" in model.notes(graph)[-1]
    assert model.notes(graph)[-1] in capsys.readouterr().err


def test_the_default_does_not_import_the_library():
    code = f"""
import sys, numpy, pandas, selfgraph as sg
graph = sg.Graph(numpy.eye(4, k=1), pandas.DataFrame({{"about": {TEXTS}}}))
sg.Embedder(epochs=0, verbose=True).fit(graph).transform(graph)
assert not {{"sentence_transformers", "transformers", "huggingface_hub"}} & {{*sys.modules}}
"""
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)


def test_new_nodes_and_refits_use_the_text_model(network):
    titles = [
        f"A {size} {thing} for sale"
        for size in ("big", "small", "new")
        for thing in ("dog", "car", "van", "cat")
    ]
    graph = chain(title=titles)
    first = sg.DGI(dim=8, epochs=1, text_model=MODEL, random_state=0).fit(graph)
    model = sg.DGI().fit(graph, previous=first)
    vector = model.online(graph.subgraph(range(11))).embed([10], {"title": titles[11]})
    assert vector == pytest.approx(model.transform(graph)[11], abs=1e-4)
