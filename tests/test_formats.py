"""Every format, clean or untidy, gives the same samples."""

import gzip
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from made import (
    digits,
    grid_text,
    optdigits_text,
    random_set,
    read,
    same_samples,
    table_text,
    write_grids,
    write_idx,
    write_pair,
    zipped,
)
from PIL import Image

from knn_tui.dataset import Dataset
from knn_tui.formats.naming import label_in
from knn_tui.formats.numbers import parse
from knn_tui.formats.reading import label_text
from knn_tui.settings import Source
from knn_tui.sources import bundled, load

DATA = digits("train", 2)


def written(path, text):
    path.write_bytes(text.encode())
    return path


def write_pictures(folder, data, suffix=".png", by_folder=False):
    for number, (name, label, pixels) in enumerate(
        zip(data.names, data.labels, data.pixels, strict=True)
    ):
        path = folder / (f"{label}/img{number}{suffix}" if by_folder else name + suffix)
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(255 - 255 * pixels).save(path, lossless=True)
    return folder


def write_npz(path, **arrays):
    np.savez(path, **arrays)
    return path


def gzipped(path, text):
    path.write_bytes(gzip.compress(text.encode()))
    return path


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
        p.with_suffix(".npz"), images=d.pixels, labels=d.labels.astype(int)
    ),
    "flat npz": lambda p, d: write_npz(
        p.with_suffix(".npz"), X=d.pixels.reshape(len(d), -1) / 1, y=d.labels.astype(float)
    ),
    "one-hot npz": lambda p, d: write_npz(
        p.with_suffix(".npz"), x=d.pixels[..., None] > 0, y=np.eye(10)[d.codes]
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
    (folder / "trainingDigits" / "7_9.heic").write_bytes(b"?")
    (folder / "trainingDigits" / "notes.txt").write_text("I drew these in May.")
    assert load(Source(str(folder))).notes == [f"{folder}: not read: 7_9.heic, notes.txt"]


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
    pixels = data.pixels.copy()
    pixels[:, 0, 0] = pixels[:, -1, -1] = 0
    pixels[0, 2, 2] = depth
    data = replace(data, pixels=pixels, labels=data.labels if label else np.full(20, None))
    text = table_text(data, label, gap, header, index, lambda v: SCALES[scale](v, depth))
    text = text.replace(".", ",") if gap == ";" else text
    assert same_samples(read(written(tmp_path / "set.csv", text)), data)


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
    assert load(Source(str(path))).notes == [
        "set.csv: labels are in the last column (--labels overrides)"
    ]
    assert read(path, labels="first").classes == ["0"]
    assert read(path, labels="none").classes == []


def test_labels_are_any_text(tmp_path):
    data = replace(DATA.take(slice(4)), labels=np.array(["A", "a", "七", "x, y"], object))
    text = table_text(data).replace("x, y", '"x, y"')
    assert same_samples(read(written(tmp_path / "set.csv", text)), data)


def test_a_folder_of_mnists_four_and_transposing(tmp_path):
    write_idx(tmp_path, "train", DATA, gz=True), write_idx(tmp_path, "t10k", digits("test", 1))
    loaded = load(Source(str(tmp_path), transpose=True))
    np.testing.assert_array_equal(loaded.train.pixels, DATA.pixels.transpose(0, 2, 1))
    assert loaded.test.names[:2].tolist() == ["0_0", "1_0"]


def test_a_kaggle_folder_classifies_unlabelled_rows_without_judging_them(tmp_path, knn):
    written(tmp_path / "train.csv", table_text(DATA, header=True))
    written(tmp_path / "test.csv", table_text(DATA, None, header=True))
    written(tmp_path / "sample_submission.csv", "ImageId,Label\n1,0\n")
    report = knn("evaluate", tmp_path, "-k", 1, "--format", "json").json
    assert (report["total"], report["labelled"], report["errors"]) == (20, 0, 0)
    assert [(r["label"], r["predicted"]) for r in report["results"]] == [
        (None, x) for x in DATA.labels
    ]


@pytest.mark.parametrize("train_top, test_top, depth", [(255, 1, 255), (16, 255, 255), (1, 255, 1)])
def test_both_sets_end_up_on_one_scale(train_top, test_top, depth, tmp_path):
    def grey(top):
        pixels = DATA.pixels * np.uint8(top)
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
        assert data.depth == depth
        np.testing.assert_array_equal(data.pixels[:, 1:], DATA.pixels[:, 1:] * depth)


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
        (["1", "2", "11"], [None] * 3),
    ]:
        folder = write_grids(
            tmp_path / f"set {names[0]}", Dataset.of(DATA.pixels[: len(names)], 1, None, names)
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
    for number, (label, pixels) in enumerate(zip(data.labels, data.pixels, strict=True)):
        path = folder / f"{name(label, number)}.txt"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(grid_text(pixels))
    return folder


def contents(data):
    return sorted(zip(data.labels, map(bytes, data.pixels), strict=True))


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


def test_the_end_of_a_name_can_be_its_label(tmp_path):
    write_tree(tmp_path, DATA, lambda label, n: f"{n % 2}_{label}")
    assert contents(read(tmp_path, labels="end")) == contents(DATA)


def test_padded_test_labels_meet_the_training_sets(tmp_path):
    padded = replace(DATA, labels="0" + DATA.labels)
    folder = write_tree(tmp_path / "a", padded, TREES["7/n"])
    for path in (folder, written(tmp_path / "a.csv", table_text(padded))):
        assert contents(load(Source(test=(str(path),))).test) == contents(DATA)


def test_ids_are_no_labels(tmp_path):
    assert read(write_npz(tmp_path / "a.npz", images=DATA.pixels, ids=range(20))).classes == []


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


def test_white_paper_is_inverted_unless_raw(tmp_path):
    white = replace(DATA, pixels=1 - DATA.pixels)
    assert same_samples(read(written(tmp_path / "a.csv", table_text(white, "last"))), DATA)
    for form in ("grids", "kaggle", "npz"):
        path = WRITERS[form](tmp_path / form, white)
        assert same_samples(read(path), DATA) and same_samples(read(path, raw=True), white)


SMALL = replace(MANY, pixels=np.pad(MANY.pixels[:, 2::5, 2::5], ((0, 0), (1, 1), (1, 1))))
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
    columns = dict(zip(PIXELS, SMALL.pixels.reshape(-1, 64).T, strict=True))
    columns |= {"label": SMALL.labels, "id": np.random.default_rng(0).permutation(120)}
    columns |= {"writer": np.arange(120) % 3, "file": [f"{n}.png" for n in range(120)]}
    rows = np.array([columns[head] for head in heads], object).T
    np.savetxt(tmp_path / "set.csv", rows, "%s", ",", header=",".join(heads) * headed)
    assert same_samples(read(tmp_path / "set.csv"), SMALL)


def test_a_square_table_is_no_grid_and_a_grid_may_be_csv(tmp_path):
    some = SMALL.take(slice(-65, None))
    assert same_samples(read(written(tmp_path / "set.txt", table_text(some, gap=" "))), some)
    folder = write_grids(tmp_path / "grids", DATA, lambda p: grid_text(p, ","), ".csv")
    assert same_samples(read(folder), DATA)
    np.savetxt(tmp_path / "digit.csv", DATA.pixels[0] * 0.2, delimiter=",")
    np.testing.assert_array_equal(read(tmp_path / "digit.csv").pixels[0], DATA.pixels[0] * 51)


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


def test_arrays_as_programs_save_them(tmp_path):
    codes, rows = DATA.codes, DATA.pixels.reshape(20, -1)
    sklearn = {"data": rows, "images": DATA.pixels, "target": codes, "target_names": range(10)}
    for arrays in (sklearn, {"arr_0": rows, "arr_1": codes[:, None]}):
        assert same_samples(read(write_npz(tmp_path / "a.npz", **arrays)), DATA)
    np.save(tmp_path / "X_test.npy", rows), np.save(tmp_path / "y_test.npy", codes)
    assert same_samples(read(tmp_path / "X_test.npy"), DATA)
    np.save(tmp_path / "one.npy", DATA.pixels[0])
    np.testing.assert_array_equal(read(tmp_path / "one.npy").pixels, DATA.pixels[:1])
    write_idx(tmp_path / "raw", "set", DATA), write_idx(tmp_path / "raw", "set", DATA, gz=True)
    assert same_samples(read(tmp_path / "raw"), DATA)


def test_convert_writes_only_what_was_named(tmp_path, knn):
    folder = write_grids(tmp_path / "in", DATA)
    assert knn("convert", "--test", folder, tmp_path / "out.npz").code == 0
    assert same_samples(read(tmp_path / "out.npz"), DATA)
    assert knn("convert", folder, tmp_path / "out.csv").refused("out.csv", ".npz", code=2)


def test_the_bundled_digits():
    train, test = bundled("train"), bundled("test")
    assert (train.pixels.shape, test.pixels.shape, train.pixels.max()) == (
        (10000, 32, 32),
        (1000, 32, 32),
        1,
    )
    assert "7_12" in train.names
    assert np.mean(train.pixels[:, 0].any(axis=1) & train.pixels[:, -1].any(axis=1)) > 0.75


AWKWARD = ["7", "a", "A", "七", "../up", "a_1", "=1+1", "x y", "con", "[/b]", "%41", "train", None]


@given(
    st.sampled_from(["txt", "png", "npz"]),
    st.sampled_from([1, 16, 255]),
    st.lists(st.sampled_from(AWKWARD), min_size=2, max_size=8),
    st.integers(0, 1000),
)
def test_convert_round_trips(tmp_path_factory, knn, form, depth, labels, seed):
    folder = tmp_path_factory.mktemp("convert")
    pixels = np.pad(
        random_set(np.random.default_rng(seed), len(labels), 6, depth).pixels,
        ((0, 0), (1, 1), (1, 1)),
    )
    pixels[:, 3, 3] = depth
    source = write_npz(folder / "in.npz", images=pixels, labels=[label or "" for label in labels])
    target = folder / ("out.npz" if form == "npz" else "out")
    assert knn("convert", source, target, "--to", form).code == 0
    again = read(target)
    assert again.depth == depth
    assert sorted(zip(map(str, again.labels), again.pixels.tolist(), strict=True)) == sorted(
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


@given(
    st.lists(st.floats(-1e6, 1e6, width=32), min_size=1, max_size=9),
    st.sampled_from(["{!r}", "{:.18e}", "{:+.3f}", "{:E}", ' "{:g}"']),
)
def test_numbers_parse_as_python_parses_them(numbers, form):
    cells = [form.format(number) for number in numbers]
    parsed = parse([";".join(cells)], ";", len(cells))
    np.testing.assert_allclose(parsed.values[0], [float(c.strip(' "')) for c in cells], 1e-6, 1e-37)


@pytest.mark.parametrize(
    "cell", ["", "-", ".", "1.2.3", "1 2", "1e", "e1", "1-2", "--1", "0x1", "1e999", "٣"]
)
def test_what_is_no_number(cell):
    assert np.isnan(parse([f"1,{cell},2"], ",", 3).values[0]).tolist() == [False, True, False]
