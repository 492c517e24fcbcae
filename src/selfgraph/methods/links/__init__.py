"""Link prediction: hide some links, describe pairs from the rest, and train a ranker on them.

`relation` picks the links, `graph` sets them apart, and `holdout` hides some. `features` describes
pairs, by what `structure`, `context` and `history` yield. `candidates` is the cheap first stage,
`examples` draws pairs to train on, and `ranker` scores them. `fitting` and `scoring` put these
together, for `estimator`.
"""

from selfgraph.methods.links.estimator import LinkPredictor

__all__ = ["LinkPredictor"]
