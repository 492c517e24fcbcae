"""Link prediction and recommendations, beside tuned peers.

    python benchmarks/links.py [auc] [ratings] [side] [cold] [time] [large] [similar]

It needs the `bench` extra, SELFGRAPH_DATA with the `wild` sets, and an idle machine.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from statistics import mean

import numpy as np
import pandas as pd
import recommenders
from scale import selfgraph
from scipy import sparse
from scipy.io import loadmat
from sklearn.metrics import roc_auc_score
from tasks import arxiv, wild

import selfgraph as sg
from selfgraph.methods.links.metrics import recall_and_ndcg

SEAL = {"USAir": 96.6, "PB": 94.7, "Celegans": 90.3, "Power": 87.6}
SEEDS = range(3)


def row(*cells):
    shown = (f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in cells)
    print(f"| {' | '.join(shown)} |", flush=True)


def timed(function):
    start = time.perf_counter()
    return function(), time.perf_counter() - start


def as_matrix(pairs, shape):
    """Of a frame whose first two columns are row and column numbers."""
    ends = pairs.iloc[:, :2].to_numpy(np.int32).T
    return (sparse.csr_array((np.ones(len(pairs)), tuple(ends)), shape) > 0).astype(np.float32)


def ndcg(best, hidden):
    asked = np.flatnonzero(np.diff(hidden.indptr))
    return recall_and_ndcg(best[asked], hidden[asked])[1]


def as_rows(table, n_rows):
    """A row of targets for each source, from the suggestions for ids that end in their numbers."""
    numbers = (table[name].astype(str).str.rpartition(":")[2] for name in ("id", "candidate"))
    sources, targets = (each.astype(int) for each in numbers)
    best = np.full((n_rows, table["rank"].max()), -1)
    best[sources, table["rank"] - 1] = targets
    return best


def auc():
    row("Graph", "AUC", "SEAL", "Seconds")
    means = []
    for name, published in SEAL.items():
        size, runs = loadmat(wild(f"links/{name}.mat"))["net"].shape[0], []
        for number in (1, 2, 3):
            split = loadmat(wild(f"links/{name}_split_{number}.mat"))
            known, hidden, absent = (
                split[k].astype(int) - 1 for k in ("train_pos", "test_pos", "test_neg")
            )
            graph, pairs = (
                sg.Graph(as_matrix(pd.DataFrame(known), (size, size))),
                np.vstack([hidden, absent]),
            )
            start = time.perf_counter()
            scores = sg.LinkPredictor(random_state=0).fit(graph).score_pairs(pairs)
            score = 100 * roc_auc_score(np.arange(len(pairs)) < len(hidden), scores)
            runs.append((score, time.perf_counter() - start))
        means.append(np.mean(runs, axis=0))
        row(name, means[-1][0], published, means[-1][1])
    row("Mean", np.mean(means, axis=0)[0], mean(SEAL.values()), "")


def lastfm():
    """The pairs to train and to test on, and what else is known. Play counts are not used."""
    read = partial(pd.read_csv, sep="\t", names=["user", "item"], usecols=[0, 1])
    friends = read(wild("lastfm/trustnetwork.txt")).set_axis(["source", "target"], axis=1)
    side = {("user", "knows", "user"): friends}, None
    return read(wild("lastfm/data1.txt")), read(wild("lastfm/test1.txt")), side


def movielens():
    """Films keep their rows' numbers as ids. Who wrote a tag is not used: it implies a rating."""
    films, ratings = (pd.read_csv(wild(f"movielens/{k}.csv")) for k in ("movies", "ratings"))
    tags, numbers = pd.read_csv(wild("movielens/tags.csv")), pd.Index(films["movieId"]).get_indexer
    pairs = pd.DataFrame({"user": ratings["userId"], "item": numbers(ratings["movieId"])})
    tags = pd.DataFrame({"item": numbers(tags["movieId"]), "tag": tags["tag"].str.lower()})
    side = (
        {("item", "has", "tag"): tags},
        {"item": films.drop(columns="movieId").reset_index(names="id")},
    )
    hidden = np.random.default_rng(0).random(len(pairs)) < 0.2
    return pairs[~hidden], pairs[hidden], side


RATINGS = {"LastFM": lastfm, "MovieLens": movielens}


def shape_of(*pairs):
    return tuple(pd.concat(pairs).iloc[:, :2].max() + 1)


def fitted(train, seed, relations=None, nodes=None):
    graph = sg.read_graph({("user", "likes", "item"): train, **(relations or {})}, nodes)
    return sg.LinkPredictor(random_state=seed).fit(graph)


def ours(train, test, side=()):
    """The mean NDCG@20 over the seeds, its spread, and the seconds from frames to suggestions."""
    hidden = as_matrix(test, shape_of(train, test))
    runs = [timed(lambda s=seed: fitted(train, s, *side).recommend(top=20)) for seed in SEEDS]
    scores = [ndcg(as_rows(table, 10**4)[: hidden.shape[0]], hidden) for table, _ in runs]
    return f"{mean(scores):.2f} ± {np.std(scores):.2f}", mean(seconds for _, seconds in runs)


def tuned(peer, settings, train, shape):
    """Its best setting on a sixth of the training pairs, and its suggestions from them all."""
    held = np.random.default_rng(1).random(len(train)) < 1 / 6
    known, hidden = as_matrix(train[~held], shape), as_matrix(train[held], shape)
    best = max(settings, key=lambda each: ndcg(peer(known, **each), hidden))
    return best, peer(as_matrix(train, shape), **best)


def ratings():
    row("Set", "Model", "NDCG@20", "Seconds", "Chosen")
    for name, load in RATINGS.items():
        train, test, _ = load()
        known, hidden = (as_matrix(each, shape_of(train, test)) for each in (train, test))
        popularity = np.tile(known.sum(axis=0), (known.shape[0], 1))
        row(name, "Popularity", ndcg(recommenders.best_unknown(popularity, known), hidden), "", "")
        for title, peer in recommenders.PEERS.items():
            (settings, best), seconds = timed(partial(tuned, *peer, train, known.shape))
            row(name, title, ndcg(best, hidden), seconds, settings)
        row(name, "selfgraph", *ours(train, test), "")


def side():
    row("Set", "With", "NDCG@20", "Seconds")
    for name, load in RATINGS.items():
        train, test, more = load()
        row(name, "nothing else", *ours(train, test))
        row(name, "the other tables", *ours(train, test, more))


def cold():
    """A tenth of the films lose all their ratings, and are ranked among themselves."""
    *parts, (_, nodes) = movielens()
    pairs = pd.concat(parts)
    n_users, n_films = shape_of(pairs)
    films = np.flatnonzero(np.random.default_rng(0).random(n_films) < 0.1)
    model = fitted(pairs[~pairs["item"].isin(films)], 0, None, nodes)
    hidden = as_matrix(pairs, (n_users, n_films))[1:, films]
    scores = model.score_pairs([(user, film) for user in range(1, n_users) for film in films])
    row("Ranking", "NDCG@20")
    for name, values in {
        "selfgraph": scores,
        "Chance": np.random.default_rng(0).random(len(scores)),
    }.items():
        row(name, ndcg(np.argsort(-values.reshape(hidden.shape), axis=1)[:, :20], hidden))


def by_time():
    """CollegeMsg: from the first four fifths of the messages, whom each sender writes to next."""
    messages = pd.read_csv(
        wild("collegemsg/CollegeMsg.txt"), sep=" ", names=["source", "target", "time"]
    )
    later, shape = (
        messages["time"] > messages["time"].quantile(0.8),
        (1 + messages.iloc[:, :2].max(axis=None),) * 2,
    )
    train = messages[~later]
    known, hidden = as_matrix(train, shape), as_matrix(messages[later], shape)
    hidden = sparse.csr_array(hidden.multiply((known + known.T).sum(axis=1)[:, None] > 0))
    model = sg.LinkPredictor(random_state=0).fit(sg.read_graph(train, directed=True))
    last = np.zeros(shape)
    np.maximum.at(last, (train["source"], train["target"]), train["time"])
    popularity = np.tile(known.sum(axis=0).astype(float), (shape[0], 1))
    baselines = {
        "Popularity": popularity,
        "Recent popularity": np.tile(
            as_matrix(train[-len(train) // 10 :], shape).sum(axis=0), (shape[0], 1)
        ),
        "Most recent partners": np.maximum(last, last.T) + popularity / shape[0],
    }
    row("NDCG@20 of", *baselines, "selfgraph")
    for title, repeats in {"New partners": False, "All partners": True}.items():
        excluded = sparse.eye_array(shape[0]) + known * (not repeats)
        wanted = (hidden > excluded).astype(np.float32)
        rankings = [recommenders.best_unknown(each.copy(), excluded) for each in baselines.values()]
        rankings.append(as_rows(model.recommend(top=20, repeats=repeats), shape[0]))
        row(title, *(ndcg(best, wanted) for best in rankings))


def planted_purchases(n_users, n_items, n_edges):
    """Each user favours three groups of 250 items. Activity and popularity are log-normal."""
    random, n_drawn = np.random.default_rng(0), int(1.35 * n_edges)
    activity, popularity = random.lognormal(0, 0.8, n_users), random.lognormal(0, 1.2, n_items)
    users = random.choice(n_users, n_drawn, p=activity / activity.sum())
    tastes = random.integers(n_items // 250, size=(n_users, 3))
    favoured = tastes[users, random.choice(3, n_drawn, p=[0.5, 0.3, 0.2])]
    groups = np.where(random.random(n_drawn) < 0.8, favoured, random.permutation(favoured))
    heights = np.append(0, popularity.cumsum())
    places = random.uniform(heights[250 * groups], heights[250 * groups + 250])
    items = random.permutation(n_items)[heights.searchsorted(places) - 1]
    pairs = pd.DataFrame({"user_id": users, "item_id": items}).drop_duplicates()
    return pairs[:n_edges], pairs[n_edges : n_edges + n_edges // 20]


def large():
    row("Edges", "Model", "Seconds", "GB", "NDCG@10")
    for size in (20_000, 200_000):
        train, test = planted_purchases(size, size // 4, 25 * size)
        hidden = as_matrix(test, (size, size // 4))
        with tempfile.TemporaryDirectory() as folder:
            edges, output, theirs = (Path(folder, k) for k in ("e.parquet", "o.parquet", "als.npy"))
            train.to_parquet(edges, index=False)
            usage = selfgraph("recommend", edges, "-o", output)
            row(
                len(train),
                "selfgraph",
                *usage,
                ndcg(as_rows(pd.read_parquet(output), size), hidden),
            )
            seconds = float(
                subprocess.check_output([sys.executable, recommenders.__file__, edges, theirs])
            )
            row(
                len(train), "ALS", seconds, "", ndcg(np.resize(np.load(theirs), (size, 10)), hidden)
            )


def similar():
    """Every node's ten nearest among arxiv's vectors. The exact search is timed on a twentieth."""
    graph = arxiv()[0]
    vectors = pd.DataFrame(sg.Embedder(random_state=0).fit_transform(graph), graph.ids).rename_axis(
        "id"
    )
    table, seconds = timed(partial(sg.similar, vectors))
    row("Index", seconds, *table.attrs["notes"])
    row("Exact", 20 * timed(partial(sg.similar, vectors, graph.ids[::20], exact=True))[1], "")


PARTS = {
    "auc": auc,
    "ratings": ratings,
    "side": side,
    "cold": cold,
    "time": by_time,
    "large": large,
    "similar": similar,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", choices=PARTS)
    for part in parser.parse_args().parts or PARTS:
        PARTS[part]()
        print()
