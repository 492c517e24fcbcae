"""Train a ranker on several holdouts of one graph, and test it on links that it never saw."""

import itertools
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from scipy import sparse

from selfgraph.errors import InputError
from selfgraph.features.state import Saved, saved_as
from selfgraph.graph import Array
from selfgraph.memory import require
from selfgraph.methods.links.examples import Examples
from selfgraph.methods.links.features import EndColumns, FeatureChoice, PairFeatures
from selfgraph.methods.links.footprint import features_memory, training_memory
from selfgraph.methods.links.graph import LinkGraph
from selfgraph.methods.links.holdout import FOLDS, Holdout, latest_links, random_links
from selfgraph.methods.links.metrics import TOP, RankingTest
from selfgraph.methods.links.ranker import EPOCHS, Ranker
from selfgraph.methods.links.scoring import Scorer
from selfgraph.training.progress import progress_bar
from selfgraph.wording import counted

_HIDDEN_LINKS, _UNLINKED_PAIRS = 25_000, 300_000  # About as many are trained on, if there are.
_MIN_LINKS_PER_HOLDOUT = 10_000
_MAX_TEST_SOURCES, _FEW_TEST_SOURCES = 1000, 30
_MIN_REPEATED_SHARE = 0.02


@dataclass(frozen=True)
class HeldOutScores(Saved, kind="held-out scores"):
    n_links: int = saved_as("n_links")
    n_sources: int = saved_as("n_sources")
    by_time: bool = saved_as("by_time")
    model: dict[str, float] = saved_as("model")
    popularity: dict[str, float] = saved_as("popularity")

    @classmethod
    def measure(cls, scorer: Scorer, test: RankingTest, by_time: bool) -> Self:
        ours = scorer.best(test.queries, TOP, test.excluded)[0]
        popular = test.most_popular(scorer.features.popularity("target"))
        sizes = test.hidden[test.queries].nnz, len(test.queries)
        return cls(*sizes, by_time, test.scores(ours), test.scores(popular))

    def __str__(self) -> str:
        ours, popular = self.model, self.popularity
        links = counted(self.n_links, f"{'later' if self.by_time else 'hidden'} link")
        few = ", which are too few to rely on" * (self.n_sources < _FEW_TEST_SOURCES)
        baseline = "recent popularity" if self.by_time else "popularity"
        return (
            f"On {links} of {counted(self.n_sources, 'node')}{few}: "
            f"NDCG@{TOP} {ours['ndcg']:.1f} and recall@{TOP} {ours['recall']:.1f}, "
            f"where {baseline} has {popular['ndcg']:.1f} and {popular['recall']:.1f}."
        )


def fit_ranker(
    graph: LinkGraph, columns: EndColumns, random: np.random.Generator, verbose: bool
) -> tuple[Ranker, FeatureChoice, HeldOutScores]:
    holdouts = _holdouts(graph, columns, random)
    first = holdouts[0]
    choice = FeatureChoice.of(graph, columns, first.by_time, _has_repeats(first))
    test, untested = _test_of(first, random)
    tested = _rows_of(test.hidden, test.queries, graph.symmetric)
    size = min(_UNLINKED_PAIRS // len(holdouts), 4 * len(graph.links))
    n_hidden = max(_HIDDEN_LINKS / len(holdouts), _MIN_LINKS_PER_HOLDOUT)
    held = features_memory(first.visible, columns, choice) * min(len(holdouts), 2)
    n_examples = (size + min(n_hidden, first.pattern.nnz)) * len(holdouts)
    require(held + training_memory(n_examples, choice))
    parts: list[Examples] = []
    with progress_bar("Describing hidden links", len(holdouts), visible=verbose) as show:
        first_features = PairFeatures(first.visible, columns, choice, first.by_time)
        names = [*first_features.by_name]
        for holdout in holdouts:
            features, sources = first_features, untested  # This frees the last holdout's.
            if holdout is not first:
                features = PairFeatures(holdout.visible, columns, choice, holdout.by_time)
                sources = np.arange(graph.shape[0])
            queries = sources[random.random(len(sources)) < n_hidden / holdout.pattern.nnz]
            excluded = holdout.visible.excluded(not (choice.repeats and holdout.by_time)) + tested
            parts += [Examples.draw(holdout, features, names, queries, excluded, size, random)]
            show(len(parts))
    examples = Examples.concat(parts)
    del parts, features
    generator = torch.Generator().manual_seed(int(random.integers(2**31)))
    ranker = Ranker(names, generator)
    with progress_bar("Training the ranker", EPOCHS, visible=verbose) as show:
        ranker.fit(examples, generator, show)
    scores = HeldOutScores.measure(Scorer(first_features, ranker), test, first.by_time)
    return ranker, choice, scores


def _holdouts(graph: LinkGraph, columns: EndColumns, random: np.random.Generator) -> list[Holdout]:
    """The latest links, if they have times; and random ones, which give every source a say."""
    n_pairs = graph.pattern.nnz // (1 + graph.symmetric)
    affordable = int(np.clip(FOLDS * _HIDDEN_LINKS // len(graph.links), 1, FOLDS))
    usable = (each for each in latest_links(graph) if each.pattern.nnz >= FOLDS)
    latest = list(itertools.islice(usable, 2 * affordable - 1))
    if graph.excluded().nnz == np.prod(graph.shape) and not latest:
        each, every = ("node", "other") if graph.one_type else ("source", "target")
        raise InputError(
            f"There is no link to predict, as each {each} is already linked to every {every}."
        )
    if n_pairs < FOLDS:
        raise InputError(
            f"The graph is too small: it has {counted(n_pairs, 'link')}, and hiding some to "
            f"learn from takes at least {FOLDS}."
        )
    ends = zip(columns, (graph.sources, graph.targets), strict=True)
    described = [own is not None or graph.has_other_edges(rows) for own, rows in ends]
    n_random = min(affordable, 2) if latest else affordable
    return [*latest, *itertools.islice(random_links(graph, described, random), n_random)]


def _has_repeats(holdout: Holdout) -> bool:
    return holdout.by_time and holdout.n_new_links < (1 - _MIN_REPEATED_SHARE) * holdout.pattern.nnz


def _test_of(holdout: Holdout, random: np.random.Generator) -> tuple[RankingTest, Array]:
    """The test, on up to half of the sources; and the other sources, which are trained on."""
    hidden = holdout.pattern.copy()
    hidden.data *= ~holdout.is_cold(*hidden.nonzero())
    sources = random.permutation(hidden.shape[0])
    only_repeats = holdout.by_time and holdout.n_new_links < FOLDS
    everyone = RankingTest.of(hidden, holdout.visible.excluded(known=not only_repeats), sources)
    queries = everyone.queries[: min(_MAX_TEST_SOURCES, (len(everyone.queries) + 1) // 2)]
    # Sources without hidden links are set aside alike, or training would see too many of them.
    n_tested = 1 + np.isin(sources, queries).nonzero()[0].max(initial=-1)
    return RankingTest(queries, everyone.hidden, everyone.excluded), np.sort(sources[n_tested:])


def _rows_of(matrix: sparse.csr_array, rows: Array, symmetric: bool) -> sparse.csr_array:
    """The matrix with only these rows; and their mirror image, if it is symmetric."""
    kept = np.zeros(matrix.shape[0], np.float32)
    kept[rows] = 1
    some = sparse.csr_array(sparse.diags_array(kept) @ matrix)
    return sparse.csr_array(some + some.T) if symmetric else some
