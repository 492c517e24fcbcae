"""Parts of `default`: the default model on data that is not a clean benchmark."""

from functools import partial
from statistics import mean

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

import selfgraph as sg
from benchmarks.common import header, row, title
from benchmarks.data import hardships, tasks
from benchmarks.data.parts import facebook_parts
from selfgraph import evaluation

BARE = ["email-eu-core", "cora's edges", "github"]


def changed_rows(sets, changes, seeds, model=sg.Embedder):
    """A column for each set: the score of its edges alone, and what each change adds to that."""
    loaded = [tasks.GRAPHS[name]()[:2] for name in sets]

    def score(change, graph, labels, seed):
        vectors = model(random_state=seed).fit_transform(change(graph, seed))
        chosen = evaluation.Split.random(len(labels), seed)
        return evaluation.node_scores(vectors[: len(labels)], labels, chosen)["test"]

    def scores(change):
        return np.array([mean(score(change, *each, s) for s in range(seeds)) for each in loaded])

    header(f"{title(model.name)}: added to the edges", *map(title, sets))
    alone = scores(lambda graph, _: hardships.with_features(graph, None))
    row("Nothing", *alone)
    for name, change in changes.items():
        row(name, *(f"{gain:+.2f}".replace("-", "−") for gain in scores(change) - alone))


def noise(seeds):
    changes = {
        f"{n} columns of noise": partial(hardships.with_noise, width=n) for n in (3, 20, 100)
    }
    changes["A mixed table of irrelevant columns"] = hardships.with_irrelevant_table
    changed_rows(BARE, changes, seeds)


def gaps(seeds):
    changes = {
        f"Words on {share:.0%} of the nodes": partial(hardships.partly_described, share=share)
        for share in (0.05, 0.3)
    }
    for model in (sg.Embedder, sg.DGI):
        changed_rows(["cora"], changes, seeds, model)


def components(seeds):
    sizes = {"Unrelated pairs of nodes": 2, "Unrelated components of up to 20 nodes": 20}
    changes = {
        name: partial(hardships.with_small_components, largest=n) for name, n in sizes.items()
    }
    changed_rows(BARE, changes, seeds)
    changed_rows(["cora's edges"], changes, seeds, sg.DGI)


def ranking(seeds):
    """NDCG@20 of each user's hidden ratings, by cosine, among the movies that they did not rate."""

    def ndcg(seed, with_movies):
        graph, hidden, known = tasks.movielens(seed, with_movies)
        vectors = normalize(sg.Embedder(random_state=seed).fit_transform(graph))
        users, movies = (graph.index.rows_of_type(name) for name in ("user", "movie"))
        scores = np.full((len(users), graph.n_nodes), -2.0)
        scores[:, movies] = vectors[users] @ vectors[movies].T
        scores[users.searchsorted(known[0]), known[1]] = -2
        relevant = np.zeros(scores.shape, bool)
        relevant[users.searchsorted(hidden[0]), hidden[1]] = hidden[1] >= 0
        counts = np.bincount(users.searchsorted(hidden[0]), minlength=len(users))
        discounts = 1 / np.log2(np.arange(2, 22))
        gains = np.take_along_axis(relevant, np.argsort(-scores)[:, :20], 1) @ discounts
        return 100 * np.mean((gains / discounts.cumsum()[np.minimum(counts, 20) - 1])[counts > 0])

    header("Set", "NDCG@20")
    for name, with_movies in {"ratings alone": False, "with `movies.csv`": True}.items():
        row(f"MovieLens, {name}", mean(ndcg(seed, with_movies) for seed in range(seeds)))


def refits(seeds):
    """A classifier is trained on one fit, and scored on it and on a refit with another seed."""
    second = "On the second fit"
    header("Set", "Logistic regression", second, "Boosted trees", second, "First 32 columns")
    for name in ("cora", "photo", "facebook", "cora's edges", "email-eu-core", "github"):
        graph, labels, _ = tasks.GRAPHS[name]()
        row(title(name), *np.mean([refit_scores(graph, labels, seed) for seed in range(seeds)], 0))


def refit_scores(graph, labels, seed):
    (before, kept), (after, order) = hardships.before_and_after(graph, seed)
    old = sg.Embedder(random_state=seed).fit_transform(before)
    new = sg.Embedder(random_state=seed + 1000).fit_transform(after)[order.argsort()[kept]]
    split, labels = evaluation.Split.random(len(kept), seed), labels[kept]
    rows, scores = split.test, []
    trees = HistGradientBoostingClassifier(max_iter=50, max_bins=63, early_stopping=False)
    for classifier in (LogisticRegression(max_iter=500), trees):
        classifier.fit(old[split.train], labels[split.train])
        scores += [100 * classifier.score(each[rows], labels[rows]) for each in (old, new)]
    return [*scores, evaluation.node_scores(old[:, :32], labels, split)["test"]]


def unseen(seeds):
    """Model and classifier are fitted on 20 parts of Facebook's pages, and score the other 4."""
    parts = facebook_parts()
    whole, cut = parts.nodes, parts.sizes[:20].sum()
    named = sg.Graph(
        whole.adjacency, whole.features, ids=[f"page {n}" for n in range(whole.n_nodes)]
    )
    seen, new = (named.subgraph(rows) for rows in np.split(np.arange(whole.n_nodes), [cut]))

    def score(seed):
        model = sg.Embedder(random_state=seed)
        vectors = np.vstack([model.fit_transform(seen), model.transform(new)])
        train, validation = np.split(np.random.default_rng(seed).permutation(cut), [cut - 2000])
        scored = np.arange(cut, len(vectors))
        split = evaluation.Split(train, validation, scored)
        return evaluation.node_scores(vectors, whole.labels, split)["test"]

    header("Set", "Accuracy")
    row("Facebook's unseen parts", mean(map(score, range(seeds))))


def typed(seeds):
    header("Set", "Macro-F1")
    for name, load in tasks.TYPED.items():
        graph, papers, labels, split = load()
        fits = (
            sg.Embedder(random_state=seed).fit_transform(graph)[papers] for seed in range(seeds)
        )
        scores = (evaluation.node_scores(each, labels, split, "macro_f1") for each in fits)
        row(title(name), mean(each["test"] for each in scores))


PARTS = {part.__name__: part for part in (noise, gaps, components, ranking, refits, unseen, typed)}
