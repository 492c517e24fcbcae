"""Pajek's .net files, of which NetworkX's own parser misses comments, lists and unnamed nodes."""

import re
from pathlib import Path
from typing import Any

from selfgraph.errors import InputError
from selfgraph.io.limits import check_declared
from selfgraph.io.unpacking import read_text

_WORD = re.compile(r'"([^"]*)"|(\S+)')
_LINKS = ("*edges", "*arcs", "*edgeslist", "*arcslist", "*matrix")


def parse_pajek(path: Path, encoding: str | None) -> Any:
    """A NetworkX graph. Its nodes have only their labels, as the rest is how to draw them."""
    import networkx as nx

    labels: dict[int, str] = {}
    links: dict[bool, list[tuple[int, int, dict[str, float]]]] = {False: [], True: []}
    section, size, row = "", 0, 0
    for number, line in enumerate(read_text(path, encoding).splitlines(), 1):
        words = [quoted or bare for quoted, bare in _WORD.findall(line)]
        if not words or words[0].startswith("%"):
            continue
        try:
            if words[0].startswith("*"):
                section, row = words[0].lower(), 0
                if section == "*vertices" and not size:
                    check_declared(path, size := int(words[1]), 0)
                elif section not in ("*network", *_LINKS):
                    raise ValueError
            elif section == "*vertices":
                labels[_node(words[0], size)] = words[min(1, len(words) - 1)]
            else:
                row += 1
                links["edges" not in section] += _links(section, words, row, size)
        except InputError:
            raise
        except ValueError, IndexError:
            raise InputError(f"{path}, line {number}, is not Pajek: {line[:40]!r}.") from None
    graph = nx.MultiDiGraph() if links[True] else nx.MultiGraph()
    graph.add_nodes_from(
        (node, {"label": labels.get(node, str(node))}) for node in range(1, size + 1)
    )
    graph.add_edges_from(links[True] + links[False])
    if links[True]:
        graph.add_edges_from((target, source, more) for source, target, more in links[False])
    return graph


def _links(
    section: str, words: list[str], row: int, size: int
) -> list[tuple[int, int, dict[str, float]]]:
    if section == "*matrix" and len(words) == size >= row:
        weights = enumerate(map(float, words), 1)
        return [(row, column, {"weight": weight}) for column, weight in weights if weight]
    if section in ("*edgeslist", "*arcslist"):
        return [(_node(words[0], size), _node(word, size), {}) for word in words[1:]]
    if section not in ("*edges", "*arcs"):
        raise ValueError
    # A word in place of the weight starts the drawing's settings, as in "c Blue".
    weighted = len(words) > 2 and (not words[2].isalpha() or words[2].lower() in ("nan", "inf"))
    more = {"weight": float(words[2])} if weighted else {}
    return [(_node(words[0], size), _node(words[1], size), more)]


def _node(word: str, size: int) -> int:
    if not 1 <= int(word) <= size:
        raise ValueError
    return int(word)
