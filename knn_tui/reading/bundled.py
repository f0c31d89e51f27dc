"""The digits that come with the package."""

from dataclasses import replace
from functools import cache
from importlib.resources import files

import numpy as np

from knn_tui.core.dataset import Dataset, objects
from knn_tui.reading.joins import Keys
from knn_tui.reading.record import Decision, ReadSet, SetLayout, Storage


@cache
def bundled(name: str) -> Dataset:
    """`train`, `test` or `generated`."""
    file = "generated.npz" if name == "generated" else "digits.npz"
    with files("knn_tui.data").joinpath(file).open("rb") as stream, np.load(stream) as sets:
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


@cache
def set_for_pictures() -> ReadSet:
    """The training digits, followed by generated ones in ways of writing that MNIST lacks."""
    read, made = bundled_set("train"), bundled("generated")
    made = replace(
        made,
        names=objects(f"{name}_generated" for name in made.names),
        indexes=made.indexes + len(read.data),
    )
    data = read.data.extended(made)
    return replace(read, data=data, unfitted=data, keys=Keys(len(data), names=data.names))
