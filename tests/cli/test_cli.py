import json
import os
import subprocess
import sys
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.io
from graphs import accuracy

import selfgraph as sg

EXAMPLES = Path(__file__).parents[2] / "examples"
SMALL = "--dim 8 --set epochs=3"


def vectors_in(path):
    return np.stack(pd.read_parquet(path)["embedding"])


def test_the_example_with_default_settings(run):
    status, out, err = run("embed edges.csv --nodes nodes.csv --label segment -o out.parquet")
    assert (status, out) == (0, "")
    assert "Trained Embedder" in err
    assert "150 vectors of width 256" in err
    nodes = pd.read_csv("nodes.csv")
    assert pd.read_parquet("out.parquet")["id"].tolist() == nodes["id"].tolist()
    assert accuracy(vectors_in("out.parquet"), nodes["segment"]) > 0.9


@pytest.mark.parametrize("method", ["dgi", "mvgrl", "gbt"])
@pytest.mark.parametrize("nodes", ["", "--nodes nodes.csv"])
def test_apply_gives_each_id_its_vector_whatever_the_order(run, method, nodes):
    run(f"embed edges.csv {nodes} {SMALL} --method {method} --directed --save-model m -o a.csv")
    pd.read_csv("edges.csv").sample(frac=1, random_state=0).to_csv("edges.csv", index=False)
    pd.read_csv("nodes.csv").iloc[::-1, ::-1].to_csv("nodes.csv", index=False)
    status, out, err = run(f"apply m edges.csv {nodes} -o b.csv --json --quiet")
    assert (status, err, json.loads(out)["rows"], json.loads(out)["method"]) == (0, "", 150, method)
    first, second = (pd.read_csv(name, index_col="id").sort_index() for name in ("a.csv", "b.csv"))
    pd.testing.assert_frame_equal(first, second, atol=1e-5)


@pytest.mark.parametrize(
    ("columns", "used"),
    [
        ("--keep age --keep segment", ["age", "segment"]),
        ("--drop 1 --label basket", ["orders", "returns", "segment"]),
    ],
)
def test_column_options_choose_the_features(run, columns, used):
    run(f"embed edges.csv --nodes nodes.csv {columns} {SMALL} --save-model m -o a.csv")
    assert sg.load("m").features_.columns == used
    assert run("apply m edges.csv --nodes nodes.csv -o b.csv")[0] == 0
    pd.testing.assert_frame_equal(pd.read_csv("a.csv"), pd.read_csv("b.csv"), atol=1e-5)


def test_settings_reach_the_model(run):
    settings = "--set patience=none --set scaling=none --set learning-rate=1e-2 --seed 7"
    run(f"embed edges.csv {SMALL} --method dgi {settings} --save-model m -o out.csv")
    model = sg.load("m")
    assert (model.dim, model.epochs, model.patience) == (8, 3, None)
    assert (model.scaling, model.learning_rate, model.random_state) == ("none", 0.01, 7)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("embed absent.csv -o out.csv", "no file absent.csv"),
        ("embed edges.csv", "--output"),
        ("embed edges.csv -o out.doc", ".parquet, .csv"),
        ("embed edges.csv -o absent/out.csv", "no folder absent"),
        ("embed edges.csv -o out.csv --save-model absent/m", "no folder absent"),
        ("embed edges.csv -o ./edges.csv", "overwrite"),
        ("embed edges.csv -o out.csv --save-model out.csv", "overwrite"),
        ("embed edges.csv -o out.csv --method sage", "'dgi', 'mvgrl', 'gbt'"),
        ("embed edges.csv -o out.csv --dim 0", "must be a whole number"),
        ("embed edges.csv -o out.csv --dim wide", "--dim"),
        ("embed edges.csv -o out.csv --set epoch=3", "try epochs"),
        ("embed edges.csv -o out.csv --set epochs", "KEY=VALUE"),
        ("embed edges.csv -o out.csv --set alpha=2 --method mvgrl", "must be a number from 0.005"),
        ("embed edges.csv -o out.csv --set alpha=0.5", "a setting of --method mvgrl"),
        ("embed edges.csv -o out.csv --memory lots", "a size such as '8GB'"),
        ("embed edges.csv -o out.csv --memory 100MB -q", "budget is 0.1 GB"),
        ("embed edges.csv -o out.csv --report absent/page.html", "no folder absent"),
        ("embed edges.csv -o out.csv --set learning_rate=1e36 -q", "diverged"),
        ("embed edges.csv -o out.csv --nodes nodes.csv --label kind", "no column 'kind'"),
        ("embed edges.csv -o out.csv --label kind", "none was given"),
        ("embed molecules.csv -o out.csv --bipartite", "--bipartite does not apply"),
        ("apply nodes.csv edges.csv -o out.csv", "not a selfgraph model"),
        ("bench korra --method dgi", "no data set"),
        ("embedd", "embedd"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_nothing(run, line, message):
    before = set(Path().iterdir())
    status, out, err = run(line)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err
    assert set(Path().iterdir()) == before


def test_a_new_process_agrees_and_needs_only_the_model_file(run):
    embed = f"embed edges.csv {SMALL} --set device=cpu -o"
    run(f"{embed} a.parquet --save-model m")
    lines = ["apply m edges.csv -o c.parquet", f"{embed} b.parquet"]
    script = f"import selfgraph.cli as c; assert not any(c.main(a.split()) for a in {lines})"
    environment = os.environ | {"PYTHONHASHSEED": "271828"}  # This process has another.
    subprocess.run([sys.executable, "-c", script], env=environment, check=True)
    np.testing.assert_array_equal(vectors_in("a.parquet"), vectors_in("b.parquet"))
    np.testing.assert_allclose(vectors_in("c.parquet"), vectors_in("a.parquet"), atol=1e-5)


def test_help_imports_no_heavy_library():
    script = "import sys, selfgraph.cli as c; c.main(['embed', '--help']); print(*sys.modules)"
    words = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "--save-model" in words
    assert not {"torch", "pandas", "sklearn", "numpy"} & set(words)


def test_bench_puts_dgi_above_its_baselines(data, run, monkeypatch):
    monkeypatch.setenv("SELFGRAPH_DATA", str(data))
    status, out, _ = run("bench cora --method dgi --seeds 1 --json")
    result = json.loads(out)
    assert (status, len(result["scores"])) == (0, 1)
    assert result["mean"] > 80 > result["untrained"]["mean"] > 60
    assert result["raw_features"]["mean"] == pytest.approx(47.9, abs=1)
    assert "untrained" in run("bench cora --method mvgrl --seeds 1 --set epochs=1")[1]


def test_apply_reads_next_weeks_files_as_training_did(run):
    edges = pd.read_csv("edges.csv").set_axis(["payee", "payer"], axis=1)
    edges.assign(calls=edges.index % 9 + 1).to_csv("edges.csv", index=False)
    columns = "--source payer --target payee --weight calls --directed --label segment"
    run(f"embed edges.csv --nodes nodes.csv {columns} {SMALL} --save-model m -o a.parquet")
    later = pd.read_csv("nodes.csv").drop(columns="segment").rename(columns=str.upper)
    later.to_csv("nodes.csv", index=False)
    assert run("apply m edges.csv --nodes nodes.csv --label segment -o b.parquet")[0] == 0
    np.testing.assert_allclose(vectors_in("b.parquet"), vectors_in("a.parquet"), atol=1e-5)
    later.assign(AGE=None).to_csv("nodes.csv", index=False)
    assert "150 gaps" in run("apply m edges.csv --nodes nodes.csv -o b.parquet")[2]
    later.assign(AGE="old").to_csv("nodes.csv", index=False)
    assert "numbers of 'age'" in run("apply m edges.csv --nodes nodes.csv -o b.parquet")[2]


@pytest.mark.parametrize(
    ("files", "training"),
    [
        ("edges.csv --nodes nodes.csv --features x.npy", "--label segment"),
        ("edges.csv --nodes labels.csv --features x.npy", "--label segment"),
        ("edges.csv --nodes tags.json", ""),
        ("typed.csv", "--bipartite --edge-feature kind"),
        ("typed.csv --nodes nodes.csv", "--graph kind --label segment"),
        ("graph.gml", "--id name --label segment --edge-feature kind"),
        ("graph.mat", "--keep words --label group"),
        ("molecules.csv", "--keep boiling_point"),
        ("molecules.csv", ""),
    ],
)
def test_apply_needs_only_the_files(run, files, training):
    nodes, edges = pd.read_csv("nodes.csv"), pd.read_csv("edges.csv")
    np.save("x.npy", np.random.default_rng(0).random((150, 3)))
    nodes[["id", "segment"]].to_csv("labels.csv", index=False)
    tags = {node: list(range(row % 4)) for row, node in enumerate(nodes["id"])}
    Path("tags.json").write_text(json.dumps(tags))
    edges.assign(kind=edges.index % 3).to_csv("typed.csv", index=False)
    graph = nx.path_graph(9)
    graph.add_nodes_from((n, dict(name=f"n{n}", age=n % 4, segment=n % 2)) for n in range(9))
    nx.set_edge_attributes(graph, {(a, b): "xy"[a % 2] for a, b in graph.edges}, "kind")
    nx.write_gml(graph, "graph.gml")
    arrays = dict(network=nx.to_numpy_array(graph), words=np.tri(9, 4), group=np.arange(9))
    scipy.io.savemat("graph.mat", arrays)
    assert run(f"embed {files} {training} {SMALL} --save-model m -o a.csv -q")[::2] == (0, "")
    assert run(f"apply m {files} -o b.csv -q")[::2] == (0, "")
    pd.testing.assert_frame_equal(pd.read_csv("a.csv"), pd.read_csv("b.csv"), atol=1e-4)
