"""The library's messages name keywords, such as `source='a'`. Commands show them as flags."""

import ast
import re
import shlex
from contextlib import suppress

_KEYWORD = re.compile(r"`(\w+)=([^`]*)`")
_RENAMED = {
    "id_column": "id",
    "graph_column": "graph",
    "edge_features": "edge-feature",
    "types": "type",
    "keys": "key",
    "random_state": "seed",
}
_ALIKE = {
    *("nodes", "features", "label", "keep", "drop", "schema", "directed", "bipartite", "source"),
    *("target", "weight", "relation", "time", "until", "graph_table", "smiles", "matrix", "header"),
    *("node_header", "encoding", "memory", "resume", "dim", "task", "seeds", "train_share", "top"),
    *("to", "edge_type", "repeats", "exact", "text_model", "split", "split_column", "clusters"),
    *("previous", "among", "exclude"),
}


def as_flags(message: str) -> str:
    """Each keyword in backticks as its flag. Those without a flag are settings.

    >>> as_flags("Pass `header=False`, `types={'a b': 'ignore'}` or `strategy='rows'`.")
    "Pass --no-header, --type 'a b=ignore' or --set strategy=rows."
    """
    return _KEYWORD.sub(_flag, message)


def _flag(match: re.Match[str]) -> str:
    keyword, value = match[1], match[2]
    with suppress(ValueError, SyntaxError):
        value = ast.literal_eval(value)
    # `features` is also a setting, which always comes with a value or a rule.
    is_setting = keyword == "features" and (value or match.string.startswith(" must", match.end()))
    if is_setting or keyword not in _ALIKE | _RENAMED.keys():
        return f"--set {keyword}={value}".removesuffix("=")
    flag = _RENAMED.get(keyword, keyword.replace("_", "-"))
    if value is False:
        return "--undirected" if flag == "directed" else f"--no-{flag}"
    if isinstance(value, dict):
        value = "=".join(*value.items())
    return f"--{flag}" if value is True or value == "" else f"--{flag} {shlex.quote(str(value))}"
