"""What `cluster` says of each group."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import selfgraph as sg

SIDE = np.repeat([0, 1], [120, 80])


def described(features=None, groups=SIDE, **keywords):
    graph = sg.Graph(sparse.csr_array((len(groups),) * 2), features, **keywords)
    return sg.cluster(np.eye(groups.max() + 1)[groups], graph).attrs["clusters"]


def column(others, own):
    return [others[row % len(others)] for row in range(120)] + [
        own[row % len(own)] for row in range(80)
    ]


@pytest.mark.parametrize(
    ("others", "own", "trait"),
    [
        (["Rome"] * 9 + ["Oslo"], ["Oslo", "OSLO", "Oslo", "Bern"], "x: Oslo (75%, against 10%)"),
        (["Rome"], ["Oslo", None], "x: Oslo (100%, against 0%)"),
        (["a|b", "b|c"], ["Jazz|a", "Jazz|b", "Jazz|c"], "x: Jazz (100%, against 0%)"),
        ([[1, 2], [3]], [[7, 2], [7]], "x: 7 (100%, against 0%)"),
        ([10, 11, 60, 70], [18, 20, 25], "x: 18 to 25 (100%, against 0%)"),
        ([1990, 1995], [2000, 2004], "x: 2000 to 2004 (100%, against 0%)"),
        ([0.5, 0.7], [2e-5, 3e-5], "x: 2e-05 to 3e-05 (100%, against 0%)"),
        ([1, 2], [25_000, 1_200_000], "x: 25,000 to 1,200,000 (100%, against 0%)"),
        ([False], [True], "x: 1 (100%, against 0%)"),
        (
            ["2020-01-01"],
            ["2024-03-01", "2024-05-31"],
            "x: 2024-03-01 to 2024-05-31 (100%, against 0%)",
        ),
        (
            ["We study the soil of a field", "We study the rain on a field"],
            ["We study the neural network café", "We study the Neural code at last"],
            "words in x: neural, network, café, code",
        ),
    ],
)
def test_each_type_of_column_gives_a_trait(others, own, trait):
    assert described(pd.DataFrame({"x": column(others, own)}))[1]["traits"][0] == trait


@pytest.mark.parametrize(
    ("labels", "trait"),
    [
        (np.array(["art", "sport"])[SIDE], "label: sport (100%, against 0%)"),
        (np.array(column([0.5, 0.75], [1.5, 2.25])), "label: 1.5 to 2.25 (100%, against 0%)"),
        (np.array(column(["a", "b"], ["a;c", "b;c", "c"])), "label: c (100%, against 0%)"),
        (np.eye(2)[SIDE], "label: 1 (100%, against 0%)"),
    ],
)
def test_labels_give_traits(labels, trait):
    assert described(labels=labels)[1]["traits"][0] == trait


def test_a_matrix_is_described_by_its_column_numbers():
    words = np.eye(5)[SIDE + 2]
    assert described(sparse.csr_array(words))[1]["traits"] == ["features: 3"]
    assert described(1 + words)[1]["traits"][0] == "features 2: 1 (100%, against 0%)"


def test_the_most_telling_comes_first():
    frame = pd.DataFrame({"weak": column(["no way"], ["no way", "maybe"]), "strong": SIDE})
    group = described(frame)[1]
    assert [trait.partition(":")[0] for trait in group["traits"]] == ["strong", "weak"]
    assert group["summary"].startswith("80 nodes, such as 120, 121, 122; strong: 1 (100%")


@pytest.mark.parametrize("seed", range(3))
def test_noise_has_no_traits(seed):
    random = np.random.default_rng(seed)
    words = [f"word{number}" for number in range(300)]
    frame = pd.DataFrame(random.normal(size=(600, 10))).add_prefix("x")
    frame["town"] = random.choice(words[:30], 600)
    frame["text"] = [" ".join(random.choice(words, 12)) for _ in range(600)]
    frame["day"] = pd.to_datetime(random.integers(10_000, size=600), unit="D")
    groups = described(frame, random.integers(20, size=600), labels=random.integers(4, size=600))
    assert [group["traits"] for group in groups] == [[]] * 20


def test_typical_members_are_nearest_the_middle_and_have_names():
    angles = np.array([-0.3, 0.3, 0.01, -0.1, 0.2, -0.15])
    frame = pd.DataFrame({"name": ["Al", "Bo", "Cy", None, "Ed", "Flo"]})
    graph = sg.Graph(np.zeros((6, 6)), frame, ids=[*"abcdef"])
    (group,) = sg.cluster(np.c_[np.cos(angles), np.sin(angles)], graph, clusters=1).attrs[
        "clusters"
    ]
    assert group["members"] == ["c", "d", "f", "e", "a"]
    assert group["names"] == ["Cy", "d", "Flo", "Ed", "Al"]


def test_a_matrix_beside_a_table_comes_last():
    nodes = pd.DataFrame({"id": range(200), "town": column(["Rome"], ["Oslo", "Rome"])})
    edges = pd.DataFrame({"source": range(199), "target": range(1, 200)})
    graph = sg.read_graph(edges, nodes, features=sparse.csr_array(np.eye(5)[SIDE + 2]))
    traits = sg.cluster(np.eye(2)[SIDE], graph, clusters=2).attrs["clusters"][1]["traits"]
    assert traits == ["town: Oslo (50%, against 0%)", "features: 3"]


def test_many_flags_are_listed_by_name():
    flags = pd.DataFrame(np.eye(40)[SIDE + 2]).add_prefix("w")
    assert described(flags)[1]["traits"] == ["columns: w3"]
