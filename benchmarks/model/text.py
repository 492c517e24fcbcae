"""What a text model adds to TF-IDF, and how fast it encodes beside the library's own call.

Scores are the common probe's accuracy, in percent, on random splits of 10% to train, 10% to
validate and 80% to test. `--cache` keeps the texts' vectors between runs.
"""

import pickle
import time
from pathlib import Path
from statistics import mean
from unittest.mock import patch

import numpy as np
import pandas as pd
from sentence_transformers import SentenceTransformer

import selfgraph as sg
from benchmarks.common import header, parse, row, spread, wild
from benchmarks.data import tasks
from selfgraph.evaluation import Split, node_scores
from selfgraph.features import FeatureSet
from selfgraph.features.text_encoder import TextEncoder
from selfgraph.sparse import BlockStore


def facebook():
    """Pages with their names, and without the data set's prepared words."""
    return tasks.facebook(drop="facebook_id")


def vispub(columns=("Paper Title", "Abstract")):
    """Papers and their citations. The other columns would give the conference away."""
    papers = pd.read_csv(wild("vispub/papers.csv")).rename(columns={"Paper DOI": "id"})
    papers = papers.dropna(subset=["id", "Conference"]).drop_duplicates("id")
    papers["Conference"] = papers["Conference"].replace("SciVis", "Vis")
    edges = pd.DataFrame({"source": papers["id"], "target": papers["References"].str.split(";")})
    edges = edges.explode("target")
    edges = edges[edges["target"].isin(papers["id"])]
    return sg.read_graph(edges, papers[["id", *columns, "Conference"]], label="Conference")


def remembering(known):
    """Makes every model look texts up in `known`, so that seeds and rows share one encoding."""
    encode = SentenceTransformer.encode

    def look_up(network, texts, **options):
        if new := [text for text in dict.fromkeys(texts) if text not in known]:
            known.update(zip(new, encode(network, new, **options), strict=True))
        return np.array([known[text] for text in texts])

    return patch.object(SentenceTransformer, "encode", look_up)


def encoder_alone(graph, model):
    """Each text column's vectors, side by side."""
    network, blocks = SentenceTransformer(model), []
    for _, column in graph.features.items():
        texts = column.fillna("").str.strip()
        vectors = network.encode(texts.tolist(), normalize_embeddings=True)
        blocks.append(vectors * (texts != "").to_numpy()[:, None])
    return np.hstack(blocks)


def accuracy(name, graph, model, seeds):
    def scores(embed):
        splits = (Split.random(graph.n_nodes, seed) for seed in range(seeds))
        return [node_scores(embed(n), graph.labels, each)["test"] for n, each in enumerate(splits)]

    def fits(**settings):
        return scores(lambda seed: sg.Embedder(random_state=seed, **settings).fit_transform(graph))

    alone = encoder_alone(graph, model)
    row(name, mean(scores(lambda _: alone)), mean(fits()), spread(fits(text_model=model)))


def speed(name, column, model, rounds=2):
    """The best of some rounds, in processor seconds. No text recurs."""
    graph = sg.Graph(np.eye(len(column), k=1, dtype=bool), column.to_frame().reset_index(drop=True))
    features = FeatureSet.fit_without_structure(graph, "auto", "auto")
    network, ours, theirs = SentenceTransformer(model, device="cpu"), [], []
    for _ in range(rounds):
        encoder = TextEncoder(model, BlockStore.in_memory(graph.n_nodes))
        encoder.network = network
        start = time.process_time()
        features.with_text_model(graph, encoder).transform(graph, encoder=encoder)
        ours.append(time.process_time() - start)
        start = time.process_time()
        network.encode(column.tolist())
        theirs.append(time.process_time() - start)
    row(f"{len(column):,} {name}", min(ours), min(theirs))


SETS = {
    "facebook": ("Facebook, page names", facebook),
    "vispub": ("VisPub, titles and abstracts", vispub),
}


def main():
    model = "sentence-transformers/all-MiniLM-L6-v2"
    options = parse(__doc__, parts=[*SETS, "speed"], seeds=3, model=model, cache=Path)
    cached = options.cache and options.cache.exists()
    known = pickle.loads(options.cache.read_bytes()) if cached else {}
    if sets := [SETS[part] for part in options.parts if part in SETS]:
        both = "Graph, TF-IDF and the text model"
        header("Accuracy", "The text model alone", "Graph and TF-IDF", both)
    with remembering(known.setdefault(options.model, {})):
        for name, read in sets:
            accuracy(name, read(), options.model, options.seeds)
    if options.cache:
        options.cache.write_bytes(pickle.dumps(known))
    if "speed" in options.parts:
        header("Processor seconds", "selfgraph", "SentenceTransformer.encode")
        names, abstracts = facebook().features["page_name"], vispub().features["Abstract"]
        for name, column, count in ("page names", names, 2000), ("abstracts", abstracts, 96):
            sample = column.dropna().drop_duplicates().sample(count, random_state=0)
            speed(name, sample, options.model)
