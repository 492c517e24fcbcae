"""Money, percentages and flags mean the same in any spelling, as features and as labels."""

import numpy as np
import pandas as pd
import pytest
from graphs import fitted_table
from numpy.testing import assert_allclose

import selfgraph as sg
from selfgraph.evaluation.checks.inputs import match_labels
from selfgraph.features.matrices import as_dense
from selfgraph.index import NodeIndex

PERCENTAGES = [f"{n % 12}%" for n in range(60)]
PRICES = [f"${n % 12},000.50" for n in range(1, 12)] * 5
DATES = [f"2024-01-{1 + n % 9:02}" for n in range(60)]


@pytest.fixture
def saved(write):
    def saved(cells, separator=","):
        frame = pd.DataFrame({"id": range(len(cells)), "x": cells})
        return write(frame.to_csv(index=False, sep=separator), "nodes.csv")

    return saved


@pytest.fixture
def read(write, saved):
    return lambda *column: sg.read_graph(write("from,to\n0,1\n"), saved(*column)).features


def encoded(fitted, later):
    return as_dense(fitted_table(fitted).encode(later))


@pytest.mark.parametrize("separator", ",;")
@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["12%", "7.5 %", "-3%", "0", "(4%)"], [0.12, 0.075, -0.03, 0, -0.04]),
        (["12,5%", "7%", "n/a", "150%"], [0.125, 0.07, np.nan, 1.5]),
        (["$1,003.98", "($1,200.00)", " $-   ", "$ (5.00)", "-$2"], [1003.98, -1200, 0, -5, -2]),
        (["$1,200", "$950", "US$3", "2,000.5"], [1200, 950, 3, 2000.5]),
        (["1.200,50 €", "1.300 €", "- €", "-7\N{NO-BREAK SPACE}€"], [1200.5, 1300, 0, -7]),
        (["1,200.00", "(35.50)", "-", "8"], [1200, -35.5, np.nan, 8]),
    ],
)
def test_features_and_labels_are_the_numbers_that_a_sheet_holds(
    read, saved, cells, numbers, separator
):
    text, plain = read(cells, separator), pd.DataFrame({"x": numbers})
    for fitted, later in (text, text), (text, plain), (plain, text):
        assert_allclose(encoded(fitted, later), encoded(plain, plain), atol=1e-6)
    labels, _ = match_labels(saved(cells, separator), NodeIndex(np.arange(len(cells))))
    assert_allclose(labels["x"], numbers)


@pytest.mark.parametrize(
    ("cells", "stray"),
    [(PERCENTAGES, "#DIV/0!"), (PRICES, "#VALUE!"), (PRICES, "Free"), (DATES, "TBD")],
)
def test_a_stray_word_is_named(read, cells, stray):
    cells = [cells[0], stray, *cells]
    with pytest.raises(sg.InputError, match=f"nodes.csv, line 3, has '{stray}' among .*`drop=`"):
        read(cells)
    with pytest.raises(sg.InputError, match=stray):
        fitted_table(pd.DataFrame({"x": cells}))


@pytest.mark.parametrize(
    ("cells", "message"),
    [(["5%", "15", "8%"], "15 or 0.15"), (["1,200 €", "950 €"], "1200 or 1.2")],
)
def test_a_number_with_two_readings_is_refused(read, saved, cells, message):
    with pytest.raises(sg.InputError, match=message):
        fitted_table(read(cells))
    with pytest.raises(sg.InputError, match=f"line .*{message}"):
        match_labels(saved(cells), NodeIndex(np.arange(len(cells))))


def test_pairs_in_brackets_are_no_debts(read):
    assert read(["(1,2)", "(3,4)"])["x"].tolist() == ["(1,2)", "(3,4)"]


@pytest.mark.parametrize("other", ["", "maybe"])
def test_yes_and_no_mean_the_same_in_any_spelling(read, other):
    spellings = ("Y", "N"), ("TRUE", "FALSE"), ("yes", "No"), ("t", "f")
    tables = [read([yes, no, no, other] * 3) for yes, no in spellings]
    for fitted in tables:
        for later in tables:
            assert_allclose(encoded(fitted, later), encoded(fitted, fitted))
    assert len(np.unique(encoded(tables[0], tables[1]), axis=0)) == 3


def test_other_initials_are_no_flags(read):
    assert not encoded(read(["C", "N", "O"]), read(["F", "F"])).any()
    assert not encoded(read(["M", "F"]), read(["N", "N"])).any()


@pytest.mark.parametrize(
    ("fitted", "later", "message"),
    [
        ([1, 5, 5], [None, None], "'x' with no value that the model can use"),
        (["red", "blue"], ["rot", "blau"], "'x' with no value that the model can use"),
        ([n % 12 for n in range(60)], PERCENTAGES, "'x' far from the fitted values"),
        (PERCENTAGES, [n % 12 for n in range(60)], "'x' far from the fitted values"),
    ],
)
def test_a_column_that_has_stopped_working_is_named(read, fitted, later, message):
    table = fitted_table(read(fitted))
    assert table.summary(read(fitted)) in ("'x' as number", "'x' as category")
    assert message in table.summary(read(later))


def test_money_is_a_quantity_to_score():
    vectors = np.random.default_rng(0).normal(size=(60, 4))
    amounts = (vectors[:, 0] * 1000 + 5000).round(2)
    result = sg.evaluate(vectors, [f"${amount:,.2f}" for amount in amounts], seeds=1)
    assert_allclose(result["score"], sg.evaluate(vectors, amounts, seeds=1)["score"])


@pytest.mark.parametrize(
    ("cells", "task"), [(["5.1", "6.2", "4.4", "7"], None), (["5", "6"] * 9, "regression")]
)
def test_a_censored_label_is_named(saved, cells, task):
    vectors = pd.DataFrame(np.eye(len(cells) + 1)).rename_axis("id")
    with pytest.raises(sg.InputError, match="has '<4'"):
        sg.evaluate(vectors, saved([*cells, "<4"]), task=task)
