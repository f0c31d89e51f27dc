"""A table's label is the declared one or else the usual one, and rows are joined by key."""

import io
import tarfile

import h5py
import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from sample_data import greys, png_bytes, read, write_tree, written
from sklearn.datasets import load_wine

import knn_tui
from knn_tui import KnnError

WINE = load_wine(as_frame=True).frame.iloc[:, [0, 6, 9, 11, 13]].set_axis([*"abcd", "kind"], axis=1)
WINE["kind"] = np.array(["red", "white", "pink"])[WINE.kind]
PICTURES = greys("train", 4)


def saved(frame, path, index=False):
    frame.to_csv(path, index=index)
    return path


def verdicts(*data, **options):
    return [(r["label"], r["predicted"]) for r in knn_tui.evaluate(*data, **options)["results"]]


@pytest.fixture(scope="module")
def expected():
    return verdicts(WINE.iloc[:, :4].to_numpy(), WINE.kind.to_numpy())


def test_every_run_says_how_it_read_the_data(knn, tmp_path):
    frame = WINE.assign(note=[f"seen by {n // 2 * 2} {n % 170}" for n in range(178)])
    frame.loc[3, "a"] = None
    said = knn("evaluate", saved(frame, tmp_path / "a.csv")).err
    assert all(word in said for word in ("178", "labels: ", "kind", "note", "1 filled")), said


def test_the_label_is_the_last_column_even_if_another_is_easier(tmp_path):
    frame = WINE.assign(heavy=(WINE.a > 13).astype(int), luck=np.arange(178) * 7 % 3)
    frame = frame[["a", "heavy", "b", "luck"]]
    assert read(saved(frame, tmp_path / "a.csv")).labels.tolist() == list(map(str, frame.luck))


def test_the_label_is_first_only_if_the_last_column_holds_no_classes(knn, tmp_path):
    path = saved(WINE[["kind", *"abcd"]], tmp_path / "a.csv")
    assert read(path).labels.tolist() == WINE.kind.tolist()
    saved(WINE[["kind", *"abc"]].assign(shelf=np.arange(178) % 4), path)
    assert knn("evaluate", path).refused("kind", "shelf", "--labels")


def test_the_column_that_the_test_set_lacks_is_the_label(tmp_path):
    train = saved(WINE[["a", "kind", "b", "c"]], tmp_path / "a.csv")
    test = saved(WINE[["c", "b", "a"]], tmp_path / "b.csv")
    assert [each[1] for each in verdicts(train, test=test, k=1)] == WINE.kind.tolist()


def test_a_test_table_that_lacks_a_heading_is_not_matched_by_position(knn, tmp_path):
    test = saved(WINE.rename(columns={"b": "bee"}), tmp_path / "b.csv")
    assert knn("evaluate", saved(WINE, tmp_path / "a.csv"), "--test", test).refused("no column b")


@settings(max_examples=8)
@given(order=st.permutations(range(178)))
def test_shuffling_a_keyed_file_changes_no_verdict(tmp_path_factory, expected, order):
    folder, keyed = tmp_path_factory.mktemp("keyed"), WINE.assign(id=[f"W{n}" for n in range(178)])
    data = saved(keyed[["id", *"abcd"]], folder / "wine.csv")
    rows = keyed.assign(predicted=keyed.kind).iloc[order]
    labels = saved(rows[["id", "kind"]], folder / "answers.csv")
    assert verdicts(data, labels=labels) == expected
    model = saved(rows[["id", "predicted"]], folder / "model.csv")
    assert knn_tui.evaluate(data, labels=labels, predictions=model)["errors"] == 0
    features = saved(rows[["id", *"abcd"]], folder / "embedded.csv")
    assert verdicts(data, labels=labels, features=features, scale="minmax") == expected


def test_keys_that_do_not_match_are_an_error(knn, tmp_path):
    data = saved(WINE[[*"abcd"]].assign(id=[f"W{n}" for n in range(178)]), tmp_path / "a.csv")
    other = WINE[["kind"]].assign(id=[f"B{n}" for n in range(178)])
    assert knn("evaluate", data, "--labels", saved(other, tmp_path / "b.csv")).refused("b.csv")


@settings(max_examples=12)
@given(
    name=st.sampled_from(["labels.csv", "y.csv", "beer_labels.txt", "target.csv", "out.csv"]),
    column=st.lists(st.sampled_from(["0", "1", "red", "x,y"]), min_size=178, max_size=178),
)
def test_a_file_beside_a_labelled_table_changes_nothing(tmp_path_factory, expected, name, column):
    folder = tmp_path_factory.mktemp("beside")
    written(folder / name, "\n".join(column))
    assert verdicts(saved(WINE, folder / "wine.csv")) == expected


def test_a_saved_index_is_not_searched(tmp_path, expected):
    frame = WINE.set_index(np.arange(178) * 1000 + 7)
    frame.to_parquet(tmp_path / "a.parquet")
    assert verdicts(tmp_path / "a.parquet") == expected
    assert verdicts(saved(frame, tmp_path / "a.csv", index=True)) == expected


def test_a_heading_that_only_ends_in_id_is_a_feature(tmp_path):
    data = read(saved(WINE.rename(columns={"b": "acid"}), tmp_path / "a.csv"))
    assert list(data.column_names) == ["a", "acid", "c", "d"]


def test_a_declared_order_of_classes_names_a_models_columns(tmp_path):
    order = ["white", "red", "pink"]
    frame = WINE.assign(kind=pd.Categorical(WINE.kind, order))
    frame.to_parquet(tmp_path / "a.parquet")
    perfect = np.eye(3)[frame.kind.cat.codes]
    assert knn_tui.evaluate(tmp_path / "a.parquet", predictions=perfect)["errors"] == 0
    assert knn_tui.evaluate(frame, "kind", predictions=perfect)["errors"] == 0


def test_typed_text_is_never_reinterpreted(tmp_path):
    labels = np.array(["NA", "3.10", "3.1"])[np.arange(178) % 3].tolist()
    frame = WINE.assign(kind=labels)
    frame.to_parquet(tmp_path / "a.parquet")
    for data in ((frame, "kind"), (frame.iloc[:, :4].to_numpy(), labels), [tmp_path / "a.parquet"]):
        assert [label for label, _ in verdicts(*data)] == labels


def test_a_missing_value_of_pandas_is_no_class():
    labels = pd.Series([pd.NA, *WINE.kind[1:]], dtype="string")
    found = verdicts(WINE.iloc[:, :4], labels)
    assert (len(found), {label for label, _ in found}) == (177, set(WINE.kind))


def test_class_names_may_hold_digits(knn, tmp_path):
    path = saved(WINE.assign(kind=np.arange(178) % 2), tmp_path / "a.csv")
    ran = knn("evaluate", path, "--classes", "1 star,2 stars", "--format", "json")
    assert [each["label"] for each in ran.json["results"][:2]] == ["1 star", "2 stars"]


def test_a_class_may_be_named_like_clutter(tmp_path):
    names = {"0": "license plate", "1": "readme"}
    write_tree(tmp_path, PICTURES, lambda label, n: f"{names.get(label, label)}/{n}.png")
    assert {"license plate", "readme"} < set(read(tmp_path).classes)


def test_unnamed_rows_for_files_in_two_orders_need_the_order(knn, tmp_path):
    write_tree(tmp_path / "d", PICTURES, lambda label, n: f"{label}/{n}.png")
    files = sorted(path.relative_to(tmp_path / "d").as_posix() for path in tmp_path.rglob("*.png"))
    np.save(tmp_path / "e.npy", np.eye(10)[[int(name[0]) for name in files]] + 0.5)
    command = "evaluate", tmp_path / "d", "--features", tmp_path / "e.npy"
    assert knn(*command).refused("--order")
    assert knn(*command, "--order", "sorted", "--format", "json").json["errors"] == 0


def test_a_quoted_cell_may_hold_a_line_break(tmp_path, expected):
    notes = [f'bottle {n},\nsaid "fine"' for n in range(178)]
    assert verdicts(saved(WINE.assign(note=notes), tmp_path / "a.csv")) == expected


def test_arff_as_weka_reads_it(tmp_path):
    text = r"""% about
@relation r
@attribute 'the size' numeric % in cm
@attribute shape {round,'it\'s, flat'}
@attribute class {b,a}
@data
1,round,a % a comment
2,'it\'s, flat',b,{3}
{0 4, 2 a}
{1 'it\'s, flat'}
"""
    data = read(written(tmp_path / "a.arff", text))
    shapes = [data.categories[1][int(code)] for code in data.measurements[:, 1]]
    assert (data.labels.tolist(), data.measurements[:, 0].tolist()) == ([*"abab"], [1, 2, 4, 0])
    assert shapes == ["round", "it's, flat"] * 2


def test_a_link_in_a_tar_is_the_file_that_it_names(tmp_path):
    with tarfile.open(tmp_path / "a.tar", "w") as archive:
        for name, pixels in zip(("a/1.png", "b/2.png"), PICTURES.pictures, strict=False):
            entry = tarfile.TarInfo(name)
            entry.size = len(content := png_bytes(pixels))
            archive.addfile(entry, io.BytesIO(content))
        link = tarfile.TarInfo("b/3.png")
        link.type, link.linkname = tarfile.LNKTYPE, "a/1.png"
        archive.addfile(link)
    data = read(tmp_path / "a.tar")
    assert data.labels.tolist() == [*"abb"] and (data.pictures[0] == data.pictures[2]).all()


def test_sparse_sets_may_end_at_different_columns(tmp_path):
    train = written(tmp_path / "a.libsvm", "1 1:1 5:0.5\n1 1:0.9\n2 2:1\n2 2:0.8 3:0.1\n")
    test = written(tmp_path / "b.libsvm", "2 2:0.9\n1 1:0.7\n")
    assert verdicts(train, test=test, k=1) == [("2", "2"), ("1", "1")]


def test_an_hdf5_file_cannot_pull_in_another(knn, tmp_path):
    with h5py.File(tmp_path / "private.h5", "w") as file:
        file["x"] = np.ones((6, 3))
    layout = h5py.VirtualLayout((6, 3), float)
    layout[:] = h5py.VirtualSource(tmp_path / "private.h5", "x", (6, 3))
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_virtual_dataset("x", layout)
        file["y"] = np.arange(6) % 2
    assert knn("evaluate", tmp_path / "a.h5").refused("a.h5")


@pytest.mark.parametrize("as_cells", [True, False])
def test_text_labels_of_matlab_7_3(tmp_path, as_cells):
    def characters(file, name, texts):
        codes = np.array([list(map(ord, text)) for text in texts], "u2").T
        file.create_dataset(name, data=codes).attrs["MATLAB_class"] = np.bytes_("char")
        return file[name].ref

    with h5py.File(tmp_path / "a.mat", "w", userblock_size=512) as file:
        file.create_dataset("X", data=WINE.iloc[:, :4].T).attrs["MATLAB_class"] = np.bytes_(
            "double"
        )
        if as_cells:
            cells = [characters(file, f"#refs#/{n}", [kind]) for n, kind in enumerate(WINE.kind)]
            stored = file.create_dataset("y", data=[cells], dtype=h5py.ref_dtype)
            stored.attrs["MATLAB_class"] = np.bytes_("cell")
        else:
            characters(file, "y", [kind.ljust(5) for kind in WINE.kind])
    with (tmp_path / "a.mat").open("r+b") as stream:
        stream.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")
    assert read(tmp_path / "a.mat").labels.tolist() == WINE.kind.tolist()


def test_a_tiffs_thumbnail_is_no_sample(tmp_path):
    for label, pixels in zip("ab", PICTURES.pictures, strict=False):
        small = Image.fromarray(pixels).resize((8, 8))
        small.encoderinfo = {"tiffinfo": {254: 1}}
        Image.fromarray(pixels).save(tmp_path / f"{label}_1.tif", append_images=[small])
    assert read(tmp_path).labels.tolist() == ["a", "b"]


def test_the_layouts_of_hugging_face(tmp_path):
    write_tree(tmp_path / "d", PICTURES, lambda _, n: f"img{n}.png")
    names, labels = [f"img{n}.png" for n in range(40)], PICTURES.labels.tolist()
    ragged = [[1.0] * (n % 3) for n in range(40)]
    listed = pl.DataFrame({"file_name": names, "label": labels, "boxes": ragged})
    listed.reverse().write_parquet(tmp_path / "d" / "metadata.parquet")
    assert read(tmp_path / "d").labels.tolist() == labels

    paths = [{"bytes": None, "path": f"d/{name}"} for name in names]
    kinds = {"image": pl.Struct({"bytes": pl.Binary, "path": pl.String}), "label": pl.String}
    pl.DataFrame({"image": paths, "label": labels}, kinds).write_parquet(tmp_path / "a.parquet")
    assert np.array_equal(read(tmp_path / "a.parquet").pictures, PICTURES.pictures)


@pytest.mark.parametrize(
    "x, y", [([[1, 2], [3]], [0, 1]), (np.ones((4, 2)), [0, 1]), (object(), None), ([], [])]
)
def test_python_callers_get_our_own_error(x, y):
    with pytest.raises(KnnError):
        knn_tui.audit(x, y)
