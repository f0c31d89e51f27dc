"""Tables, however their columns and numbers are written."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sample_data import (
    digits,
    greys,
    grid_text,
    random_set,
    read,
    same_samples,
    table_text,
    write_grids,
    written,
)

from knn_tui.core.settings import Source
from knn_tui.reading.loading import load

DATA = digits("train", 2)


SCALES = {
    "as is": lambda v, depth: str(v),
    "0..1": lambda v, depth: f"{v / depth:.4f}",
    "-1..1": lambda v, depth: f"{2 * v / depth - 1:.3f}",
    "floats": lambda v, depth: f"{v:.18e}",
}


@given(
    st.sampled_from(["first", "last", None]),
    st.sampled_from([",", ";", "\t", " ", ", "]),
    st.booleans(),
    st.booleans(),
    st.sampled_from([1, 16, 255]),
    st.sampled_from(list(SCALES)),
)
def test_tables_of_every_shape(tmp_path, label, gap, header, index, depth, scale):
    data = random_set(np.random.default_rng(0), 20, 5, depth, classes=10)
    pixels = data.pictures.copy()
    pixels[:, 0, 0] = pixels[:, -1, -1] = 0
    pixels[0, 2, 2] = depth
    data = replace(data, pictures=pixels, labels=data.labels if label else np.full(20, None))
    text = table_text(data, label, gap, header, index, lambda v: SCALES[scale](v, depth))
    text = text.replace(".", ",") if gap == ";" else text
    assert same_samples(read(written(tmp_path / "set.csv", text), shape="5x5"), data)


@pytest.mark.parametrize(
    "change",
    [
        lambda text: "Digits, collected in May\n\n" + text,
        lambda text: "sep=,\n" + text + ",,,,\n",
        lambda text: text.replace("\n", ",,,,,\n"),
        lambda text: "".join('"' + line.replace(",", '","') + '"\n' for line in text.splitlines()),
        lambda text: ",".join(map(str, range(1025))) + text[text.index("\n") :],
        lambda text: text.replace("\n7,", "\n7.0,", 1),
    ],
    ids=["title", "excel", "trailing comma", "quoted", "numbered header", "7.0"],
)
def test_tables_as_programs_save_them(change, tmp_path):
    assert same_samples(
        read(written(tmp_path / "set.csv", change(table_text(DATA, header=True)))), DATA
    )


def test_the_inferred_label_column_is_reported_and_can_be_overridden(tmp_path):
    path = written(tmp_path / "set.csv", table_text(DATA, "last"))
    assert load(Source(str(path))).summaries == [
        f"{path}: 20 samples, 32×32, 0/1; labels: the last column (10 values)"
    ]
    assert read(path, labels="first").classes == ["0"]
    assert read(path, labels="none").classes == []


def test_labels_are_any_text(tmp_path):
    data = replace(DATA.take(slice(4)), labels=np.array(["A", "a", "七", "x, y"], object))
    text = table_text(data).replace("x, y", '"x, y"')
    assert same_samples(read(written(tmp_path / "set.csv", text)), data)


def test_a_kaggle_folder_classifies_unlabelled_rows_without_judging_them(tmp_path, knn):
    written(tmp_path / "train.csv", table_text(DATA, header=True))
    written(tmp_path / "test.csv", table_text(DATA, None, header=True))
    written(tmp_path / "sample_submission.csv", "ImageId,Label\n1,0\n")
    report = knn("evaluate", tmp_path, "-k", 1, "--format", "json").json
    assert (report["total"], report["labelled"], report["errors"]) == (20, 0, 0)
    assert [(r["label"], r["predicted"]) for r in report["results"]] == [
        (None, x) for x in DATA.labels
    ]


MANY = digits("train", 12)
SMALL = replace(MANY, pictures=np.pad(MANY.pictures[:, 2::5, 2::5], ((0, 0), (1, 1), (1, 1))))


PIXELS = [f"pixel{n}" for n in range(64)]


@pytest.mark.parametrize(
    "heads, headed",
    [
        (["label", "id", *PIXELS], True),
        (["id", "writer", "label", *PIXELS], True),
        ([*PIXELS, "label", "writer"], True),
        (["file", *PIXELS, "writer", "label"], True),
        (["label", *sorted(PIXELS)], True),
        ([*reversed(PIXELS), "label"], True),
        (["id", "label", *PIXELS], False),
        (["label", "id", *PIXELS], False),
        (["file", *PIXELS, "label"], False),
        ([*PIXELS, "label", "id"], False),
    ],
)
def test_columns_in_any_order(heads, headed, tmp_path):
    columns = dict(zip(PIXELS, SMALL.pictures.reshape(-1, 64).T, strict=True))
    columns |= {"label": SMALL.labels, "id": np.random.default_rng(0).permutation(120)}
    columns |= {"writer": np.arange(120) % 3, "file": [f"{n}.png" for n in range(120)]}
    rows = np.array([columns[head] for head in heads], object).T
    np.savetxt(tmp_path / "set.csv", rows, "%s", ",", header=",".join(heads) * headed)
    assert same_samples(read(tmp_path / "set.csv"), SMALL)


def test_a_square_table_is_no_grid_and_a_grid_may_be_csv(tmp_path):
    some = greys("train", 7, 8, 8).take(slice(65))
    assert same_samples(read(written(tmp_path / "set.txt", table_text(some, gap=" "))), some)
    folder = write_grids(tmp_path / "grids", DATA, lambda p: grid_text(p, ","), ".csv")
    assert same_samples(read(folder), DATA)
    np.savetxt(tmp_path / "digit.csv", DATA.pictures[0] * 0.2, delimiter=",")
    np.testing.assert_array_equal(read(tmp_path / "digit.csv").pictures[0], DATA.pictures[0] * 51)
