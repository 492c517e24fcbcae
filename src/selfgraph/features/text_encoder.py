"""Load a sentence-transformers model, and turn texts into vectors with it."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import torch

from selfgraph.errors import InputError, missing_extra
from selfgraph.graph import Array
from selfgraph.sparse import BlockStore

type ProgressBar = Callable[[int], AbstractContextManager[Callable[[int], None]]]
"""Given a total, it yields a function to call with the number done."""

_CHECKSUM = "sha256:"
_WEIGHT_FILES = (".safetensors", ".bin")
# A batch's activations should fit a core's cache, and should fill a GPU.
_BATCH_BYTES_PER_THREAD, _BATCH_BYTES_ON_GPU = 2**10, 2**16
_BATCHES_PER_BLOCK = 64  # The library sorts a block again, by tokens, which saves padding.
_BYTES_PER_TOKEN = 5


def _no_progress(total: int) -> AbstractContextManager[Callable[[int], None]]:
    return nullcontext(lambda done: None)


@dataclass(eq=False)
class TextEncoder:
    """A text model for one `fit` or `transform`. It is loaded on first use."""

    name: str
    """A name on the Hugging Face Hub, or a folder."""
    store: BlockStore
    progress: ProgressBar = _no_progress
    pinned: str | None = field(default=None, init=False)
    """The revision that it must have."""
    _last: tuple[pa.Array, Array] | None = field(default=None, init=False, repr=False)

    @cached_property
    def revision(self) -> str:
        """The commit on the Hub, or the checksum of a folder's weights."""
        if self._folder:
            return _checksum(self._folder)
        return str(self.network.model_card_data.base_model_revision or "main")

    @cached_property
    def network(self) -> Any:
        try:
            from sentence_transformers import SentenceTransformer
        except ImportError:
            raise missing_extra("A text model needs sentence-transformers", "text") from None
        source, revision = (str(self._folder), None) if self._folder else (self.name, self.pinned)
        try:
            with _without_loading_bars(), torch.random.fork_rng(devices=[]):
                network = SentenceTransformer(source, device="cpu", revision=revision)
        except Exception as error:  # The Hub's client and each file's parser have their own.
            at_revision = f" at revision {revision[:12]}" if revision else ""
            raise InputError(
                f"The text model {self.name!r} cannot be loaded{at_revision}: `text_model=` takes "
                "the folder of a sentence-transformers model that needs no code of its own, or "
                "its name on the Hugging Face Hub, which must be reachable the first time."
            ) from error
        # In half precision a text's vector would depend on the others in its batch.
        return network.to(self.store.device, torch.float32)

    def require(self, name: str, revision: str) -> None:
        """Refuse to be any model but this one. A folder may have moved."""
        if revision.startswith(_CHECKSUM):
            if not self._folder or self.revision != revision:
                raise InputError(
                    f"The model was fitted with the text model in {name!r} ({revision[:19]}), and "
                    f"{self.name!r} is not a folder with those weights: give one as `text_model=`."
                )
        elif self._folder or self.name != name:
            raise InputError(
                f"The model was fitted with the text model {name!r} at revision {revision[:12]}, "
                f"so it cannot use {'the folder ' * bool(self._folder)}{self.name!r}."
            )
        self.pinned = revision

    def encode(self, texts: pa.Array) -> Array:
        """A unit vector for each text, in a file if they are many. Ranks share the work.

        It is fastest if the texts are sorted by length. The last result is kept, as a fit asks for
        it twice.
        """
        if self._last and self._last[0].equals(texts):
            return self._last[1]
        network = self.network
        # A long text is cut short, and an empty one still takes two tokens.
        longest = _BYTES_PER_TOKEN * min(network.max_seq_length or 512, 2**13)
        lengths = np.asarray(pc.binary_length(texts)).clip(2 * _BYTES_PER_TOKEN, longest)
        with self.progress(len(texts)) as show:

            def encode_block(block: tuple[slice, int]) -> torch.Tensor:
                rows, batch_size = block
                vectors = network.encode(
                    texts[rows].to_pylist(),
                    batch_size=batch_size,
                    normalize_embeddings=True,
                    show_progress_bar=False,
                )
                show(rows.stop)
                return torch.from_numpy(vectors)

            store = replace(self.store, n_rows=len(texts))
            self._last = texts, store.collect(encode_block, [*self._blocks(lengths)])
        return self._last[1]

    @cached_property
    def _folder(self) -> Path | None:
        path = Path(self.name).expanduser()
        return path if path.is_dir() else None

    def _blocks(self, lengths: Array) -> Iterator[tuple[slice, int]]:
        """Runs of rows, each with a batch size that suits its first and longest text."""
        batch_bytes = _BATCH_BYTES_PER_THREAD * torch.get_num_threads()
        if self.store.device.type != "cpu":
            batch_bytes = _BATCH_BYTES_ON_GPU
        # Ranks may differ in their threads, and must agree on the blocks.
        batch_bytes, start = self.store.context.group.broadcast_object(batch_bytes), 0
        while start < len(lengths):
            batch_size = max(2, batch_bytes // int(lengths[start]))
            block = lengths[start : start + _BATCHES_PER_BLOCK * batch_size]
            count = int(np.count_nonzero(2 * block > block[0]))  # Shorter ones get larger batches.
            yield slice(start, start + count), batch_size
            start += count


def _checksum(folder: Path) -> str:
    digest = hashlib.sha256()
    for path in sorted(path for path in folder.rglob("*") if path.suffix in _WEIGHT_FILES):
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return _CHECKSUM + digest.hexdigest()


@contextmanager
def _without_loading_bars() -> Iterator[None]:
    from transformers.utils import logging

    def hidden(factory: Callable[..., Any], args: Any, options: dict[str, Any]) -> Any:
        return factory(*args, **options | {"disable": True})

    previous = logging.set_tqdm_hook(hidden)
    try:
        yield
    finally:
        logging.set_tqdm_hook(previous)
