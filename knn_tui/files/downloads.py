"""Where data is: at a path, or known by name and downloaded or generated once."""

import math
import random
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from knn_tui.core import process
from knn_tui.core.atomic import cache_folder, drafted
from knn_tui.core.errors import DataError
from knn_tui.core.progress import report


@dataclass(frozen=True)
class Download:
    file: str
    url: str
    sha256: str


@dataclass(frozen=True)
class Generated:
    file: str
    text: Callable[[], str]


def _points() -> str:
    """Two noisy arcs and a blob, which no straight line parts."""
    chance, lines = random.Random(8), ["x,y,label"]
    for number in range(90):
        label, turn = "ABC"[number % 3], math.pi * chance.random()
        arcs = (
            (3 + 2 * math.cos(turn), 2.6 + 2 * math.sin(turn)),
            (5 - 2 * math.cos(turn), 3.4 - 2 * math.sin(turn)),
        )
        (x, y), spread = (arcs[number % 3], 0.5) if label != "C" else ((7.4, 4.5), 0.7)
        lines.append(f"{chance.gauss(x, spread):.2f},{chance.gauss(y, spread):.2f},{label}")
    return "\n".join(lines) + "\n"


NAMED: dict[str, Download | Generated] = {
    "book": Download(
        "digits.zip",
        "https://raw.githubusercontent.com/pbharrin/machinelearninginaction/"
        "6d71774805b945016a57df97c2f59d8cf2b4b1fd/Ch02/digits.zip",
        "9ee323365ed2894388a1579c86c1e71c9743f849867ffaa9e392aa9788e94093",
    ),
    "mnist": Download(
        "mnist.npz",
        "https://storage.googleapis.com/tensorflow/tf-keras-datasets/mnist.npz",
        "731c5ac602752760c8e48fbffcf8c3b850d9dc2a2aedcf2cc48468fc17b673d1",
    ),
    "points": Generated("points.csv", _points),
}


def locate(name: str) -> Path | Download | Generated:
    """A file or folder of the same name comes before a named set."""
    try:
        path = Path(name).expanduser()
        if path.exists():
            return path
    except (OSError, ValueError, RuntimeError) as error:
        raise DataError(f"{name}: not a usable path ({error})") from None
    if name in NAMED:
        return NAMED[name]
    raise DataError(f"{name}: no such file or folder")


class _Progress:
    """The part of tqdm's interface that pooch calls."""

    def __init__(self, name: str) -> None:
        self.stage, self.done, self.total = f"downloading {name}", 0, 0

    def update(self, more: int) -> None:
        self.done += more
        report(self.stage, min(self.done, self.total), self.total)

    def reset(self) -> None:
        self.done = 0

    def close(self) -> None:
        pass


def fetch(name: str) -> Path:
    download = locate(name)
    if isinstance(download, Path):
        return download
    path = cache_folder() / download.file
    if path.exists():  # pooch moves a file into place only once its checksum is right
        return path
    if isinstance(download, Generated):
        try:
            with drafted(path, overwrite=True) as draft:
                draft.write_text(download.text(), "ascii")
            return path
        except OSError as error:
            raise DataError(f"cannot write {path}: {error.strerror}") from None

    import pooch

    pooch.get_logger().disabled |= process.is_ours
    downloader = pooch.HTTPDownloader(progressbar=_Progress(name), chunk_size=1 << 16, timeout=20)
    try:
        pooch.retrieve(download.url, download.sha256, path.name, path.parent, downloader=downloader)
    except (OSError, ValueError) as error:
        # The errors of requests, such as a bad proxy address, are ValueErrors too.
        mismatch = type(error) is ValueError and "hash" in str(error)
        cause = "its checksum is wrong" if mismatch else type(error).__name__
        raise DataError(
            f"cannot download {name} ({cause}); fetch {download.url} "
            f"and pass its path instead: knn-tui {download.file}"
        ) from None
    return path
