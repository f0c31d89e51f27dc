"""The digits that come with the package."""

from dataclasses import replace
from functools import cache
from importlib.resources import files

import numpy as np

from knn_tui.core.dataset import Dataset
from knn_tui.reading.joins import Keys
from knn_tui.reading.record import Decision, ReadSet, SetLayout, Storage


@cache
def bundled(name: str) -> Dataset:
    with files("knn_tui.data").joinpath("digits.npz").open("rb") as stream, np.load(stream) as sets:
        pixels = np.unpackbits(sets[f"{name}_bits"], axis=2)
        data = Dataset.of_pictures(pixels, 1, sets[f"{name}_labels"].astype(str).tolist())
    return replace(data, origin=f"bundled {name}")


def bundled_set(name: str) -> ReadSet:
    data, reason = bundled(name), "it comes with knn-tui"
    layout = SetLayout(
        "the bundled digits",
        Decision("digits derived from MNIST", "no other set was named", f"--{name}"),
        Decision("MNIST's own", reason),
        Decision(f"pictures of {data.size}", reason),
    )
    keys = Keys(len(data), names=data.names)
    return ReadSet(data, data, (layout,), storage=Storage(was_normalised=True), keys=keys)
