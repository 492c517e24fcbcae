"""MVGRL's ablation and clustering tables. Each row changes one thing in the set's recipe."""

import selfgraph as sg
from benchmarks.common import header, parse, row, title
from selfgraph import bench

SEEDS = 2
SETS = ["cora", "mutag", "imdb-b"]
VARIANTS = {
    "The recipe: JSD, local-global, adjacency and PPR": {},
    "NCE": dict(objective="nce"),
    "NT-Xent": dict(objective="nt-xent"),
    "DV": dict(objective="dv"),
    "Global-global": dict(mode="global-global"),
    "Multi-scale": dict(mode="multi-scale"),
    "Hybrid": dict(mode="hybrid"),
    "Ensemble": dict(mode="ensemble"),
    "Adjacency and heat": dict(views=("adjacency", "heat")),
    "Adjacency and distance": dict(views=("adjacency", "distance")),
    "PPR and heat": dict(views=("ppr", "heat")),
    "PPR and distance": dict(views=("ppr", "distance")),
    "Heat and distance": dict(views=("heat", "distance")),
    "Adjacency, PPR and heat": dict(views=("adjacency", "ppr", "heat")),
    "DiffPool readout": dict(readout="diffpool"),
    "Batch norm": dict(batch_norm=True),
    "Dropout 0.2": dict(dropout=0.2),
    "Weight decay 1e-4": dict(weight_decay=1e-4),
}


def accuracy(name, changes):
    if name == "cora" and changes.get("mode") in ("global-global", "hybrid"):
        return "needs many graphs"
    model = sg.recipe("mvgrl", name).set_params(**changes)
    scores = bench.run(model, name, SEEDS, baselines=False).summary("trained")
    return f"{scores['mean']:.1f} ± {scores['std']:.1f}"


def main():
    parse(__doc__)
    header("Variant", *map(title, SETS))
    for variant, changes in VARIANTS.items():
        row(variant, *(accuracy(name, changes) for name in SETS))
    header("NMI / ARI", "Raw features", "Untrained", "Trained")
    for name in ("cora", "citeseer", "pubmed"):
        result = bench.run(sg.recipe("mvgrl", name), name, SEEDS, protocol="cluster")
        scores = map(result.summary, ("raw_features", "untrained", "trained"))
        row(title(name), *(f"{each['nmi']:.1f} / {each['ari']:.1f}" for each in scores))
