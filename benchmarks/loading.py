"""Reading each format at 2,000 and 60,000 samples; tables also against numpy.loadtxt."""

from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.common import compare, flat, mnist, race, scratch, thresholded
from knn_tui.core.dataset import Dataset
from knn_tui.core.settings import Source
from knn_tui.files.writers import write_sets
from knn_tui.reading.loading import load
from tests.sample_data import optdigits_text, write_idx, zipped

# The narrowest type that holds the values is loadtxt's fastest.
BYTES = {"delimiter": ",", "dtype": np.uint8}
TABLES = {"csv": BYTES, "csv.gz": BYTES, "fractions": {"dtype": np.float32}}


def write_all(folder: Path, grey: Dataset) -> dict[str, Path]:
    bits = Dataset.of_pictures(
        np.pad(thresholded(grey).pictures, ((0, 0), (2, 2), (2, 2))), 1, grey.labels
    )
    paths = {name: folder / f"set.{name}" for name in ("txt", "png", "npz", "tra", *TABLES)}
    for form, data in (("txt", bits), ("png", grey), ("npz", grey)):
        write_sets({"": data}, paths[form], form)
    paths["zip"] = zipped(paths["txt"], folder / "set.zip")
    paths["tra"].write_text(optdigits_text(bits))
    paths["idx.gz"] = write_idx(folder, "set", grey, gz=True)
    for name in ("csv", "csv.gz"):
        np.savetxt(paths[name], np.c_[grey.codes, flat(grey, np.uint8)], "%d", ",")
    np.savetxt(paths["fractions"], np.c_[grey.codes, flat(grey) / 127.5 - 1], "%.4f")
    return paths


def main() -> None:
    for count in (2000, 60000):
        for name, path in write_all(scratch() / str(count), mnist()[0].take(slice(count))).items():
            ours, job = partial(load, Source(str(path))), f"{name}, {count:,} samples"
            if name in TABLES:
                mine, theirs = race(ours, partial(np.loadtxt, path, **TABLES[name]))
                compare(job, mine, "numpy.loadtxt", theirs)
            else:
                (mine,) = race(ours, rounds=2)
                print(f"{job:<40} {mine:7.3f} s   {1e6 * mine / count:.0f} µs each")
