"""Data that the tests make, and writers for it that share no code with the product."""

import gzip
import io
import json
import struct
import zipfile
from functools import cache

import numpy as np
import pyarrow.parquet
from hypothesis import strategies as st
from PIL import Image

from knn_tui.core.dataset import Dataset
from knn_tui.core.settings import Source
from knn_tui.edits.applying import EditsFile
from knn_tui.edits.editor import Editor
from knn_tui.reading.bundled import bundled
from knn_tui.reading.loading import load
from knn_tui.reading.record import Loaded
from knn_tui.search.cached_search import CachedSearch
from knn_tui.workbench import Workbench


@cache
def digits(role, per_class):
    """Bundled digits, class by class, as a folder would list them."""
    data = bundled(role)
    rows = np.concatenate([rows[:per_class] for rows in data.members])
    return Dataset.of_pictures(data.pictures[rows], 1, data.labels[rows])


def bench_of(train, test=None, edits=None, spare=0):
    loaded = Loaded.of(train, test)
    editor = Editor(loaded, [EditsFile(edits)] if edits else [])
    return Workbench(editor, CachedSearch(train, spare))


def editor_of(train, test, path):
    return bench_of(train, test, path).editor


def read(path, **options):
    return load(Source(str(path), **options), need_labels=False).train


def flat(data):
    return data.features.astype(float)


def random_set(random, count, side, depth, classes=3):
    """Sparse pixels, so that equal distances are common; no image is blank."""
    pixels = random.integers(0, depth + 1, (count, side, side)) * (
        random.random((count, side, side)) < 0.6
    )
    pixels[pixels.max(axis=(1, 2)) == 0, 0, 0] = depth
    labels = np.resize(np.arange(classes), count)
    return Dataset.of_pictures(
        pixels.astype(np.uint8), depth, random.permutation(labels).astype(str).tolist()
    )


@st.composite
def set_pairs(draw, depths=(1, 16, 255), least=8):
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    side, depth = draw(st.sampled_from([2, 3, 6, 9, 17])), draw(st.sampled_from(depths))
    return tuple(random_set(random, draw(st.integers(n, 40)), side, depth) for n in (least, 3))


def grid_text(pixels, gap="", end="\n"):
    return "".join(gap.join(map(str, row)) + end for row in pixels)


def write_grids(folder, data, text=grid_text, suffix=".txt"):
    folder.mkdir(parents=True, exist_ok=True)
    for name, pixels in zip(data.names, data.pictures, strict=True):
        (folder / f"{name}{suffix}").write_bytes(text(pixels).encode())
    return folder


def write_pair(folder, train=12, test=3):
    write_grids(folder / "trainingDigits", digits("train", train))
    write_grids(folder / "testDigits", digits("test", test))
    return folder


def zipped(folder, target, wrapper=""):
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as archive:
        for path in sorted(folder.rglob("*"), reverse=True):
            archive.write(path, wrapper + path.relative_to(folder).as_posix())
    return target


def idx_bytes(array):
    return struct.pack(f">HBB{array.ndim}I", 0, 8, array.ndim, *array.shape) + array.tobytes()


def write_idx(folder, prefix, data, gz=False):
    folder.mkdir(exist_ok=True)
    arrays = {"images-idx3": data.pictures, "labels-idx1": data.labels.astype(np.uint8)}
    for kind, array in arrays.items():
        content = idx_bytes(array)
        path = folder / f"{prefix}-{kind}-ubyte{'.gz' * gz}"
        path.write_bytes(gzip.compress(content) if gz else content)
    return folder / f"{prefix}-images-idx3-ubyte{'.gz' * gz}"


def table_text(data, label="first", gap=",", header=False, index=False, value=str):
    def line(number, name, cells):
        cells = [name, *cells] if label == "first" else [*cells, name] if label else cells
        return gap.join([number] * index + cells) + "\n"

    head = line("", "label", [f"pixel{n}" for n in range(data.features.shape[1])]) * header
    rows = zip(data.labels, data.features, strict=True)
    return head + "".join(
        line(str(n), name, [value(v) for v in pixels.ravel().tolist()])
        for n, (name, pixels) in enumerate(rows)
    )


def optdigits_text(data):
    head = f"Digits\n\nentwidth = 32\nentheight = 32\nntot = {len(data)}\n"
    return head + "".join(
        f"{grid_text(p)} {label}\n" for p, label in zip(data.pictures, data.labels, strict=True)
    )


def same_samples(first, second):
    assert (first.full, first.labels.tolist()) == (second.full, second.labels.tolist())
    np.testing.assert_array_equal(first.pictures, second.pictures)
    return True


def written(path, text):
    path.write_bytes(text.encode())
    return path


def write_pictures(folder, data, suffix=".png", by_folder=False):
    for number, (name, label, pixels) in enumerate(
        zip(data.names, data.labels, data.pictures, strict=True)
    ):
        path = folder / (f"{label}/img{number}{suffix}" if by_folder else name + suffix)
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(255 - 255 * pixels).save(path, lossless=True)
    return folder


def write_npz(path, **arrays):
    np.savez(path, **arrays)
    return path


def png_bytes(pixels):
    Image.fromarray(pixels).save(stream := io.BytesIO(), "PNG")
    return stream.getvalue()


def parquet_of(path, data, class_names=None):
    """As Hugging Face writes a set of pictures."""
    pictures = [{"bytes": png_bytes(255 // data.full * p), "path": None} for p in data.pictures]
    table = pyarrow.table({"image": pictures, "label": data.codes})
    if class_names:
        features = {"label": {"names": class_names, "_type": "ClassLabel"}}
        table = table.replace_schema_metadata(
            {"huggingface": json.dumps({"info": {"features": features}})}
        )
    path.parent.mkdir(parents=True, exist_ok=True)
    pyarrow.parquet.write_table(table, path)
    return path


def arff_text(data):
    heads = "".join(f"@attribute 'p {n}' numeric\n" for n in range(data.features.shape[1]))
    classes = ",".join(data.classes)
    return f"% made\n@relation x\n{heads}@attribute kind {{{classes}}}\n@data\n" + table_text(
        data, "last"
    )


def libsvm_text(data):
    return "".join(
        " ".join([label, *(f"{n}:{value:g}" for n, value in enumerate(row, 1) if value)]) + "\n"
        for label, row in zip(data.labels, data.features.tolist(), strict=True)
    )


@cache
def greys(set_name, per_class, width=28, height=28):
    """Bundled digits with soft edges and a margin, in a shuffled order."""
    data = digits(set_name, per_class)
    data = data.take(np.random.default_rng(0).permutation(len(data)))
    padded = np.pad(255 * data.pictures, ((0, 0), (6, 6), (6, 6)))
    pixels = [Image.fromarray(each).resize((width, height), Image.BILINEAR) for each in padded]
    return Dataset.of_pictures(np.array(pixels), 255, data.labels)


def write_tree(folder, data, name, change=lambda pixels: pixels):
    """`name` gives a sample's path from its label and number; the path's end gives the format."""
    for number, (label, pixels) in enumerate(zip(data.labels, data.pictures, strict=True)):
        path = folder / name(label, number)
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.suffix == ".png":
            Image.fromarray(change(255 // data.full * pixels)).save(path)
        else:
            path.write_text(grid_text(change(pixels), "" if change(pixels).max() <= 1 else " "))
    return folder


def contents(data):
    return sorted(zip(map(str, data.labels), map(bytes, data.pictures), strict=True))
