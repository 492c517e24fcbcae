"""MkDocs hooks that build the site from pages written for a git host."""

import posixpath
import re
from pathlib import Path

from mkdocs.structure.files import File

ROOT = Path(__file__).parents[1]
OUTSIDE_DOCS = (
    "README.md",
    "CHANGELOG.md",
    "CONTRIBUTING.md",
    "LICENSE",
    "examples/README.md",
    "examples/cca_ssg.py",
    "examples/serve.py",
)
# Code is matched first, so that a SMILES such as N[C@H](C)O is not taken for a link.
CODE_OR_LINK = re.compile(r"(`+).*?\1|(?<=\]\()(?!https?:)(?P<link>[^)#]+)", re.DOTALL)
API_ENTRY = re.compile(r"^- `(selfgraph[\w.]+)`$", re.MULTILINE)
# The members to show, for classes that also have some that only selfgraph's own code calls.
MEMBERS = dict.fromkeys(("Embedder", "DGI", "MVGRL", "GraphBarlowTwins"), "") | {
    "Estimator": "fit, fit_transform, transform, online, save",
    "LinkPredictor": "fit, recommend, score_pairs, with_graph, save",
    "Graph": "adjacency, edges, features, features_by_type, node_types, notes, subgraph",
    "Schema": "read",
    "Method": "fanouts, views, join, embed_graphs",
    "Batch": "views",
    "Task": "n_features, collection",
}


def on_files(files, config):
    """Add the files that the manual links to, but that are not under docs/."""
    for name in OUTSIDE_DOCS:
        files.append(File.generated(config, name, abs_src_path=str(ROOT / name)))


def on_page_markdown(markdown, page, **_):
    name = page.file.src_uri
    if name == "reference/api.md":
        markdown = API_ENTRY.sub(lambda entry: docstring_of(entry[1]), markdown)
    return CODE_OR_LINK.sub(
        lambda found: link_on_site(name, found["link"]) if found["link"] else found[0], markdown
    )


def link_on_site(page, link):
    """Mend a link for the site, where docs/ and the repository's root are one folder."""
    folder = posixpath.dirname(page if page in OUTSIDE_DOCS else f"docs/{page}")
    target = posixpath.normpath(posixpath.join(folder, link)).removeprefix("docs/")
    return posixpath.relpath(target, posixpath.dirname(page) or ".")


def docstring_of(name):
    """The mkdocstrings directive for a name."""
    members = MEMBERS.get(name.rpartition(".")[2])
    if members is None:
        return f"::: {name}\n"
    options = f"inherited_members: true, members: [{members}]" if members else "members: false"
    return f"::: {name}\n    options: {{{options}}}\n"
