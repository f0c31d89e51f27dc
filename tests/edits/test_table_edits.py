"""An edit in a table stays with its row, whatever happens to other rows and to the options."""

import stat

import numpy as np
import pandas as pd
import pytest

from knn_tui.core.settings import Source
from knn_tui.workbench import Workbench


def table(path, rows=range(1, 19), **changes):
    """Every sixth row is the same but for its id."""
    n = np.array(rows)
    columns = {"id": [f"P{each:03}" for each in n], "size": n % 6 * 1.5, "mass": n % 3 + 0.25}
    columns |= {"site": np.array(["north", "south", "west"])[n % 3]}
    columns |= {"species": np.array(["ash", "elm"])[n % 2]}
    pd.DataFrame(columns | changes).to_csv(path, index=False)
    return path


def opened(path, **options):
    return Workbench.open(Source(str(path), **options))


def excluded(bench):
    return sorted(set(bench.unedited.ids) - {*bench.train.ids, *bench.test.ids})


def test_an_id_identifies_its_row_among_copies(tmp_path):
    opened(path := table(tmp_path / "a.csv")).editor.toggle_exclusion("train", 5)
    assert excluded(opened(table(path, range(4, 19)))) == ["P006"]
    gone = opened(table(path, range(7, 19)))
    assert (excluded(gone), gone.editor.unmatched) == ([], 1)


def test_a_relabel_lapses_when_the_source_is_corrected(tmp_path):
    opened(path := table(tmp_path / "a.csv")).editor.relabel("train", 0, "oak")
    bench = opened(table(path, species=["yew", *["ash", "elm"] * 8, "ash"]))
    assert (bench.train.labels[0], bench.editor.unmatched) == ("yew", 1)


def test_a_relabel_belongs_to_its_label_column(tmp_path):
    opened(path := table(tmp_path / "a.csv")).editor.relabel("train", 0, "oak")
    assert opened(path, labels="site").train.labels[0] == "south"
    assert opened(path).train.labels[0] == "oak"


@pytest.mark.parametrize("made_with", [True, False])
@pytest.mark.parametrize("option", ["features", "predictions", "split", "folds", "ignore"])
def test_edits_are_the_same_under_any_option(knn, tmp_path, option, made_with):
    path = table(tmp_path / "a.csv")
    np.save(tmp_path / "features.npy", np.random.default_rng(0).normal(size=(18, 8)))
    np.save(tmp_path / "predictions.npy", np.full((18, 2), [0.3, 0.7]))
    values = {"split": 0.25, "folds": 3, "ignore": "mass"}
    options = {option: values.get(option, str(tmp_path / f"{option}.npy"))}
    bench = opened(path, **options if made_with else {})
    bench.editor.toggle_exclusion("train", index := int(bench.train.indexes[2]))
    assert excluded(opened(path, **{} if made_with else options)) == [f"P{index + 1:03}"]
    assert f"P{index + 1:03}" in knn("edits", path, "--format", "csv").out


def test_saving_keeps_the_files_permissions(tmp_path):
    editor = opened(table(tmp_path / "a.csv"), edits=str(edits := tmp_path / "e.json")).editor
    editor.relabel("train", 0, "oak")
    edits.chmod(0o640)
    editor.relabel("train", 1, "oak")
    assert stat.S_IMODE(edits.stat().st_mode) == 0o640
