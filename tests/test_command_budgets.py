"""The commands that use vectors or predict links refuse what cannot fit, and do the same otherwise.

`benchmarks/budgets.py` checks the estimates against peaks.
"""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import selfgraph as sg
from selfgraph import memory
from selfgraph.cli.app import main
from selfgraph.errors import BudgetError
from selfgraph.evaluation.common import approximate
from selfgraph.io import read_vectors, vectors_reader, write_vectors
from selfgraph.methods.links import scoring

random = np.random.default_rng(0)
EDGES = pd.DataFrame(random.integers(200, size=(2000, 2)), columns=["source", "target"])
LABELS = pd.DataFrame({"id": range(200), "label": random.integers(3, size=200)})
VECTORS = pd.DataFrame(random.normal(size=(200, 8)), pd.Index(range(200), name="id"))
COMMANDS = {
    "similar": "vectors.parquet --exclude edges.csv",
    "cluster": "vectors.parquet --graph edges.csv --json",
    "evaluate": "vectors.parquet --labels labels.csv",
    "recommend": "edges.csv 5",
    "compare": "edges.csv --method dgi --dim 8 --seeds 1",
}
REFUSAL = r"^This job needs about \S+ GB of memory, but its budget is "


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    """The process seems to hold nothing, so a budget is just what a job's estimates must fit."""
    monkeypatch.setattr(memory, "resident_memory", lambda: 0)
    monkeypatch.chdir(tmp_path)
    EDGES.to_csv("edges.csv", index=False)
    LABELS.to_csv("labels.csv", index=False)
    write_vectors("vectors.parquet", VECTORS.index, VECTORS.to_numpy())


def never(*arguments, **keywords):
    pytest.fail("The work began before it was refused.")


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize(
    ("size", "complaint"),
    [("1MB", "budget is 0.001 GB: raise --memory"), ("lots", "such as '8GB'")],
)
def test_each_command_refuses_a_budget_that_cannot_be_kept(command, size, complaint, capsys):
    assert main(f"{command} {COMMANDS[command]} --memory {size}".split()) == 2
    assert complaint in capsys.readouterr().err


@pytest.mark.parametrize("command", ["similar", "cluster", "evaluate", "recommend"])
def test_a_budget_that_is_enough_changes_nothing(command, capsys):
    printed = []
    for option in ("", "--memory 200MB"):
        assert main(f"{command} {COMMANDS[command]} {option}".split()) == 0
        printed.append(capsys.readouterr())
    assert printed[0] == printed[1]


@pytest.mark.parametrize("suffix", ["parquet", "npz", "csv", "txt"])
def test_vectors_that_cannot_fit_are_refused_by_the_size_of_their_file(suffix, monkeypatch):
    write_vectors(path := f"large.{suffix}", np.arange(4000), random.normal(size=(4000, 200)))
    monkeypatch.setattr("pyarrow.csv.read_csv", never)
    monkeypatch.setattr(np.lib.npyio.NpzFile, "__getitem__", never)
    with pytest.raises(BudgetError, match=REFUSAL), memory.memory_limit("3MB"):
        read_vectors(path)


def test_parquet_is_read_in_batches(monkeypatch):
    monkeypatch.setattr(vectors_reader, "_VALUES_AT_ONCE", 60)
    ids, vectors, _ = read_vectors("vectors.parquet")
    assert_frame_equal(pd.DataFrame(vectors, pd.Index(ids, name="id")), VECTORS.astype("float32"))
    pd.DataFrame({"id": range(40), "embedding": [[1.0]] * 20 + [[1.0, 2]] * 20}).to_parquet(
        "ragged.parquet", row_group_size=20
    )
    with pytest.raises(sg.InputError, match="differ in width"):
        read_vectors("ragged.parquet")


@pytest.mark.parametrize(
    ("work", "job"),
    [
        ("evaluation.checks.neighbors.approximately_nearest", sg.similar),
        ("evaluation.groups.clustering.partition", sg.cluster),
        (
            "evaluation.checks.evaluator.center_and_scale",
            lambda vectors, memory: sg.evaluate(vectors, np.arange(5000) % 3, memory=memory),
        ),
        (
            "methods.links.fitting.PairFeatures",
            lambda vectors, memory: sg.LinkPredictor(memory=memory).fit(EDGES),
        ),
    ],
)
def test_work_that_cannot_fit_is_refused_before_it_begins(work, job, monkeypatch):
    monkeypatch.setattr(f"selfgraph.{work}", never)
    with pytest.raises(BudgetError, match=REFUSAL):
        job(random.normal(size=(5000, 64)), memory="4MB")


def test_an_exact_search_is_offered_if_the_index_cannot_fit(monkeypatch):
    monkeypatch.setattr(approximate, "MIN_ROWS", 100)
    with pytest.raises(BudgetError, match="or use `exact=True`"):
        sg.similar(VECTORS, memory="3MB")
    assert len(sg.similar(VECTORS, memory="3MB", exact=True)) == 2000


def test_rows_that_are_too_many_to_print_can_be_written(capsys):
    command = "similar vectors.parquet --top 199 --memory 10MB"
    assert main(command.split()) == 2
    assert "to a file with -o" in capsys.readouterr().err
    assert main(f"{command} -o out.parquet".split()) == 0


def test_suggestions_that_cannot_fit_are_refused_before_the_fit(monkeypatch, capsys):
    monkeypatch.setattr("selfgraph.methods.links.fitting.PairFeatures", never)
    command = "recommend edges.csv --memory 250MB"
    with pytest.raises(pytest.fail.Exception, match="The work began"):
        main(command.split())
    assert main(f"{command} {'5 ' * 5000} --top 200".split()) == 2
    assert "raise --memory" in capsys.readouterr().err


def test_suggestions_are_the_same_in_smaller_blocks_and_the_budget_is_not_saved(monkeypatch):
    model = sg.LinkPredictor(random_state=0).fit(EDGES)
    expected, blocks, search = model.recommend(top=100, explain=True), [], scoring.Candidates.of
    monkeypatch.setattr(scoring.Candidates, "of", lambda *a: blocks.append(a) or search(*a))
    found = model.set_params(memory="100MB").recommend(top=100, explain=True)
    assert_frame_equal(found, expected, atol=1e-6)
    assert len(blocks) > 1
    model.save("model.safetensors")
    assert sg.load("model.safetensors").memory is None


def test_compare_goes_on_without_a_method_that_cannot_fit():
    given = sg.read_graph(EDGES, features=VECTORS.to_numpy()), LABELS
    settings = dict(methods=sg.DGI(epochs=1, memory="8GB"), seeds=1, dim=8)
    free, tight = (
        sg.compare(*given, **settings, memory=size).set_index("method") for size in (None, "50MB")
    )
    assert free["error"].isna().all()
    assert tight["error"][["untrained", "dgi"]].str.match(REFUSAL).all()
    assert tight["score"].dropna().equals(free["score"][["trivial", "raw", "diffused"]])


def test_compare_is_refused_if_no_candidate_fits():
    with pytest.raises(BudgetError, match=REFUSAL):
        sg.compare(EDGES, LABELS, methods="dgi", memory="50MB")


def test_a_job_within_another_gets_what_that_one_leaves(monkeypatch):
    with memory.memory_limit("2GB"):
        monkeypatch.setattr(memory, "resident_memory", lambda: memory.LIBRARY_BYTES + 5 * 10**8)
        assert (memory.budget_of("1GB"), memory.budget_of("8GB")) == (10**9, 15 * 10**8)
