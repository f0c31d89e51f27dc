"""Edits follow their samples: when files join them, and when the data is read otherwise."""

import json
import os
import re
import shutil
import time
from hashlib import sha256
from pathlib import Path

import pytest
from PIL import Image
from released_data import CASES, TRAIN
from sample_data import digits, editor_of, table_text, write_grids, written

from knn_tui.core.errors import UsageError
from knn_tui.core.settings import Source
from knn_tui.workbench import Workbench

RELEASED = {
    version: (Path(__file__).parents[1] / "fixtures" / f"edits-of-{version}.json").read_text()
    for version in ("0.1.0", "0.2.0")
}


def opened(folder):
    return Workbench.open(Source(str(folder)))


def restored(version, case, folder, home):
    """Write the data, and the edits where that version kept them. Returns the source and edits."""
    source = Source(**CASES[case](folder))
    stored = json.loads(RELEASED[version].replace("{folder}", json.dumps(str(folder))[1:-1]))[case]
    name = re.sub(r"\W+", "-", Path(stored["origin"]).name)[:40]
    digest = sha256(stored["origin"].encode()).hexdigest()[:8]
    (home / "data/knn-tui/edits").mkdir(parents=True)
    (home / f"data/knn-tui/edits/{name}-{digest}.json").write_text(json.dumps(stored["file"]))
    return source, stored["file"]["edits"]


@pytest.mark.parametrize("case", json.loads(RELEASED["0.2.0"]))
def test_all_that_version_0_2_stored_still_applies(case, tmp_path, private_home):
    source, edits = restored("0.2.0", case, tmp_path, private_home)
    for _ in ("as it was stored", "after it is saved again"):
        bench = Workbench.open(source)
        assert (bench.editor.applied, bench.editor.unmatched) == (len(edits), 0)
        assert bench.train.indexes[bench.train.labels == "x"].tolist() == [3]
        assert set(bench.unedited.indexes) - set(bench.train.indexes) == {len(bench.train)}
        assert bench.sets["train"].edits[1].keep
        bench.editor.toggle_exclusion("train", 5), bench.editor.undo()


def test_an_old_edit_that_cannot_tell_copies_apart_is_not_moved(tmp_path, private_home):
    source, _ = restored("0.2.0", "ids_and_repeated_rows", tmp_path, private_home)
    lines = Path(source.data).read_text().splitlines(keepends=True)
    Path(source.data).write_text("".join([lines[0], *lines[21:]]))
    os.utime(source.data, (time.time() + 9,) * 2)
    assert "x" not in Workbench.open(source).train.classes


@pytest.mark.parametrize("case", json.loads(RELEASED["0.1.0"]))
def test_all_that_version_0_1_stored_still_applies(case, tmp_path, private_home):
    source, edits = restored("0.1.0", case, tmp_path, private_home)
    if case == "one_writer_so_far":
        shutil.copytree(tmp_path / "anna", tmp_path / "ben")
    if case == "small_pictures_so_far":
        Image.fromarray(TRAIN.pictures[0]).resize((300, 300)).save(tmp_path / "5_999.png")

    bench = Workbench.open(source)
    assert (bench.editor.applied, bench.editor.unmatched) == (len(edits), 0)
    relabelled = bench.sets["test" if case == "train_and_dev" else "train"].kept
    assert relabelled.indexes[relabelled.labels == "x"].tolist() == [3]
    assert bench.train.labels[-1] == "z"
    if len(edits) == 4:
        assert bench.test.indexes[bench.test.labels == "y"].tolist() == [3]
    whole = bench.sets["train"].whole
    (excluded,) = set(whole.indexes) - set(bench.train.indexes)
    assert excluded == len(whole) - 2 or case == "one_writer_so_far"
    bench.editor.toggle_exclusion("train", excluded)
    assert Workbench.open(source).editor.applied == len(edits) - 1


def test_writers_come_and_go(tmp_path):
    write_grids(tmp_path / "anna", digits("train", 3))
    editor = opened(tmp_path).editor
    editor.relabel("train", 1, "x"), editor.add(digits("test", 1).take([0]), "z")
    shutil.copytree(tmp_path / "anna", tmp_path / "ben")
    both = opened(tmp_path)
    assert both.train.names[both.train.labels == "x"].tolist() == ["anna/0_1.txt"]
    both.editor.relabel("train", 2, "x"), both.editor.relabel("train", 35, "y")
    assert (opened(tmp_path / "ben").editor.applied, opened(tmp_path / "anna").editor.applied) == (
        1,
        3,
    )
    shutil.rmtree(tmp_path / "ben")
    alone = opened(tmp_path)
    assert alone.train.names[alone.train.labels == "x"].tolist() == ["0_1.txt", "0_2.txt"]
    assert "z" in alone.train.classes and "y" not in alone.train.classes


def test_a_label_that_was_put_right_in_the_source_is_not_overruled(tmp_path):
    path = written(tmp_path / "a.csv", table_text(TRAIN, header=True))
    opened(path).editor.relabel("train", 0, "x")
    written(path, table_text(TRAIN.labelled(["new", *TRAIN.labels[1:]]), header=True))
    assert (opened(path).train.labels[0], opened(path).editor.unmatched) == ("new", 1)


def test_undo_never_erases_another_instances_later_edit(tmp_path):
    data, path = digits("train", 2), tmp_path / "edits.json"
    first = editor_of(data, None, path)
    first.relabel("train", 0, "x"), first.add(data.take([5]), "z")
    second = editor_of(data, None, path)
    second.relabel("train", 0, "y"), second.relabel("train", -2, "w")
    for _ in range(2):
        with pytest.raises(UsageError, match="edited elsewhere"):
            first.undo()
    assert editor_of(data, None, path).sets["train"].kept.labels[[0, -1]].tolist() == ["y", "w"]
