"""The budget, arrays in files, and the heap."""

import platform
import subprocess
import sys

import numpy as np
import pytest

from selfgraph import memory


def test_a_containers_limit_is_found_in_either_version(tmp_path):
    files = {
        "proc/self/cgroup": "4:memory:/old\n1:cpu:/\n0::/pod/job\n",
        "sys/fs/cgroup/memory/old/memory.limit_in_bytes": "3000\n",
        "sys/fs/cgroup/pod/job/memory.max": "max\n",
        "sys/fs/cgroup/pod/memory.max": "2000\n",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert list(memory._container_limits(tmp_path / "proc", tmp_path / "sys")) == [3000, 2000]


def test_releasing_pages_loses_no_value(tmp_path):
    np.save(tmp_path / "theirs.npy", np.zeros(5))
    ours, theirs = memory.mapped_array((5,), float), np.load(tmp_path / "theirs.npy", "c")
    ours[:] = theirs[:] = 7
    memory.release(ours[1:], theirs)
    assert ours.tolist() == theirs.tolist() == [7] * 5


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc's heap is reserved")
def test_freed_memory_is_kept_only_while_the_heap_is_reserved():
    script = """
import psutil
from selfgraph.memory import reserved_heap

def kept():
    before = psutil.Process().memory_info().rss
    b"x" * size
    return psutil.Process().memory_info().rss - before > size // 2

size = 2**27
with reserved_heap():
    inside = kept()
print(inside, kept(), psutil.Process().memory_info().rss > 2 * size)
"""
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert printed.stdout == "True False False\n", printed.stderr
