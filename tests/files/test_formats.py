"""Every format, clean or untidy, gives the same samples."""

import gzip
import shutil
from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sample_data import (
    arff_text,
    digits,
    grid_text,
    libsvm_text,
    optdigits_text,
    parquet_of,
    random_set,
    read,
    same_samples,
    table_text,
    write_grids,
    write_idx,
    write_npz,
    write_pair,
    write_pictures,
    written,
    zipped,
)
from scipy.io import savemat

from knn_tui.core.dataset import Dataset
from knn_tui.core.settings import Source
from knn_tui.files.writers import write_sets
from knn_tui.reading.bundled import bundled
from knn_tui.reading.loading import load

DATA = digits("train", 2)


def gzipped(path, text):
    path.write_bytes(gzip.compress(text.encode()))
    return path


def matlab(path, **arrays):
    savemat(path, arrays)
    return path


def hdf5(path, **arrays):
    with h5py.File(path, "w") as file:
        file.update(arrays)
    return path


def shards(folder, data):
    for number, part in enumerate((data.take(slice(8)), data.take(slice(8, None)))):
        parquet_of(folder / f"set-0000{number}-of-00002.parquet", part, part.classes)
    return folder


WRITERS = {
    "grids": write_grids,
    "zip": lambda p, d: zipped(write_grids(p, d), p.with_suffix(".ZIP"), "wrapped up/"),
    "idx": lambda p, d: write_idx(p, "set", d),
    "idx.gz": lambda p, d: write_idx(p, "set", d, gz=True),
    "optdigits": lambda p, d: written(p.with_suffix(".tra"), optdigits_text(d)),
    "kaggle": lambda p, d: written(
        p.with_suffix(".csv"), table_text(d, header=True, value=lambda v: str(255 * v))
    ),
    "usps": lambda p, d: gzipped(
        p.with_suffix(".train.gz"),
        table_text(
            replace(d, labels=d.labels + ".0000"), gap=" ", value=lambda v: f"{2 * v - 1:.4f}"
        ).replace("\n", " \n"),
    ),
    "npz": lambda p, d: write_npz(
        p.with_suffix(".npz"), images=d.pictures, labels=d.labels.astype(int)
    ),
    "flat npz": lambda p, d: write_npz(
        p.with_suffix(".npz"), X=d.pictures.reshape(len(d), -1) / 1, y=d.labels.astype(float)
    ),
    "one-hot npz": lambda p, d: write_npz(
        p.with_suffix(".npz"), x=d.pictures[..., None] > 0, y=np.eye(10)[d.codes]
    ),
    "tar": lambda p, d: Path(shutil.make_archive(p, "gztar", write_grids(p, d))),
    "matlab": lambda p, d: matlab(p.with_suffix(".mat"), X=d.features / 1, y=d.codes[:, None]),
    "matlab, samples last": lambda p, d: matlab(
        p.with_suffix(".mat"), set={"data": d.pictures.transpose(1, 2, 0), "label": d.codes}
    ),
    "hdf5": lambda p, d: hdf5(p.with_suffix(".h5"), data=d.features, target=d.labels.astype("S")),
    "arff": lambda p, d: written(p.with_suffix(".arff"), arff_text(d)),
    "libsvm": lambda p, d: written(p.with_suffix(".t"), libsvm_text(d)),
    "parquet": lambda p, d: parquet_of(p.with_suffix(".parquet"), d),
    "parquet shards": shards,
    "rgb": lambda p, d: write_npz(
        p.with_suffix(".npz"), x=255 * d.pictures[..., None].repeat(3, 3), y=d.codes
    ),
    "standardised": lambda p, d: write_npz(
        p.with_suffix(".npz"), x=((d.pictures - 0.13) / 0.31).astype("f4")[:, None], y=d.codes
    ),
    "class folders": lambda p, d: write_pictures(p, d, by_folder=True),
    **{
        s: lambda p, d, s=s: write_pictures(p, d, s)
        for s in (".PNG", ".bmp", ".gif", ".tif", ".webp", ".pgm")
    },
}


@pytest.mark.parametrize("form", WRITERS)
def test_every_format_gives_the_same_samples_and_predictions(form, tmp_path, knn):
    def predictions(write, folder):
        folder.mkdir()
        train, test = (
            write(folder / "a", digits("train", 5)),
            write(folder / "b", digits("test", 2)),
        )
        assert same_samples(read(train), digits("train", 5))
        report = knn("evaluate", "--train", train, "--test", test, "--format", "json").json
        return [
            (r["label"], r["predicted"], r["neighbours"][0]["distance"]) for r in report["results"]
        ]

    assert predictions(WRITERS[form], tmp_path / "Übung 数字") == predictions(
        write_grids, tmp_path / "plain"
    )


UNTIDY = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "byte-order mark": lambda text: "\ufeff" + text,
    "trailing spaces": lambda text: text.replace("\n", "  \n"),
    "blank lines": lambda text: "\n" + text.replace("\n", "\n \n") + "\n",
    "no final newline": lambda text: text.rstrip(),
}


@pytest.mark.parametrize("untidy", UNTIDY.values(), ids=UNTIDY)
def test_untidy_text(untidy, tmp_path):
    folder = write_grids(tmp_path / "grids", DATA, lambda p: untidy(grid_text(p)), ".TXT")
    assert same_samples(read(folder), DATA)
    assert same_samples(read(folder / "0_0.TXT"), DATA.take([0]))
    for text in (
        optdigits_text(DATA),
        table_text(DATA),
        table_text(DATA, "last", " ", header=True),
    ):
        assert same_samples(read(written(tmp_path / "set.txt", untidy(text))), DATA)


@pytest.mark.parametrize("gap", [" ", ",", ", ", "\t", ";"])
def test_separated_grids(gap, tmp_path):
    folder = write_grids(tmp_path, DATA, lambda pixels: grid_text(pixels, gap))
    assert same_samples(read(folder), DATA)
    assert same_samples(read(folder / "0_0.txt"), DATA.take([0]))


def test_clutter_is_passed_over_and_anything_else_is_named(tmp_path):
    folder = write_pair(tmp_path / "digits", 2, 1)
    for name in (
        ".DS_Store",
        "Thumbs.db",
        "desktop.ini",
        "._0_0.txt",
        "README",
        "readme.txt",
        "__MACOSX/0_9.txt",
    ):
        path = folder / "trainingDigits" / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(b"\0\5\x16\7 not a digit")
    for path in (folder, zipped(folder, tmp_path / "all.zip", "training data/")):
        loaded = load(Source(str(path)))
        assert same_samples(loaded.train, DATA) and len(loaded.test) == 10 and loaded.notes == []
    (folder / "trainingDigits" / "7_9.psd").write_bytes(b"?")
    (folder / "trainingDigits" / "notes.txt").write_text("I drew these in May.")
    assert load(Source(str(folder))).notes == [f"{folder}: not read: 7_9.psd, notes.txt"]


def test_a_folder_of_mnists_four_and_transposing(tmp_path):
    write_idx(tmp_path, "train", DATA, gz=True), write_idx(tmp_path, "t10k", digits("test", 1))
    loaded = load(Source(str(tmp_path), transpose=True))
    np.testing.assert_array_equal(loaded.train.pictures, DATA.pictures.transpose(0, 2, 1))
    assert loaded.test.names[:2].tolist() == ["0_0", "1_0"]


@pytest.mark.parametrize("train_top, test_top, depth", [(255, 1, 255), (16, 255, 16), (1, 255, 1)])
def test_the_test_set_takes_the_training_sets_scale(train_top, test_top, depth, tmp_path):
    def grey(top):
        pixels = DATA.pictures * np.uint8(top)
        pixels[:, 0, 0] = top > 1
        return pixels

    labels = DATA.labels.astype(int)
    path = write_npz(
        tmp_path / "a.npz",
        x_train=grey(train_top),
        y_train=labels,
        x_test=grey(test_top),
        y_test=labels,
    )
    loaded = load(Source(str(path)))
    for data in (loaded.train, loaded.test):
        assert data.full == depth
        np.testing.assert_array_equal(data.pictures[:, 1:], DATA.pictures[:, 1:] * depth)


def test_white_paper_is_inverted_unless_raw(tmp_path):
    white = replace(DATA, pictures=1 - DATA.pictures)
    assert same_samples(read(written(tmp_path / "a.csv", table_text(white, "last"))), DATA)
    for form in ("grids", "kaggle", "npz"):
        path = WRITERS[form](tmp_path / form, white)
        assert same_samples(read(path), DATA) and same_samples(read(path, raw=True), white)


def test_arrays_as_programs_save_them(tmp_path):
    codes, rows = DATA.codes, DATA.pictures.reshape(20, -1)
    sklearn = {"data": rows, "images": DATA.pictures, "target": codes, "target_names": range(10)}
    for arrays in (sklearn, {"arr_0": rows, "arr_1": codes[:, None]}):
        assert same_samples(read(write_npz(tmp_path / "a.npz", **arrays)), DATA)
    np.save(tmp_path / "X_test.npy", rows), np.save(tmp_path / "y_test.npy", codes)
    assert same_samples(read(tmp_path / "X_test.npy"), DATA)
    np.save(tmp_path / "one.npy", DATA.pictures[0])
    np.testing.assert_array_equal(read(tmp_path / "one.npy").pictures, DATA.pictures[:1])
    write_idx(tmp_path / "raw", "set", DATA), write_idx(tmp_path / "raw", "set", DATA, gz=True)
    assert same_samples(read(tmp_path / "raw"), DATA)


def test_convert_writes_only_what_was_named(tmp_path, knn):
    folder = write_grids(tmp_path / "in", DATA)
    assert knn("convert", "--test", folder, tmp_path / "out.npz").code == 0
    assert same_samples(read(tmp_path / "out.npz"), DATA)
    assert knn("convert", folder, tmp_path / "out.mat").refused("out.mat", ".npz", code=2)


def test_the_bundled_digits():
    train, test = bundled("train"), bundled("test")
    assert (train.pictures.shape, test.pictures.shape, train.pictures.max()) == (
        (10000, 32, 32),
        (1000, 32, 32),
        1,
    )
    assert "7_12" in train.names
    assert np.mean(train.pictures[:, 0].any(axis=1) & train.pictures[:, -1].any(axis=1)) > 0.75


AWKWARD = [
    "7",
    "a",
    "A",
    "七",
    "../up",
    "a_1",
    "=1+1",
    "x y",
    "con",
    "[/b]",
    "%41",
    "train",
    "NA",
    "1.1",
    "1.10",
    None,
]


@given(
    st.sampled_from(["txt", "png", "npz"]),
    st.sampled_from([1, 16, 255]),
    st.lists(st.sampled_from(AWKWARD), min_size=2, max_size=8),
    st.integers(0, 1000),
)
def test_convert_round_trips(tmp_path_factory, knn, form, depth, labels, seed):
    folder = tmp_path_factory.mktemp("convert")
    pixels = np.pad(
        random_set(np.random.default_rng(seed), len(labels), 6, depth).pictures,
        ((0, 0), (1, 1), (1, 1)),
    )
    pixels[:, 3, 3] = depth
    source = folder / "in.npz"
    write_sets({"": Dataset.of_pictures(pixels, depth, labels)}, source, "npz")
    target = folder / ("out.npz" if form == "npz" else "out")
    assert knn("convert", source, target, "--to", form).code == 0
    again = read(target)
    assert again.full == depth
    assert sorted(zip(map(str, again.labels), again.pictures.tolist(), strict=True)) == sorted(
        zip(map(str, labels), pixels.tolist(), strict=True)
    )
    assert sorted(path.name for path in folder.iterdir()) == ["in.npz", target.name]


@pytest.mark.parametrize("target, form", [("out", "txt"), ("out", "png"), ("out.npz", "npz")])
def test_convert_keeps_both_sets_and_never_overwrites(target, form, tmp_path, knn):
    source = write_pair(tmp_path / "in", 2, 1)
    assert knn("convert", source, tmp_path / target, "--to", form).code == 0
    assert knn("convert", tmp_path / target, "--to", form).refused("already exists")
    loaded = load(Source(str(tmp_path / target)))
    assert same_samples(loaded.train, DATA) and same_samples(loaded.test, digits("test", 1))
