"""Data as people really keep it is read like its clean twin, or the reading stops and asks."""

import json
import struct
import zipfile
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from sample_data import (
    contents,
    digits,
    greys,
    parquet_of,
    png_bytes,
    read,
    same_samples,
    table_text,
    write_grids,
    write_npz,
    write_pair,
    write_tree,
    written,
)

from knn_tui.core.errors import Ambiguous
from knn_tui.core.settings import Source
from knn_tui.reading.loading import load

TRAIN, TEST = greys("train", 15), greys("test", 4)
RANDOM = np.random.default_rng(0)


def pair(path, x_test=TEST.pictures, **changes):
    arrays = {"x_train": TRAIN.pictures, "y_train": TRAIN.codes, "y_test": TEST.codes}
    return write_npz(path, **arrays | {"x_test": x_test} | changes)


def loaded(*data, **options):
    return load(Source(*map(str, data), **options))


def results(knn, *arguments):
    return knn(*arguments, "--format", "json").json["results"]


# Labels


@pytest.mark.parametrize(
    "labels",
    [
        np.c_[TRAIN.codes, RANDOM.integers(0, 9999, (150, 7))],
        np.c_[np.arange(150), TRAIN.codes],
        np.c_[TRAIN.codes, TRAIN.codes + 48],
        np.eye(10)[TRAIN.codes] * 0.9 + 0.01,
        np.eye(10)[TRAIN.codes].T,
    ],
    ids=["first of eight", "beside an id", "beside its code", "smoothed", "on its side"],
)
def test_the_labels_among_several_columns(labels, tmp_path):
    assert same_samples(read(write_npz(tmp_path / "a.npz", x=TRAIN.pictures, y=labels)), TRAIN)


def test_two_columns_of_classes_are_asked_about(tmp_path, knn):
    path = write_npz(tmp_path / "a.npz", x=TRAIN.pictures, y=np.c_[np.arange(150) % 4, TRAIN.codes])
    assert knn("evaluate", path).refused("cannot tell", "--labels first", "--labels last")
    assert same_samples(read(path, labels="last"), TRAIN)


def test_predictions_are_not_labels_and_equal_rivals_are_asked_about(tmp_path, knn):
    guesses = np.where(np.arange(150) % 9, TRAIN.codes, 0)
    path = write_npz(tmp_path / "a.npz", x=TRAIN.pictures, y_pred=guesses, mine=TRAIN.codes)
    assert same_samples(read(path), TRAIN)
    path = write_npz(tmp_path / "b.npz", x=TRAIN.pictures, anna=guesses, bert=TRAIN.codes)
    assert knn("evaluate", path).refused("cannot tell", "--labels anna", "--labels bert")
    with pytest.raises(Ambiguous) as asked:
        read(path)
    for each in asked.value.alternatives:
        assert set(each.samples.labels) <= set(read(path, **each.options).classes)
    assert same_samples(read(path, labels="bert"), TRAIN)
    assert knn("evaluate", tmp_path / "a.npz", "--labels", "carl").refused("carl", code=2)


ORDERED = TRAIN.take(np.argsort(TRAIN.codes, kind="stable")).labelled(np.sort(TRAIN.labels))


@pytest.mark.parametrize(
    "name",
    [
        lambda label, n: f"writer-{'abcdefghijklmno'[n % 15]}/{label}.png",
        lambda label, n: f"{n % 15}/{label}.png",
        lambda label, n: f"{label}/{n % 15}.png",
        lambda label, n: f"font{n % 15}/{label}_font{n % 15}.png",
        lambda label, n: f"{n % 15}_{label}.png",
        lambda label, n: f"form{n % 15}-{label}-scan{n}.png",
    ],
)
def test_neighbours_tell_classes_from_writers_and_counters(name, tmp_path):
    assert contents(read(write_tree(tmp_path, ORDERED, name))) == contents(TRAIN)


def test_a_few_test_files_are_judged_by_the_training_set(tmp_path, knn):
    write_tree(tmp_path / "few", TEST.take(slice(10)), lambda label, n: f"{n}_{label}.png")
    assert loaded(test=(str(tmp_path / "few"),)).test.labels.tolist() == TEST.labels[:10].tolist()
    sevens = TEST.take(TEST.labels == "7")
    write_tree(tmp_path, sevens, lambda _, n: f"test/7/{n}.png")
    write_tree(tmp_path, sevens, lambda _, n: f"pupils/{n}/7.png")
    for name in ("test/7/0.png", "pupils/1/7.png"):
        assert results(knn, "classify", tmp_path / name)[0]["label"] == "7"


def test_serial_names_that_happen_to_be_classes_are_no_labels(tmp_path):
    write_tree(tmp_path, TEST.take(slice(8, 16)), lambda _, n: f"{n + 1}.png")
    assert loaded(test=(str(tmp_path),)).test.classes == []


@pytest.mark.parametrize(
    "name, head, row",
    [
        ("labels.csv", "image,label\n", "images/img_{0:05}.png,{1}\n"),
        ("images/metadata.csv", "file_name,kind\n", "img_{0:05}.png,{1}\n"),
        ("images/metadata.jsonl", "", '{{"file_name": "img_{0:05}.png", "label": {1}}}\n'),
        ("list.txt", "", "C:\\data\\images\\img_{0:05}.png {1}\n"),
        ("answers.csv", "label;id\n", "{1};img_{0:05}\n"),
    ],
)
def test_a_list_labels_the_files_that_it_names(name, head, row, tmp_path):
    write_tree(tmp_path, TRAIN, lambda _, n: f"images/img_{n:05}.png")
    rows = [row.format(*each) for each in enumerate(TRAIN.labels)]
    written(tmp_path / name, head + "".join(reversed(rows)))
    assert same_samples(read(tmp_path), TRAIN)
    assert same_samples(read(tmp_path / "images", labels=str(tmp_path / name)), TRAIN)


def test_two_lists_make_two_sets_of_one_folder(tmp_path):
    write_tree(tmp_path, TRAIN, lambda _, n: f"all/{n}.png")
    rows = [f"{n},{label}\n" for n, label in enumerate(TRAIN.labels)]
    written(tmp_path / "train.csv", "id,label\n" + "".join(rows[:120]))
    written(tmp_path / "test.csv", "id,label\n" + "".join(rows[120:]))
    sets = loaded(tmp_path)
    assert same_samples(sets.train.extended(sets.test), TRAIN) and len(sets.test) == 30


@pytest.mark.parametrize(
    "samples, labels",
    [("samples.data", "responses.data"), ("X.csv", "y.csv"), ("set2.txt", "set2_labels.txt")],
)
def test_labels_in_a_second_file(samples, labels, tmp_path, knn):
    np.savetxt(tmp_path / samples, TRAIN.features, "%d"), np.savetxt(tmp_path / labels, TRAIN.codes)
    assert same_samples(read(tmp_path / samples), TRAIN) and same_samples(read(tmp_path), TRAIN)
    elsewhere = written(tmp_path / "other", "\n".join(TRAIN.labels[::-1]))
    assert read(tmp_path / samples, labels=str(elsewhere)).labels.tolist() == [*TRAIN.labels[::-1]]
    written(elsewhere, "1\n2\n3\n")
    assert knn("evaluate", tmp_path / samples, "--labels", elsewhere).refused("3 labels for 150")


@pytest.mark.parametrize("order", [1, -1])
def test_one_hot_columns(order, tmp_path):
    bits = digits("train", 9)
    np.savetxt(
        tmp_path / "a.data", np.hstack([bits.features, np.eye(10)[bits.codes]][::order]), "%.1f"
    )
    assert same_samples(read(tmp_path / "a.data"), bits)


def test_an_archive_for_each_array(tmp_path):
    for name, data in (("train", TRAIN), ("test", TEST)):
        np.savez(tmp_path / f"k-{name}-imgs.npz", data.pictures)
        np.savez(tmp_path / f"k-{name}-labels.npz", data.codes)
    assert same_samples(loaded(tmp_path).test, TEST)
    assert same_samples(read(tmp_path / "k-train-imgs.npz"), TRAIN)


def test_hugging_faces_class_names(tmp_path):
    names = [f"class {letter}" for letter in "abcdefghij"]
    assert read(parquet_of(tmp_path / "a.parquet", TRAIN, names)).classes == names


def test_one_class_is_never_a_score(tmp_path, knn):
    write_tree(tmp_path, TEST, lambda _, n: f"img_{n}.png")
    assert knn("evaluate", tmp_path).refused("every sample is a img", "--labels")


# Values


@pytest.mark.parametrize(
    "change",
    [
        lambda x: x / 255,
        lambda x: ((x / 255 - 0.1307) / 0.3081).astype("f4")[:, None],
        lambda x: x.astype("u2") * 257,
        lambda x: 255 - x,
        lambda x: x.transpose(0, 2, 1).reshape(len(x), -1),
    ],
    ids=["fractions", "standardised", "16 bits", "white paper", "column by column"],
)
def test_a_test_set_that_is_stored_otherwise(change, tmp_path):
    assert same_samples(loaded(pair(tmp_path / "a.npz", change(TEST.pictures))).test, TEST)


def test_dark_ink_on_grey_paper(tmp_path):
    path = pair(tmp_path / "a.npz", (120 - TEST.pictures / 2.55).round().astype("u1"))
    np.testing.assert_allclose(loaded(path).test.pictures, TEST.pictures, atol=2)


def test_a_training_set_on_its_side_is_turned_unless_raw(tmp_path):
    path = write_npz(tmp_path / "a.npz", x=TRAIN.pictures.transpose(0, 2, 1), y=TRAIN.codes)
    assert same_samples(read(path), TRAIN) and same_samples(read(path, transpose=True), TRAIN)
    assert (read(path, raw=True).pictures != TRAIN.pictures).any()


@given(
    st.sampled_from([(1, 1), (16, 1), (255, 1), (255, 255), (1, 1 / 255)]),
    st.sampled_from([1.01, 2, 17, 128, 256, 0.5, -1, -0.01, 1e6]),
    st.integers(0, 39),
    st.sampled_from(["x_train", "x_test"]),
)
def test_one_odd_value_changes_no_other_sample(tmp_path, scale, odd, row, where):
    full, divisor = scale
    clean = {
        name: np.rint(data.pictures / 255 * full) / divisor
        for name, data in (("x_train", TRAIN), ("x_test", TEST))
    }
    before = loaded(pair(tmp_path / "a.npz", **clean))
    clean[where][row, 14, 14] = odd
    after = loaded(pair(tmp_path / "a.npz", **clean))
    for name, old, new in (
        ("x_train", before.train, after.train),
        ("x_test", before.test, after.test),
    ):
        others = (np.arange(len(old)) != row) | (name != where)
        assert same_samples(old.take(others), new.take(others))


def test_an_odd_value_is_named(tmp_path, knn):
    counts = np.rint(TEST.pictures / 255 * 16)
    counts[5, 4, 4] = 17
    assert "sample 6 holds 17" in knn("evaluate", pair(tmp_path / "a.npz", counts)).err


def test_a_first_row_that_pandas_took_for_the_header(tmp_path):
    bits, seen, heads = digits("train", 3), Counter(), []
    for value in [7, *bits.features[0]]:
        heads.append(f"{value}.{seen[value]}" if seen[value] else str(value))
        seen[value] += 1
    path = written(tmp_path / "a.csv", ",".join(heads) + "\n" + table_text(bits))
    assert same_samples(read(path), bits)


KINDS = {
    "bits": lambda p: (".txt", p // 128),
    "bits on white": lambda p: (".txt", 1 - p // 128),
    "bytes": lambda p: (".txt", p),
    "counts": lambda p: (".txt", p // 15.9375),
    "larger grid": lambda p: (".txt", np.kron(p // 128, np.ones((2, 2)))),
    "on black": lambda p: (".png", p),
    "on white": lambda p: (".png", 255 - p),
    "on grey": lambda p: (".png", 200 - p // 2),
    "red": lambda p: (".png", np.dstack([p, 0 * p, 0 * p])),
    "large": lambda p: (".png", np.kron(255 - p, np.ones((5, 5)))),
    "blank": lambda p: (".png", 0 * p),
}


@pytest.fixture(scope="module")
def training_sets(tmp_path_factory):
    folder = tmp_path_factory.mktemp("training")
    return [
        write_tree(folder / "pictures", TRAIN, lambda label, n: f"{label}/{n}.png"),
        write_npz(folder / "counts.npz", x=TRAIN.pictures // 15.9375, y=TRAIN.codes),
        write_grids(folder / "grids", digits("train", 9)),
    ]


@settings(max_examples=settings().max_examples * 3 // 4)
@given(st.lists(st.sampled_from(list(KINDS)), min_size=2, max_size=6), st.integers(0, 2))
def test_a_files_verdict_does_not_change_with_the_files_beside_it(
    tmp_path_factory, training_sets, knn, kinds, train
):
    folder = tmp_path_factory.mktemp("test")
    for number, kind in enumerate(kinds):
        suffix, pixels = KINDS[kind](TEST.pictures[number])
        path = folder / f"scan{number}{suffix}"
        if suffix == ".png":
            path.write_bytes(png_bytes(pixels.astype("u1")))
        else:
            np.savetxt(path, pixels, "%d")

    def verdicts(path):
        found = results(
            knn, "classify", path, "--train", training_sets[train], "--metric", "euclidean"
        )
        return [(each["predicted"], each["neighbours"]) for each in found]

    assert verdicts(folder) == [verdicts(path)[0] for path in sorted(folder.iterdir())]


@pytest.mark.parametrize("change", [lambda p: 1 - p, lambda p: 255 * p, lambda p: 16 - 16 * p])
def test_grids_of_two_kinds_in_one_folder(change, tmp_path):
    bits = digits("train", 4)
    write_tree(tmp_path, bits, lambda label, n: f"{label}_{n}.txt", change)
    write_tree(tmp_path, bits.take(slice(14)), lambda label, n: f"{label}_{n}.txt")
    assert same_samples(read(tmp_path), bits)
    assert same_samples(loaded(test=(str(tmp_path),)).test, bits)


def test_one_large_picture_leaves_the_small_ones_as_they_are(tmp_path):
    write_tree(tmp_path, ORDERED, lambda label, n: f"{label}/{n}.png")
    Image.fromarray(255 - TRAIN.pictures[0]).resize((300, 300)).save(tmp_path / "9" / "999.png")
    assert same_samples(read(tmp_path).take(slice(150)), ORDERED)


# Shapes


@pytest.mark.parametrize("width, height", [(20, 30), (32, 18), (8, 8), (12, 27)])
def test_a_rows_width_is_the_lag_at_which_its_columns_correlate(width, height, tmp_path):
    data = greys("train", 8, width, height)
    assert same_samples(read(written(tmp_path / "a.csv", table_text(data))), data)


def test_shape_overrides(tmp_path, knn):
    path = written(tmp_path / "a.csv", table_text(TRAIN, header=True))
    assert read(path, shape="14x56").size == "14×56"
    np.testing.assert_array_equal(read(path, shape="flat").measurements, TRAIN.features)
    assert knn("evaluate", path, "--shape", "20x20").refused("784 values", "20x20", code=2)
    assert knn("evaluate", path, "--shape", "big").refused("WIDTHxHEIGHT", code=2)


def test_every_page_of_a_tiff(tmp_path, knn):
    first, *rest = (Image.fromarray(255 - each).resize((200, 200)) for each in TEST.pictures[:4])
    first.save(tmp_path / "scan.tif", save_all=True, append_images=rest)
    found = results(knn, "classify", tmp_path / "scan.tif")
    assert [each["name"] for each in found] == [f"scan.tif[{n}]" for n in (1, 2, 3, 4)]
    assert [each["predicted"] for each in found] == TEST.labels[:4].tolist()


def test_ten_bits_in_sixteen_and_a_mistyped_exif_tag(tmp_path, knn):
    upright = Image.fromarray(255 - TEST.pictures[0]).resize((150, 150))
    Image.fromarray(np.asarray(upright, "u2") * 4).save(tmp_path / "deep.png")
    tags = struct.pack("<HHIHH", 274, 3, 1, 6, 0) + struct.pack("<HHI4s", 282, 2, 3, b"72")
    exif = b"Exif\0\0II*\0" + struct.pack("<IH", 8, 2) + tags + bytes(4)
    upright.rotate(90).save(tmp_path / "turned.jpg", exif=exif)
    assert [each["predicted"] for each in results(knn, "classify", tmp_path)] == [
        TEST.labels[0]
    ] * 2


# Sets


def by_class(label, number):
    return f"{label}/{number}.png"


@pytest.mark.parametrize(
    "test, others",
    [("test", ["fewTrain", "fewTest"]), ("dev", []), ("test", ["out/train", "out/test"])],
)
def test_the_plainest_names_are_the_sets(test, others, tmp_path):
    write_tree(tmp_path / "train", TRAIN, by_class), write_tree(tmp_path / test, TEST, by_class)
    for other in others:
        write_tree(tmp_path / other, TEST, by_class)
    sets = loaded(tmp_path)
    assert (contents(sets.train), contents(sets.test)) == (contents(TRAIN), contents(TEST))
    assert all(other.partition("/")[0] in sets.notes[-1] for other in others)


def test_sets_are_never_merged_without_a_word(tmp_path, knn):
    write_tree(tmp_path / "anna", TRAIN, by_class), write_tree(tmp_path / "bert", TEST, by_class)
    assert "anna, bert, read as one set" in knn("evaluate", tmp_path).err
    (tmp_path / "anna").rename(tmp_path / "train")
    assert knn("evaluate", tmp_path).refused("several data sets", "--train and --test")


def test_a_class_may_be_called_train(tmp_path):
    names = {"0": "car", "1": "train", "7": "plane"}
    data = TRAIN.take(np.isin(TRAIN.labels, list(names)))
    write_tree(tmp_path, data, lambda label, n: f"{names[label]}/{n}.png")
    assert loaded(tmp_path).train.classes == ["car", "plane", "train"]


def two_tables(folder):
    folder.mkdir()
    written(folder / "train.csv", table_text(TRAIN)), written(folder / "test.csv", table_text(TEST))


@pytest.mark.parametrize(
    "write",
    [
        two_tables,
        write_pair,
        lambda folder: write_tree(folder, TRAIN, by_class),
        lambda folder: write_grids(folder, digits("train", 4)),
        lambda folder: folder.mkdir() or written(folder / "all.csv", table_text(TRAIN)),
    ],
)
def test_what_we_write_never_changes_how_the_data_beside_it_is_read(
    write, tmp_path, knn, monkeypatch
):
    write(tmp_path / "data")
    monkeypatch.chdir(tmp_path / "data")
    options = "evaluate", ".", "--metric", "euclidean"
    before = results(knn, *options)
    write_tree(tmp_path / "data", digits("test", 1), lambda label, _: f"drawings/{label}_1.png")
    for command in (
        ["convert", ".", "copy.npz"],
        ["convert", ".", "out"],
        ["lab", ".", "--save", "s"],
    ):
        assert knn(*command).code == 0
    written(tmp_path / "data" / "results.csv", knn(*options, "--format", "csv").out)
    assert results(knn, *options) == before
    assert len(loaded("out").train) == len(loaded(".").train) == len(loaded("copy.npz").train)


@pytest.mark.parametrize("encoding", ["utf-8", "gbk"])
def test_names_in_a_zip_without_their_flag(encoding, tmp_path, knn):
    class Entry(zipfile.ZipInfo):
        def _encodeFilenameFlags(self):
            return self.filename.encode(encoding), 0

    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for folder, data in (("训练集", TRAIN), ("测试集", TEST)):
            for name, pixels in zip(data.names, data.pictures, strict=True):
                archive.writestr(Entry(f"{folder}/{name}.png"), png_bytes(pixels))
    assert contents(loaded(tmp_path / "a.zip", encoding=encoding).test) == contents(TEST)
    assert encoding == "utf-8" or knn("evaluate", tmp_path / "a.zip").refused("--encoding")


@pytest.mark.parametrize("encoding", ["gbk", "utf-16"])
def test_text_in_another_encoding(encoding, tmp_path, knn):
    data = TEST.labelled(["类" + label for label in TEST.labels])
    (tmp_path / "a.csv").write_text(table_text(data), encoding)
    assert same_samples(read(tmp_path / "a.csv", encoding=encoding), data)
    assert knn("evaluate", tmp_path / "a.csv").refused("--encoding")
    assert knn("evaluate", tmp_path / "a.csv", "--encoding", "rot13").refused("rot13", code=2)


# What is told


def test_a_run_that_is_nearly_all_rejected_is_no_score(tmp_path, knn):
    assert knn("evaluate", pair(tmp_path / "a.npz", 0 * TEST.pictures)).refused("no ink")
    options = "evaluate", pair(tmp_path / "a.npz"), "--max-distance", 0
    assert knn(*options).out.endswith("right 0 / 40  0.00 %  wrong 0  rejected 40\n")
    assert knn(*options, "--format", "json").json["error_rate"] is None


def test_rows_and_ids_are_kept_in_all_output(tmp_path, knn):
    labels = TRAIN.labels.copy()
    labels[[0, 4]], labels[9] = "", "7" if labels[9] != "7" else "0"
    lines = table_text(replace(TRAIN, labels=labels), header=True).splitlines()
    path = written(
        tmp_path / "a.csv",
        "".join(f"{f'n{n - 1}' if n else 'id'},{x}\n" for n, x in enumerate(lines)),
    )
    found = results(knn, "evaluate", path)
    assert [each["index"] for each in found[:5]] == [1, 2, 3, 5, 6]
    suspects = knn("audit", path, "--format", "json").json["suspects"]
    for each in [*found, *found[0]["neighbours"], *suspects, *suspects[0]["related"]]:
        assert each["id"] == f"n{each['index']}" and each["label"] == labels[each["index"]]
    for command in ("evaluate", "audit"):
        assert "(id n9, index 9)" in knn(command, path, *["--top", 99] * (command == "audit")).out
        assert ",9,n9\n" in knn(command, path, "--format", "csv").out
    assert knn("convert", path, tmp_path / "b.npz").code == 0
    assert read(tmp_path / "b.npz").ids[:2].tolist() == ["n0", "n1"]


def test_describe_gives_each_decision_with_its_reason(tmp_path, knn):
    path = written(
        tmp_path / "a.csv", table_text(replace(TRAIN, pictures=255 - TRAIN.pictures), "last")
    )
    text = knn("describe", path).out
    for words in ("150 samples, 28×28", "the last column", "28 apart correlate", "inverted", "█"):
        assert words in text
    layout = json.loads(knn("describe", path, "--format", "json").out)["train"]["layout"]
    assert {each["topic"]: each["option"] for each in layout}["ink"] == "--raw"


@pytest.mark.parametrize("name", ["out.h5", "out.tar.gz"])
def test_convert_refuses_what_it_does_not_write(name, tmp_path, knn):
    assert knn("convert", pair(tmp_path / "a.npz"), tmp_path / name).refused(name, code=2)
    assert [path.name for path in tmp_path.iterdir()] == ["a.npz"]


@pytest.mark.parametrize("form", ["txt", "png"])
def test_large_faint_greys_survive_converting(form, tmp_path, knn):
    data = greys("train", 3, 96, 80)
    data = replace(data, pictures=data.pictures // (1 + data.codes[:, None, None]).astype("u1"))
    source = write_npz(tmp_path / "a.npz", x=data.pictures, y=data.codes)
    assert knn("convert", source, tmp_path / "out", "--to", form).code == 0
    assert contents(read(tmp_path / "out")) == contents(data)


def test_a_test_set_is_converted_with_its_own_pixels(tmp_path, knn):
    source = written(tmp_path / "a.csv", table_text(TEST))
    assert knn("convert", "--test", source, tmp_path / "b.npz").code == 0
    assert same_samples(read(tmp_path / "b.npz"), TEST)


@pytest.mark.parametrize("side", [28, 200])
def test_a_drawing_becomes_a_grid_of_bits(side, tmp_path, knn):
    Image.fromarray(255 - TEST.pictures[0]).resize((side, side)).save(tmp_path / "7.png")
    train = pair(tmp_path / "a.npz")
    assert knn("convert", tmp_path / "7.png", tmp_path / "a").code == 0
    assert knn("convert", "--train", train, "--test", tmp_path / "7.png", tmp_path / "b").code == 0
    for grid in (tmp_path / "a" / "7_0.txt", tmp_path / "b" / "testDigits" / "7_0.txt"):
        assert set(grid.read_text()) == set("01\n")


@pytest.mark.parametrize(
    "name, head",
    [
        ("info.csv", "file,writer"),
        ("predictions.csv", "file,label"),
        ("sampleSubmission.csv", "id,label"),
    ],
)
def test_not_every_list_of_the_files_holds_their_labels(name, head, tmp_path):
    write_tree(tmp_path, TRAIN, by_class)
    written(tmp_path / name, head + "\n" + "".join(f"{n}.png,{n % 3}\n" for n in range(150)))
    assert contents(read(tmp_path)) == contents(TRAIN)


def test_a_prefix_that_goes_with_the_folder_is_not_the_label(tmp_path):
    for name, data in (("train", TRAIN), ("test", TEST)):
        write_tree(tmp_path / name, data, lambda label, n, s=name: f"{label}/{s}_3{label}_{n}.png")
    assert contents(loaded(tmp_path).test) == contents(TEST)


def test_folders_of_one_name_in_two_alphabets_are_two_classes(tmp_path):
    write_tree(
        tmp_path, TRAIN, lambda label, n: f"alphabet{int(label) // 5}/sign{int(label) % 5}/{n}.png"
    )
    assert len(read(tmp_path).classes) == 10


def test_numbered_headings_beside_several_others(tmp_path):
    head = ",".join(["font", "labels", *map(str, range(1, 785))])
    text = "".join(f"f{n % 3},{line}\n" for n, line in enumerate(table_text(TRAIN).splitlines()))
    assert same_samples(read(written(tmp_path / "a.csv", f"{head}\n{text}")), TRAIN)


def test_names_like_label_and_number_are_taken_at_their_word(tmp_path):
    """Here the numbers go with the digits, and the labels do not."""
    data = digits("train", 15).labelled([str(row % 47) for row in range(150)])
    assert len(read(write_grids(tmp_path, data)).classes) == 47
