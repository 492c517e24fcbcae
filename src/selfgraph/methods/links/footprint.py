"""The memory that the link predictor takes, which is known before any feature is made."""

from selfgraph.graph import Array
from selfgraph.io.results import suggestion_bytes
from selfgraph.methods.links.features import EndColumns, FeatureChoice
from selfgraph.methods.links.graph import LinkGraph
from selfgraph.methods.links.scoring import block_memory
from selfgraph.methods.links.structure import Structure
from selfgraph.methods.links.weighting import ENTRY_BYTES, count_two_steps, transposed

_KERNEL_BYTES = 50e6  # What torch and SciPy load and keep when their routines are first used.
_COPIES = 3  # Of the examples, while the ranker rescales them.
_BYTES_PER_REASON = 400  # A list of ids, and its text.


def features_memory(graph: LinkGraph, columns: EndColumns, choice: FeatureChoice) -> float:
    """Of one graph's `PairFeatures`, with what they cache once they are used."""
    given = Structure(graph, choice.large), columns, choice
    return _KERNEL_BYTES + 4 * _count_floats(*given) + ENTRY_BYTES * _count_entries(*given)


def training_memory(n_pairs: float, choice: FeatureChoice) -> float:
    n_features = 60 + 35 * choice.timed + 7 * len(choice.relations)
    return _COPIES * 4 * n_features * n_pairs


def ranking_memory(ids: Array, n_queries: int, top: int, explain: bool) -> int:
    """Of the suggestions among these ids, and of the search for them."""
    top, row_bytes = min(top, len(ids)), suggestion_bytes(ids) + _BYTES_PER_REASON * explain
    return n_queries * top * row_bytes + block_memory(n_queries, top)


def _count_floats(structure: Structure, columns: EndColumns, choice: FeatureChoice) -> float:
    graph, rank, (width, times) = structure.graph, structure.rank, structure.diffusion
    n_sources, n_ends = graph.shape[0], sum(graph.shape)
    # The factors, their leading axes and their directions; and a plain SVD of a small graph.
    floats = n_ends * rank * (3 if choice.large else 4.2)
    floats += n_sources * rank * (1 + choice.weighted + choice.timed)  # Projections.
    floats += n_sources * width * len(times) * graph.one_type
    for own, count in zip(columns, graph.shape, strict=True):
        if own is not None:  # Directions, the other end's profiles, diffusions, predicted factors.
            floats += (n_ends + count * graph.one_type / 2) * own.vectors.shape[1] + count * rank
    return floats


def _count_entries(structure: Structure, columns: EndColumns, choice: FeatureChoice) -> float:
    """Each sparse product holds its two matrices, and a transpose that may be pruned."""
    graph, links, count = structure.graph, structure.graph.pattern, structure.n_similar
    n_weightings, directed = choice.weighted + choice.timed, graph.kind == "directed"
    similar = 2 * count_two_steps(transposed(links), links, count)  # They are made symmetric.
    entries = similar * ((3 if choice.large else 7) + 2 * n_weightings)
    entries += links.nnz * (6 + 8 * graph.one_type + 14 * directed) * (1 + n_weightings / 2)
    # Each end's terms, and its neighbours' in turn. The other edges' far ends are terms too.
    terms = [each.terms for each in columns if each is not None and each.terms is not None]
    sizes = [each.nnz for each in terms] + [len(graph.others)] * 2
    degree = links.nnz / min(graph.shape)
    profiles = 4 * count * max(graph.shape) * max(1, len(choice.relations))
    return entries + sum(5 * size + 2 * min(degree * size, profiles) for size in sizes)
