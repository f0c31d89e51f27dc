"""Data on which the released versions made the edits in `fixtures/edits-of-VERSION.json`.

Each function writes its data and returns the fields of its Source. In each case that version
relabelled the fourth training sample as `x` and the fourth test sample as `y`, and excluded the
last training sample. 0.1.0 also added a copy of the first, labelled `z`; 0.2.0 kept the second.
"""

import numpy as np
from mixed_tables import patients
from PIL import Image
from sample_data import digits, greys, table_text, write_grids, write_npz, write_tree, written
from skimage import data as photos
from sklearn.datasets import load_iris

from knn_tui.core.dataset import Dataset

TRAIN, TEST = greys("train", 6), greys("test", 2)


def _pair(folder, **changes):
    arrays = {"x_train": TRAIN.pictures, "y_train": TRAIN.codes, "x_test": TEST.pictures}
    return {"data": str(write_npz(folder / "a.npz", **arrays | {"y_test": TEST.codes} | changes))}


def plain_arrays(folder):
    return _pair(folder)


def measurements(folder):
    iris = load_iris()
    data = Dataset.of_features(iris.data[::3], iris.target[::3].astype(str))
    return {"data": str(written(folder / "iris.csv", table_text(data, "last", header=True)))}


def labels_among_other_columns(folder):
    others = np.random.default_rng(0).integers(0, 99, (60, 7))
    return _pair(folder, y_train=np.c_[TRAIN.codes, others], y_test=np.c_[TEST.codes, others[:20]])


def one_fraction_over_one(folder):
    train, test = TRAIN.pictures / 255, TEST.pictures / 255
    train[7, 14, 14] = test[7, 14, 14] = 1.01
    return _pair(folder, x_train=train, x_test=test)


def on_its_side_and_on_grey_paper(folder):
    grey = (120 - TEST.pictures / 2.55).round().astype("u1")
    return _pair(folder, x_train=TRAIN.pictures.transpose(0, 2, 1), x_test=grey)


def a_finer_test_set(folder):
    return _pair(folder, x_train=np.rint(TRAIN.pictures / 255 * 16))


def train_and_dev(folder):
    for name, data in (("train", TRAIN), ("dev", TEST)):
        write_tree(folder / name, data, lambda label, n: f"{label}/{n}.png")
    return {"data": str(folder)}


def ten_writers(folder):
    data = digits("train", 10)
    write_tree(folder, data, lambda label, n: f"writer-{'abcdefghij'[n % 10]}/{label}.png")
    return {"data": str(folder)}


def one_large_picture(folder):
    """These were known by their files' bytes, which for a PNG depend on the library's version."""
    for number, (label, pixels) in enumerate(zip(TRAIN.labels, TRAIN.pictures, strict=True)):
        Image.fromarray(pixels).save(folder / f"{label}_{number}.pgm")
    Image.fromarray(255 - TRAIN.pictures[0]).resize((300, 300)).save(folder / "5_999.pgm")
    return {"data": str(folder)}


def grids_of_both_polarities(folder):
    data = digits("test", 2)
    write_tree(folder, data, lambda label, n: f"{label}_{n}.txt")
    write_tree(folder, data.take(slice(6)), lambda label, n: f"{label}_{n}.txt", lambda p: 1 - p)
    return {"test": (str(folder),)}


def one_writer_so_far(folder):
    write_grids(folder / "anna", digits("train", 3))
    return {"data": str(folder)}


def small_pictures_so_far(folder):
    write_tree(folder, TRAIN, lambda label, n: f"{label}_{n}.png")
    return {"data": str(folder)}


def _table(folder, frame, **options):
    frame.to_csv(folder / "a.csv", index=False)
    return {"data": str(folder / "a.csv"), **options}


def categories_that_were_left_out(folder):
    return _table(folder, patients(60).drop(columns="smokes"))


def ids_and_repeated_rows(folder):
    frame = patients(20)[["age", "pay", "outcome"]].iloc[[*range(20)] * 3]
    return _table(folder, frame.assign(id=[f"P{n}" for n in range(60)]).iloc[:, [3, 0, 1, 2]])


def a_column_that_was_taken_for_an_id(folder):
    frame = patients(60)[["age", "pay", "outcome"]]
    return _table(folder, frame.assign(acid=np.arange(60) * 7 % 61).iloc[:, [3, 0, 1, 2]])


def another_label_column(folder):
    return _table(folder, patients(60)[["age", "pay", "town", "outcome"]], labels="town")


def a_table_with_features(folder):
    np.save(folder / "e.npy", np.random.default_rng(0).normal(size=(60, 8)))
    return _table(folder, patients(60)[["age", "pay", "outcome"]], features=str(folder / "e.npy"))


def a_saved_index(folder):
    patients(60)[["age", "pay", "outcome"]].iloc[::-1].to_parquet(folder / "a.parquet", index=True)
    return {"data": str(folder / "a.parquet")}


def photos_that_were_taken_for_ink(folder):
    for number in range(12):
        (folder / "ab"[number // 6]).mkdir(exist_ok=True)
        colours = photos.astronaut()[20 * number :, 9 * number :][:200, :220]
        Image.fromarray(colours).save(folder / "ab"[number // 6] / f"photo{number:02}.ppm")
    return {"data": str(folder)}


def pictures_with_features(folder):
    write_tree(folder / "d", TRAIN, lambda label, n: f"{label}_{n}.png")
    np.save(folder / "e.npy", np.random.default_rng(0).normal(size=(60, 8)))
    return {"data": str(folder / "d"), "features": str(folder / "e.npy"), "order": "natural"}


CASES = {
    case.__name__: case
    for case in (
        plain_arrays,
        measurements,
        labels_among_other_columns,
        one_fraction_over_one,
        on_its_side_and_on_grey_paper,
        a_finer_test_set,
        train_and_dev,
        ten_writers,
        one_large_picture,
        grids_of_both_polarities,
        one_writer_so_far,
        small_pictures_so_far,
        categories_that_were_left_out,
        ids_and_repeated_rows,
        a_column_that_was_taken_for_an_id,
        another_label_column,
        a_table_with_features,
        a_saved_index,
        photos_that_were_taken_for_ink,
        pictures_with_features,
    )
}
