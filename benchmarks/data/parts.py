"""A stand-in for PPI: Facebook's pages, cut into 24 graphs with 128 dense features."""

import json

import numpy as np
from scipy.sparse.linalg import eigsh
from sklearn.decomposition import TruncatedSVD
from sklearn.preprocessing import MultiLabelBinarizer, normalize

import selfgraph as sg
from benchmarks.common import wild
from benchmarks.data import tasks


def reduced(features, visible):
    """The SVD is fitted on the visible nodes only."""
    features = normalize(features)
    return TruncatedSVD(128, random_state=0).fit(features[visible]).transform(features)


def bisect(adjacency, nodes, count):
    """`count` parts of equal size, by cuts along the direction in which walks mix most slowly."""
    if count == 1:
        return [nodes]
    inside = adjacency[nodes][:, nodes]
    degrees = inside.sum(axis=1) + inside.sum() / len(nodes)  # Padded, or stray bits would lead.
    walk = inside.multiply(degrees[:, None] ** -0.5).multiply(degrees**-0.5)
    slowest = eigsh(walk, 2, which="LA", v0=np.ones(len(nodes)))[1][:, 0]
    low, high = np.split(nodes[slowest.argsort()], [len(nodes) * (count // 2) // count])
    return bisect(adjacency, low, count // 2) + bisect(adjacency, high, count - count // 2)


def facebook_parts():
    """The pages as 24 graphs, in random order and without the edges between them."""
    pages, words = tasks.facebook(), json.loads(wild("facebook/facebook.json").read_text())
    binarizer = MultiLabelBinarizer(sparse_output=True)
    features = binarizer.fit_transform(words[str(page)] for page in pages.ids)
    parts = bisect(pages.adjacency, np.arange(pages.n_nodes), 24)
    parts = [parts[index] for index in np.random.default_rng(0).permutation(24)]
    whole = sg.Graph(
        pages.adjacency, reduced(features, np.concatenate(parts[:20])), labels=pages.labels
    )
    return sg.Collection.of([whole.subgraph(part) for part in parts])
