"""`LinkPredictor`: ids in, and scores or suggestions out."""

import sys
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
import torch
from sklearn.utils.validation import check_is_fitted

from selfgraph.errors import InputError
from selfgraph.features.state import State
from selfgraph.graph import Array, Graph
from selfgraph.index import NodeIndex
from selfgraph.io import as_graph
from selfgraph.memory import memory_limit, require
from selfgraph.methods import settings
from selfgraph.methods.estimator.base import GraphEstimator
from selfgraph.methods.links.context import Columns
from selfgraph.methods.links.features import EndColumns, FeatureChoice, PairFeatures
from selfgraph.methods.links.fitting import HeldOutScores, fit_ranker
from selfgraph.methods.links.footprint import features_memory, ranking_memory
from selfgraph.methods.links.graph import LinkGraph
from selfgraph.methods.links.nodes import Nodes, two_columns
from selfgraph.methods.links.ranker import Ranker
from selfgraph.methods.links.reasons import reasons
from selfgraph.methods.links.relation import Relation
from selfgraph.methods.links.saving import graph_state, restore_graph
from selfgraph.methods.links.scoring import Scorer
from selfgraph.methods.model_file import write_model
from selfgraph.schema import Schema
from selfgraph.training.progress import progress_bar
from selfgraph.wording import counted, listed

_UNSAVED_SETTINGS = ("memory", "verbose")


@dataclass(kw_only=True, eq=False, repr=False)
class LinkPredictor(GraphEstimator):
    """Scores pairs of nodes and suggests new links. It needs no labels and no tuning.

    It hides some of the graph's links, and learns to find them from the paths, embeddings, times
    and columns of the rest.

    Parameters
    ----------
    edge_type : str or (source type, relation, target type), optional
        The relation to predict. The others then help. None in a triple stands for any. The
        default is all edges between the two types that have most.
    to : str, optional
        The type of node to suggest.
    memory : str, optional
        The most memory to take, such as "8GB". The default is what is free. It is not saved.
    random_state : int, RandomState or None
        The seed. The global random state is left as it is.
    verbose : bool
        Whether to show progress and a summary on stderr.

    Attributes
    ----------
    scores_ : data frame
        Recall@20 and NDCG@20 on held-out links, beside popularity's.
    relation_ : Relation
        The links that are predicted.
    schema_ : Schema
        How the fitted graph was read. Pass it as `schema=` to read the next one alike.

    Examples
    --------
    >>> import networkx as nx
    >>> model = LinkPredictor(random_state=0).fit(nx.karate_club_graph())
    >>> model.recommend(0, top=3).columns.tolist()
    ['id', 'rank', 'candidate', 'score']
    """

    name: ClassVar[str] = "links"

    edge_type: settings.EdgeType = None
    to: settings.OptionalName = None
    memory: settings.Memory = None
    random_state: settings.Seed = None
    verbose: bool = False

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn from a graph, which is then the one that is ranked. `y` is ignored."""
        settings.check_settings(self)
        with memory_limit(self.memory):
            graph = as_graph(X)
            relation = Relation.choose(graph, self.edge_type, self.to)
            links, columns = _divided(graph, relation)
            random = np.random.default_rng(self.random_state)
            fitted = fit_ranker(links, columns, random, self.verbose)
        self.ranker_, self.choice_, self.held_out_ = fitted
        self.relation_, self.schema_ = relation, graph.schema
        self._say(_describe(relation, links, self.choice_))
        return self._set_graph(graph.index, links, columns)

    def with_graph(self, X: Any) -> Self:
        """A copy that ranks another graph, such as next week's, without a new fit."""
        check_is_fitted(self)
        with memory_limit(self.memory):
            graph = as_graph(X)
            if self.relation_.source_type is None and graph.index.types is not None:
                raise InputError(
                    "The model was fitted without node types, but this graph has some."
                )
            links, columns = _divided(graph, self.relation_)
        self.choice_.check(links, columns, self.relation_)
        self._say(_describe(self.relation_, links, self.choice_))
        return copy(self)._set_graph(graph.index, links, columns)

    @property
    def scores_(self) -> pd.DataFrame:
        check_is_fitted(self)
        rows = {"model": self.held_out_.model, "popularity": self.held_out_.popularity}
        return pd.DataFrame(rows).T

    def score_pairs(self, pairs: Any) -> Array:
        """From 0 to 1 for each row of two ids. Higher is likelier.

        A known link gets 1, unless links repeat over time: it is then scored like any other. A
        pair that cannot be linked, such as two users where users rate films, gets 0.
        """
        check_is_fitted(self)
        sources, targets = self._nodes.ends_of(*two_columns(pairs))
        scores, graph = np.zeros(len(sources)), self._nodes.graph
        if (possible := (sources >= 0) & (targets >= 0)).any():
            possible[possible] = (
                graph.excluded(known=False)[sources[possible], targets[possible]] == 0
            )
        if possible.any():
            sources, targets = sources[possible], targets[possible]
            known = (graph.pattern[sources, targets] > 0) & (not self.choice_.repeats)
            scores[possible] = np.where(known, 1, self._scorer(sources, targets))
        return scores

    def recommend(
        self, ids: Any = None, top: int = 10, *, explain: bool = False, repeats: bool = False
    ) -> pd.DataFrame:
        """The likeliest new links of some nodes, or of every source.

        Parameters
        ----------
        ids : an id or a list of them, optional
            A user is offered films, and a film is offered users.
        top : int
            The most candidates for each.
        explain : bool
            Whether to add `because`: up to three known neighbours that lead to the candidate.
        repeats : bool
            Whether known links may be offered too, where links repeat over time.

        Returns
        -------
        Rows of `id`, `rank` (from 1), `candidate` and `score`.
        """
        check_is_fitted(self)
        settings.check_size("top", top)
        if repeats and not self.choice_.repeats:
            raise InputError("`repeats=True` needs a graph with times, in which links repeat.")
        nodes = self._nodes
        rows = nodes.graph.sources if ids is None else nodes.queries(ids)
        is_source = nodes.as_source[rows] >= 0
        if self.to is not None and not is_source.all():
            raise InputError(
                f"This model suggests {self.to!r} for nodes of another type. For links within one "
                f"type, use edge_type={(self.to, None, self.to)}."
            )
        with (
            memory_limit(self.memory),
            progress_bar("Ranking", len(rows), visible=self.verbose) as show,
        ):
            require(
                self._scorer_memory() + ranking_memory(nodes.index.ids, len(rows), top, explain)
            )
            parts = [
                self._ranked(rows, chosen, reverse, top, explain, repeats, show)
                for reverse, chosen in ((False, is_source), (True, ~is_source))
                if chosen.any() or not reverse
            ]
        return pd.concat(parts).sort_index(kind="stable").reset_index(drop=True)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model, and the graph that it ranks, to a file that `selfgraph.load` opens."""
        check_is_fitted(self)
        description = {
            "method": self.name,
            "settings": {k: v for k, v in self.get_params().items() if k not in _UNSAVED_SETTINGS},
            "schema": self.schema_.to_dict(),
            "relation": self.relation_.state(),
            "features": self.choice_.state(),
            "inputs": self.ranker_.names,
            "held_out": self.held_out_.state(),
            "graph": graph_state(self._nodes.index, self._nodes.graph, self._columns),
        }
        write_model(path, description, {k: v.numpy() for k, v in self.ranker_.state_dict().items()})

    @classmethod
    def restore(cls, description: State, weights: dict[str, Array]) -> Self:
        """The inverse of `save`."""
        self = cls(**description["settings"])
        self.schema_ = Schema.from_dict(description["schema"])
        self.relation_ = Relation.from_state(description["relation"])
        self.choice_ = FeatureChoice.from_state(description["features"])
        self.held_out_ = HeldOutScores.from_state(description["held_out"])
        self.ranker_ = Ranker(description["inputs"], torch.Generator())
        self.ranker_.load_state_dict({name: torch.tensor(value) for name, value in weights.items()})
        return self._set_graph(*restore_graph(description["graph"]))

    def __getstate__(self) -> dict[str, Any]:
        """Without the pair features, which are made again when they are needed."""
        return {key: value for key, value in super().__getstate__().items() if key != "_scorer"}

    def _set_graph(self, index: NodeIndex, links: LinkGraph, columns: EndColumns) -> Self:
        self._nodes, self._columns = Nodes(index, links, self.relation_), columns
        self.__dict__.pop("_scorer", None)
        return self

    @cached_property
    def _scorer(self) -> Scorer:
        graph, choice = self._nodes.graph, self.choice_
        with memory_limit(self.memory):
            require(self._scorer_memory())
            return Scorer(PairFeatures(graph, self._columns, choice, choice.timed), self.ranker_)

    def _scorer_memory(self) -> float:
        """The bytes that it has yet to take."""
        if "_scorer" in vars(self):
            return 0
        return features_memory(self._nodes.graph, self._columns, self.choice_)

    def _ranked(
        self,
        rows: Array,
        chosen: Array,
        reverse: bool,
        top: int,
        explain: bool,
        repeats: bool,
        progress: Any,
    ) -> pd.DataFrame:
        """The suggestions for the chosen rows of the graph, indexed by their places in `rows`."""
        nodes, graph = self._nodes, self._nodes.graph
        queries = (nodes.as_target if reverse else nodes.as_source)[rows[chosen]]
        best, scores = self._scorer.best(
            queries, top, graph.excluded(not repeats), reverse, progress
        )
        asked, ranks = (best >= 0).nonzero()
        offered, best = (
            nodes.index.ids[graph.sources if reverse else graph.targets],
            best[asked, ranks],
        )
        table = {
            "id": nodes.index.ids[rows[chosen]][asked],
            "rank": ranks + 1,
            "candidate": offered[best],
            "score": scores[asked, ranks],
        }
        if explain:
            structure = self._scorer.features.structure
            found = reasons(structure, self._columns, queries[asked], best, reverse)
            lists = zip(offered[found].tolist(), (found >= 0).sum(axis=1), strict=True)
            table["because"] = np.fromiter(
                (ids[:count] for ids, count in lists), object, len(found)
            )
        return pd.DataFrame(table, np.flatnonzero(chosen)[asked])

    def _say(self, message: str) -> None:
        if self.verbose:
            print(message, file=sys.stderr)


def _divided(graph: Graph, relation: Relation) -> tuple[LinkGraph, EndColumns]:
    links = LinkGraph.of(relation.joined(graph), relation)
    sources = Columns.of(graph, links.sources)
    return links, (sources, sources if links.one_type else Columns.of(graph, links.targets))


def _describe(relation: Relation, links: LinkGraph, choice: FeatureChoice) -> str:
    """A sentence for the summary: what is predicted, and from what."""
    others = links.other_relations
    n_sources, n_targets = links.shape
    nodes = f"{n_sources:,} nodes" if links.one_type else f"{n_sources:,} × {n_targets:,} nodes"
    uses = {
        "their weights": choice.has_weights,
        "their times": choice.timed,
        f"the relation{'s' * (len(others) > 1)} {listed(others)}": len(others),
        counted(len(links.others), "other edge"): len(links.others) and not len(others),
        "the nodes' columns": any(choice.columns),
    }
    used = ", ".join(what for what, applies in uses.items() if applies)
    text = f"Predicting {links.kind} {relation} among {nodes}{f', with {used}' if used else ''}."
    if links.links.times is not None and not choice.timed:
        text += " Too few links are later than the others to learn from their times."
    return text
