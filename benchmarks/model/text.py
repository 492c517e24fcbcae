"""What a text model adds to TF-IDF, and how fast it encodes beside the library's own call.

    python benchmarks/text.py [facebook] [vispub] [speed] [--seeds 3] [--model NAME] [--cache FILE]

Scores are the common probe's accuracy, in percent, on random splits of 10% to train, 10% to
validate and 80% to test. `--cache` keeps the texts' vectors between runs.
"""

import argparse
import pickle
import time
from pathlib import Path
from statistics import mean, pstdev
from unittest.mock import patch

import numpy as np
import pandas as pd
from sentence_transformers import SentenceTransformer
from tasks import wild

import selfgraph as sg
from selfgraph.evaluation import Split, node_scores
from selfgraph.features import FeatureSet
from selfgraph.features.text_encoder import TextEncoder
from selfgraph.sparse import BlockStore


def facebook():
    """Pages with their names, and without the data set's prepared words."""
    edges, pages = wild("facebook/facebook_edges.csv"), wild("facebook/facebook_target.csv")
    return sg.read_graph(edges, pages, label="page_type", drop="facebook_id")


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
    alone = encoder_alone(graph, model)
    entrants = {
        "Text model alone": lambda seed: alone,
        "Graph and TF-IDF": lambda seed: sg.Embedder(random_state=seed).fit_transform(graph),
        "Graph, TF-IDF and text model": lambda seed: sg.Embedder(
            text_model=model, random_state=seed
        ).fit_transform(graph),
    }
    for title, embed in entrants.items():
        splits = {seed: Split.random(graph.n_nodes, seed) for seed in range(seeds)}
        scores = [node_scores(embed(seed), graph.labels, split) for seed, split in splits.items()]
        validation, test = ([each[part] for each in scores] for part in ("validation", "test"))
        cells = f"{mean(validation):.2f} | {mean(test):.2f} ± {pstdev(test):.1f}"
        print(f"| {name} | {title} | {cells} |", flush=True)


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
    print(f"| {len(column):,} {name} | {min(ours):.2f} | {min(theirs):.2f} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["facebook", "vispub", "speed"])
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--model", default="sentence-transformers/all-MiniLM-L6-v2")
    parser.add_argument("--cache", type=Path)
    options = parser.parse_args()
    cached = options.cache and options.cache.exists()
    known = pickle.loads(options.cache.read_bytes()) if cached else {}
    with remembering(known.setdefault(options.model, {})):
        for name, read in {"facebook": facebook, "vispub": vispub}.items():
            if name in options.parts:
                print("| Set | Vectors | Validation | Test |")
                accuracy(name, read(), options.model, options.seeds)
    if options.cache:
        options.cache.write_bytes(pickle.dumps(known))
    if "speed" in options.parts:
        print("| Texts | selfgraph, s | SentenceTransformer.encode, s |")
        names, abstracts = facebook().features["page_name"], vispub().features["Abstract"]
        for name, column, count in ("page names", names, 2000), ("abstracts", abstracts, 96):
            sample = column.dropna().drop_duplicates().sample(count, random_state=0)
            speed(name, sample, options.model)


if __name__ == "__main__":
    main()
