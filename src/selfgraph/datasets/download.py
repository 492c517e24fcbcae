"""Finding a data set's files: under `SELFGRAPH_DATA`, in the user's cache, or by download."""

import os
from dataclasses import dataclass
from pathlib import Path

import pooch

from selfgraph.errors import InputError


@dataclass(frozen=True)
class DatasetFiles:
    """The published files of one data set."""

    folder: str
    url: str
    checksums: dict[str, str | None]
    """Each file's SHA-256, or None where that of the upstream bytes is not known."""

    def fetch(self, file: str) -> Path:
        """The local path of a file, which is downloaded first if need be."""
        if root := os.environ.get("SELFGRAPH_DATA"):
            path = Path(root).expanduser() / self.folder / file
            if not path.is_file():
                raise InputError(
                    f"SELFGRAPH_DATA is set, but there is no {path}: add it, or unset the variable "
                    "to download it."
                )
            return path
        cache = pooch.os_cache("selfgraph") / self.folder
        try:
            return Path(pooch.retrieve(self.url + file, self.checksums[file], file, cache))
        except ValueError:
            raise InputError(f"{self.url}{file} does not match its checksum.") from None
        except OSError as error:
            raise InputError(
                f"Could not download {self.url}{file} ({type(error).__name__}): "
                f"try again, or put a copy in {cache}."
            ) from error
