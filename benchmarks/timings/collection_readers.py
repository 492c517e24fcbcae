"""Reading many graphs, and molecules."""

import json
from functools import partial
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import torch
from rdkit import Chem

import selfgraph as sg
from benchmarks.timings.harness import Trial, case


def edge_lists(data):
    return np.split(data.grouped[["source", "target"]].to_numpy(), starts(data))


def starts(data):
    return np.flatnonzero(np.diff(data.grouped["graph"])) + 1


def networks(data):
    return [nx.from_edgelist(pairs.tolist()) for pairs in edge_lists(data)]


def write_json(data, path):
    path.write_text(json.dumps([pairs.tolist() for pairs in edge_lists(data)]))


def write_tu(data, folder):
    folder.mkdir()
    graphs = data.collection
    parts = {
        "A": np.transpose(graphs.nodes.adjacency.nonzero()) + 1,
        "graph_indicator": graphs.graph.graphs.owners + 1,
        "node_labels": np.arange(len(graphs.graph.graphs.owners)) % 7,
        "graph_labels": graphs.labels,
    }
    for name, values in parts.items():
        pd.DataFrame(values).to_csv(folder / f"SET_{name}.txt", header=False, index=False)


def write_edge_lists(data, folder):
    folder.mkdir()
    for number, pairs in enumerate(edge_lists(data)):
        np.savetxt(folder / f"{number}.csv", pairs, "%d", ",", header="source,target", comments="")


def write_graphml(data, folder):
    folder.mkdir()
    for number, graph in enumerate(networks(data)):
        nx.write_graphml(graph, folder / f"{number}.graphml")


def write_sdf(data, path):
    random = data.random()
    with Chem.SDWriter(str(path)) as writer:
        for molecule in map(Chem.MolFromSmiles, data.smiles):
            conformer = Chem.Conformer(molecule.GetNumAtoms())  # Or it would take time to draw one.
            conformer.SetPositions(9 * random.random((molecule.GetNumAtoms(), 3)))
            molecule.AddConformer(conformer)
            writer.write(molecule)


def each_file(read):
    return lambda folder: list(map(read, Path(folder).iterdir()))


TABLES = {
    "grouped csv": (
        "grouped.csv",
        lambda data, path: data.grouped.to_csv(path, index=False),
        "pandas",
        pd.read_csv,
    ),
    "json edge lists": (
        "lists.json",
        write_json,
        "json",
        lambda p: json.loads(Path(p).read_bytes()),
    ),
    "tu": ("tu", write_tu, "pandas", each_file(pd.read_csv)),
}
MOLECULES = {
    "smiles": (
        "molecules.csv",
        lambda data, path: pd.DataFrame({"smiles": data.smiles}).to_csv(path, index=False),
        "RDKit's parser",
        lambda path: list(map(Chem.MolFromSmiles, pd.read_csv(path)["smiles"])),
    ),
    "sdf": ("molecules.sdf", write_sdf, "RDKit's parser", lambda p: list(Chem.SDMolSupplier(p))),
}
FOLDERS = {
    "folder of csv": ("lists", write_edge_lists, "pandas", each_file(pd.read_csv)),
    "folder of graphml": ("drawings", write_graphml, "NetworkX", each_file(nx.read_graphml)),
}


@case("read", 500, FOLDERS)
@case("read", 2_000, MOLECULES)
@case("read", 10_000, TABLES)
def collection_file(variant, data):
    name, write, beside, read = variant
    path = data.file(name, partial(write, data))
    python, cli = partial(sg.read_graphs, path), f"prepare {path} -o out"
    return Trial(data.count, "graphs", python, cli, beside, partial(read, path))


@case("read list of networkx", 2_000)
def networkx_list(data):
    graphs = networks(data)
    python, bare = partial(sg.read_graphs, graphs), partial(nx.disjoint_union_all, graphs)
    return Trial(data.count, "graphs", python, None, "NetworkX's union", bare)


@case("read list of pyg", 2_000)
def pyg_list(data):
    from torch_geometric.data import Batch, Data

    pairs = zip(data.sizes, edge_lists(data), strict=True)
    graphs = [Data(torch.ones(size, 4), torch.tensor(ends.T)) for size, ends in pairs]
    python, bare = partial(sg.read_graphs, graphs), partial(Batch.from_data_list, graphs)
    return Trial(data.count, "graphs", python, None, "PyG's batch", bare)
