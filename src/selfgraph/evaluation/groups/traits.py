"""What sets each group apart: terms and ranges that its rows have far more often than the rest."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.stats import hypergeom

from selfgraph.arrays import one_hot
from selfgraph.evaluation.groups.attributes import Attribute, Quantity, Terms
from selfgraph.graph import Array

_FALSE_ALARMS = 0.01
"""The chance that unrelated columns give any group a trait, by Bonferroni's bound."""
_MIN_GAP, _MIN_WORD_GAP = 0.15, 0.05  # Between the shares inside a group and outside it.
_MIN_WORD_RATIO = 2
_MAX_TRAITS, _MAX_TERMS, _MAX_WORDS, _MAX_LETTERS = 6, 2, 5, 40
_BINS = 20


class _Trait(NamedTuple):
    group: int
    strength: float
    text: str


def find_traits(attributes: Sequence[Attribute], groups: Array, count: int) -> list[list[str]]:
    """The traits of each of `count` groups, the most telling first."""
    sizes, found = np.bincount(groups, minlength=count), list[_Trait]()
    for each in attributes:
        own, level = groups[each.rows], _FALSE_ALARMS / len(attributes)
        if len(own) and np.ptp(own):
            traits = (
                _terms(each, own, level) if isinstance(each, Terms) else _ranges(each, own, level)
            )
            # A column that few of a group's rows have says less of the group.
            coverage = np.sqrt(np.bincount(own, minlength=count) / sizes.clip(1))
            found += [t._replace(strength=t.strength * coverage[t.group]) for t in traits]
    texts: list[list[str]] = [[] for _ in range(count)]
    for trait in sorted(found, key=lambda trait: -trait.strength):
        texts[trait.group].append(trait.text)
    return [some[:_MAX_TRAITS] for some in texts]


def _terms(column: Terms, groups: Array, level: float) -> Iterator[_Trait]:
    sizes, counts = np.bincount(groups), (one_hot(groups).T @ column.matrix).astype(int).tocoo()
    (group, term), totals = counts.coords, counts.sum(axis=0)
    inside, outside = _shares(counts.data, sizes[group], totals[term], len(groups))
    gaps = inside - outside
    if column.listed:
        telling = (gaps >= _MIN_WORD_GAP) & (inside >= _MIN_WORD_RATIO * outside)
    else:
        telling = gaps >= _MIN_GAP
    tests = int(np.count_nonzero(sizes)) * max(1, int(np.count_nonzero(totals > 1)))
    kept = np.flatnonzero(telling & (counts.data > 1))
    chance = _chance(counts.data[kept], sizes[group[kept]], totals[term[kept]], len(groups))
    kept = kept[chance < level / tests]
    kept = kept[np.argsort(-gaps[kept], kind="stable")]
    for each in np.unique(group[kept]):
        best = kept[group[kept] == each]
        if column.listed:
            words = ", ".join(map(shortened, column.terms[term[best[:_MAX_WORDS]]]))
            strength = 0 if column.numbered else gaps[best[0]]
            yield _Trait(each, strength, f"{column.name}: {words}")
            continue
        for place in best[:_MAX_TERMS]:
            value = shortened(column.terms[term[place]])
            yield _trait(each, column.name, value, inside[place], outside[place])


def _ranges(column: Quantity, groups: Array, level: float) -> Iterator[_Trait]:
    """For each group, the run of quantile bins that tells it best from the rest."""
    values, sizes = column.values, np.bincount(groups)
    cuts = np.unique(np.quantile(values, np.linspace(0, 1, _BINS + 1), method="lower"))
    # A value that many rows share, such as 0, ends one bin and starts the next, and so has its own.
    bins = np.searchsorted(cuts, values, "left") + np.searchsorted(cuts, values, "right")
    used, bins = np.unique(bins, return_inverse=True)
    counts = np.bincount(groups * len(used) + bins, minlength=len(sizes) * len(used))
    running = np.pad(counts.reshape(len(sizes), -1).cumsum(axis=1), ((0, 0), (1, 0)))
    starts, stops = np.triu_indices(len(used) + 1, 1)
    held = running[:, stops] - running[:, starts]
    totals = held.sum(axis=0)
    inside, outside = _shares(held, sizes[:, None], totals, len(groups))
    best = (inside - outside).argmax(axis=1)
    tests = np.count_nonzero(sizes) * len(starts)
    for group, run in enumerate(best):
        shares = inside[group, run], outside[group, run]
        if shares[0] - shares[1] < _MIN_GAP:
            continue
        if _chance(held[group, run], sizes[group], totals[run], len(groups)) < level / tests:
            own = values[(groups == group) & (bins >= starts[run]) & (bins < stops[run])]
            yield _trait(group, column.name, _span(own.min(), own.max(), column.is_date), *shares)


def _shares(held: Array, size: Array, total: Array, count: int) -> tuple[Array, Array]:
    """The shares of a group's rows, and of the others, that hold something."""
    return held / size.clip(1), (total - held) / (count - size).clip(1)


def _chance(held: Array, size: Array | np.integer, total: Array, count: int) -> Array:
    """Fisher's exact test: how often as many random rows would hold it as often."""
    return np.asarray(hypergeom.sf(held - 1, count, total, size))


def _trait(group: int, name: str, value: str, inside: float, outside: float) -> _Trait:
    return _Trait(group, inside - outside, f"{name}: {value} ({inside:.0%}, against {outside:.0%})")


def _span(low: float, high: float, is_date: bool) -> str:
    """Its ends, with as many digits as it takes to tell them apart."""
    if is_date:
        times = np.round(np.array([low, high]) * 86_400).astype("datetime64[s]")
        unit = "D" if high - low >= 2 or not (low % 1 or high % 1) else "m"
        ends = [text.replace("T", " ") for text in np.datetime_as_string(times, unit)]  # type: ignore[call-overload]
    else:
        scale = max(abs(low), abs(high)) / (high - low) if high > low else 10
        ends = [_number(end, 3 + int(np.log10(max(scale, 1)))) for end in (low, high)]
    return " to ".join(dict.fromkeys(ends))


def _number(value: float, digits: int) -> str:
    """Years have no comma, and small numbers keep their digits."""
    if 10**digits <= abs(value) < 1e15:
        return f"{value:,.0f}" if abs(value) >= 10_000 else f"{value:.0f}"
    return f"{value + 0:.{digits}g}"


def shortened(value: object) -> str:
    """On one line, and cut if it is long."""
    text = " ".join(str(value).split())
    return text if len(text) <= _MAX_LETTERS else f"{text[: _MAX_LETTERS - 1]}…"
