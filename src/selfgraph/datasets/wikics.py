"""WikiCS (Mernyei and Cangea, 2020), with its twenty splits."""

import json

import numpy as np

from selfgraph.datasets.dataset import Dataset
from selfgraph.datasets.download import DatasetFiles
from selfgraph.graph import adjacency_of
from selfgraph.split import Split


def read_wikics(files: DatasetFiles) -> Dataset:
    data = json.loads(files.fetch("data.json").read_bytes())
    links, test = data["links"], np.flatnonzero(data["test_mask"])
    sources = np.repeat(np.arange(len(links)), list(map(len, links)))
    splits = [
        Split(np.flatnonzero(train), np.flatnonzero(validation), test)
        for train, validation in zip(data["train_masks"], data["val_masks"], strict=True)
    ]
    adjacency = adjacency_of(sources, np.concatenate(links).astype(np.int64), len(links))
    return Dataset(
        adjacency, np.array(data["features"], np.float32), np.array(data["labels"]), splits
    )
