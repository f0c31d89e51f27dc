import csv
import errno
import io
import os
import subprocess
import sys
from types import SimpleNamespace

import pytest
from sample_data import digits, write_grids, write_pair

from knn_tui import __version__
from knn_tui.cli.options import COMMANDS
from knn_tui.core.dataset import Dataset


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    return write_pair(tmp_path_factory.mktemp("pair"))


def test_text_json_and_csv_agree(knn, pair):
    options = "evaluate", pair, "--metric", "euclidean", "--min-share", 0.5
    report = knn(*options, "--format", "json").json
    rows = list(csv.DictReader(io.StringIO(knn(*options, "--format", "csv").out)))
    text = knn(*options).out
    wrong = [r["name"] for r in report["results"] if r["predicted"] not in (None, r["label"])]
    assert len(wrong) == report["errors"] > 0 and report["rejected"] > 0
    assert [row["name"] for row in rows if row["outcome"] == "wrong"] == wrong
    assert [line.split()[0] for line in text.splitlines() if "✗" in line] == wrong
    assert f"/ 30  {report['right'] / 0.3:.2f} %  wrong {len(wrong)}  rejected " in text
    assert "recall" in text and sum(map(sum, report["matrix"])) == 30 - report["rejected"]


def test_the_shape_of_a_result(knn, pair):
    result = knn("classify", pair / "testDigits" / "0_0.txt", "--format", "json").json["results"][0]
    assert {
        "name": "0_0.txt",
        "label": "0",
        "predicted": "0",
        "votes": {"0": 3},
    }.items() <= result.items()
    assert [list(neighbour) for neighbour in result["neighbours"]] == [
        ["name", "label", "index", "distance"]
    ] * 3


def test_which_sets_the_options_choose(knn, pair):
    def sizes(*options):
        report = knn("evaluate", *options, "--metric", "euclidean", "--format", "json").json
        return (
            report["total"],
            report["judged_by"] == "leave-one-out",
            report["results"][0]["neighbours"][0]["name"].endswith("txt"),
        )

    assert sizes() == (1000, False, False)
    assert sizes(pair) == (30, False, True)
    assert sizes("--test", pair) == (30, False, False)
    assert sizes("--train", pair) == sizes(pair / "trainingDigits") == (120, True, True)
    assert sizes(pair, "--test", pair / "trainingDigits") == (120, False, True)


def test_classify_shows_the_bitmap_and_its_neighbours(knn, pair):
    out = knn("classify", pair / "testDigits" / "3_0.txt", "--show", "--style", "grid").out
    assert all(row in out for row in (pair / "testDigits" / "3_0.txt").read_text().split())
    assert "3rd: label 3" in out and out.endswith("errors 0 / 1  0.00 %\n")


def test_prototypes_are_shown_beside_all(knn, pair):
    rows = knn("evaluate", pair, "--centres", 2, "--format", "json").json["prototypes"]
    assert [(r["prototypes"], r["kept"], r["bytes"]) for r in rows] == [
        ("all", 120, 120 * 128),
        ("centroids", 20, 20 * 4096),
    ]


@pytest.mark.parametrize(
    "command, text, column",
    [
        (["sweep", "-k", 4], "recommended by leave-one-out", "loo_errors"),
        (["classes", "--sample", "3_0"], "longest: the farthest pair", "to_centre"),
        (["audit"], "likely wrong training labels", "suggested"),
        (["lab"], "wiener, noise-to-signal measured", "rmse"),
        (["evaluate", "--vote", "mean"], "RMSE", "estimate"),
    ],
)
def test_every_command_in_every_format(command, text, column, knn, pair):
    assert text in knn(*command, pair).out
    assert next(csv.DictReader(io.StringIO(knn(*command, pair, "--format", "csv").out)))[column]
    assert f'"{column}"' in (ran := knn(*command, pair, "--format", "json")).out and ran.json


def test_hostile_names_stay_text(knn, tmp_path):
    names = ["=cmd()_1", "\x1b[31mred_1", "[bold]_1", "@x_1"]
    folder = write_grids(
        tmp_path, Dataset.of_pictures(digits("train", 1).pictures[:4], 1, None, names)
    )
    for form in ("text", "csv", "json"):
        assert "\x1b" not in knn("evaluate", folder, "--format", form).out
    assert "[bold]_1.txt" in knn("evaluate", folder).out
    cells = [
        cell
        for row in csv.reader(io.StringIO(knn("evaluate", folder, "--format", "csv").out))
        for cell in row
    ]
    assert "'=cmd()_1.txt" in cells and not any(cell.startswith(("=", "@")) for cell in cells)


@pytest.mark.parametrize(
    "options, words",
    [
        (["-k", 0], ["k must be at least 1, not 0"]),
        (["-k", 500], ["500", "120"]),
        (["-k", "many"], ["many"]),
        (["--metric", "taxi"], ["taxi", "manhattan"]),
        (["--min-share", 2], ["share", "2"]),
        (["--priors", "0:1"], ["0=0.5"]),
        (["--priors", "0=0.5", "--vote", "veto"], ["--vote balanced"]),
    ],
)
def test_bad_usage(options, words, knn, pair):
    assert knn("evaluate", pair, *options).refused(*words, code=2)


def test_version_and_help(knn):
    assert knn("--version").out == f"knn-tui {__version__}\n"
    assert all(command in knn("--help").out for command in COMMANDS)
    assert all(f"  knn-tui {command} " in knn(command, "--help").out for command in COMMANDS)


def test_without_a_terminal_it_points_to_evaluate():
    ran = subprocess.run(
        [sys.executable, "-m", "knn_tui"], capture_output=True, text=True, check=False
    )
    assert ran.returncode == 2 and "knn-tui evaluate" in ran.stderr


def test_a_closed_pipe_is_quiet():
    command = [sys.executable, "-m", "knn_tui", "evaluate", "--format", "json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.read(10)
        process.stdout.close()
        said = [line for line in process.stderr if not line.startswith(b"the bundled")]
        assert (said, process.wait()) == ([], 0)


def test_nothing_heavy_loads_before_the_first_frame():
    code = (
        "import sys, knn_tui.cli.app, knn_tui.tui.app; print({'numpy', 'PIL'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_labels_survive_a_terminal_in_gbk(tmp_path):
    data = digits("train", 2).take(slice(6))
    folder = write_grids(tmp_path, data.labelled(["零", "零", "壹", "壹", "한", "한"]))
    environment = os.environ | {"PYTHONIOENCODING": "gbk"}
    command = [sys.executable, "-m", "knn_tui", "evaluate", folder]
    text = subprocess.check_output(command, env=environment).decode("gbk")
    assert "零" in text and "壹" in text and "\\ud55c" in text


def test_on_windows_a_closed_pipe_is_einval(knn, monkeypatch):
    def closed(*_, **__):
        raise OSError(errno.EINVAL, "Invalid argument")

    monkeypatch.setattr("knn_tui.cli.describe.print_lines", closed)
    assert knn("describe").refused("cannot write")
    monkeypatch.setattr("knn_tui.cli.sys", SimpleNamespace(platform="win32"))
    assert knn("describe") == (0, "", "")


def test_importing_changes_nothing_in_the_host():
    code = """
import warnings, PIL.Image, scipy.ndimage, numba
before = PIL.Image.MAX_IMAGE_PIXELS, list(warnings.filters)
import knn_tui.workbench, knn_tui.files.decoders.pictures, knn_tui.search.metrics.elastic
assert before == (PIL.Image.MAX_IMAGE_PIXELS, warnings.filters)
"""
    subprocess.run([sys.executable, "-c", code], check=True)
