"""Pictures that are not writing are pixels, whatever their size, their name and their source."""

from unittest.mock import Mock

import numpy as np
import pytest
from PIL import Image
from sample_data import greys, read
from skimage import data as photos

import knn_tui
from knn_tui.core.settings import Source
from knn_tui.files.decoders import pictures
from knn_tui.workbench import Workbench


def crops(count, side=None, mode="RGB"):
    """Of two photos that come with scikit-image, each with its name."""
    random = np.random.default_rng(0)
    for name in ("coffee", "chelsea"):
        whole = Image.fromarray(getattr(photos, name)()).convert(mode)
        for _ in range(count):
            (left, top), size = random.integers((0, 140), (90, 210), (2, 2)).T.tolist()
            crop = whole.crop((left, top, left + size[0], top + size[1]))
            yield name, crop.resize((side, side)) if side else crop


def folder_of(folder, named, suffix=".png"):
    for number, (label, picture) in enumerate(named):
        (folder / label).mkdir(exist_ok=True, parents=True)
        picture.save(folder / label / f"{number}{suffix}", "PNG")
    return folder


def verdicts(*data, **options):
    results = knn_tui.evaluate(*data, **options)["results"]
    return sorted(
        (each["label"], each["predicted"], each["neighbours"][0]["distance"]) for each in results
    )


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".dat", ""])
def test_photos_of_mixed_sizes_keep_their_colours(tmp_path, suffix):
    named = list(crops(6))
    data = read(folder_of(tmp_path, named, suffix))
    assert (data.pictures.shape, data.classes) == ((12, 32, 32, 3), ["chelsea", "coffee"])
    assert np.abs(data.pictures[6] - np.asarray(named[0][1].resize((32, 32)), int)).max() <= 2


def test_options_say_which_pictures_are_writing(tmp_path):
    digits = greys("train", 2)
    large = [Image.fromarray(255 - each).resize((300, 300)) for each in digits.pictures]
    folder_of(tmp_path / "ink", zip(digits.labels, large, strict=True))
    assert (read(tmp_path / "ink").full, read(tmp_path / "ink", raw=True).full) == (1, 255)
    assert read(tmp_path / "ink", raw=True).shape == (32, 32)
    assert read(folder_of(tmp_path / "photos", crops(2)), writing=True).full == 1


def test_files_get_the_verdicts_of_the_same_pixels_as_arrays(tmp_path):
    labels, some = zip(*crops(30, 28, "L"), strict=True)
    x, y = np.array(some), np.array(labels)
    folder_of(tmp_path, zip(labels[::3], some[::3], strict=True))
    assert verdicts(x[1::3], y[1::3], tmp_path) == verdicts(x[1::3], y[1::3], x[::3], y[::3])


def test_with_features_most_pictures_are_never_decoded(tmp_path, monkeypatch):
    folder_of(tmp_path / "d", list(crops(4, 8)) * 150)
    np.save(tmp_path / "e.npy", np.random.default_rng(0).normal(size=(1200, 16)))
    monkeypatch.setattr(pictures, "decode", decode := Mock(wraps=pictures.decode))
    source = Source(str(tmp_path / "d"), features=str(tmp_path / "e.npy"), order="natural")
    bench = Workbench.open(source)
    assert (len(bench.train), bench.train.has_pictures) == (1200, True)
    assert decode.call_count <= 300


def test_paths_images_and_a_torch_like_dataset(tmp_path):
    named = list(crops(5))

    class Pairs:
        def __len__(self):
            return len(named)

        def __getitem__(self, at):
            return named[at][::-1]

    expected, paths = verdicts(folder_of(tmp_path, named)), sorted(tmp_path.rglob("*.png"))
    assert verdicts(paths, [path.parent.name for path in paths]) == expected
    assert verdicts([each for _, each in named], [label for label, _ in named]) == expected
    assert verdicts(Pairs()) == expected


def test_python_returns_what_the_commands_print(knn, tmp_path):
    folder, drawing = folder_of(tmp_path, crops(4)), "images/2027.png"
    assert knn_tui.evaluate(folder, k=2) == knn("evaluate", folder, "-k2", "--format", "json").json
    assert knn_tui.classify(drawing) == knn("classify", drawing, "--format", "json").json
