"""Compiled kernels on disk: never stale, and never more trouble than compiling again."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import knn_tui
from knn_tui.search.kernels.compiling import kernel

PROBE = """
import numpy as np
from knn_tui.search.kernels.compiling import kernel
from knn_tui.core.settings import SHORTLIST

@kernel
def fill(out):
    out[0] = SHORTLIST

fill(out := np.zeros(1, int))
print(out[0], sum(fill.stats.cache_hits.values()))
"""


@pytest.fixture
def probe(tmp_path):
    """Runs a kernel in a copy of the package: its result, and whether it came from the cache."""
    ignored = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(knn_tui.__file__).parent, tmp_path / "knn_tui", ignore=ignored)
    (tmp_path / "probe.py").write_text(PROBE)

    def run():
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        return subprocess.check_output(
            [sys.executable, "-B", "probe.py"], cwd=tmp_path, env=environment, text=True
        ).split()

    assert run() == ["64", "0"]
    return run


def test_a_constant_from_another_file_is_not_kept(probe, tmp_path):
    assert probe() == ["64", "1"]
    settings = tmp_path / "knn_tui" / "core" / "settings.py"
    settings.write_text(settings.read_text("utf-8").replace("= 64", "= 32"), "utf-8")
    assert probe() == ["32", "0"]


def test_a_damaged_or_unwritable_entry_costs_time_only(probe, tmp_path):
    (entry,) = (tmp_path / "cache").rglob("*.nbc")
    content = bytearray(entry.read_bytes())
    content[len(content) // 2] ^= 1
    entry.write_bytes(content)
    assert probe() == ["64", "0"]
    entry.unlink(), entry.mkdir()
    assert probe() == ["64", "0"]


def test_kernels_count_no_references():
    """The option that says so is private to Numba."""

    @kernel
    def allocate():
        return np.zeros(1)

    with pytest.raises(Exception, match=r"Only accept returning|NRT"):
        allocate()
