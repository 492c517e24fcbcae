"""Edge tables that are easy to misread. Each gives the right graph, or a question."""

import numpy as np
import pandas as pd
import pytest
from graphs import pairs

import selfgraph as sg

PATH = {("a", "b"), ("b", "c")}


@pytest.mark.parametrize(
    ("name", "text", "edges", "relations"),
    [
        (
            "facts.tsv",
            "subject\tpredicate\tobject\nx\tblocks\tp\ny\tblocks\tp\n",
            {("p", "x"), ("p", "y")},
            ["blocks", "blocks"],
        ),
        (
            "facts.tsv",
            "7\t_kind_of\t8\n8\t_has_part\t9\n9\t_kind_of\t7\n",
            {(7, 8), (8, 9), (7, 9)},
            ["_kind_of", "_has_part", "_kind_of"],
        ),
        (
            "facts.tsv",
            "eva\tlives_in\trome\nivo\tlives_in\trome\nivo\tworks_at\tacme\n",
            {("eva", "rome"), ("ivo", "rome"), ("acme", "ivo")},
            ["lives_in", "lives_in", "works_at"],
        ),
        ("net.sif", "a\tpp\tb\nb\tpd\tc\td\n", {*PATH, ("b", "d")}, ["pp", "pd", "pd"]),
        (
            "apoc.csv",
            "_id,_labels,_start,_end,_type\n4,:A,,,\n5,:A,,,\n,,4,5,LIKES\n",
            {(4, 5)},
            ["LIKES"],
        ),
    ],
)
def test_triples_have_two_ends_and_a_relation(write, name, text, edges, relations):
    graph = sg.read_graph(write(text, name))
    assert (pairs(graph), list(graph.edges.relations)) == (edges, relations)
    assert graph.n_nodes == len({end for edge in edges for end in edge})
    assert not graph.weighted


@pytest.mark.parametrize(
    ("name", "text", "edges"),
    [
        ("m.csv", ";a;b;c\na;0;1;0\nb;1;0;1\nc;0;1;0\n", PATH),
        ("m.csv", "who,a,b,c\na,0,1,0\nb,1,0,1\nc,0,1,0\n", PATH),
        ("m.csv", "who,c,a,b\na,0,0,1\nb,1,1,0\nc,0,0,1\n", PATH),
        (
            "m.csv",
            ",id1,id2,id3\nid1,0,1,1\nid2,1,0,0\nid3,1,0,0\n",
            {("id1", "id2"), ("id1", "id3")},
        ),
        (
            "genes.txt",
            "#Interaction ID\tGene Interactor A\tGene Interactor B\n90\t5\t6\n94\t5\t7\n99\t8\t6\n",
            {(5, 6), (5, 7), (6, 8)},
        ),
        ("e.csv", "buyer,seller\na,b\nb,c\n", PATH),
        ("e.adjlist", "a b\nb c\nc\n", PATH),
        ("e.edgelist", "(1, 0) (1, 2) {}\n", {("(1, 0)", "(1, 2)")}),
        ("e.edgelist", "a b {}\n# b {}\nb c {}\n", {*PATH, ("#", "b")}),
        ("e.csv", 'from,note,to\na,"one\ntwo",b\nb,"one\ntwo",c\n', PATH),
        ("e.csv", 'from,to\n"a\nz",b\nb,"c\nz"\n', {("a\nz", "b"), ("b", "c\nz")}),
    ],
)
def test_the_true_ends_are_found(write, name, text, edges):
    assert pairs(sg.read_graph(write(text, name))) == edges


@pytest.mark.parametrize(
    ("text", "question", "answer", "edges"),
    [
        (
            "5\tP\t30\tA\n30\tA\t5\tP\n6\tP\t30\tA\n",
            "`source='0'` `target='2'`",
            {"source": 0, "target": 2},
            {(5, 30), (6, 30)},
        ),
        (
            "QQ,7,OSL,1,CPH,2\nQQ,7,CPH,2,HEL,3\nZZ,9,HEL,3,OSL,1\nZZ,9,OSL,1,HEL,3\n",
            "`source='2'` `target='4'`",
            {"source": 2, "target": 4},
            {("CPH", "OSL"), ("CPH", "HEL"), ("HEL", "OSL")},
        ),
        (
            "0,1,0,0\n0,0,1,0\n0,0,0,1\n0,0,0,0\n",
            "`matrix=True`",
            {"matrix": True},
            {(0, 1), (1, 2), (2, 3)},
        ),
        (
            ",x,y,z\na,1,0,0\nb,1,1,0\nc,0,0,1\n",
            "`matrix=True`.*`bipartite=True`",
            {"matrix": True, "bipartite": True},
            {(f"column:{c}", f"row:{r}") for r, c in ("ax", "bx", "by", "cz")},
        ),
        ("Πηγή,Στόχος\na,b\nb,c\n", "`header=True` or `header=False`", {"header": True}, PATH),
        (
            "ego,alter,knows\na,b,1\na,c,0\nb,c,1\na,d,0\nb,d,0\nc,d,0\n",
            "`weight='knows'`",
            {"weight": "knows"},
            PATH,
        ),
        ("ego,alter,friend_tie\na,b,1\na,c,0\nb,c,1\n", "no edge", {"weight": 2}, PATH),
        (
            "buyer_id,seller_id\n1,2\n2,3\n",
            "`bipartite=False`.*`bipartite=True`",
            {"bipartite": False},
            {(1, 2), (2, 3)},
        ),
        (
            "buyer_id,seller_id\n1,2\n2,3\n",
            "one node or two",
            {"bipartite": True},
            {("buyer:1", "seller:2"), ("buyer:2", "seller:3")},
        ),
        (
            "u1\tp1 p2\nu2\tp2 p3\n",
            "lists of ids",
            {"source": 0, "target": 1},
            {("p1 p2", "u1"), ("p2 p3", "u2")},
        ),
        (
            "from;to\nZoë;Bo\n".encode("cp1252"),
            "`encoding=",
            {"encoding": "cp1252"},
            {("Bo", "Zoë")},
        ),
        (
            "from\tto\nZoë\tBo\n".encode("utf-16"),
            "`encoding=",
            {"encoding": "utf-16"},
            {("Bo", "Zoë")},
        ),
    ],
)
def test_doubt_is_a_question_whose_answer_gives_the_graph(write, text, question, answer, edges):
    with pytest.raises(sg.InputError, match=question):
        sg.read_graph(path := write(text))
    assert pairs(sg.read_graph(path, **answer)) == edges


def test_a_table_without_ends_is_refused(write):
    with pytest.raises(sg.InputError, match="`source=` and `target=`"):
        sg.read_graph(write("SUID,interaction,name\n71,pp,a (pp) b\n72,pp,b (pp) c\n"))


@pytest.mark.parametrize(
    "columns",
    [
        {"movieId": range(30), "title": [f"Film {n}" for n in range(30)]},
        {"movieId": range(30), "year": [1990, 1994, 2001] * 10},
        {"id": range(30), "age": [19, 24, 61] * 10},
    ],
)
def test_a_table_of_nodes_is_not_taken_for_edges(columns):
    with pytest.raises(sg.InputError, match="as in a table of nodes"):
        sg.read_graph(pd.DataFrame(columns))


def test_a_tree_may_have_a_row_for_each_node():
    tree = pd.DataFrame({"id": range(1, 31), "parent_id": np.arange(30) // 2})
    assert sg.read_graph(tree).n_edges == 30


def test_a_few_repeated_words_are_no_end_of_a_wider_table():
    rows = np.arange(60)
    frame = pd.DataFrame({"shop": rows % 25, "day": ["mon", "tue"] * 30, "sales": rows + 100})
    with pytest.raises(sg.InputError, match="'day' holds a few repeated words"):
        sg.read_graph(frame)


@pytest.mark.parametrize(
    ("header", "types"),
    [
        ("userId,movieId", ("user", "movie")),
        ("customer_id,Product ID", ("customer", "product")),
        (":START_ID(Person),:END_ID(Film)", ("person", "film")),
    ],
)
@pytest.mark.parametrize("bipartite", [None, True])
def test_user_1_and_film_1_are_two_nodes(write, header, types, bipartite):
    graph = sg.read_graph(write(f"{header}\n1,1\n1,2\n2,1\n"), bipartite=bipartite)
    edges = [(f"{types[0]}:{a}", f"{types[1]}:{b}") for a, b in ("11", "12", "21")]
    assert pairs(graph) == {tuple(sorted(edge)) for edge in edges}
    assert sorted(graph.node_types) == sorted(types * 2)


def test_neo4js_ignored_column_is_no_feature(write):
    nodes = write(":ID,age:int,secret:IGNORE\n1,30,7\n2,40,9\n", "nodes.csv")
    assert list(sg.read_graph(write(":START_ID,:END_ID\n1,2\n"), nodes).features) == ["age:int"]


def test_negative_weights_are_a_second_relation(write):
    graph = sg.read_graph(write("1,2,8\n2,3,-2\n3,1,4\n"))
    assert list(graph.edges.relations) == ["positive", "negative", "positive"]
    assert graph.edges.weights.tolist() == [8, 2, 4]
    assert any("1 negative weight, read as a second relation" in note for note in graph.notes)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("links.txt", "protein1 protein2 combined_score\na b 400\nb c 7\n"),
        ("e.csv", "source,target,value\na,b,400\nb,c,7\n"),
        (
            "d3.json",
            '{"nodes": [{"name": "a"}, {"name": "b"}, {"name": "c"}], "links": ['
            '{"source": 0, "target": 1, "value": 400}, {"source": 1, "target": 2, "value": 7}]}',
        ),
    ],
)
def test_scores_and_values_are_weights(write, name, text):
    graph = sg.read_graph(write(text, name))
    assert (pairs(graph), graph.features) == (PATH, None)
    assert graph.adjacency.toarray()[1].tolist() == [400, 0, 7]


def test_gephis_type_gives_each_edge_its_direction(write):
    graph = sg.read_graph(write("Source,Target,Type\na,b,Directed\nb,c,Undirected\n"))
    assert pairs(graph) == {*PATH, ("c", "b")}


def test_skipped_comments_are_counted(write):
    graph = sg.read_graph(write("# made today\na b\n# and so on\nb c\n", "e.txt"))
    assert pairs(graph) == PATH
    assert any("skipped 2 lines" in note for note in graph.notes)


def test_a_clean_table_warns_of_nothing(write, recwarn):
    nodes = write("id,age,label\na,30,x\nb,40,y\nc,35,x\n", "nodes.csv")
    sg.read_graph(write("from,to,weight\na,b,1\nb,c,2\n"), nodes)
    assert not recwarn.list


def test_a_later_column_of_things_does_not_replace_the_target():
    table = pd.DataFrame(
        {"user_id": [1, 2, 3], "friend_id": [2, 3, 1], "app": ["ios", "web", "ios"]}
    )
    assert pairs(sg.read_graph(table)) == {(1, 2), (2, 3), (1, 3)}
    with pytest.raises(sg.InputError, match="are not its first columns"):
        sg.read_graph(table.rename(columns={"friend_id": "mentioned"}))


def test_a_things_category_is_not_such_a_thing(write):
    with pytest.raises(sg.InputError, match="one node or two"):
        sg.read_graph(write("product_id,product_category_id\n1,1\n2,1\n"))
    assert sg.read_graph(write("page_id,linked_page_id\n1,2\n2,3\n")).n_nodes == 3


@pytest.mark.parametrize("value", ["0", ""])
def test_a_value_that_would_remove_an_edge_is_not_taken_for_a_weight(write, value):
    graph = sg.read_graph(write(f"from,to,value\na,b,5\nb,c,{value}\n"))
    assert (pairs(graph), graph.weighted) == (PATH, False)


def test_types_that_would_split_a_node_are_a_question(write):
    path = write("source,target,source_type,target_type\na,b,web,web\nb,c,app,app\n")
    with pytest.raises(sg.InputError, match="'b' has several types"):
        sg.read_graph(path)
    assert pairs(sg.read_graph(path, bipartite=False)) == PATH
    assert sg.read_graph(path, bipartite=True).n_nodes == 4


def test_networkxs_list_of_edges_with_attributes():
    graph = sg.read_graph([("a", "b", {"weight": 2}), ("b", "c", {"weight": 5})])
    assert graph.adjacency.toarray()[1].tolist() == [2, 0, 5]
