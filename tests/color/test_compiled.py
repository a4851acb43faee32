import os
import subprocess
import sys

import pytest

HELPER = """
from ballhawk.color.compiled import inline

@inline
def factor():
    return {}
"""
PROGRAM = """
from numba import int64
from ballhawk.color.compiled import kernel
from helper import factor

@kernel(int64)
def scale(value):
    return value * factor()

print(scale()(7), sum(scale().stats.cache_hits.values()))
"""


@pytest.fixture
def run(tmp_path):
    """Run a kernel in a new process, and return its result and whether it came from a cache."""
    (tmp_path / "program.py").write_text(PROGRAM)
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    environment["XDG_CACHE_HOME"] = str(tmp_path / "user-cache")

    def run(factor):
        (tmp_path / "helper.py").write_text(HELPER.format(factor))
        output = subprocess.check_output([sys.executable, "-B", "program.py"], cwd=tmp_path, env=environment)
        return tuple(map(int, output.split()))

    return run


def test_read_only_install_caches_in_the_users_folder_until_a_helper_changes(run, tmp_path):
    (tmp_path / "__pycache__").touch()  # a file in the folder's place stops root too, which permissions would not
    assert [run(2), run(2), run(3)] == [(14, 0), (14, 1), (21, 0)]
    assert list((tmp_path / "user-cache").rglob("*.nbi"))


def test_kernels_work_with_nowhere_to_cache(run, tmp_path):
    (tmp_path / "__pycache__").touch()
    (tmp_path / "user-cache").touch()
    assert run(2) == (14, 0)
