"""Edits follow their samples: when files join them, and when the data is read otherwise."""

import json
import re
import shutil
from hashlib import sha256
from pathlib import Path

import pytest
from PIL import Image
from released_data import CASES, TRAIN
from sample_data import digits, editor_of, table_text, write_grids, written

from knn_tui.core.errors import UsageError
from knn_tui.core.settings import Source
from knn_tui.workbench import Workbench

RELEASED = (Path(__file__).parents[1] / "fixtures" / "edits-of-0.1.0.json").read_text()


def opened(folder):
    return Workbench.open(Source(str(folder)))


@pytest.mark.parametrize("case", CASES)
def test_all_that_the_released_version_stored_still_applies(case, tmp_path, private_home):
    source = Source(**CASES[case](tmp_path))
    stored = json.loads(RELEASED.replace("{folder}", json.dumps(str(tmp_path))[1:-1]))[case]
    origin, edits = stored["origin"], stored["file"]["edits"]
    name = re.sub(r"\W+", "-", Path(origin).name)[:40]
    path = (
        private_home
        / "data/knn-tui/edits"
        / f"{name}-{sha256(origin.encode()).hexdigest()[:8]}.json"
    )
    path.parent.mkdir(parents=True)
    path.write_text(json.dumps(stored["file"]))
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
