"""What molecules' columns hold, and what the default model's vectors keep of them."""

from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose

import selfgraph as sg
from selfgraph.evaluation import subtree_features

Chem = pytest.importorskip("rdkit.Chem")
Descriptors = pytest.importorskip("rdkit.Chem.Descriptors")

PLAIN = [
    "".join(parts)
    for parts in product(
        ["C", "OCC", "NC(=O)", "ClCCC", "OC(=O)C"],
        ["c1ccccc1", "C1CC1", "c1ncccc1", "CCC"],
        ["N", "OC", "C#N"],
    )
]
STEREO = [
    *("N[C@@H](C)C(=O)O", "N[C@H](C)C(=O)O", "C[C@H](O)[C@H](N)CC", "C[C@@H](O)[C@@H](N)CC"),
    *("C/C=C/CO", "C/C=C\\CO", "C[C@H]1CC[C@@H](O)CC1", "C[C@H]1CC[C@H](O)CC1"),
]
ODD = ["C", "[Na+].[O-]C(=O)c1ccccc1", "C1CC2CCC1CC2", "Cl[Pt](Cl)(N)N", "[2H]OC", "[H][H]"]
ALL = [*PLAIN, *STEREO, *ODD]


def fitted(smiles, dim=48, **settings):
    return sg.Embedder(dim=dim, epochs=2, random_state=0, **settings).fit(smiles)


@pytest.fixture(scope="module")
def model():
    return fitted(ALL)


def test_atoms_and_bonds_have_their_chemistry():
    graph = sg.read_graphs(["N[C@@H](C1CC1)/C=C/C(=O)O"]).graph
    atoms, bonds = graph.features, graph.edges.features
    assert atoms["atom_ring_size"].tolist() == [0, 0, 3, 3, 3, 0, 0, 0, 0, 0]
    assert atoms["atom_chirality"].isin(["R", "S"]).tolist() == [False, True] + [False] * 8
    assert atoms.loc[0, ["atom_donor", "atom_basic"]].tolist() == ["yes", "yes"]
    assert atoms.loc[7, "atom_acidic"] == atoms.loc[8, "atom_acceptor"] == "yes"
    assert atoms["atom_partial_charge"].sum() == pytest.approx(0, abs=1e-5)
    assert (bonds["bond_stereo"] == "E").sum() == 1
    assert (bonds["bond_conjugated"] == "yes").sum() == 4


def test_properties_are_linear_in_the_vectors(model):
    first = np.column_stack([model.transform(ALL)[:, :4], np.ones(len(ALL))]).astype(float)
    for measure in Descriptors.MolLogP, Descriptors.TPSA, Descriptors.MolMR:
        values = [measure(Chem.MolFromSmiles(each)) for each in ALL]
        assert_allclose(first @ np.linalg.lstsq(first, values)[0], values, atol=1e-3)


def test_neither_the_spelling_nor_the_format_matters(model, tmp_path):
    molecules, vectors = [*map(Chem.MolFromSmiles, ALL)], model.transform(ALL)
    for seed in 1, 2, 3:
        spelled = [Chem.MolToRandomSmilesVect(each, 1, seed)[0] for each in molecules]
        assert_allclose(model.transform(spelled), vectors, atol=1e-4)
    assert_allclose(model.transform([*map(Chem.AddHs, molecules)]), vectors, atol=1e-4)
    with Chem.SDWriter(path := str(tmp_path / "all.sdf")) as writer:
        for each in molecules:
            writer.write(each)
    assert_allclose(model.transform(sg.read_graphs(path)), vectors, atol=1e-4)
    assert_allclose(model.transform([*Chem.SDMolSupplier(path)]), vectors, atol=1e-4)


def test_stereoisomers_differ(model):
    vectors = model.transform(STEREO)
    assert (np.linalg.norm(vectors[::2] - vectors[1::2], axis=1) > 0.01).all()


@pytest.mark.filterwarnings("ignore:Every value")
def test_mirror_images_differ_though_the_fit_had_none():
    vectors = fitted(PLAIN, dim=8).transform(STEREO[:4])
    assert (np.linalg.norm(vectors[::2] - vectors[1::2], axis=1) > 0.001).all()


def test_a_saved_model_and_a_prepared_collection_give_the_same_vectors(model, tmp_path):
    model.save(tmp_path / "model")
    sg.io.prepare(sg.read_graphs(ALL), tmp_path / "prepared")
    data = sg.read_graphs(tmp_path / "prepared")
    assert data[3:5].graph.graphs.smiles.tolist() == ALL[3:5]
    assert_allclose(sg.load(tmp_path / "model").transform(data), model.transform(ALL), atol=1e-5)


def test_subtrees_start_from_categories_and_ignore_numbers():
    data = sg.read_graphs(ALL).graph
    noise = np.random.default_rng(0).random(data.n_nodes)
    noisy = data.replace(features_by_type={None: data.features.assign(atom_logp=noise)})
    assert_allclose(subtree_features(noisy), subtree_features(data))


@pytest.mark.parametrize("dim", [1, 3, 20])
@pytest.mark.parametrize("drop", [[], ["atom_logp", "atom_element", "atom_aromatic"]])
def test_any_width_and_dropped_columns(dim, drop):
    data = sg.read_graphs(PLAIN[:8], drop=drop)
    vectors = fitted(data, dim).transform(data)
    assert (vectors.shape, np.isfinite(vectors).all()) == ((8, dim), True)


def test_a_model_of_degrees_reads_no_chemistry():
    vectors = fitted(PLAIN, features="degrees").transform(["CCO", "CCN", "CC(C)C"])
    assert_allclose(vectors[0], vectors[1], atol=1e-5)
