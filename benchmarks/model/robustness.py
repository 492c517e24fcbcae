"""Parts of `default.py`: the default model on data that is not a clean benchmark."""

from functools import partial
from statistics import mean

import hardships
import numpy as np
import tasks
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

import selfgraph as sg
from selfgraph import evaluation

BARE = ["email-eu-core", "cora's edges", "github"]


def print_row(name, scores):
    print(f"| {name} | {' | '.join(f'{score:.2f}' for score in scores)} |", flush=True)


def changed_rows(sets, changes, seeds, model=sg.Embedder):
    """A row for each set: the score of its edges alone, and then after each change."""
    print(f"| Set | Edges alone | {' | '.join(changes)} |")
    for name in sets:
        graph, labels, _ = (tasks.WITH_FEATURES | tasks.WITHOUT_FEATURES)[name]()

        def score(change, seed, graph=graph, labels=labels):
            vectors = model(random_state=seed).fit_transform(change(graph, seed))
            chosen = evaluation.Split.random(len(labels), seed)
            return evaluation.node_scores(vectors[: len(labels)], labels, chosen)["test"]

        every = [lambda graph, _: hardships.with_features(graph, None), *changes.values()]
        print_row(name, [mean(score(change, seed) for seed in range(seeds)) for change in every])


def noise(seeds):
    changes = {f"{n} noise columns": partial(hardships.with_noise, width=n) for n in (3, 20, 100)}
    changed_rows(BARE, changes | {"Mixed table": hardships.with_irrelevant_table}, seeds)


def gaps(seeds):
    shares = (0.05, 0.3)
    changes = {f"Words on {s:.0%}": partial(hardships.partly_described, share=s) for s in shares}
    for model in (sg.Embedder, sg.DGI):
        print(model.__name__)
        changed_rows(["cora"], changes, seeds, model)


def components(seeds):
    changes = {
        f"Parts of up to {n}": partial(hardships.with_small_components, largest=n) for n in (2, 20)
    }
    changed_rows(BARE, changes, seeds)
    print("DGI")
    changed_rows(BARE[:2], changes, seeds, sg.DGI)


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

    print("| Set | Ratings alone | With movies.csv |")
    print_row(
        "movielens", [mean(ndcg(seed, each) for seed in range(seeds)) for each in (False, True)]
    )


def refits(seeds):
    """A classifier is trained on one fit, and scored on it and on a refit with another seed."""
    print("| Set | Linear | After a refit | Boosted trees | After a refit | First 32 columns |")
    for name in ("cora", "photo", "facebook", "cora's edges", "email-eu-core", "github"):
        graph, labels, _ = (tasks.WITH_FEATURES | tasks.WITHOUT_FEATURES)[name]()
        print_row(name, np.mean([refit_scores(graph, labels, seed) for seed in range(seeds)], 0))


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
    import inductive

    parts = inductive.facebook_parts()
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

    print_row("facebook's unseen parts", [mean(map(score, range(seeds)))])


def typed(seeds):
    print("| Set | Macro-F1 |")
    for name, load in tasks.TYPED.items():
        graph, papers, labels, split = load()
        fits = (
            sg.Embedder(random_state=seed).fit_transform(graph)[papers] for seed in range(seeds)
        )
        print_row(
            name, [mean(evaluation.node_scores(f, labels, split, "macro_f1")["test"] for f in fits)]
        )


PARTS = {part.__name__: part for part in (noise, gaps, components, ranking, refits, unseen, typed)}
