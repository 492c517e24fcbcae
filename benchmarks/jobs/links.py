"""Link prediction and recommendations, beside tuned peers.

It needs the `bench` extra, SELFGRAPH_DATA with the `wild` sets, and an idle machine.
"""

import tempfile
import time
from functools import partial
from pathlib import Path
from statistics import mean

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.io import loadmat
from sklearn.metrics import roc_auc_score

import selfgraph as sg
from benchmarks.common import apart, header, parse, row, selfgraph, spread, timed, usage, wild
from benchmarks.data import tasks
from benchmarks.peers import recommenders
from selfgraph.methods.links.metrics import recall_and_ndcg

SEAL = {"USAir": 96.6, "PB": 94.7, "Celegans": 90.3, "Power": 87.6}
SEEDS = range(3)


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
    header("Graph", "SEAL", "selfgraph", "Seconds")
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
        row(name, str(published), means[-1][0], f"{means[-1][1]:.1f}")
    row("**Mean**", f"{mean(SEAL.values()):.1f}", f"**{np.mean(means, axis=0)[0]:.2f}**", "")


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
    return spread(scores, 2), f"{mean(seconds for _, seconds in runs):.1f}"


def tuned(peer, settings, train, shape):
    """Its suggestions from all training pairs, with the setting that is best on a sixth of them."""
    held = np.random.default_rng(1).random(len(train)) < 1 / 6
    known, hidden = as_matrix(train[~held], shape), as_matrix(train[held], shape)
    best = max(settings, key=lambda each: ndcg(peer(known, **each), hidden))
    return peer(as_matrix(train, shape), **best)


def ratings_table(measure):
    """`measure` gives each model's score and seconds on one set."""
    sets = [measure(*load()) for load in RATINGS.values()]
    header("Model", *(cell for name in RATINGS for cell in (name, "Seconds")))
    for model in sets[0]:
        row(model, *(cell for cells in sets for cell in cells[model]))


def beside_peers(train, test, _):
    known, hidden = (as_matrix(each, shape_of(train, test)) for each in (train, test))
    popularity = np.tile(known.sum(axis=0), (known.shape[0], 1))
    cells = {"Popularity": (ndcg(recommenders.best_unknown(popularity, known), hidden), "")}
    for name, peer in recommenders.PEERS.items():
        best, seconds = timed(tuned, *peer, train, known.shape)
        cells[name] = ndcg(best, hidden), f"{seconds:.1f}"
    return cells | {"selfgraph": ours(train, test)}


def with_other_tables(train, test, side):
    return {
        "selfgraph": ours(train, test),
        "With the friendships, or the films' table and tags": ours(train, test, side),
    }


def cold():
    """A tenth of the films lose all their ratings, and are ranked among themselves."""
    *parts, (_, nodes) = movielens()
    pairs = pd.concat(parts)
    n_users, n_films = shape_of(pairs)
    films = np.flatnonzero(np.random.default_rng(0).random(n_films) < 0.1)
    model = fitted(pairs[~pairs["item"].isin(films)], 0, None, nodes)
    hidden = as_matrix(pairs, (n_users, n_films))[1:, films]
    scores = model.score_pairs([(user, film) for user in range(1, n_users) for film in films])
    header("Ranking", "NDCG@20")
    for name, values in {
        "selfgraph": scores,
        "Chance": np.random.default_rng(0).random(len(scores)),
    }.items():
        row(name, ndcg(np.argsort(-values.reshape(hidden.shape), axis=1)[:, :20], hidden))


def by_time():
    """CollegeMsg: from the first four fifths of the messages, whom each sender writes to next."""
    messages = tasks.collegemsg()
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
    header("CollegeMsg: NDCG@20 of the last fifth of the messages", *baselines, "selfgraph")
    for name, repeats in {"New partners": False, "All partners, with `repeats=True`": True}.items():
        excluded = sparse.eye_array(shape[0]) + known * (not repeats)
        wanted = (hidden > excluded).astype(np.float32)
        rankings = [recommenders.best_unknown(each.copy(), excluded) for each in baselines.values()]
        rankings.append(as_rows(model.recommend(top=20, repeats=repeats), shape[0]))
        row(name, *(ndcg(best, wanted) for best in rankings))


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
    als = "ALS's seconds", "ALS's NDCG@10"
    header("Users × items", "Edges", "Seconds", "GB", "NDCG@10", *als, left=0)
    for size in (20_000, 200_000):
        train, test = planted_purchases(size, size // 4, 25 * size)
        hidden = as_matrix(test, (size, size // 4))
        with tempfile.TemporaryDirectory() as folder:
            edges, output = Path(folder, "edges.parquet"), Path(folder, "suggestions.parquet")
            train.to_parquet(edges, index=False)
            done = selfgraph("recommend", edges, "-o", output)
            score = ndcg(as_rows(pd.read_parquet(output), size), hidden)
            best, seconds = apart(recommenders.untuned_als, edges)
        theirs = f"{seconds:.1f}", ndcg(np.resize(best, (size, 10)), hidden)
        row(f"{size:,} × {size // 4:,}", f"{len(train):,}", *usage(done), score, *theirs)


def similar():
    """Every node's ten nearest among arxiv's vectors. The exact search is timed on a twentieth."""
    graph = tasks.arxiv()[0]
    vectors = sg.Embedder(random_state=0).fit_transform(graph)
    vectors = pd.DataFrame(vectors, graph.ids).rename_axis("id")
    header("Search", "Notes", "Seconds", left=2)
    table, seconds = timed(sg.similar, vectors)
    row("Index", " ".join(table.attrs["notes"]), seconds)
    row("Exact", "", 20 * timed(sg.similar, vectors, graph.ids[::20], exact=True)[1])


PARTS = {
    "auc": auc,
    "ratings": partial(ratings_table, beside_peers),
    "side": partial(ratings_table, with_other_tables),
    "cold": cold,
    "time": by_time,
    "large": large,
    "similar": similar,
}


def main():
    for part in parse(__doc__, parts=PARTS).parts:
        PARTS[part]()
