"""Another model's predictions and features; class names; splits; reviewing; and exports."""

import csv
import io
import re

import numpy as np
import pandas
import pytest
from driving import app_on, running, scenario
from sample_data import digits, write_pair
from sklearn.neighbors import KNeighborsClassifier

from knn_tui.core.dataset import Dataset
from knn_tui.core.errors import UsageError
from knn_tui.core.settings import Settings, Source
from knn_tui.reading.loading import load
from knn_tui.workbench import Workbench

TRAIN, TEST = digits("train", 30), digits("test", 6)
TRUE = TEST.codes
SAID = np.where(np.arange(60) % 15 == 0, (TRUE + 1) % 10, TRUE)
SHARES = np.eye(10)[SAID] * 0.9 + 0.01
NAMES = "T-shirt/top,Trouser,Pullover,Dress,Coat,Sandal,Shirt,Sneaker,Bag,Ankle boot"
IDS = [f"s{900 - n}" for n in range(60)]
JSON = "--format", "json"


@pytest.fixture
def data(tmp_path):
    np.savez(
        tmp_path / "d.npz",
        x_train=TRAIN.pictures,
        y_train=TRAIN.codes,
        x_test=TEST.pictures,
        y_test=TRUE,
        ids_test=IDS,
    )
    return tmp_path / "d.npz"


def frame(**columns):
    return pandas.DataFrame(columns)


def shuffled(table):
    return table.sample(frac=1, random_state=0)


WRITERS = {
    "labels.npy": lambda p: np.save(p, SAID),
    "column.npy": lambda p: np.save(p, SAID[:, None].astype("f4")),
    "shares.npy": lambda p: np.save(p, SHARES.astype("f2")),
    "logits.npy": lambda p: np.save(p, np.log(SHARES) + 7),
    "one.npz": lambda p: np.savez(p, probs=SHARES),
    "both.npz": lambda p: np.savez(p, train=TRAIN.codes, test=SAID),
    "bare.txt": lambda p: np.savetxt(p, SAID),
    "shares.txt": lambda p: np.savetxt(p, SHARES),
    "series.csv": lambda p: pandas.Series(SAID).to_csv(p),
    "series alone.csv": lambda p: pandas.Series(SAID).to_csv(p, index=False),
    "headed.csv": lambda p: frame(prediction=SAID).to_csv(p, index=False),
    "pandas.csv": lambda p: pandas.DataFrame(SHARES).to_csv(p),
    "reversed.csv": lambda p: pandas.DataFrame(SHARES).add_prefix("p_").iloc[:, ::-1].to_csv(p),
    "kaggle.csv": lambda p: shuffled(frame(ImageId=range(1, 61), Label=SAID)).to_csv(
        p, index=False
    ),
    "ids.csv": lambda p: shuffled(frame(id=IDS, label=TRUE, pred=SAID, confidence=0.5)).to_csv(p),
    "ids.parquet": lambda p: shuffled(frame(id=IDS, probs=list(SHARES))).to_parquet(p),
    "index and ids.csv": lambda p: (
        shuffled(frame(id=IDS, pred=SAID)).reset_index(drop=True).to_csv(p)
    ),
    "suffixes.csv": lambda p: (
        pandas.DataFrame(SHARES).add_suffix("_prob").iloc[:, ::-1].assign(fold=3).to_csv(p)
    ),
    "prefixes.csv": lambda p: pandas.DataFrame(SHARES).add_prefix("proba_").iloc[:, ::-1].to_csv(p),
    "top.csv": lambda p: frame(label=TRUE, top1=SAID, top1_prob=97.5, loss=0.1).to_csv(p),
    "all.parquet": lambda p: frame(label=TRUE, y_pred=SAID, loss=0.1, fold=1).to_parquet(p),
}


@pytest.mark.parametrize("name", WRITERS)
def test_predictions_as_people_save_them(knn, data, tmp_path, name):
    WRITERS[name](tmp_path / name)
    report = knn("evaluate", data, "--predictions", tmp_path / name, *JSON).json
    assert [each["predicted"] for each in report["results"]] == list(map(str, SAID))
    assert report["errors"] == sum(report["causes"].values()) == 4


def test_predictions_match_files_by_name_and_our_own_csv_is_one(knn, tmp_path):
    pair = write_pair(tmp_path / "pair", 30, 6)
    ours = knn("evaluate", pair, "--format", "csv").out
    (tmp_path / "ours.csv").write_text(ours)
    table = shuffled(pandas.read_csv(io.StringIO(ours)))
    frame(file="data/test/" + table["name"], label=table["predicted"]).to_csv(tmp_path / "a.csv")
    for name in ("ours.csv", "a.csv"):
        assert (
            knn("evaluate", pair, "--predictions", tmp_path / name, *JSON).json["disagreements"]
            == 0
        )
    frame(file=table["name"], label=table["predicted"])[1:].to_csv(tmp_path / "b.csv", index=False)
    assert knn("evaluate", pair, "--predictions", tmp_path / "b.csv").refused("no row for")


@pytest.mark.parametrize(
    ("values", "words"),
    [
        (np.r_[SHARES, SHARES[:1] / 3], "row 61 has no sample"),
        (SAID[:-1], "sample 60 has no row"),
        (np.where(np.arange(60) == 4, 11, SAID), "row 5 predicts 11"),
        (np.where(np.arange(60) == 4, np.nan, SAID), "row 5 has no prediction"),
        (np.where(np.arange(60)[:, None] == 6, np.nan, SHARES), "row 7"),
        (SHARES[:, :9], "9 columns of probabilities for 10 classes"),
    ],
)
def test_bad_predictions_name_the_row(knn, data, tmp_path, values, words):
    np.save(tmp_path / "p.npy", values)
    assert knn("evaluate", data, "--predictions", tmp_path / "p.npy").refused(words)


@pytest.mark.parametrize(
    ("table", "words"),
    [
        (frame(id=[f"x{n}" for n in range(60)], pred=SAID), "no id or name"),
        (frame(row=range(60), pred=["NaN", *SAID[1:]]), "row 1, line 2 has no prediction"),
        (frame(y_true=TRUE[::-1], y_pred=SAID), "not in the samples' order"),
        (frame(target=TRUE, output=SAID, loss=0.5), "head one column predicted"),
        (pandas.DataFrame(SHARES, columns=list("abcdefghij")), "with its class"),
    ],
)
def test_what_could_be_misread_is_refused(knn, data, tmp_path, table, words):
    table.to_csv(tmp_path / "p.csv", index=False)
    assert knn("evaluate", data, "--predictions", tmp_path / "p.csv").refused(words)


@pytest.mark.parametrize("truth", ["y_true", "label"])
def test_one_probability_beside_the_true_labels(knn, tmp_path, truth):
    labels = np.arange(40) % 2
    np.savez(tmp_path / "d.npz", x=np.random.default_rng(0).normal(size=(40, 3)), y=labels)
    frame(**{truth: labels}, prob=0.9 - 0.8 * labels).to_csv(tmp_path / "p.csv", index=False)
    ran = knn("evaluate", tmp_path / "d.npz", "--predictions", tmp_path / "p.csv", *JSON)
    assert ran.json["errors"] == 40 and "by chance" in ran.err


def test_each_cause_of_error(tmp_path):
    x = np.r_[np.random.default_rng(0).normal(size=(200, 2)) + np.repeat([0, 9], 100)[:, None]]
    np.savez(
        tmp_path / "d.npz",
        x_train=x,
        y_train=np.repeat([0, 1], 100),
        x_test=[[0.1, 0], [0, 0.1], [-40, 0], [9, 9]],
        y_test=[1, 0, 0, 1],
    )
    np.save(tmp_path / "p.npy", [0, 1, 1, 1])
    bench = Workbench.open(Source(str(tmp_path / "d.npz"), predictions=str(tmp_path / "p.npy")))
    assert list(bench.evaluate(Settings()).causes) == ["label", "model", "data", None]


def test_the_networks_errors_on_mnist(knn, real):
    model = real / "mnist-cnn-probabilities.npy"
    ran = knn("evaluate", real / "mnist", "--predictions", model, "--metric", "gradient")
    assert "model  errors 87 / 10000" in ran.out


def test_features_are_searched_and_pictures_shown(knn, data, tmp_path):
    train, test = np.split(np.random.default_rng(0).normal(size=(360, 40)), [300])
    np.savez(tmp_path / "f.npz", train=train, test=test)
    np.save(tmp_path / "f.npy", np.r_[train, test])
    wanted = KNeighborsClassifier(3).fit(train, TRAIN.codes).kneighbors(test)[1].tolist()
    for name in ("f.npz", "f.npy"):
        results = knn("evaluate", data, "--features", tmp_path / name, *JSON).json["results"]
        assert [[n["index"] for n in each["neighbours"]] for each in results] == wanted
    asked = "evaluate", data, "--features", tmp_path / "f.npz", "--metric", "elastic"
    assert knn(*asked).refused("compares pictures", code=2)


def test_edits_hold_with_and_without_class_names_and_splits(knn, tmp_path):
    np.savez(path := tmp_path / "one.npz", x=TRAIN.pictures, y=TRAIN.codes)
    bench = Workbench.open(Source(str(path), classes=NAMES, split=0.2))
    assert [len(rows) for rows in bench.test.members] == [6] * 10 and len(bench.train) == 240
    index = int(bench.test.indexes[0])
    bench.editor.relabel("test", index, "Bag")
    bench.editor.toggle_exclusion("train", other := int(bench.train.indexes[-1]))
    assert knn("edits", path, *JSON).json["edits"] == [
        {
            "set": "train",
            "index": at,
            "id": None,
            "name": TRAIN.names[at],
            "label": TRAIN.labels[at],
        }
        | {"new_label": new, "excluded": new is None}
        for at, new in ((index, "8"), (other, None))
    ]
    assert "Bag" in knn("edits", path, "--classes", NAMES).out


def test_names_that_the_data_has_already_are_stored_as_they_are(knn, tmp_path):
    x, y = np.random.default_rng(0).normal(size=(40, 3)), np.array(["dog", "cat"] * 20)
    np.savez(path := tmp_path / "d.npz", x=x, y=y)
    np.save(tmp_path / "p.npy", np.arange(40) % 2)
    source = Source(str(path), classes="dog,cat", predictions=str(tmp_path / "p.npy"))
    assert Workbench.open(source).evaluate(Settings()).count().errors == 0
    Workbench.open(source).editor.relabel("train", 0, "cat")
    assert Workbench.open(Source(str(path))).train.labels[0] == "cat"


def test_an_edit_of_a_sample_that_is_gone_is_refused():
    editor = Workbench.open(Source("points")).editor
    editor.add(Dataset.of_features([[1.0, 2.0]]), "A")
    editor.undo()
    with pytest.raises(UsageError, match="no longer there"):
        editor.relabel("train", -2, "B")


def test_nothing_is_fitted_to_held_out_samples():
    bench, settings = Workbench.open(Source("points", split=0.3)), Settings(3, "mahalanobis")
    apart = Workbench.of(bench.train, bench.test).evaluate(settings).found
    np.testing.assert_array_equal(bench.evaluate(settings).found.distances, apart.distances)


def test_folds_are_cross_validation(tmp_path):
    x, y = np.random.default_rng(0).normal(size=(90, 3)), np.arange(90) % 3
    np.savez(tmp_path / "d.npz", x=x + y[:, None], y=y)
    bench = Workbench.open(Source(str(tmp_path / "d.npz"), folds=5))
    result, folds = bench.evaluate(Settings(1)), bench.loaded.presentation.folds
    for held in (folds == fold for fold in range(5)):
        model = KNeighborsClassifier(1).fit((x + y[:, None])[~held], y[~held])
        assert np.bincount(y[held]).tolist() == [6, 6, 6]
        assert list(result.predicted[held]) == list(map(str, model.predict((x + y[:, None])[held])))
    assert bench.sweep(Settings(), "euclidean", 3).training.errors(1) == result.count().errors


@pytest.mark.parametrize("form", ["csv", "parquet"])
def test_tables_are_written_with_ids_and_read_back(knn, data, tmp_path, form):
    Workbench.open(Source(str(data))).editor.toggle_exclusion("test", 1)
    out = tmp_path / f"out.{form}"
    assert knn("convert", data, out).code == 0
    table = getattr(pandas, f"read_{form}")(out).query("set == 'test'")
    assert table["label"].dtype.kind == "i" and table["index"].tolist()[:2] == [0, 2]
    assert table["id"].tolist() == IDS[:1] + IDS[2:]
    before, after = (knn("evaluate", each, *JSON).json["results"] for each in (data, out))
    assert [(r["id"], r["votes"]) for r in before] == [(r["id"], r["votes"]) for r in after]


def test_classify_keeps_ids_and_audit_fails_on_request(knn, data, tmp_path):
    frame(id=IDS).join(pandas.DataFrame(TEST.features).add_prefix("pixel")).to_csv(
        tmp_path / "t.csv", index=False
    )
    rows = csv.DictReader(io.StringIO(knn("classify", tmp_path / "t.csv", "--format", "csv").out))
    assert [row["id"] for row in rows] == IDS
    assert knn("audit", data, "--fail-on", "leaks,conflicts").code == 0
    leaky = knn(
        "audit", "--train", tmp_path / "d.npz", "--test", write_leak(tmp_path), "--fail-on", "leaks"
    )
    assert leaky.code == 3 and "leaks: 2" in leaky.err


def write_leak(folder):
    np.savez(folder / "leak.npz", x=TRAIN.pictures[[3, 77]], y=TRAIN.codes[[3, 77]])
    return folder / "leak.npz"


@scenario
async def test_a_review_takes_one_key_for_each_sample(tmp_path):
    labels = np.where(np.arange(300) % 37 == 0, (TRAIN.codes + 5) % 10, TRAIN.codes)
    np.savez(path := tmp_path / "d.npz", x=TRAIN.pictures, y=labels)
    listed = Workbench.open(Source(str(path))).audit(Settings())["suspects"]
    rows = [finding.row for finding in listed]
    async with running(app_on(path)) as driver:
        await driver.press("2", "R")
        await driver.pilot.press("y", "n", "x", "right", "y", "y", "u")
        assert "4 decided · 6 of" in await driver.press("right", "left")
        await driver.press("A")
        await driver.answer(f"{listed[6].score - 1e-9}")
    again = Workbench.open(Source(str(path)))
    edits = again.sets["train"].edits
    assert [edits[row].relabel for row in rows[:7]] == [
        None if at in (1, 2) else listed[at].suggested for at in range(7)
    ]
    assert edits[rows[1]].keep and edits[rows[2]].exclude
    asked = {int(f.data.indexes[f.row]) for f in again.audit(Settings())["suspects"]}
    assert not asked & set(rows[:7])


@scenario
async def test_the_views_show_a_model(data, tmp_path):
    np.save(tmp_path / "p.npy", SHARES)
    np.save(tmp_path / "f.npy", np.r_[TRAIN.features, TEST.features][:, ::3])
    files = {"predictions": str(tmp_path / "p.npy"), "features": str(tmp_path / "f.npy")}
    async with running(app_on(source=Source(str(data), classes=NAMES, **files))) as driver:
        assert "model ✗ Trouser (91 %)" in driver.text and "suspect the" in driver.text
        assert "disagree" in await driver.press("D", "d")
        assert "Ankle boot" in await driver.press("3")
        await driver.press("c", "down", "down", "enter")
        assert "suspect the model" in driver.text
        for view in "67":
            assert re.search("needs .*pictures", await driver.press(view))
        assert "euclidean" in await driver.press("2", "4", "5")
    assert load(Source(str(data))).train.classes[0] == "0"
