"""An edit in a table stays with its row, whatever happens to other rows and to the options."""

import json
import stat
from hashlib import sha256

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


def measurements(rows=30):
    values = np.random.default_rng(0).normal(size=(rows, 2)).round(3)
    return pd.DataFrame(values, columns=["size", "mass"]).assign(
        species=["ash", "elm"] * (rows // 2)
    )


@pytest.mark.parametrize("first_id", [None, 1001])
def test_an_edit_follows_its_row_when_the_rows_are_numbered_anew(tmp_path, first_id):
    def saved(frame):
        frame = frame.reset_index(drop=True).drop(index=20)
        if first_id:
            frame.insert(0, "id", frame.index + first_id)
        frame.to_csv(tmp_path / "a.csv", index=not first_id)
        return opened(tmp_path / "a.csv")

    frame = measurements()
    saved(frame).editor.toggle_exclusion("train", 7)
    sizes = saved(frame[2:]).train.measurements[:, 0]
    assert frame["size"][7] not in sizes and frame["size"][9] in sizes


def test_rows_that_differ_only_in_an_ignored_column_are_told_apart(tmp_path):
    frame = measurements().assign(seen=pd.date_range("2020-01-01", periods=30))
    frame.loc[[6, 8, 10], ["size", "mass"]] = 1, 2
    frame.to_csv(path := tmp_path / "a.csv", index=False)
    opened(path, labels="species").editor.toggle_exclusion("train", 8)
    frame[2:].to_csv(path, index=False)
    assert list(opened(path, labels="species").sets["train"].edits) == [6]


def test_an_old_edit_on_a_table_with_declared_categories_that_look_like_numbers(tmp_path):
    rows = "".join(f"{n},{n % 2},{'ab'[n % 3 > 0]}\n" for n in range(12))
    head = "@relation r\n@attribute x real\n@attribute z {0,1}\n@attribute class {a,b}\n@data\n"
    (path := tmp_path / "a.arff").write_text(head + rows)
    content = sha256(np.array([3.0, 1.0], "<f8").tobytes()).hexdigest()[:16]
    edit = {"set": "train", "name": "a_1", "label": "a", "content": content, "exclude": True}
    stored = tmp_path / "edits.json"
    stored.write_text(json.dumps({"format": "knn-tui edits", "version": 1, "edits": [edit]}))
    assert list(opened(path, edits=str(stored)).sets["train"].edits) == [3]
