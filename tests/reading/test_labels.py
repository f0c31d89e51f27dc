"""Labels are found where people keep them, and mere names are not taken for labels."""

from dataclasses import replace

import pytest
import sample_data
from PIL import Image
from sample_data import (
    contents,
    digits,
    read,
    same_samples,
    table_text,
    write_grids,
    write_npz,
    write_pair,
    write_pictures,
    written,
)

from knn_tui.core.dataset import Dataset
from knn_tui.core.settings import Source
from knn_tui.files.cells import label_text
from knn_tui.files.naming import label_in
from knn_tui.reading.loading import load

DATA = digits("train", 2)


@pytest.mark.parametrize(
    "stem, label",
    [
        ("7", "7"),
        ("7_2", "7"),
        ("7 (1)", "7"),
        ("7-3", "7"),
        ("7_w1_2", "7"),
        ("7_2 - Copy", "7"),
        ("七_1", "七"),
        ("upper_a_2", "upper_a"),
        ("one-12", "one"),
        ("_3", None),
    ],
)
def test_labels_in_names(stem, label):
    assert label_in(stem) == label


def test_names_that_are_no_labels_are_not_counted_as_errors(tmp_path):
    for names, labels in [
        (["3_1", "IMG_2041", "photo", "x_1"], ["3", None, None, "x"]),
        (["1", "2", "11", "12"], [None] * 4),
    ]:
        folder = write_grids(
            tmp_path / f"set {names[0]}",
            Dataset.of_pictures(DATA.pictures[: len(names)], 1, None, names),
        )
        assert load(Source(test=(str(folder),))).test.labels.tolist() == labels


def test_folders_of_writers_are_not_classes(tmp_path):
    write_grids(tmp_path / "anna", DATA), write_grids(tmp_path / "bert", DATA)
    assert read(tmp_path).classes == DATA.classes
    assert read(tmp_path, labels="folder").classes == ["anna", "bert"]


MANY = digits("train", 12)


TREES = {
    "7/anna/n": lambda label, n: f"{label}/{['anna', 'bert'][n % 2]}/{n}",
    "anna/7/n": lambda label, n: f"{['anna', 'bert'][n % 2]}/{label}/{n}",
    "writer/7": lambda label, n: f"writer {n % 12}/{label}",
    "student/7": lambda label, n: f"{n % 12 + 1:02}/{label}",
    "7.n": lambda label, n: f"{label}.{n}",
    "7/n": lambda label, n: f"{label}/{n}",
    "7/1_a": lambda label, n: f"{label}/{n % 12}_a",
    "n_7": lambda label, n: f"{n}_{label}",
    "scan_n_7": lambda label, n: f"scan_{n}_{label}",
    "7_n": lambda label, n: f"{label}_{n % 12}",
}


def write_tree(folder, data, name):
    return sample_data.write_tree(folder, data, lambda label, n: f"{name(label, n)}.txt")


@pytest.mark.parametrize("name", TREES.values(), ids=TREES)
def test_labels_are_found_wherever_the_path_holds_them(name, tmp_path):
    write_tree(tmp_path, MANY, name)
    assert contents(read(tmp_path)) == contents(MANY)
    assert contents(load(Source(test=(str(tmp_path),))).test) == contents(MANY)


def test_a_stray_picture_and_a_spare_folder_are_named_and_change_nothing(tmp_path):
    for role in ("train", "test", "val"):
        write_pictures(tmp_path / role, DATA, by_folder=True)
    Image.new("L", (300, 200)).save(tmp_path / "train" / "preview.png")
    loaded = load(Source(str(tmp_path)))
    assert same_samples(loaded.train, DATA)
    assert f"{tmp_path}: not read: preview.png, val/" in loaded.notes


def test_one_folder_of_a_class_gives_its_label(tmp_path):
    write_tree(tmp_path, DATA, TREES["7/n"])
    assert load(Source(test=(str(tmp_path / "7"),))).test.labels.tolist() == ["7", "7"]


def test_serial_names_in_a_class_folder_are_not_said_to_be_labels(tmp_path):
    write_tree(tmp_path, DATA, lambda _, n: f"7/{n + 1}")
    assert load(Source(test=(str(tmp_path / "7"),))).summaries[1] == (
        f"{tmp_path / '7'}: 20 samples, 32×32, 0/1; labels: each file's folder (1 value)"
    )


def test_the_end_of_a_name_can_be_its_label(tmp_path):
    write_tree(tmp_path, DATA, lambda label, n: f"{n % 2}_{label}")
    assert contents(read(tmp_path, labels="end")) == contents(DATA)


def test_padded_test_labels_meet_the_training_sets(tmp_path):
    padded = replace(DATA, labels="0" + DATA.labels)
    folder = write_tree(tmp_path / "a", padded, TREES["7/n"])
    for path in (folder, written(tmp_path / "a.csv", table_text(padded))):
        assert contents(load(Source(test=(str(path),))).test) == contents(DATA)


def test_ids_are_no_labels(tmp_path):
    assert read(write_npz(tmp_path / "a.npz", images=DATA.pictures, ids=range(20))).classes == []


@pytest.mark.parametrize("name", [lambda n: f"{n + 10}_0", lambda n: f"k{chr(97 + n)}"])
def test_a_set_may_have_one_sample_of_each_class(name, tmp_path):
    assert len(read(write_tree(tmp_path, DATA, lambda _, n: name(n))).classes) == 20


def test_serial_numbers_are_not_classes(tmp_path, knn):
    assert knn("evaluate", write_tree(tmp_path, MANY, lambda _, n: n)).refused("no labels")


def test_a_class_that_training_lacks_is_an_error_and_is_named(tmp_path, knn):
    test = write_tree(tmp_path / "b", digits("train", 1), lambda label, _: label)
    train = write_grids(tmp_path / "a", DATA.take(slice(18)))
    ran = knn("evaluate", "--train", train, "--test", test, "-k", 1, "--format", "json")
    assert (ran.json["labelled"], ran.json["errors"]) == (10, 1)
    assert "has no class 9" in ran.err


def test_labels_none_spares_the_training_set(tmp_path):
    loaded = load(Source(str(write_pair(tmp_path, 2, 1)), labels="none"))
    assert (loaded.train.classes, loaded.test.classes) == (DATA.classes, [])


@pytest.mark.parametrize(
    "text, label",
    [
        ("7E+00", "7"),
        ("4E00", "4E00"),
        ("007", "007"),
        ("７", "7"),
        ("e\u0301", "é"),
        ("#N/A", None),
    ],
)
def test_spellings_of_labels(text, label):
    assert label_text(text) == label
