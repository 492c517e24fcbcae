import hashlib
import os
import pickle
import shutil
import threading
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pooch
import pytest

import selfgraph as sg
from selfgraph.datasets import NAMES, canonical_name, catalog
from selfgraph.datasets.download import DatasetFiles


@pytest.fixture
def server(tmp_path, monkeypatch):
    """A local upstream: its folder, its url, and the requests it has had."""
    folder, requests = tmp_path / "upstream", []
    folder.mkdir()

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            requests.append(self.path)

    monkeypatch.delenv("SELFGRAPH_DATA", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(pooch, "os_cache", lambda name: tmp_path / "cache" / name)
    with HTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as upstream:
        threading.Thread(target=upstream.serve_forever, args=[0.01], daemon=True).start()
        yield folder, f"http://127.0.0.1:{upstream.server_port}/", requests
        upstream.shutdown()


def test_a_file_is_downloaded_once_and_again_if_damaged(server):
    folder, url, requests = server
    (folder / "part").write_bytes(b"whole")
    files = DatasetFiles("toy", url, {"part": hashlib.sha256(b"whole").hexdigest()})
    assert [files.fetch("part").read_bytes() for _ in range(2)] == [b"whole"] * 2
    assert len(requests) == 1
    files.fetch("part").write_bytes(b"rotten")
    assert files.fetch("part").read_bytes() == b"whole"


@pytest.mark.parametrize(
    ("file", "message"), [("part", "checksum"), ("gone", "Could not download")]
)
def test_a_bad_download_is_refused_and_not_kept(server, tmp_path, file, message):
    folder, url, _ = server
    (folder / "part").write_bytes(b"tampered")
    with pytest.raises(sg.InputError, match=message):
        DatasetFiles("toy", url, {file: "0" * 64}).fetch(file)
    assert not [path for path in (tmp_path / "cache").rglob("*") if path.is_file()]


@pytest.mark.parametrize("name", [name for name in NAMES if catalog.CATALOG[name].expected_size])
def test_each_set_downloads_with_its_checksums(data, server, name):
    folder, url, _ = server
    for file in (data / name).iterdir():
        (folder / file.name).symlink_to(file)
    dataset = catalog.load_entry(name, replace(catalog.CATALOG[name], url=url))
    if isinstance(dataset, sg.Collection):
        assert len(dataset.labels) == len(dataset)
        assert not dataset.nodes.weighted  # The IMDB files list every edge twice over.
        return
    split = dataset.split(seed=1)
    rows = np.concatenate([split.train, split.validation, split.test])
    assert len(set(rows)) == len(rows)
    assert dataset.labels[rows].min() == 0


@pytest.mark.parametrize(
    ("name", "classes", "unlabelled"), [("cora", 7, 0), ("citeseer", 6, 15), ("pubmed", 3, 0)]
)
def test_planetoid_rows_are_in_place(data, name, classes, unlabelled):
    dataset = sg.datasets.load(name)
    split, labels = dataset.split(), dataset.labels
    assert np.bincount(labels[split.train]).tolist() == [20] * classes
    assert (len(split.validation), len(split.test), (labels < 0).sum()) == (500, 1000, unlabelled)
    rows, neighbours = dataset.adjacency[split.test].nonzero()
    assert (labels[split.test][rows] == labels[neighbours]).mean() > 0.7


def test_a_planetoid_file_runs_no_code(tmp_path, monkeypatch):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    (tmp_path / "cora").mkdir()
    (tmp_path / "cora" / "ind.cora.graph").write_bytes(pickle.dumps(Trap()))
    monkeypatch.setenv("SELFGRAPH_DATA", str(tmp_path))
    with pytest.raises(sg.InputError, match="not data"):
        sg.datasets.load("cora")
    assert not (tmp_path / "ran").exists()


def test_a_wrong_or_missing_copy_is_refused(data, tmp_path, monkeypatch):
    (tmp_path / "cora").mkdir()
    for file in (data / "citeseer").iterdir():
        shutil.copyfile(file, tmp_path / "cora" / file.name.replace("citeseer", "cora"))
    monkeypatch.setenv("SELFGRAPH_DATA", str(tmp_path))
    with pytest.raises(sg.InputError, match="should have 2,708 nodes"):
        sg.datasets.load("cora")
    with pytest.raises(sg.InputError, match="SELFGRAPH_DATA is set"):
        sg.datasets.load("pubmed")


def test_names():
    assert canonical_name("Photo") == canonical_name("amazon_photo") == "amazon-photo"
    with pytest.raises(sg.InputError, match=r"'korra'.*'cora'"):
        sg.recipe("dgi", "korra")
