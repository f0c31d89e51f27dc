from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from sample_data import digits, write_pair
from scipy import ndimage
from skimage import measure, metrics, restoration
from sklearn.datasets import load_sample_image

from knn_tui.core.dataset import Dataset
from knn_tui.lab import filters
from knn_tui.lab import stages as lab
from knn_tui.lab.settings import EXAMPLE, LabSettings

DATA = digits("test", 1)
seeds = st.integers(0, 2**32)


def images(seed, shape=(20, 27)):
    return np.random.default_rng(seed).random((1, *shape))


def stages(chain, pictures):
    return lab.through(chain, pictures, np.arange(len(pictures)))


def test_kernels_in_closed_form():
    np.testing.assert_allclose(filters.motion_kernel(5, 0)[3], [0, *[0.2] * 5, 0], atol=1e-12)
    np.testing.assert_allclose(
        filters.motion_kernel(4, 90)[:, 2], [1 / 8, 1 / 4, 1 / 4, 1 / 4, 1 / 8]
    )
    assert filters.motion_kernel(7, 45)[2, 6] > 0 == filters.motion_kernel(7, 45)[2, 2]
    assert filters.disk_kernel(5)[5, 5] == pytest.approx(1 / (25 * np.pi), rel=0.01)
    laplacian = np.array([[0.2, 0.8, 0.2], [0.8, -4, 0.8], [0.2, 0.8, 0.2]]) / 1.2
    np.testing.assert_allclose(filters.unsharp_kernel(), np.pad([[1]], 1) - laplacian)


@given(seeds, st.floats(1, 15), st.floats(-180, 180), st.floats(0.001, 1))
def test_blur_and_wiener_agree_with_scipy_and_scikit_image(seed, length, angle, nsr):
    chain = LabSettings("motion", length, angle, noise="gaussian", restore="wiener", nsr=nsr)
    ours, kernel = stages(chain, images(seed)), filters.motion_kernel(length, angle)
    np.testing.assert_allclose(
        ours["blur"][0], ndimage.convolve(images(seed)[0], kernel, mode="wrap")
    )
    theirs = restoration.wiener(ours["noise"][0], kernel, nsr, reg=np.ones((1, 1)), clip=False)
    np.testing.assert_allclose(ours["restore"][0], theirs, atol=1e-9)


@pytest.mark.parametrize("restore", ["inverse", "wiener"])
@pytest.mark.parametrize(
    "blur", [LabSettings("motion", 9), LabSettings("disk", radius=3), LabSettings("unsharp")]
)
def test_without_noise_an_invertible_blur_is_undone(blur, restore):
    assert lab.run(replace(blur, restore=restore), DATA, None)[-1].rmse < 1e-9


@pytest.mark.parametrize("restore", ["inverse", "wiener"])
@pytest.mark.parametrize("noise", ["none", "gaussian"])
def test_zeros_in_the_spectrum_give_no_nan(restore, noise):
    assert np.abs(filters.transfer(filters.motion_kernel(8, 0), (32, 32))).min() < 1e-12
    pictures = np.concatenate([DATA.pictures, np.zeros((1, 32, 32))])
    assert (
        np.abs(
            stages(LabSettings("motion", 8, noise=noise, restore=restore), pictures)["restore"]
        ).max()
        < 1e3
    )


def test_noise_has_its_stated_strength_and_follows_the_seed():
    grey = np.full((2, 300, 300), 0.5)
    gaussian = stages(LabSettings(noise="gaussian", variance=0.04), grey)["noise"]
    speckled = stages(LabSettings(noise="salt-and-pepper", density=0.2), grey)["noise"]
    assert gaussian.var() == pytest.approx(0.04, rel=0.02)
    assert [(speckled == value).mean() for value in (0, 1)] == pytest.approx([0.1, 0.1], rel=0.03)
    alone = lab.through(LabSettings(noise="gaussian", variance=0.04), grey[1:], np.array([1]))[
        "noise"
    ]
    other = stages(LabSettings(noise="gaussian", variance=0.04, seed=1), grey)["noise"]
    assert (alone[0] == gaussian[1]).all() and (other != gaussian).all()


@given(
    seeds, st.sampled_from(["dct", "fft"]), st.lists(st.floats(0.001, 1), min_size=2, max_size=6)
)
def test_keeping_all_is_lossless_and_error_never_falls_as_fewer_are_kept(seed, transform, shares):
    picture = images(seed)
    errors = [
        filters.power(filters.transform_coded(picture, transform, s) - picture)[0]
        for s in [*sorted(shares), 1]
    ]
    assert errors[-1] < 1e-28 and (np.diff(errors) <= 1e-15).all()


@given(seeds)
def test_measures_agree_with_scikit_image(seed):
    data = Dataset.of_pictures((255 * images(seed, (20, 20))).astype(np.uint8), 255)
    original, *_, last = lab.run(EXAMPLE, data, None)
    assert last.rmse**2 == pytest.approx(metrics.mean_squared_error(original.first, last.first))
    assert last.snr == pytest.approx(
        -20 * np.log10(metrics.normalized_root_mse(original.first, last.first))
    )
    assert last.entropy == pytest.approx(
        measure.shannon_entropy(np.rint(255 * last.first.clip(0, 1)))
    )
    assert (original.snr, last.ratio) == (np.inf, 10)


def test_the_true_wiener_filter_treats_white_paper_like_black():
    chain = LabSettings("motion", 5, noise="gaussian", restore="wiener")
    on_black, on_white = (stages(chain, DATA.pictures + paper)["restore"] for paper in (0.0, 1.0))
    np.testing.assert_allclose(on_white - 1, on_black, atol=1e-9)


def test_wiener_beats_the_inverse_filter_on_the_book(knn, book):
    wiener, inverse = (
        knn(
            "lab", book, "--length", 9, "--variance", 0.01, "--restore", name, "--format", "json"
        ).json["stages"][-1]
        for name in ("wiener", "inverse")
    )
    assert wiener["rmse"] < inverse["rmse"] / 2 and wiener["errors"] < inverse["errors"] / 2


def test_a_picture_is_classified_and_saved_at_each_stage(knn, tmp_path):
    picture = Path(__file__).parents[2] / "images" / "1.png"
    options = "lab", picture, "--radius", 2, "--keep", 0.2, "--save", tmp_path / "out"
    assert [s["predicted"] for s in knn(*options, "--format", "json").json["stages"]] == ["1"] * 3
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == [
        "0-original.png",
        "1-blur.png",
        "2-compress.png",
    ]
    assert (
        Image.open(tmp_path / "out" / "0-original.png").tobytes()
        == Image.open(picture).convert("L").tobytes()
    )
    assert knn(*options).refused("already exists")


def test_the_default_wiener_filter_improves_a_blurred_photo(knn, tmp_path):
    Image.fromarray(load_sample_image("china.jpg")).save(path := tmp_path / "china.png")
    options = "lab", path, "--length", 20, "--angle", 45, "--variance", 0.001, "--format", "json"
    *_, noisy, inverse, wiener = stages = knn(*options, "--restore", "both").json["stages"]
    assert wiener["rmse"] < 0.95 * noisy["rmse"] < inverse["rmse"]
    assert [each["stage"] for each in stages[-2:]] == ["inverse", "restore"]
    assert "predicted" not in wiener  # it is no digit
    for point in knn(*options, "--vary", "variance").json["points"]:
        assert point["rmse_restored"] < point["rmse"]


def test_the_checkerboard(knn, tmp_path):
    assert knn("lab", "--checkerboard", 3, "--save", tmp_path / "out").code == 0
    assert Image.open(tmp_path / "out" / "0-original.png").size == (24, 24)
    first = knn("lab", "--checkerboard", "--format", "json").json["stages"][0]
    assert (first["entropy"], first["rmse"], first["snr_db"]) == (1, 0, None)


def test_varying_a_parameter_equals_running_each_value(knn, tmp_path):
    options = "lab", write_pair(tmp_path), "--length", 9, "--restore", "wiener", "--format", "json"
    point = knn(*options, "--variance", 0.01, "--vary", "variance").json["points"][6]
    *_, noisy, restored = knn(*options, "--variance", point["variance"]).json["stages"]
    assert (point["errors"], point["errors_restored"]) == (noisy["errors"], restored["errors"])


@pytest.mark.parametrize(
    "options, message",
    [
        (["--keep", 0], "keep must be"),
        (["--density", 1.5], "density must be 0 to 1, not 1.5"),
        (["--variance", "nan"], "variance must be"),
        (["--length", 0], "length must be 1 to 500, not 0"),
        (["--blur", "disk", "--length", 3], "--length needs --blur motion"),
        (["--vary", "radius"], "needs --blur disk"),
    ],
)
def test_parameters_out_of_range(options, message, knn):
    assert knn("lab", *options).refused(message, code=2)
