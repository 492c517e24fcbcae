"""Seeded inputs: heavy-tailed degrees, ids that are text, and columns as people keep them."""

from functools import cached_property
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd

import selfgraph as sg

CLASSES = 6
FRAGMENTS = ["C", "CC", "N", "O", "C(=O)", "C(F)", "c1ccc(cc1)", "C1CCN(CC1)", "C=C", "S(=O)(=O)"]


class Inputs:
    """A graph of `count` nodes, and collections of `count` graphs. Each is made on first use."""

    def __init__(self, count):
        self.count = count
        random = self.random()
        self.ids = np.array([f"u-{n:x}" for n in random.choice(2**36, count, False)], object)
        self.labels = np.sort(random.integers(CLASSES, size=count))

    def random(self, seed=0):
        return np.random.default_rng([seed, self.count])

    def file(self, name, write):
        """The name of a file in the current folder, which `write` makes if it is not there."""
        if not (path := Path(f"{self.count}-{name}")).exists():
            write(path)
        return str(path)

    def prepared(self, name, data=None):
        """A folder that holds `data`, or else the attribute of this name."""
        return self.file(name, lambda path: sg.prepare(data or getattr(self, name), path))

    @cached_property
    def ends(self):
        """Five edges a node. Most stay near their source, and so in its class; some go to hubs."""
        random, size = self.random(1), 5 * self.count
        sources = random.permutation(size) % self.count
        near = sources + random.integers(1, self.count // 20, size)
        hubs = random.permutation(self.count)[random.zipf(1.3, size) % self.count]
        return sources, np.where(random.random(size) < 0.7, near % self.count, hubs)

    @cached_property
    def edges(self):
        sources, targets = self.ids[np.array(self.ends)]
        weights = self.random(2).integers(1, 50, len(sources)) / 4
        return pd.DataFrame({"source": sources, "target": targets, "weight": weights})

    @cached_property
    def nodes(self):
        random, count = self.random(3), self.count
        columns = {
            "id": self.ids,
            "age": random.integers(18, 90, count),
            "spend": random.lognormal(3 + self.labels / 4).round(2),
            "town": self.words(count, 300),
            "label": np.array([*"uvwxyz"])[self.labels],
        }
        return pd.DataFrame(columns)

    def words(self, count, vocabulary):
        """Some words, as unevenly used as a language's."""
        random = self.random(4)
        spelled = ["".join(row) for row in random.choice([*"aeioudklmnprst"], (vocabulary, 6))]
        return np.array(spelled, object)[random.zipf(1.2, count) % vocabulary]

    def phrases(self, length, separator=" ", vocabulary=9000):
        """A cell of `length` words for each node."""
        words = self.words(length * self.count, vocabulary).reshape(-1, length)
        return list(map(separator.join, words))

    def dates(self, count):
        return pd.to_datetime(self.random().integers(10**9, 17 * 10**8, count), unit="s")

    def matrix(self, width):
        """A row for each node: its class's mark, in noise."""
        random = self.random(5)
        marks = random.standard_normal((CLASSES, width), np.float32) * 2 / width**0.5
        return marks[self.labels] + random.standard_normal((self.count, width), np.float32)

    @cached_property
    def bare(self):
        return sg.read_graph(self.edges, self.nodes[["id", "label"]])

    @cached_property
    def graph(self):
        return sg.read_graph(self.edges, self.nodes[["id", "label"]], features=self.matrix(48))

    @cached_property
    def unlabelled(self):
        return sg.read_graph(self.edges, self.nodes.drop(columns="label"))

    @cached_property
    def directed(self):
        return sg.read_graph(self.edges, self.nodes, directed=True)

    @cached_property
    def tabular(self):
        return sg.read_graph(self.edges, self.nodes)

    @cached_property
    def ratings(self):
        """Each node is a user, and there are a quarter as many films. Their numbers overlap."""
        users, films = self.ends
        stars, dates = self.random(9).integers(1, 6, len(users)), self.dates(len(users))
        return pd.DataFrame(dict(user_id=users, film_id=films // 4, rating=stars, date=dates))

    @cached_property
    def users(self):
        return self.nodes.assign(id=range(self.count))

    @cached_property
    def films(self):
        count, random = self.count // 4, self.random(10)
        columns = {
            "id": range(count),
            "title": self.phrases(3)[:count],
            "minutes": random.integers(70, 180, count),
            "studio_id": np.arange(count) // 10,
        }
        return pd.DataFrame(columns)

    @cached_property
    def relations(self):
        return {
            ("user", "rated", "film"): self.ratings,
            ("user", "knows", "user"): pd.DataFrame(np.transpose(self.ends)[: self.count]),
            ("film", "by", "studio"): self.films[["id", "studio_id"]],
        }

    @cached_property
    def typed(self):
        return sg.read_graph(self.relations, {"user": self.users, "film": self.films})

    @cached_property
    def networkx(self):
        graph = nx.Graph()
        graph.add_nodes_from(self.nodes.set_index("id").to_dict("index").items())
        graph.add_weighted_edges_from(self.edges.itertuples(index=False))
        return graph

    @cached_property
    def sizes(self):
        return (4 + self.random(6).lognormal(2 + self.labels / 8, 0.7)).astype(int)

    @cached_property
    def grouped(self):
        """The edges of many graphs, each a random tree with some short cuts."""
        owners = np.repeat(np.arange(self.count), self.sizes - 1)
        sources = np.concatenate([np.arange(1, size) for size in self.sizes])
        edges = pd.DataFrame({"graph": owners, "source": sources})
        edges = pd.concat([edges, edges.sample(frac=0.3, random_state=0)]).sort_index()
        return edges.assign(target=self.random(7).integers(edges["source"])).reset_index(drop=True)

    @cached_property
    def collection(self):
        labels = pd.DataFrame({"graph": range(self.count), "label": self.labels // 2})
        return sg.read_graphs(self.grouped, graph_table=labels)

    @cached_property
    def smiles(self):
        random = self.random(8)
        return ["".join(random.choice(FRAGMENTS, 1 + size // 2)) for size in self.sizes]

    @cached_property
    def molecules(self):
        return sg.read_graphs(pd.DataFrame({"smiles": self.smiles, "label": self.labels // 3}))
