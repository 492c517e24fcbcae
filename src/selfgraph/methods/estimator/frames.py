"""`set_output`: return the vectors as a data frame with their ids."""

from abc import abstractmethod
from typing import Self, cast

import pandas as pd
from sklearn import get_config
from sklearn.base import TransformerMixin
from sklearn.utils import Tags

from selfgraph.errors import InputError
from selfgraph.graph import Array, Embeddings, Graph


# Scikit-learn's own wrapping would index the rows like the input's, which are edges.
class FrameOutput(TransformerMixin):
    def __init_subclass__(cls) -> None:
        super().__init_subclass__(auto_wrap_output_keys=None)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float32"]  # The output of any input.
        return tags

    @abstractmethod
    def as_embeddings(self, data: Graph, vectors: Array) -> Embeddings: ...

    def set_output(self, *, transform: str | None = None) -> Self:
        """With "pandas", give a frame indexed by id; with "polars", one that starts with `id`."""
        if transform not in (None, "default", "pandas", "polars"):
            raise InputError(
                f"`transform=` must be 'default', 'pandas' or 'polars', not {transform!r}."
            )
        if transform is not None:
            self._sklearn_output_config = {"transform": transform}  # `clone` copies this name.
        return self

    def _output(self, vectors: Array, graph: Graph) -> Array:
        """The vectors as `set_output` chose. As in scikit-learn, it is typed as the default."""
        chosen = getattr(self, "_sklearn_output_config", {})
        kind = chosen.get("transform", get_config()["transform_output"])
        if kind == "default":
            return vectors
        embeddings = self.as_embeddings(graph, vectors)
        index = pd.Index(embeddings.ids, name="id", tupleize_cols=False)
        frame = pd.DataFrame(vectors, index, self.get_feature_names_out(), copy=False)
        if kind == "polars":
            import polars

            return cast(Array, polars.from_pandas(frame, include_index=True))
        frame.attrs.update({k: v for k, v in embeddings.description().items() if k != "settings"})
        return cast(Array, frame)
