"""Phrases that errors and summaries share."""

from collections.abc import Collection
from itertools import islice
from typing import SupportsIndex


def counted(count: SupportsIndex, noun: str) -> str:
    """A number and its noun.

    >>> counted(1, "node"), counted(37700, "node")
    ('1 node', '37,700 nodes')
    """
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(values: Collection[object], most: int = 5) -> str:
    """The first few of some values, quoted so that blanks and control characters show.

    >>> listed(["ann", "bo", 7], most=2)
    "'ann', 'bo' and 1 more"
    """
    shown = ", ".join(repr(str(value)) for value in islice(values, most))
    return shown if len(values) <= most else f"{shown} and {len(values) - most:,} more"
