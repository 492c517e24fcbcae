"""Which stages the default model has, and how much each block weighs.

To add a block, write a `Stage`, put it in a list below, and give its name a weight. Saved models
carry their own lists, so no change here affects them.
"""

from torch.nn.functional import cosine_similarity

from selfgraph.methods.embedder.contrast import Contrast
from selfgraph.methods.embedder.fusion import Fusion, GaussianKernel
from selfgraph.methods.embedder.graphs import FeatureTotals, NodeMean, NodeTotals, SubtreeCounts
from selfgraph.methods.embedder.nodes import DegreeHistograms, Diffused, NeighborMean, OwnFeatures
from selfgraph.methods.embedder.stages import FitTools, Stage, StageData
from selfgraph.methods.task import Task

_NODE_WEIGHTS = {"own": 0.4, "neighbors": 0.3, "near": 1, "far": 1, "role": 0.15, "positional": 0.6}
_RESERVED = ["near", "far"]  # These get some axes, however much the others weigh.

_MIN_WIDTH = 64  # Narrower vectors are still made from blocks of this many columns.
_MIN_NEIGHBOR_COSINE = 0.15  # Below this mean cosine, linked nodes' features count as disagreeing.
_COMPARED_EDGES = 4096


def node_stages(task: Task, dim: int) -> list[Stage]:
    block_width = max(dim, _MIN_WIDTH)
    input_width = min(task.n_features, block_width)
    layer_widths = [input_width, 2 * block_width, max(block_width // 2, dim - 3 * input_width)]
    # Features derived from the edges say little beyond them, so they are spread further.
    derived = task.feature_kinds[:1] == ["structure"]
    stages = [
        OwnFeatures("own", width=input_width),
        Contrast("contrast", "own", layer_widths, walk_length=4 if derived else 2),
        NeighborMean("neighbors", "own"),
        Diffused("near", "contrast", alpha=0.15 if derived else 0.35),
        Diffused("far", "own", alpha=0.1 if derived else 0.2, hops=2),
        DegreeHistograms("role"),
    ]
    if "positional" in task.feature_kinds:  # The estimator then provides the block "positions".
        stages.append(Diffused("positional", "positions", alpha=0.2))
    blocks = [stage.name for stage in stages if stage.name in _NODE_WEIGHTS]
    assert _NODE_WEIGHTS.keys() <= {*blocks, "positional"}, "a weight names no stage"
    fusion = Fusion(
        "vectors", blocks, dim, unit_rows=True, reserved=_RESERVED, choose_weights=node_weights
    )
    return [*stages, fusion]


def node_weights(data: StageData, tools: FitTools) -> dict[str, float]:
    """The less alike linked nodes are, the more a node's own features and its role weigh."""
    own, starts = data.blocks["own"], tools.walks.starts[:_COMPARED_EDGES]
    ends = tools.walks.ends(starts, 1)
    cosines = cosine_similarity(own(starts), own(ends)).cpu()[starts != ends]
    heterophily = min(max(1 - float(cosines.mean().nan_to_num()) / _MIN_NEIGHBOR_COSINE, 0), 1)
    weights = dict(_NODE_WEIGHTS)
    weights["own"] += 2.6 * heterophily**3
    weights["role"] += heterophily
    return weights


def graph_stages(task: Task, dim: int) -> list[Stage]:
    if task.n_graphs == 1:  # Nothing can be fitted to a single graph.
        return [NodeMean("vectors", width=dim)]
    block_width = max(dim, _MIN_WIDTH)
    linear = {"subtrees": 1.0, "totals": 1.0, "nodes": 1.0}
    # Far from every anchor the kernel is flat, and only the linear block tells graphs apart.
    final = {"linear": 0.3, "kernel": 1.0}
    return [
        SubtreeCounts("subtrees", width=block_width, rounds=3),
        FeatureTotals("totals", width=block_width),
        NodeTotals("nodes", width=dim),
        Fusion("linear", list(linear), block_width, weights=linear, stored=True),
        GaussianKernel("kernel", "linear"),
        Fusion("vectors", list(final), dim, weights=final),
    ]
