"""Data, clocks and reporting for the benchmarks."""

import atexit
import os
import platform
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from knn_tui.core.dataset import Dataset
from knn_tui.core.progress import thread_count
from knn_tui.core.settings import Source
from knn_tui.reading.loading import load
from knn_tui.workbench import Workbench

KNN_TUI = str(Path(sys.executable).with_name("knn-tui"))
FASHION = Path("/usr/share/datasets/fashion-mnist")  # Debian's dataset-fashion-mnist
# A child starts with its parent's peak memory, so a small process in between does the measuring.
_METER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
unit = 1 if sys.platform == "darwin" else 1024
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * unit)
"""


def real(name: str) -> Path:
    if "KNN_TUI_TEST_DATA" not in os.environ:
        sys.exit("set KNN_TUI_TEST_DATA to the folder of real data sets (docs/measurements.md)")
    return Path(os.environ["KNN_TUI_TEST_DATA"], name).resolve()


@cache
def scratch() -> Path:
    folder = tempfile.TemporaryDirectory()
    atexit.register(folder.cleanup)
    return Path(folder.name)


@cache
def sets_at(path: Path) -> tuple[Dataset, Dataset]:
    loaded = load(Source(str(path)))
    assert loaded.test
    return loaded.train, loaded.test


def mnist() -> tuple[Dataset, Dataset]:
    return sets_at(real("mnist"))


def both_sets() -> dict[str, tuple[Dataset, Dataset]]:
    return {"MNIST": mnist(), "Fashion": sets_at(FASHION)}


def thresholded(data: Dataset) -> Dataset:
    return replace(data, pictures=(data.pictures > 127).astype(np.uint8), full=1)


def jittered(data: Dataset, count: int, seed: int = 0) -> Dataset:
    """Any number of images that nothing was tuned on: MNIST's, shifted, faded and shuffled."""
    random = np.random.default_rng(seed)
    rows = random.integers(len(data), size=count)
    pixels = data.pictures[rows]
    for part in np.array_split(np.arange(count), count // 100):
        moved = np.roll(pixels[part], random.integers(-2, 3, 2), (1, 2))
        pixels[part] = moved * random.uniform(0.7, 1, moved.shape[1:])
    return Dataset.of_pictures(pixels, 255, data.labels[rows])


def saved(name: str, train: Dataset, test: Dataset) -> Path:
    path = scratch() / f"{name}.npz"
    labels = [data.labels.astype(np.uint8) for data in (train, test)]
    np.savez(
        path, x_train=train.pictures, y_train=labels[0], x_test=test.pictures, y_test=labels[1]
    )
    return path


def flat(data: Dataset, dtype: type = np.float32) -> np.ndarray:
    return data.pictures.reshape(len(data), -1).astype(dtype)


def fresh(train: Dataset, test: Dataset | None = None) -> Workbench:
    """A workbench that has nothing cached."""
    return Workbench.of(train, test)


def race(*contenders: Callable[[], object], rounds: int = 3) -> list[float]:
    """Each one's best time in seconds, taking turns so that they share any disturbance."""

    def timed(contender: Callable[[], object]) -> float:
        start = time.perf_counter()
        contender()
        return time.perf_counter() - start

    return np.min([list(map(timed, contenders)) for _ in range(rounds)], axis=0).tolist()


def metered(*command: object) -> tuple[float, float]:
    """A whole process's seconds and peak megabytes."""
    output = subprocess.check_output([sys.executable, "-c", _METER, *map(str, command)])
    seconds, peak = map(float, output.split())
    return seconds, peak / 1e6


def compare(job: str, ours: float, peer: str, theirs: float) -> None:
    print(f"{job:<44} {ours:7.3f} s   {peer:<26} {theirs:7.3f} s   {theirs / ours:6.1f}x as fast")


def machine() -> str:
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    name = model[1] if model else platform.processor()
    return f"{name}, {thread_count()} threads, Python {platform.python_version()}"
