"""Each kind of node column, and the edges' columns."""

import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from graphs import fitted_table, from_edges, random_graph, with_edge_columns
from numpy.testing import assert_allclose
from scipy import sparse

import selfgraph as sg
from selfgraph.features import FeatureSet, GivenFeatures
from selfgraph.features.columns import TableEncoder
from selfgraph.features.matrices import as_dense

SIZE = 120
WORDS = np.array(["red", "green", "blue", "fast", "slow", "old", "new", "cat", "dog", "owl"])
DAYS = pd.Series(pd.date_range("2019-12-25", periods=40, freq="11D"))


def people():
    random = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "serial": np.arange(SIZE) + 5000,
            "income": random.lognormal(10, 1.5, SIZE).round(2),
            "age": random.integers(18, 80, SIZE),
            "country": random.choice(["NA", "New Zealand", "Peru"], SIZE),
            "member": random.random(SIZE) < 0.3,
            "joined": pd.to_datetime(random.integers(17000, 19000, SIZE), unit="D"),
            "bio": [f"A {' '.join(random.choice(WORDS, 5))}, I say." for _ in range(SIZE)],
            "tags": [list(random.choice(WORDS, 1 + row % 3, False)) for row in range(SIZE)],
            "taste": list(random.normal(size=(SIZE, 40))),
            "mail": [f"user{row}@example.com" for row in range(SIZE)],
            "note": None,
        }
    )


def linked(frame):
    return sg.Graph(random_graph(len(frame)).adjacency, frame)


def table_of(cells):
    return fitted_table(pd.DataFrame({"x": cells}))


def encoded(cells, later=None):
    frame = pd.DataFrame({"x": cells if later is None else later})
    return as_dense(table_of(cells).encode(frame))


def summary(cells):
    table = table_of(cells)
    return table.summary(pd.DataFrame({"x": cells}))


def arrow(cells, kind):
    return pd.arrays.ArrowExtensionArray(pa.array(cells, kind))


def test_the_summary_gives_each_columns_kind():
    features = FeatureSet.fit(graph := linked(people()), "auto", "auto")
    assert features.describe(graph) == (
        "Features: 'income' as skewed number; 'age' as number; 'member' as flag; "
        "'country' as category; 'joined' as date; 'bio' as text; 'tags' as tags; "
        "'taste' as vector of 40; 'serial' left out as serial numbers; "
        "'mail' left out as identifiers; 'note' left out as blank."
    )
    assert features.columns == list(people().columns[1:-2])


def test_no_column_drowns_the_others():
    frame = people()
    table = fitted_table(frame)
    whole = as_dense(table.encode(frame))
    for name in table.columns:
        without = as_dense(table.encode(frame.assign(**{name: None})))
        assert np.square(whole - without).sum(axis=1).mean() == pytest.approx(1 / 8, rel=0.1)


@pytest.mark.parametrize("method", [sg.DGI, sg.MVGRL, sg.GraphBarlowTwins])
def test_units_gaps_new_values_and_column_order(method, tmp_path):
    def fit(frame):
        return method(dim=8, epochs=2, random_state=0, precision="fp32").fit(linked(frame))

    frame = people().mask(np.random.default_rng(0).random(people().shape) < 0.1)
    cents = frame.assign(income=frame["income"] * 100)
    fit(frame).save(tmp_path / "model")
    model = sg.load(tmp_path / "model")
    vectors = model.transform(linked(frame))
    assert_allclose(fit(cents).transform(linked(cents)), vectors, atol=1e-4)
    assert_allclose(model.transform(linked(frame.iloc[:, :0:-1])), vectors, atol=1e-6)
    later = model.transform(linked(frame.assign(country="Chad", age=None, bio="unheard")))
    assert later.shape == vectors.shape
    assert np.isfinite(later).all()


def test_a_row_is_encoded_alone_as_among_others():
    frame = people().mask(np.random.default_rng(0).random(people().shape) < 0.2)
    saved = TableEncoder.from_state(fitted_table(frame).state())
    singly = [as_dense(saved.encode(frame[row : row + 1])) for row in range(12)]
    assert_allclose(np.vstack(singly), as_dense(saved.encode(frame))[:12], atol=1e-6)


def test_the_hash_seed_does_not_matter(capsys):
    code = (
        "import pandas as pd; import selfgraph as sg; from selfgraph.features import FeatureSet;"
        "tags = [set(word) for word in 'the quick brown fox jumps over a lazy dog'.split()];"
        "frame = pd.DataFrame({'tags': tags, 'b': list('abcabcabc'), 'c': 1, 'd': range(9)});"
        "print(FeatureSet.fit(sg.Graph([[0] * 9] * 9, frame), 'given', 'auto').state())"
    )
    environment = os.environ | {"PYTHONHASHSEED": "271828"}  # This process has another.
    printed = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
    exec(code, {})
    assert capsys.readouterr().out == printed != ""


@pytest.mark.parametrize("name", ["income", "age"])
def test_an_outlier_leaves_the_other_numbers_alone(name):
    clean = people()[name].to_numpy(float)
    assert_allclose(encoded(np.append(clean, 1e15))[:-1], encoded(clean), atol=0.15)
    assert_allclose(encoded(clean * 1e-9 + 3e-7), encoded(clean), atol=1e-4)
    assert 0.5 < np.ptp(np.quantile(encoded(clean), [0.1, 0.5])) < 2


@pytest.mark.parametrize(
    "spellings",
    [
        [
            [True, False, None, False],
            ["Yes", "no", "", "NO"],
            pd.array([1, 0, None, 0], "Int8"),
            arrow([True, False, None, False], pa.bool_()),
        ],
        [
            [1200, 5.5, None, 40],
            ["1200", " 5.5", "n/a", "4e1"],
            ["$1,200", "$5.50", "-", "$40"],
            pd.to_timedelta([1200, 5.5, None, 40], "h"),
        ],
        [
            ["Zürich", "La Paz", None, "Zürich"] * 3,
            ["ZU\N{COMBINING DIAERESIS}RICH", " la  paz", "", "zürich "] * 3,
            pd.Categorical(["Zürich", "La Paz", None, "ZÜRICH"] * 3),
        ],
        [
            [["a b", "c"], ["c"], None, ["d", "a b"], []],
            [{"a b", "c"}, ("c",), np.nan, np.array(["d", "a b"]), []],
            [["a b", "c"], "['c']", None, ["d", "a b"], []],
            arrow([["a b", "c"], ["c"], None, ["d", "a b"], []], pa.list_(pa.string())),
            ["a b|c", "c", None, "d|a b", ""],
            ["A b; c;", "C", None, "d; a b", ""],
            ["a b, c", "c", None, "d, a b", ""],
            ["['a b', 'c']", '["c"]', None, "['d' 'a b']", "[]"],
            ['{"a b",c}', "{c}", None, '{d,"a b"}', "{}"],
        ],
        [
            [[3, 17], [17], None, [5, 3]],
            arrow([[3, 17], [17], None, [5, 3]], pa.large_list(pa.int32())),
            ["[3, 17]", "[17]", None, "[5, 3]"],
            ["3|17", "17", None, "5|3"],
            ["[ 3 17]", "[17]", None, "[5 3]"],
        ],
        [
            [[0.5, 2], [1, -1], None, [0.5, 2]],
            arrow([[0.5, 2], [1, -1], None, [0.5, 2]], pa.list_(pa.float32(), 2)),
            ["[0.5, 2]", "[1,-1]", "[]", "[.5, 2.0]"],
            ["[ 5.e-01  2.]", "[ 1.\n -1. ]", None, "[0.5 2]"],
            ["0.5 2", "1 -1", "NA", "0.5 2"],
            ["(0.5, 2)", "(1, -1)", "", "(0.5, 2)"],
        ],
    ],
    ids=["flags", "numbers", "categories", "tags", "integer tags", "vectors"],
)
def test_spellings_agree_at_fit_and_later(spellings):
    expected = encoded(first := spellings[0])
    assert not expected[2].any()
    assert not np.allclose(expected[0], expected[1])
    for cells in spellings[1:]:
        assert_allclose(encoded(cells), expected, atol=1e-6, err_msg=str(cells))
        if getattr(cells, "dtype", np.dtype(int)).kind != "m":
            assert_allclose(encoded(first, cells), expected, atol=1e-6, err_msg=str(cells))


@pytest.mark.parametrize(
    "form",
    [
        *("%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d-%m-%Y", "%Y%m%d"),
        *("%d %b %Y", "%B %d, %Y", "%d-%b-%y", "%a, %d %b %Y 00:00:00 GMT", "%Y年%m月%d日"),
        *("%Y-%m-%dT02:00:00+02:00", "%m/%d/%Y 12:00 AM", "%a %b %d 00:00:00 +0000 %Y"),
        *("%A, %B %dth, %Y 12:00 AM", "%d %b %Y 05:30:00 +0530", "%d %b %Y 00:00:00.000"),
    ],
)
def test_dates_agree_however_spelled(form):
    assert_allclose(encoded(DAYS.dt.strftime(form)), encoded(DAYS), atol=1e-6)
    assert_allclose(encoded(DAYS, DAYS.dt.strftime(form)), encoded(DAYS), atol=1e-6)


def test_dates_agree_whatever_their_type():
    compact = DAYS.dt.strftime("%Y%m%d").astype(float)
    zoned = DAYS.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")
    for same in (DAYS.dt.date, arrow(DAYS.dt.date, pa.date32()), zoned, compact):
        assert_allclose(encoded(same), encoded(DAYS), atol=1e-6)


def test_the_order_of_day_and_month_is_never_guessed():
    with pytest.raises(sg.InputError, match=r"'01/02/2020' in 'x'.*day or the month first"):
        table_of(["03/03/2020", "01/02/2020"])
    day_first = DAYS.dt.strftime("%d/%m/%Y")
    assert_allclose(encoded(day_first, ["01/02/2020"]), encoded(DAYS, ["2020-02-01"]))
    with pytest.raises(sg.InputError, match=r"'02/25/2020'.*day first"):
        encoded(day_first, ["02/25/2020"])


@pytest.mark.parametrize(
    "texts",
    [
        ["Red wine, please!", "a RED WINE glass", "Green tea please", "hot green tea"],
        ["красное вино", "Красное сухое вино", "зелёный чай", "горячий зелёный чай"],
        ["北京大学图书馆", "北京大学医院", "上海火车站", "上海新火车站"],
        ["ラーメンが好き", "東京のﾗｰﾒﾝ", "ねこカフェ", "かわいいねこ"],
        ["लाल किताब", "नई लाल किताब", "हरी चाय", "गरम हरी चाय"],
    ],
)
def test_texts_that_share_words_are_near(texts):
    likeness = (rows := encoded(texts)) @ rows.T
    assert "as text" in summary(texts)
    assert min(likeness[0, 1], likeness[2, 3]) > likeness[:2, 2:].max() + 0.2


@pytest.mark.parametrize(
    "cells",
    [
        np.arange(60.0),
        np.random.default_rng(0).choice(100, 60, replace=False),
        [f"{number:05}" for number in range(60)],
        [f"Customer {number}" for number in range(60)],
        [f"{number * 2654435761:x}" for number in range(60)],
        pd.Categorical([f"@ann{number}" for number in range(60)]),
        ["same"] * 60,
        [1] * 59 + [None],
    ],
)
def test_columns_that_say_nothing_give_way_to_structure(cells):
    graph = linked(pd.DataFrame({"x": cells}))
    described = FeatureSet.fit(graph, "auto", "auto").describe(graph)
    assert "structure" in described
    assert "'x' left out as" in described
    with pytest.raises(sg.InputError, match="'x' left out as"):
        FeatureSet.fit(graph, "given", "auto")


def test_a_tick_or_a_blank_tells_nodes_apart():
    for cells in (["x", None] * 10, [1, None] * 10):
        frame = pd.DataFrame({"row": range(20), "tick": cells})
        assert as_dense(fitted_table(frame).encode(frame)).tolist() == [[1], [0]] * 10


def test_a_categorys_width_is_bounded():
    assert encoded([f"c{row % 3000}" for row in range(6000)], ["c1"]).shape == (1, 1024)


def test_a_category_is_known_when_it_is_read_as_a_number():
    cells = ["007", "yes", "maybe", "12"]
    assert_allclose(encoded(cells, [7.0, 1.0, 12.0]), encoded(cells)[[0, 1, 3]])


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([*map(str, np.arange(60) / 7), "lots"], "'lots' among the numbers of 'x'"),
        ([*DAYS.astype(str), "2020-02-31"], "'2020-02-31' among the dates of 'x'"),
        ([[0.5, 1.0]] * 20 + [[0.5]], r"'\[0.5\]' among the vectors of 2"),
        ([[0.5, 1.0], [0.5, np.inf]], "row 1 of column 'x' is infinite"),
        ([1, 2, np.inf], "row 2 of column 'x' is infinite"),
    ],
)
def test_a_bad_cell_is_named(cells, message):
    with pytest.raises(sg.InputError, match=message):
        encoded(cells)


def test_sparse_columns_are_one_block_scaled_as_a_matrix_is():
    ones = (np.random.default_rng(0).random((SIZE, 200)) < 0.03) * 1.0
    ones[:, 7] = 0
    expected = GivenFeatures.of(ones, "auto").apply(ones).toarray()
    frame = pd.DataFrame(ones).rename(columns=str)
    maps = [[(key, 1.0) for key in np.flatnonzero(row)] for row in ones]
    maps = arrow(maps, pa.map_(pa.int32(), pa.float32()))
    assert_allclose(encoded(maps), expected[:, ones.any(axis=0)], atol=1e-6)
    assert_allclose(fitted_table(frame).encode(frame).toarray(), expected)
    frame["age"] = people()["age"]
    rows = fitted_table(frame).encode(frame)
    assert sparse.issparse(rows)
    assert_allclose(rows[:, 1:].toarray() * 2**0.5, expected, atol=1e-6)


def test_a_missing_sparse_vector_is_a_gap():
    maps = arrow([[(7, 1.0)], [(7, 3.0)], None], pa.map_(pa.int32(), pa.float32()))
    assert encoded(maps).tolist() == [[-1], [1], [0]]


def test_a_set_scaling_takes_numbers_and_categories_as_they_are():
    frame = pd.DataFrame({"rank": range(12), "one": 1, "kind": pd.Categorical([0, 1] * 6)})
    assert fitted_table(frame, "none").encode(frame)[3].tolist() == [3, 1, 0, 1]


def bonded(size, edges, kinds, **options):
    ends = np.array(edges, int).reshape(-1, 2).T
    bonds = pd.DataFrame({"bond": pd.Categorical(kinds)})
    atoms = pd.DataFrame({"atom": pd.Categorical(["C" if edges else "O"] * size)})
    return with_edge_columns(from_edges(size, edges, atoms, **options), *ends, bonds)


def test_rings_that_differ_in_bond_type_differ_and_water_needs_no_bonds(tmp_path):
    ring = [(atom, (atom + 1) % 6) for atom in range(6)]
    graphs = [bonded(6, ring, ["single"] * 6), bonded(6, ring, ["aromatic"] * 6), bonded(1, [], [])]
    model = sg.DGI(dim=8, epochs=2, random_state=0)
    vectors = model.fit_transform(graphs)
    assert not np.allclose(vectors[0], vectors[1], atol=1e-3)
    assert (model.features_.columns, model.features_.edge_columns) == (["atom"], ["bond"])
    model.save(tmp_path / "model")
    water = from_edges(1, [], graphs[2].features)
    assert_allclose(sg.load(tmp_path / "model").transform([water]), vectors[2:], atol=1e-5)
    with pytest.raises(sg.InputError, match="edge columns 'bond'"):
        model.transform([from_edges(6, ring, graphs[0].features)])
    assert np.isfinite(model.fit_transform([graphs[2], graphs[2]])).all()
    given = model.set_params(features="given").fit_transform(graphs)
    assert_allclose(given[0], given[1], atol=1e-6)


def pooled(graph):
    return as_dense(FeatureSet.fit(graph, "edges", "auto").transform(graph))


def test_pooling_counts_neighbours_but_not_repeats():
    edges, kinds = [(0, 1), (0, 2), (0, 3), (3, 4)], list("aaba")
    means = np.array([[2 / 3, 1 / 3], [1, 0], [1, 0], [0.5, 0.5], [1, 0], [0, 0]])
    counts = np.log1p([[3], [1], [1], [2], [1], [0]])
    rows = pooled(bonded(6, edges, kinds))
    assert_allclose(rows, means * counts / np.sqrt(np.mean(counts**2)), atol=1e-6)
    assert_allclose(pooled(bonded(6, [*edges, (1, 0), (5, 5)], [*kinds, "a", "b"])), rows)


def test_incoming_and_outgoing_edges_are_pooled_apart():
    rows = pooled(bonded(3, [(0, 1), (1, 2)], list("ab"), directed=True))
    assert (rows > 0).tolist() == [[0, 0, 1, 0], [1, 0, 0, 1], [0, 1, 0, 0]]


@pytest.mark.parametrize(
    ("kind", "later", "share"),
    [
        ("category", [*"xyz"] * 10, "33%"),
        ("category", [*"xz", None, None] * 10, "50%"),
        ("tags", ["x|z", "z|w", "y", "x"] * 10, "25%"),
        ("category", [*"xy"] * 20 + ["z", "z"], None),
        ("category", ["x", None, None] * 10, None),
    ],
)
def test_a_large_share_of_new_values_is_a_problem(kind, later, share):
    table = TableEncoder.fit(pd.DataFrame({"town": [*"xy"] * 5}), {"town": kind})
    problems = table.frame_problems(pd.DataFrame({"town": later}))
    expected = [f"{share} of the values in 'town'"] if share else []
    assert [problem.partition(" are new")[0] for problem in problems] == expected


def test_values_too_rare_for_the_vocabulary_are_not_new():
    frame = pd.DataFrame({"town": np.random.default_rng(0).integers(3000, size=9000).astype(str)})
    assert TableEncoder.fit(frame, {"town": "category"}).frame_problems(frame) == []


def test_a_refit_and_a_transform_warn_of_new_categories():
    ring = sparse.eye_array(30, k=1)
    model = sg.Embedder(dim=8, epochs=0).fit(sg.Graph(ring, pd.DataFrame({"town": [*"xy"] * 15})))
    later = sg.Graph(ring, pd.DataFrame({"town": [*"xyz"] * 10}))
    with pytest.warns(sg.SelfgraphWarning, match="33% of the values in 'town' are new"):
        model.transform(later)
    with pytest.warns(sg.SelfgraphWarning, match="33% of the values in 'town' are new"):
        sg.Embedder().fit(later, previous=model)
