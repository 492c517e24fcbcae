"""Write edges.csv and nodes.csv: made-up shoppers in three segments, and who referred whom."""

from pathlib import Path

import numpy as np
import pandas as pd

SHOPPERS = 150
SEGMENTS = np.array(["bargain", "family", "outdoor"])

random = np.random.default_rng(0)
ids = np.array([f"shopper-{number:03}" for number in range(SHOPPERS)])
segment = random.integers(len(SEGMENTS), size=SHOPPERS)

chance = np.where(segment[:, None] == segment, 0.12, 0.006)
sources, targets = np.triu(random.random(chance.shape) < chance, k=1).nonzero()
edges = pd.DataFrame({"source": ids[sources], "target": ids[targets]})
nodes = pd.DataFrame(
    {
        "id": ids,
        "age": random.normal(np.array([31, 42, 37])[segment], 7).clip(18).astype(int),
        "orders": random.poisson(np.array([9, 7, 4])[segment]),
        "basket": random.lognormal(np.log([25, 60, 85])[segment], 0.5).round(2),
        "returns": random.binomial(5, np.array([0.3, 0.1, 0.2])[segment]),
        "segment": SEGMENTS[segment],
    }
)
edges.to_csv(Path(__file__).with_name("edges.csv"), index=False)
nodes.to_csv(Path(__file__).with_name("nodes.csv"), index=False)
