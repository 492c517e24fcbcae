"""The drafts of a killed run are removed by the next, and those of a live one never."""

import subprocess
import sys

import pytest

import selfgraph as sg
from selfgraph.io import replacing

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="drafts are not locked there")

WRITER = """
import runpy, sys
from pathlib import Path
draft_beside, target = runpy.run_path(sys.argv[1])["draft_beside"], Path(sys.argv[2])
with draft_beside(target, Path.touch), draft_beside(target, Path.mkdir) as folder:
    (folder / "part").touch()
    print(flush=True)
    sys.stdin.read()
"""


def test_drafts_are_removed_once_their_run_is_dead(tmp_path):
    (tmp_path / ".selfgraph-mine.tmp").touch()
    command = [sys.executable, "-c", WRITER, sg.io.drafts.__file__, tmp_path / "theirs"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        writer.stdout.readline()
        sg.prepare(sg.Graph([[0, 1], [1, 0]]), tmp_path / "ready")
        assert len([*tmp_path.glob(".selfgraph-*.tmp")]) == 3
        writer.kill()
    with replacing(tmp_path / "out") as file:
        file.write(b"new")
    assert {each.name for each in tmp_path.iterdir()} == {".selfgraph-mine.tmp", "ready", "out"}
