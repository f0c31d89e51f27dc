import errno
import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sample_data import bench_of, digits, editor_of, read, write_pair

from knn_tui.core.dataset import Dataset
from knn_tui.core.errors import DataError, UsageError
from knn_tui.core.settings import METRICS, Settings, Source
from knn_tui.edits import store
from knn_tui.search.index import Index
from knn_tui.workbench import Workbench

TRAIN, TEST = digits("train", 12), digits("test", 3)
TESTS = Path(__file__).parents[1]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "edits.json"


actions = st.tuples(
    st.sampled_from(["relabel", "exclude", "add", "undo", "redo"]),
    st.booleans(),
    st.integers(0, 29),
)


@given(
    st.sampled_from(list(METRICS)),
    st.booleans(),
    st.sampled_from(["all", "edited", "centroids"]),
    st.lists(actions, max_size=8),
)
def test_updated_results_equal_a_fresh_search(tmp_path_factory, metric, alone, prototypes, steps):
    path, test = tmp_path_factory.mktemp("edits") / "edits.json", None if alone else TEST
    bench, settings = (
        bench_of(TRAIN, test, path, spare=4),
        Settings(3, metric, prototypes=prototypes),
    )
    for action, in_test, number in steps:
        before, editor = bench.evaluate(settings), bench.editor
        role = bench.tested_set if in_test else "train"
        sample = number if in_test else int(bench.train.indexes[before.found.rows[number % 20, 0]])
        try:
            match action:
                case "relabel":
                    editor.relabel(role, sample, "x")
                case "exclude":
                    editor.toggle_exclusion(role, sample)
                case "add":
                    editor.add(TEST.take([number]), "9")
                case _:
                    getattr(editor, action)()
        except UsageError:
            assert action in ("undo", "redo")
        bench = bench.revised()
        updated, fresh = bench.evaluate(settings), bench_of(TRAIN, test, path).evaluate(settings)
        k = settings.voters
        np.testing.assert_array_equal(updated.found.rows[:, :k], fresh.found.rows[:, :k])
        np.testing.assert_array_equal(updated.found.distances[:, :k], fresh.found.distances[:, :k])
        assert updated.predicted.tolist() == fresh.predicted.tolist()


def test_an_edit_searches_again_only_where_it_matters(path, monkeypatch):
    bench, settings, searched = bench_of(TRAIN, TEST, path), Settings(3, "euclidean"), []
    rows, search = bench.evaluate(settings).found.rows, Index.search
    monkeypatch.setattr(
        Index,
        "search",
        lambda self, queries, *rest: searched.append(len(queries)) or search(self, queries, *rest),
    )
    bench.editor.relabel("train", int(rows[0, 0]), "x")
    assert bench.revised().evaluate(settings).votes(0)["x"] == 1 and not searched
    bench.editor.toggle_exclusion("train", int(rows[0, 0]))
    bench.revised().evaluate(settings)
    assert searched == [(rows == rows[0, 0]).sum()]


def test_undo_and_redo(path):
    editor = editor_of(TRAIN, TEST, path)
    (
        editor.relabel("train", 0, "x"),
        editor.toggle_exclusion("train", 0),
        editor.add(TEST.take([0]), "y"),
    )
    after = path.read_bytes()
    for _ in range(3):
        editor.undo()
    assert store.read(path) == [] and editor.sets["train"].kept is TRAIN
    for _ in range(3):
        editor.redo()
    assert path.read_bytes() == after


def test_edits_survive_added_and_renamed_files_and_report_changed_ones(tmp_path, knn):
    folder = write_pair(tmp_path / "digits")
    train = folder / "trainingDigits"
    originals = {file: file.read_bytes() for file in folder.rglob("*.txt")}
    editor = Workbench.open(Source(str(folder))).editor
    (
        editor.relabel("train", 0, "x"),
        editor.toggle_exclusion("train", 13),
        editor.relabel("train", 24, "y"),
    )
    assert {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()} == originals

    shutil.copy(folder / "testDigits" / "0_0.txt", train / "0_00.txt")
    (train / "1_1.txt").rename(train / "1_99.txt")
    shutil.copy(folder / "testDigits" / "2_0.txt", train / "2_0.txt")
    ran = knn("convert", "--train", train, tmp_path / "clean.npz")
    assert f"2 edits applied from {editor.path}" in ran.err
    assert "no sample matches 1 of the edits" in ran.err and "2_0.txt" in ran.err
    clean = read(tmp_path / "clean.npz")
    assert "1_99.txt" not in clean.names and clean.names[clean.labels == "x"].tolist() == [
        "0_0.txt"
    ]


def test_excluding_one_of_two_copies_never_takes_the_other(path):
    twice = Dataset.of_pictures(TRAIN.pictures[[0, 0, 1, 2]], 1, ["0"] * 4)
    editor_of(twice, None, path).toggle_exclusion("train", 1)
    editor = editor_of(replace(twice.take([0, 2, 3]), indexes=np.arange(3)), None, path)
    assert (editor.applied, editor.unmatched) == (0, 1)


@pytest.mark.parametrize("command", ["evaluate", "sweep", "classes", "audit", "lab"])
def test_every_command_says_which_edits_apply(command, tmp_path, knn):
    folder = write_pair(tmp_path)
    editor = Workbench.open(Source(str(folder))).editor
    editor.toggle_exclusion("test", 0)
    options = command, folder, "--metric", "euclidean", "--format", "json"
    ran, ignoring = knn(*options), knn(*options, "--no-edits")
    added = set(ran.err.splitlines()) ^ set(ignoring.err.splitlines())
    assert added == {f"1 edit applied from {editor.path}"}
    assert ran.json["edits"]["applied"] == 1
    assert (
        "edit" not in ignoring.err.replace(str(tmp_path), "")
        and ignoring.json["edits"]["applied"] == 0
    )


def test_the_version_1_fixture_opens_whole(tmp_path):
    pixels = np.eye(4, dtype=np.uint8).reshape(4, 2, 2)
    train, test = (
        Dataset.of_pictures(pixels, 1, list("0011")),
        Dataset.of_pictures(pixels[:2], 1, list("01")),
    )
    editor = editor_of(train, test, TESTS / "fixtures" / "edits-v1.json")
    kept = editor.sets["train"].kept
    assert (editor.applied, editor.unmatched) == (4, 0)
    assert dict(zip(kept.names, kept.labels, strict=True)) == {
        "0_0": "七",
        "0_1": "0",
        "1_1": "1",
        "drawn_1": "2",
    }
    assert kept.pictures[-1].tolist() == [[1, 1], [0, 1]]
    assert editor.sets["test"].kept.labels.tolist() == ["0", "0"]


def document(*edits, version=1):
    return json.dumps({"format": "knn-tui edits", "version": version, "edits": edits})


ENTRY = {"set": "train", "name": "a", "label": "1", "content": "0"}


@pytest.mark.parametrize(
    "text, cause",
    [
        (document(version=4), "newer"),
        (document(ENTRY)[:-9], "damaged"),
        ("", "damaged"),
        ("[]", "damaged"),
        (document(ENTRY | {"exclude": "no"}), "damaged"),
        (document(ENTRY | {"colour": 1}), "damaged"),
        (document(ENTRY | {"drawing": ["1 x"]}), "damaged"),
    ],
)
def test_a_damaged_or_newer_file_is_refused_and_left_intact(text, cause, path, knn):
    editor = editor_of(TRAIN, TEST, path)
    path.write_text(text)
    assert knn("evaluate", "--edits", path).refused(str(path), cause)
    with pytest.raises(DataError, match=cause):
        editor.relabel("train", 0, "x")
    assert path.read_text() == text


def test_a_full_disk_loses_nothing_and_acknowledges_nothing(path, monkeypatch):
    def full(descriptor):
        os.ftruncate(descriptor, 10)
        raise OSError(errno.ENOSPC, "No space left on device")

    editor = editor_of(TRAIN, TEST, path)
    editor.relabel("train", 0, "x")
    before = path.read_bytes()
    with monkeypatch.context() as patched, pytest.raises(DataError, match="No space left"):
        patched.setattr(os, "fsync", full)
        editor.relabel("train", 1, "x")
    assert (path.read_bytes(), editor.applied) == (before, 1)
    assert editor.undo() == "undone: relabel 0_0 as x"


WRITER = """
import os, sys
from pathlib import Path
from sample_data import digits, editor_of
editor = editor_of(digits("train", 12), None, Path(sys.argv[1]))
first, last, dying = map(int, sys.argv[2:])
sys.stdin.readline()
for sample in range(first, last):
    if sample == dying:
        os.fsync = lambda file: (os.ftruncate(file, 40), os._exit(9))
    editor.relabel("train", sample, "x")
    print(sample, flush=True)
"""


def writer(path, first, last, dying=-1, stdin=subprocess.DEVNULL):
    command = [sys.executable, "-c", WRITER, *map(str, (path, first, last, dying))]
    return subprocess.Popen(command, cwd=TESTS, stdin=stdin, stdout=subprocess.PIPE, text=True)


def relabelled(path):
    return set(editor_of(TRAIN, None, path).sets["train"].edits)


def test_dying_in_the_middle_of_a_write(path):
    assert writer(path, 0, 9, dying=5).communicate()[0].split() == list("01234")
    editor_of(TRAIN, None, path).relabel("train", 50, "x")  # the lock died with its holder
    assert relabelled(path) == {0, 1, 2, 3, 4, 50}


@pytest.mark.parametrize("after", [1, 7, 30])
def test_being_killed_at_any_moment(after, path):
    with writer(path, 0, 120) as process:
        acknowledged = [process.stdout.readline() for _ in range(after)]
        process.kill()
        assert set(map(int, acknowledged + process.stdout.readlines())) <= relabelled(path)


def test_two_instances_at_once(path):
    processes = [writer(path, start, start + 60, stdin=subprocess.PIPE) for start in (0, 60)]
    for process in processes:
        print(file=process.stdin, flush=True)
    assert [len(process.communicate()[0].split()) for process in processes] == [60, 60]
    assert relabelled(path) == set(range(120))


def test_two_instances_on_one_sample(path):
    first, second = editor_of(TRAIN, None, path), editor_of(TRAIN, None, path)
    first.relabel("train", 0, "x"), second.toggle_exclusion("train", 0), second.undo()
    assert [(edit.relabel, edit.exclude) for edit in store.read(path)] == [("x", False)]


def test_a_drawing_follows_the_depth_of_the_training_set(path):
    counts, levels = (
        replace(TRAIN, pictures=TRAIN.pictures * np.uint8(d), full=d) for d in (16, 255)
    )
    editor_of(counts, None, path).add(counts.take([0]), "x")
    np.testing.assert_array_equal(
        editor_of(levels, None, path).sets["train"].kept.pictures[-1], levels.pictures[0]
    )


def test_two_instances_cannot_exclude_everything_between_them(path):
    first, second = (editor_of(TRAIN, TEST.take(slice(2)), path) for _ in range(2))
    first.toggle_exclusion("test", 0)
    with pytest.raises(DataError, match="every sample"):
        second.toggle_exclusion("test", 1)
    assert len(store.read(path)) == 1


def test_classify_answers_for_a_file_that_was_excluded(tmp_path, knn):
    folder = write_pair(tmp_path) / "testDigits"
    Workbench.open(Source(test=(str(folder),))).editor.toggle_exclusion("test", 0)
    assert (
        knn("classify", folder / "0_0.txt", "--format", "json").json["results"][0]["predicted"]
        == "0"
    )


def test_a_mistyped_edits_file_is_named(tmp_path, knn):
    ran = knn("evaluate", write_pair(tmp_path, 2, 1), "--edits", tmp_path / "typo.json")
    assert ran.code == 0 and "typo.json: there is no such file" in ran.err
