"""Bad input gets one line that names the file, the place and the cause."""

import gzip
import io
import struct
import zipfile
import zlib
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from sample_data import (
    arff_text,
    digits,
    grid_text,
    idx_bytes,
    libsvm_text,
    optdigits_text,
    parquet_of,
    table_text,
    write_grids,
    write_idx,
    zipped,
)
from scipy.io import savemat

DATA = digits("train", 1)
GRID, TABLE, UCI = grid_text(DATA.pictures[0]), table_text(DATA, header=True), optdigits_text(DATA)


def saved(save, *arguments, **options):
    save(stream := io.BytesIO(), *arguments, **options)
    return stream.getvalue()


def picture(form):
    return saved(Image.fromarray(255 - 255 * DATA.pictures[3]).resize((70, 70)).save, form)


def with_line(text, number, change):
    lines = text.splitlines(True)
    lines[number - 1] = change(lines[number - 1])
    return "".join(lines)


def huge_png():
    content = bytearray(picture("PNG"))
    content[16:24] = struct.pack(">II", 60000, 60000)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    return bytes(content)


BAD_FILES = [
    ("a.csv", with_line(TABLE, 4, lambda line: line[2:]), "line 4 has 1024 values, expected 1025"),
    (
        "a.csv",
        with_line(TABLE, 5, lambda line: line[:4] + "x" + line[5:]),
        "line 5, column 3 holds 'x'",
    ),
    ("a.csv", with_line(TABLE, 5, lambda line: line[:4] + line[5:]), "line 5, column 3 holds ''"),
    (
        "a.csv",
        with_line(TABLE, 3, lambda line: line[:4] + "nan" + line[5:]),
        "line 3, column 3 holds 'nan'",
    ),
    ("a.csv", TABLE.replace(",pixel1023", "").replace(",0\n", "\n"), "a column may be missing"),
    ("a.csv", "a,b,label\n" + "1.5,2,x\n2.5,3,y\n" * 3 + "2,x3,x\n", "line 8, column 2 holds 'x3'"),
    ("a.csv", "a,b,label\n" + "1.5,2,x\n" * 3, "every sample is a x"),
    ("a.csv", b"\1\2\3" * 9, "neither text nor"),
    ("a.pkl", b"\x80\4", ".pkl pickles are not read"),
    ("a.mat", b"MATLAB 5.0", "MATLAB file is damaged"),
    ("a.h5", b"\x89HDF", "HDF5 file is damaged"),
    ("a.parquet", b"PAR1", "Parquet file is damaged"),
    ("a.arff", "@relation x\n@attribute a real\n@data\n{3 1}\n", "line 4 is not a sparse row"),
    ("a.svm", "1 1:2 x\n", "LIBSVM file is damaged"),
    ("a.csv", "x" + table_text(DATA, "last"), "line 1, column 1 holds 'x0'"),
    ("a.xlsx", b"PK", "workbook is damaged"),
    ("a.arff", "@relation x\n@attribute a {b}\n@data\nb\nc\n", "line 5: a has no value 'c'"),
    ("a.csv", 'a,b,c\n1,2,"x\n3,4,y\n', "a quote that opens on line 2"),
    ("a.tar.gz", gzip.compress(b"?"), "cannot unpack it"),
    ("a.npy", saved(np.save, np.full((2, 8, 8), np.nan)), "sample 1 holds nan"),
    ("a.csv", "", "empty"),
    ("a.csv", TABLE.splitlines()[0], "no rows of data"),
    ("a.csv", TABLE.encode("utf-16"), "not UTF-8"),
    ("a.csv", table_text(DATA, None), "no labels"),
    ("a.csv.gz", gzip.compress(TABLE.encode())[:-30], "cut short"),
    ("a.csv.gz", gzip.compress(b"0" * 3_000_000), "line 1 is over"),
    ("a.tra", UCI[:-201], "cut short"),
    ("a.tra", UCI.replace("ntot = 10", "ntot = 11"), "10 digits, but its header says 11"),
    ("a.tra", with_line(UCI, 9, lambda line: line[3:]), "line 9 has 29 pixels"),
    ("a-images-idx3-ubyte", idx_bytes(DATA.pictures)[:-5], "10,235 of its 10,240 bytes"),
    ("a-images-idx3-ubyte", idx_bytes(DATA.pictures)[:6], "header"),
    (
        "a-images-idx3-ubyte",
        struct.pack(">4I", 0x803, 2**31, 28, 28),
        "over the limit of 5,000,000",
    ),
    ("a-images-idx3-ubyte", struct.pack(">4I", 0x803, 1, 60000, 60000), "over the limit of 49,152"),
    ("a.npz", saved(np.savez, images=np.array([{}, {}]), labels=[1, 2]), "never unpickled"),
    ("a.npz", saved(np.savez, images=DATA.pictures, labels=[1, 2]), "2 labels for 10 samples"),
    (
        "a.npz",
        saved(np.savez, images=np.zeros((2, 8, 8, 7)), labels=[1, 2]),
        "not a stack of pictures",
    ),
    ("a.zip", b"PK not really", "cannot unpack"),
    ("7.png", picture("PNG")[:150], "damaged"),
    ("7.png", b"hello", "not a readable picture"),
    ("7.png", huge_png(), "over the limit of 150,000,000"),
]


@pytest.mark.parametrize(
    "name, content, cause", BAD_FILES, ids=[f"{n}: {c}" for n, _, c in BAD_FILES]
)
def test_a_bad_file(name, content, cause, tmp_path, knn):
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    assert knn("evaluate", tmp_path / name).refused(name, cause)


@pytest.mark.parametrize(
    "text, cause",
    [
        (with_line(GRID, 7, lambda line: line[1:]), "line 7 has 31 pixels, expected 32"),
        (with_line(GRID, 2, lambda line: "00O" + line[3:]), "line 2, column 3 holds 'O'"),
        (with_line(GRID, 2, lambda line: "002" + line[3:]), "line 2, column 3 holds '2'"),
        (with_line(GRID, 32, lambda line: ""), "31 rows of 32, expected 32 rows of 32"),
        ("", "empty"),
    ],
)
def test_a_damaged_grid_is_never_dropped(text, cause, tmp_path, knn):
    (write_grids(tmp_path, DATA) / "0_0.txt").write_text(text)
    assert knn("evaluate", tmp_path).refused("0_0.txt", cause)
    assert knn("classify", tmp_path / "0_0.txt").refused("0_0.txt", cause)


def test_paths(tmp_path, knn):
    assert knn("evaluate", tmp_path / "absent").refused("absent", "no such file")
    assert knn(tmp_path / "absent").refused("absent", "no such file")
    assert knn("evaluate", tmp_path).refused(str(tmp_path), "holds no")
    (tmp_path / "a.csv").write_text(TABLE), (tmp_path / "b.csv").write_text(TABLE)
    assert knn("evaluate", tmp_path).refused("several data sets", "a.csv, b.csv", "--train")


def test_label_and_image_counts_that_differ(tmp_path, knn):
    images = write_idx(tmp_path, "train", replace(DATA, labels=DATA.labels[:9]))
    assert knn("evaluate", images).refused("train-labels-idx1-ubyte", "9 labels for 10 samples")


def test_an_archive_that_unpacks_too_large(tmp_path, knn):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("7_1.txt", GRID)
        archive.filelist[0].file_size = 2**34
    assert knn("evaluate", tmp_path / "a.zip").refused("a.zip", "unpacked bytes is over the limit")


@pytest.fixture(scope="module")
def valid(tmp_path_factory):
    folder = tmp_path_factory.mktemp("valid")
    small = replace(DATA, pictures=DATA.pictures[:, ::8, ::8].copy())
    train = write_grids(folder / "train", DATA)
    return train, {
        "7_1.txt": GRID.encode(),
        "a.csv": table_text(small, header=True, index=True).encode(),
        "a.txt": table_text(small, "last", " ").encode(),
        "a.csv.gz": gzip.compress(table_text(small).encode()),
        "a.tra": optdigits_text(DATA.take([0, 1])).encode(),
        "a-images-idx3-ubyte": idx_bytes(small.pictures),
        "a.npy": saved(np.save, small.pictures / 1),
        "a.npz": saved(np.savez, images=small.pictures, labels=DATA.labels.astype(str)),
        "a.mat": saved(savemat, {"X": small.features, "y": DATA.codes}),
        "a.arff": arff_text(small).encode(),
        "a.svm": libsvm_text(small).encode(),
        "a.parquet": parquet_of(folder / "a.parquet", DATA).read_bytes(),
        "a.zip": zipped(
            write_grids(folder / "two", DATA.take([0, 1])), folder / "a.zip"
        ).read_bytes(),
        **{
            f"7.{form}": picture(form)
            for form in ("png", "jpeg", "gif", "bmp", "tiff", "webp", "ppm")
        },
    }


@settings(max_examples=10 * settings().max_examples)
@given(st.data())
def test_mutated_files_never_give_a_traceback(valid, tmp_path_factory, knn, data):
    train, files = valid
    name = data.draw(st.sampled_from(list(files)))
    content = bytearray(files[name])
    pieces = st.binary(max_size=4) | st.sampled_from(
        [b",", b'"', b"\n", b"-", b"9", b" ", b"e99", b"inf", b"\0"]
    )
    for _ in range(data.draw(st.integers(1, 3))):
        at, piece = data.draw(st.integers(0, len(content))), data.draw(pieces)
        content[at : at + data.draw(st.sampled_from([len(piece), len(piece), 0, 9, 10**6]))] = piece
    path = tmp_path_factory.getbasetemp() / name
    path.write_bytes(content)
    ran = knn("classify", path, "--train", train, "--metric", "euclidean")
    assert ran.code == 0 or ran.refused(name)
