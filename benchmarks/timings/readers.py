"""Reading one graph, from each kind of file and object."""

import json
from functools import partial
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pyarrow as pa
import scipy.io
import torch
from scipy import sparse

import selfgraph as sg
from benchmarks.timings.harness import Trial, case

Frame = pd.DataFrame


def csv(**options):
    return partial(Frame.to_csv, index=False, **options)


def in_parts(write, suffix):
    def write_parts(frame, folder):
        folder.mkdir()
        for part in range(4):
            write(frame[part::4].reset_index(drop=True), folder / f"part-{part}{suffix}")

    return write_parts


def write_zst(frame, path):
    path.write_bytes(pa.compress(frame.to_csv(index=False).encode(), "zstd", asbytes=True))


def built(frame):
    """What anyone would write: number the ids, and fill a matrix in one direction."""
    codes, ids = pd.factorize(pd.concat([frame.iloc[:, 0], frame.iloc[:, 1]]))
    return sparse.csr_array((frame.iloc[:, 2], codes.reshape(2, -1)), (len(ids), len(ids)))


def reading(data, path, beside, bare, **options):
    flags = " ".join(f"--{key} {value}" for key, value in options.items())
    python, cli = partial(sg.read_graph, path, **options), f"prepare {path} {flags} -o out"
    return Trial(len(data.edges), "edges", python, cli, beside, bare)


TABLES = {
    "csv": ("csv", csv(), pd.read_csv),
    "tsv": ("tsv", csv(sep="\t"), pd.read_table),
    "csv with decimal commas": (
        "de.csv",
        csv(sep=";", decimal=","),
        partial(pd.read_csv, sep=";", decimal=","),
    ),
    "text without a header": ("txt", csv(sep=" ", header=False), partial(pd.read_csv, sep=" ")),
    "csv.gz": ("csv.gz", csv(compression={"method": "gzip", "compresslevel": 1}), pd.read_csv),
    "csv.zip": ("csv.zip", csv(compression={"method": "zip", "compresslevel": 1}), pd.read_csv),
    "csv.zst": (
        "csv.zst",
        write_zst,
        lambda path: pd.read_csv(pa.input_stream(path)),
    ),
    "csv parts": (
        "parts",
        in_parts(csv(), ".csv"),
        lambda folder: pd.concat(map(pd.read_csv, Path(folder).iterdir())),
    ),
    "parquet": ("parquet", Frame.to_parquet, pd.read_parquet),
    "parquet parts": ("parts.parquet", in_parts(Frame.to_parquet, ".parquet"), pd.read_parquet),
    "feather": ("feather", Frame.to_feather, pd.read_feather),
}
SLOW_TABLES = {
    "csv.bz2": ("csv.bz2", csv(), pd.read_csv),
    "jsonl": (
        "jsonl",
        partial(Frame.to_json, orient="records", lines=True),
        partial(pd.read_json, lines=True),
    ),
    "json rows": ("rows.json", partial(Frame.to_json, orient="records"), pd.read_json),
}
SHEET = "xlsx", partial(Frame.to_excel, index=False), partial(pd.read_excel, engine="calamine")


@case("read", 6_000, {"xlsx": SHEET})
@case("read", 30_000, SLOW_TABLES)
@case("read", 100_000, TABLES)
def edge_table(variant, data):
    suffix, write, read = variant
    path = data.file(f"edges.{suffix}", partial(write, data.edges))
    return reading(data, path, "pandas, SciPy", lambda: built(read(path)))


@case("read csv that is not UTF-8", 30_000)
def other_encoding(data):
    accented = data.edges.replace({"^u": "ü"}, regex=True)
    path = data.file("latin.csv", partial(csv(encoding="cp1252"), accented))
    read = partial(pd.read_csv, path, encoding="cp1252")
    return reading(data, path, "pandas, SciPy", lambda: built(read()), encoding="cp1252")


@case("read apoc export", 30_000)
def apoc_export(data):
    nodes = data.users.rename(columns={"id": "_id"}).assign(_labels=":User")
    edges = Frame(dict(zip(["_start", "_end"], data.ends, strict=True))).assign(_type="KNOWS")
    path = data.file(
        "apoc.csv", partial(csv(), pd.concat(map(Frame.convert_dtypes, [nodes, edges])))
    )
    return reading(data, path, "pandas, not built", partial(pd.read_csv, path, low_memory=False))


@case("read matrix in a table", 1_500)
def matrix_table(data):
    ids = data.bare.ids
    path = data.file("square.csv", Frame(data.bare.adjacency.toarray(), ids, ids).to_csv)
    return reading(
        data, path, "pandas, SciPy", lambda: sparse.csr_array(pd.read_csv(path, index_col=0))
    )


def write_map(data, path):
    path.write_text(json.dumps(dict(zip(data.ids, data.matrix(16).round(3).tolist(), strict=True))))


NODE_FILES = {
    "csv": ("csv", lambda data, path: csv()(data.nodes, path), pd.read_csv),
    "wide csv": (
        "wide.csv",
        lambda data, path: Frame(data.matrix(48).round(3), data.ids).add_prefix("x").to_csv(path),
        pd.read_csv,
    ),
    "parquet": ("parquet", lambda data, path: data.nodes.to_parquet(path), pd.read_parquet),
    "json map": ("json", write_map, lambda path: json.loads(Path(path).read_bytes())),
}


@case("read nodes", 30_000, NODE_FILES)
def node_file(variant, data):
    suffix, write, read = variant
    edges = data.file("edges.parquet", data.edges.to_parquet)
    nodes = data.file(f"nodes.{suffix}", partial(write, data))
    python, cli = partial(sg.read_graph, edges, nodes), f"prepare {edges} --nodes {nodes} -o out"

    def bare():
        return built(pd.read_parquet(edges)), read(nodes)

    return Trial(data.count, "nodes", python, cli, "pandas, SciPy, not joined", bare)


def write_sif(graph, path):
    path.write_text("".join(f"{source} pp {target}\n" for source, target in graph.edges))


GRAPH_FILES = {
    "graphml": ("graphml", nx.write_graphml, nx.read_graphml),
    "gexf": ("gexf", nx.write_gexf, nx.read_gexf),
    "gml": ("gml", nx.write_gml, nx.read_gml),
    "pajek": (
        "net",
        lambda graph, path: nx.write_pajek(nx.Graph(graph.edges(data=True)), path),
        nx.read_pajek,
    ),
    "node-link json": (
        "json",
        lambda graph, path: path.write_text(json.dumps(nx.node_link_data(graph, edges="edges"))),
        lambda path: nx.node_link_graph(json.loads(Path(path).read_bytes()), edges="edges"),
    ),
    "edge list with attributes": ("edgelist", nx.write_edgelist, nx.read_edgelist),
}
LISTS = {
    "adjlist": ("adjlist", nx.write_adjlist, nx.read_adjlist),
    "sif": ("sif", write_sif, nx.read_adjlist),
}


@case("read", 20_000, LISTS)
@case("read", 4_000, GRAPH_FILES)
def graph_file(variant, data):
    suffix, write, read = variant
    path = data.file(f"graph.{suffix}", partial(write, data.networkx))
    return reading(data, path, "NetworkX", partial(read, path))


MATRICES = {
    "npz": ("npz", sparse.save_npz, sparse.load_npz),
    "mtx": ("mtx", scipy.io.mmwrite, scipy.io.mmread),
    "mat": ("mat", lambda path, matrix: scipy.io.savemat(path, {"A": matrix}), scipy.io.loadmat),
}


@case("read", 100_000, MATRICES)
def matrix_file(variant, data):
    suffix, write, read = variant
    path = data.file(f"matrix.{suffix}", lambda path: write(path, data.bare.adjacency))
    return reading(data, path, "SciPy", partial(read, path))


def polars(data):
    import polars

    return polars.from_pandas(data.edges)


def pyg(data):
    from torch_geometric.data import Data

    ends = torch.tensor(np.array(data.bare.adjacency.nonzero()), dtype=torch.long)
    return Data(torch.from_numpy(data.matrix(48)), ends)


def hetero_data(data):
    from torch_geometric.data import HeteroData

    graph, ends = HeteroData(), data.ratings[["user_id", "film_id"]].to_numpy()
    graph["user"].x, graph["film"].num_nodes = torch.from_numpy(data.matrix(48)), len(data.films)
    graph["user", "rated", "film"].edge_index = torch.tensor(ends.T)
    return graph


def anndata(data):
    from anndata import AnnData

    return AnnData(data.matrix(48), obsp={"connectivities": data.bare.adjacency})


OBJECTS = {
    "pandas": lambda data: data.edges,
    "polars": polars,
    "tuples": lambda data: list(data.edges.itertuples(index=False, name=None)),
    "scipy": lambda data: data.bare.adjacency,
    "pyg": pyg,
    "pyg with types": hetero_data,
    "anndata": anndata,
}


@case("read", 30_000, OBJECTS)
def graph_object(make, data):
    python, bare = partial(sg.read_graph, make(data)), partial(built, data.edges)
    return Trial(len(data.edges), "edges", python, None, "pandas, SciPy, from a frame", bare)


@case("read nodes npy", 100_000)
def feature_matrix(data):
    edges = data.file("matrix.npz", lambda path: sparse.save_npz(path, data.bare.adjacency))
    rows = data.file("rows.npy", lambda path: np.save(path, data.matrix(48)))
    python, cli = partial(sg.read_graph, edges, rows), f"prepare {edges} --nodes {rows} -o out"

    def bare():
        return sparse.load_npz(edges), np.load(rows)

    return Trial(data.count, "nodes", python, cli, "SciPy, NumPy", bare)


@case("read networkx", 30_000)
def networkx_graph(data):
    python = partial(sg.read_graph, data.networkx)
    bare = partial(nx.to_scipy_sparse_array, data.networkx)
    return Trial(len(data.edges), "edges", python, None, "NetworkX, edges only", bare)


@case("read prepared", 100_000)
def prepared(data):
    folder = data.prepared("graph")
    return reading(
        data, folder, "Its bytes", lambda: [*map(Path.read_bytes, Path(folder).iterdir())]
    )
