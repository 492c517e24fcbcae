import gzip

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import selfgraph as sg

CLEAN = "source,target,weight\nann,bo,1.5\nbo,cy,2.25\ncy,ann,3\n"
TRIANGLE = {("ann", "bo"): 1.5, ("bo", "cy"): 2.25, ("ann", "cy"): 3}


def edges_of(graph):
    matrix = graph.adjacency.tocoo()
    return {
        (graph.ids[row], graph.ids[column]): weight
        for row, column, weight in zip(matrix.row, matrix.col, matrix.data, strict=True)
        if graph.directed or row < column
    }


SPELLINGS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",", " "),
    "aligned": " " + CLEAN.replace(",", "   ").replace("\n", " \n "),
    "padded": CLEAN.replace(",", " , "),
    "byte-order mark": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.strip(),
    "blank lines": "\n" + CLEAN.replace("\n", "\n\n  \n"),
    "empty rows": CLEAN + ",,\n,,\n",
    "empty column": CLEAN.replace("\n", ",\n"),
    "comments": "# one\n#two\n" + CLEAN.replace("bo,cy", "# three, four, five\nbo,cy"),
    "commented header": "# " + CLEAN,
    "title": "Who knows whom\n\n" + CLEAN,
    "padded title": "Who knows whom,,\n,,\n" + CLEAN,
    "title of full width": "Friends, 2024, final\n" + CLEAN,
    "quoted": '"source","target","weight"\n"ann","bo","1.5"\n"bo","cy","2.25"\n"cy","ann","3"\n',
    "letter case": CLEAN.replace("source,target,weight", "Source,TARGET,Weight"),
    "from and to": CLEAN.replace("source,target", "from,to"),
    "id_1": CLEAN.replace("source,target", "id_1,id_2"),
    "unusual names": CLEAN.replace("source,target", "payer,payee"),
    "reordered": "weight,target,source\n1.5,bo,ann\n2.25,cy,bo\n3,ann,cy\n",
    "row numbers": ",a,b,weight\n0,ann,bo,1.5\n1,bo,cy,2.25\n2,cy,ann,3\n",
    "row numbers without names": ",0,1,weight\n0,ann,bo,1.5\n1,bo,cy,2.25\n2,cy,ann,3\n",
    "edge ids": "edge_id,a,b,weight\n1,ann,bo,1.5\n2,bo,cy,2.25\n3,cy,ann,3\n",
    "joined files": CLEAN.replace("bo,cy", "source,target,weight\nbo,cy"),
    "no header": CLEAN.split("\n", 1)[1],
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_gives_the_same_graph(write, spelling):
    graph = sg.read_graph(write(SPELLINGS[spelling]))
    assert (graph.ids.tolist(), edges_of(graph)) == (["ann", "bo", "cy"], TRIANGLE)


def test_gzip_parquet_and_frames(write, tmp_path):
    frame = pd.read_csv(write(CLEAN))
    frame.to_parquet(tmp_path / "edges.parquet")
    zipped = write(gzip.compress(CLEAN.encode()), "edges.csv.gz")
    for source in (zipped, tmp_path / "edges.parquet", frame, frame.astype("category")):
        assert edges_of(sg.read_graph(source)) == TRIANGLE


def test_names_in_the_first_row_are_an_edge_unless_told_otherwise(write):
    path = write("ann,bo\nbo,cy\ncy,ann\n")
    assert sg.read_graph(path).n_edges == 3
    assert sg.read_graph(path, header=True).n_edges == 2
    assert sg.read_graph(write("from,to\nto,fro\n"), header=False).n_edges == 2


@pytest.mark.parametrize(
    "text",
    [
        "0,1\na,b\nb,c\n",
        "follower,followee,since\na,b,2020-01-01\nb,c,2020-01-02\n",
        "#my graph\na b\nb c\n",
        '"","V1","V2"\n"1","a","b"\n"2","b","c"\n',
    ],
)
def test_what_stands_above_the_edges_is_no_edge(write, text):
    assert edges_of(sg.read_graph(write(text))) == {("a", "b"): 1, ("b", "c"): 1}


def test_usual_names_further_down_are_an_edge(write):
    assert sg.read_graph(write("cat,dog\nup,down\nhot,cold\nhead,tail\n")).n_edges == 4


def test_hashtags_are_ids(write):
    assert sg.read_graph(write("#a,#b\nc,#a\n")).ids.tolist() == ["#a", "#b", "c"]


def test_in_a_long_file_a_first_row_that_never_recurs_is_a_header(write):
    rows = "".join(f"n{i},n{i + 1}\n" for i in range(2000))
    assert sg.read_graph(write("payer,payee\n" + rows)).n_edges == 2000
    assert sg.read_graph(write(rows)).n_edges == 2000


def test_ids_come_back_as_given(write):
    ids = ["007", "7", "NA", "Zürich", "9007199254740992", "9007199254740993", "#tag", "a b"]
    text = "".join(f"{a},{b}\n" for a, b in zip(ids[::2], ids[1::2], strict=True))
    assert sg.read_graph(write("source,target\n" + text)).ids.tolist() == ids
    assert sg.read_graph(write("3,-5\n9007199254740993,3")).ids.tolist() == [3, -5, 2**53 + 1]
    assert sg.read_graph(write("1,01\n")).ids.tolist() == ["1", "01"]
    assert sg.read_graph(pd.DataFrame({"u": ["1"], "v": ["2"]})).ids.tolist() == ["1", "2"]


def test_unicode_forms_are_one_id_and_letter_cases_are_pointed_out(write):
    graph = sg.read_graph(write("from,to\nZo\u00eb,ann\nAnn,Zoe\u0308\n"))
    assert graph.ids.tolist() == ["Zo\u00eb", "ann", "Ann"]
    assert "'ann', 'Ann' differ only in letter case" in " ".join(graph.notes)


def test_repeats_loops_and_zeros_are_counted(write):
    graph = sg.read_graph(write("src,dst,weight\na,b,1\na,b,2\nb,a,2.5\nc,c,1\na,d,0\n"))
    assert (graph.ids.tolist(), edges_of(graph)) == (list("abcd"), {("a", "b"): 3})
    for count in ("merged 2 rows", "1 self-loop", "1 edge of weight 0"):
        assert count in " ".join(graph.notes)
    assert edges_of(sg.read_graph(write("a,b\na,b\nb,a\n"))) == {("a", "b"): 1}
    directed = sg.read_graph(write("to,from\na,b\n"), directed=True)
    assert edges_of(directed) == {("b", "a"): 1}


@pytest.mark.parametrize(
    "text",
    [
        "source,target,time\na,b,5\nb,c,6\n",
        "a,b,1700000000\nb,c,1700000009\n",
        "a,b,1999\nb,c,2004\n",
        "a,b,2024-01-02\nb,c,2024-01-03\n",
        "a,b,likes\nb,c,knows\n",
    ],
)
def test_times_and_relations_are_not_weights(write, text):
    graph = sg.read_graph(write(text))
    assert edges_of(graph) == {("a", "b"): 1, ("b", "c"): 1}
    assert (graph.edges.relations is None) != (graph.edges.times is None)


def test_columns_can_be_named_or_counted(write):
    path = write("amount,payee,payer\n4,b,a\n")
    for columns in (("payer", "PAYEE", "amount"), (2, 1, 0), ("2", "1", "0")):
        options = dict(zip(("source", "target", "weight"), columns, strict=True))
        assert edges_of(sg.read_graph(path, directed=True, **options)) == {("a", "b"): 4}
    with pytest.raises(sg.InputError, match=r"no column 'price'.*'amount'"):
        sg.read_graph(path, weight="price")


@pytest.mark.parametrize("line", [1, 2, 40, 30_000])
@pytest.mark.parametrize("ragged", ["1", "1,2,3"])
def test_a_ragged_line_is_named(write, line, ragged):
    rows = [f"{i},{i + 1}" for i in range(30_000)]
    rows[line - 1] = ragged
    with pytest.raises(sg.InputError, match=rf"edges.csv, line {line}, has"):
        sg.read_graph(write("\n".join(rows)))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN + "\n# note\na,b,-inf\n", "line 7, has the weight '-inf'"),
        (CLEAN + "a,b,NaN\n", "line 5, has the weight 'NaN'"),
        (CLEAN + "a,b,inf\n", "line 5, has the weight 'inf'"),
        (CLEAN + "a,b,\n", "line 5, has the weight ''"),
        (CLEAN + "a,b,heavy\n", "line 5, has 'heavy'"),
        (CLEAN + "a,,1\n", "line 5, has no id in 'target'"),
        ('from,to\na,"b\nc,d\ne,f\n', "line 2, opens a quote"),
        ('from,to,note\na,b,"two\nlines"\nc,d,x\n,e,y\n', "line 5, has no id"),
        ("from;to;weight\na;b;1,234\nb;c;7\n", "may be 1234 or 1.234"),
        ("source,target\n1,2.0\n2,3.0\n", "'2' and '2.0' look like one node"),
        ("source,target\n1,2\n2,NA\n", "integers but 'NA'"),
        ("0,10,11\n1,11,12\n2,12,13\n", "may be a row number"),
        ("", "is empty"),
        ("\n,\n", "is empty"),
        ("source,target\n", "no rows"),
        ("ann\nbo\n", "two different columns"),
        ("source,target,target\na,b,c\n", "more than one column named 'target'"),
        ("a,b\nZürich,Bern\n".encode("latin-1"), "line 2, is not UTF-8"),
        (CLEAN.encode("utf-16-le"), "not UTF-8"),
    ],
)
def test_bad_files_are_named(write, content, message):
    with pytest.raises(sg.InputError, match=message):
        sg.read_graph(write(content))


def test_missing_and_damaged_files(write, tmp_path):
    (tmp_path / "empty").mkdir()
    problems = {
        tmp_path / "absent.csv": "no file",
        tmp_path / "empty": "is a folder",
        write(CLEAN, "edges.parquet"): "not a Parquet file",
        write(gzip.compress(CLEAN.encode())[:30], "edges.csv.gz"): "Cannot read",
    }
    for path, message in problems.items():
        with pytest.raises(sg.InputError, match=message):
            sg.read_graph(path)
    with pytest.raises(sg.InputError, match="row 2, has no id"):
        sg.read_graph(pd.DataFrame({"from": [1, np.nan], "to": [2, 3]}))


IDS = st.text("ab7 ,;\"'é<", min_size=1, max_size=4).filter(lambda text: text == text.strip())


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(IDS, IDS), min_size=1, max_size=20), st.sampled_from(",;\t"))
def test_whatever_pandas_writes_is_read_back(write, pairs, separator):
    text = pd.DataFrame(pairs, columns=["source", "target"]).to_csv(sep=separator, index=False)
    graph = sg.read_graph(write(text), directed=True)
    assert list(map(str, graph.ids)) == list(dict.fromkeys(end for pair in pairs for end in pair))
    assert {(str(a), str(b)) for a, b in edges_of(graph)} == {(a, b) for a, b in pairs if a != b}


def test_folders_sheets_json_and_other_libraries_tables(write, tmp_path):
    frame = pd.read_csv(write(CLEAN))
    frame.assign(day=[1, 1, 2]).to_parquet(tmp_path / "parts", partition_cols=["day"])
    write("", "parts/_SUCCESS")
    frame.to_json(tmp_path / "edges.jsonl.gz", orient="records", lines=True)
    frame.to_json(tmp_path / "edges.json", orient="records")
    frame.to_csv(tmp_path / "edges.csv.zip", index=False)
    frame.to_excel(tmp_path / "indexed.xlsx")
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        pd.DataFrame({"id": ["ann"], "age": [3]}).to_excel(book, sheet_name="Nodes", index=False)
        frame.reindex([0, -1, 1, 2]).to_excel(
            book, sheet_name="Edges", startrow=3, startcol=1, index=False
        )
        book.sheets["Edges"]["A1"] = "Who knows whom"
    files = ["parts", "edges.jsonl.gz", "edges.json", "edges.csv.zip", "indexed.xlsx", "book.xlsx"]
    polars = pl.from_pandas(frame)
    objects = [pa.table(frame), pa.record_batch(frame), polars, polars.lazy(), pa.table(polars)]
    objects.append(polars.cast({"source": pl.Categorical}))
    for source in [tmp_path / name for name in files] + objects:
        graph = sg.read_graph(source)
        assert (graph.ids.tolist(), edges_of(graph)) == (["ann", "bo", "cy"], TRIANGLE)
    assert sg.read_graph(tmp_path / "book.xlsx", tmp_path / "book.xlsx").features["age"][0] == 3


def test_a_sheet_keeps_integers_and_codes_apart(tmp_path):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        for name, rows in {"About": [["Made today"]], "Data": [[1, 2], [2, 3]]}.items():
            pd.DataFrame(rows).to_excel(book, sheet_name=name, header=False, index=False)
    pd.DataFrame([[7, "007"], [7, "x"]]).to_excel(tmp_path / "b.xlsx", header=False, index=False)
    assert sg.read_graph(tmp_path / "a.xlsx").ids.tolist() == [1, 2, 3]
    assert sg.read_graph(tmp_path / "b.xlsx").ids.tolist() == ["7", "007", "x"]


def test_named_edge_columns_stay_apart_for_each_row(write):
    text = "kind,a,b,amount\npays,x,y,5\nowes,y,x,\npays,z,z,1\npays,y,z,2.5\n"
    graph = sg.read_graph(write(text), edge_features=["kind", "amount"])
    edges = graph.edges
    assert (edges.sources.tolist(), edges.targets.tolist()) == ([0, 1, 1], [1, 0, 2])
    assert edges.features["kind"].tolist() == ["pays", "owes", "pays"]
    np.testing.assert_array_equal(edges.features["amount"], [5, np.nan, 2.5])
    assert edges_of(graph) == {("x", "y"): 1, ("y", "z"): 1}


@given(
    st.lists(st.tuples(*[st.integers(0, 5)] * 3), min_size=1, max_size=30),
    st.booleans(),
    st.booleans(),
)
def test_the_adjacency_follows_the_rules(rows, weighted, directed):
    dense = np.zeros((6, 6))
    for source, target, weight in rows:
        dense[source, target] = (dense[source, target] + weight if weighted else 1) * (
            source != target
        )
    dense = dense if directed else np.maximum(dense, dense.T)
    frame = pd.DataFrame(rows, columns=["source", "target", "weight" if weighted else "time"])
    graph = sg.read_graph(frame, directed=directed)
    np.testing.assert_array_equal(graph.adjacency.toarray(), dense[graph.ids][:, graph.ids])
    assert (graph.adjacency.nnz, graph.adjacency.indices.dtype) == (
        np.count_nonzero(dense),
        np.int32,
    )


def test_a_file_of_many_blocks(write):
    ends = np.random.default_rng(0).integers(0, 50_000, (300_000, 2))
    graph = sg.read_graph(
        write("from,to\n" + "".join(f"node_{a},node_{b}\n" for a, b in ends.tolist())),
        directed=True,
    )
    assert graph.ids.tolist() == [f"node_{end}" for end in pd.unique(ends.ravel())]
    assert set(edges_of(graph)) == {(f"node_{a}", f"node_{b}") for a, b in ends.tolist() if a != b}


def test_rows_that_start_like_comments_are_data(write):
    with pytest.warns(sg.SelfgraphWarning, match="read as data.*line 3: # 1 fan.*line 4: % off"):
        graph = sg.read_graph(write("source,target\na,b\n# 1 fan,b\n% off,c\nc,a"))
    assert (graph.ids.tolist(), graph.n_edges) == (["a", "b", "# 1 fan", "% off", "c"], 4)


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("# 1 fan,b\na,b\nb,a\n", ["# 1 fan", "b", "a"]),
        ("#tag,b\na,b\nb,a\n", ["#tag", "b", "a"]),
        ("# 1 fan\tb\na\tb\nb\ta\n", ["# 1 fan", "b", "a"]),
        ("from,to\n% off,z\na,b\n", ["% off", "z", "a", "b"]),
        ("from,to,weight\na,b,1\n#,b,2\n", ["a", "b", "#"]),
        ("from,to\na,b\n# a,c\n", ["a", "b"]),
        ("from,to\na,b\n# z,b\n", ["a", "b"]),
        ("from,to\na,b\n# not c, b\n", ["a", "b"]),
    ],
)
def test_a_line_that_may_be_a_row_or_a_comment_is_named(write, text, ids):
    with pytest.warns(sg.SelfgraphWarning, match=r"may be a row or a comment \('line \d"):
        assert sg.read_graph(write(text)).ids.tolist() == ids


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("# Nodes: 3 Edges: 2\n# FromNodeId\tToNodeId\n1\t2\n2\t3\n", [1, 2, 3]),
        ("% sym unweighted\n% 2 3\n1 2 5\n2 3 1\n", [1, 2, 3]),
        ("1 2\n# more\n# 2 9\n% and so on\n2 3\n", [1, 2, 3]),
        ("1,2\n# 2,9\n# see,below\n2,3\n", [1, 2, 3]),
        ("from,to\na,b\n# added later, by hand\n# checked,\nb,c\n", [*"abc"]),
        ("from,to,weight\na,b,1\n# one,two,three\nb,c,2\n", [*"abc"]),
        ("from,to\na,# b\n# b,c\n", ["a", "# b", "c"]),
    ],
)
def test_what_is_clearly_a_comment_or_a_row_needs_no_warning(write, text, ids):
    assert sg.read_graph(write(text)).ids.tolist() == ids


@pytest.mark.parametrize("mark", "#%")
def test_a_mark_before_one_node_is_a_question(write, mark):
    with pytest.raises(sg.InputError, match="line 2, may be a comment or a row"):
        sg.read_graph(write(f"a b\n{mark} a\nb c\n"))


def test_a_node_keeps_its_row_if_its_id_starts_like_a_comment(write):
    nodes = write("id,age\nann,30\n# 1 fan,41\n# ages,roughly\n", "nodes.csv")
    graph = sg.read_graph([("ann", "# 1 fan")], nodes)
    assert graph.features["age"].tolist() == [30, 41]


def test_a_hashtag_keeps_its_line_of_an_adjacency_list(write):
    graph = sg.read_graph(write("#made today\nann #cats\n#cats bo\n", "tags.adjlist"))
    assert (graph.ids.tolist(), graph.n_edges) == (["ann", "#cats", "bo"], 2)


@pytest.mark.parametrize(
    "text",
    [
        "1,2\n# added in,2024\n2,3\n",
        "source, target\n# first batch, from May\nann, bob\nbob, cy\n",
        "# exported by tool,2024\nann,5\nbob,5\n",
    ],
)
def test_a_remark_with_the_tables_fields_is_no_edge(write, text):
    graph = sg.read_graph(write(text), bipartite=False)
    assert (graph.n_nodes, graph.n_edges) == (3, 2)
