"""Tables with gaps, categories, text and dates, in files, workbooks and frames."""

import re
import shutil
import subprocess
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mixed_tables import COLOURS, TOWNS, patients, pipeline
from PIL import Image
from sample_data import read, written

import knn_tui


def neighbours(*data, **options):
    results = knn_tui.evaluate(*data, **options)["results"]
    found = [[(n["index"], n["distance"]) for n in each["neighbours"]] for each in results]
    return np.array(found)


def saved(frame, path):
    frame.to_csv(path, index=False)
    return path


@pytest.mark.parametrize("gaps", [0, 0.15])
def test_neighbours_agree_with_a_scikit_learn_pipeline(tmp_path, gaps):
    train, test = patients(400, 1, gaps), patients(80, 2, gaps)
    ours = neighbours(saved(train, tmp_path / "a.csv"), test=saved(test, tmp_path / "b.csv"), k=5)
    theirs = pipeline(5).fit(train.drop(columns="outcome"), train.outcome)
    distances, _ = theirs[-1].kneighbors(theirs[0].transform(test))
    np.testing.assert_allclose(ours[..., 1], distances, atol=1e-6)


@pytest.mark.skipif(not shutil.which("weka"), reason="Weka is not installed")
def test_verdicts_agree_with_wekas_ibk(tmp_path):
    def arff(name, frame):
        kinds = {"colour": COLOURS, "smokes": ["False", "True"], "town": TOWNS}
        kinds["outcome"] = ["ill", "well"]
        heads = [
            f"@attribute {c} " + (f"{{{','.join(kinds[c])}}}" if c in kinds else "numeric")
            for c in frame
        ]
        rows = frame.to_csv(header=False, index=False)
        return written(tmp_path / name, "\n".join(["@relation r", *heads, "@data", rows]))

    # Weka widens its ranges to take in each test row, so those stay within the training set's.
    train, test = patients(500, 3), patients(200, 4)
    for column in ("age", "pay"):
        test[column] = test[column].clip(train[column].min(), train[column].max())
    train_file, test_file = arff("a.arff", train), arff("b.arff", test)
    for k in (1, 5):
        command = f"-K {k} -t {train_file} -T {test_file} -p 0"
        said = subprocess.check_output(
            ["weka", "-c", "weka.classifiers.lazy.IBk", "--", *command.split()], text=True
        )
        theirs = re.findall(r"\d:\w+ +\d:(\w+)", said)
        ours = knn_tui.evaluate(train_file, test=test_file, k=k)["results"]
        assert [each["predicted"] for each in ours] == theirs


@settings(max_examples=10)
@given(seed=st.integers(0, 999), gaps=st.sampled_from([0, 0.1, 0.3]))
def test_a_frame_its_csv_and_its_parquet_give_the_same(tmp_path_factory, seed, gaps):
    folder, frame = tmp_path_factory.mktemp("same"), patients(80, seed, gaps)
    frame.to_parquet(folder / "a.parquet")
    expected = neighbours(frame, "outcome")
    for data in (saved(frame, folder / "a.csv"), folder / "a.parquet", pl.from_pandas(frame)):
        assert np.array_equal(neighbours(data, "outcome"), expected)


@pytest.mark.parametrize("metric, power", [("euclidean", 2), ("manhattan", 1)])
def test_an_unseen_category_is_one_apart_from_all(metric, power):
    train = pd.DataFrame({"size": [0, 1, 2, 4], "colour": [*"rrgg"], "kind": [*"aabb"]})
    test = pd.DataFrame({"size": [2.0], "colour": ["new"]})
    found = neighbours(train, "kind", test, k=4, metric=metric)[0]
    expected = (1 + (np.array([0, 1, 2, 2]) / 4) ** power) ** (1 / power)
    assert found[:, 0].tolist() == [2, 1, 0, 3]
    np.testing.assert_allclose(found[:, 1], expected, rtol=1e-6)


def test_text_dates_and_empty_columns_are_left_out(tmp_path):
    frame = patients(120)
    days = pd.date_range("2020-01-01", periods=120, freq="MS")
    extra = {
        "remark": [f"seen on visit {n % 110}" for n in range(120)],
        "iso": days,
        "month": days.strftime("%Y-%m"),
        "spelled": days.strftime("%b %d %Y"),
        "rarely": [1.5, *[None] * 119],
    }
    path = saved(pd.concat([pd.DataFrame(extra), frame], axis=1), tmp_path / "a.csv")
    assert np.array_equal(neighbours(path), neighbours(frame, "outcome"))


def test_a_stray_word_among_numbers_is_named(knn, tmp_path):
    frame = patients(100).astype({"pay": object})
    frame.loc[41, "pay"] = "lots"
    assert knn("evaluate", saved(frame, tmp_path / "a.csv")).refused("lots", "pay", "43")


def test_a_table_as_it_is_typed_or_pasted(tmp_path):
    text = "```csv\nsize,mass,kind\n１２．５,3,a\n2,4,b\n```\n"
    assert read(written(tmp_path / "a.csv", text)).features.tolist() == [[12.5, 3], [2, 4]]


def test_columns_can_be_given_their_roles(knn, tmp_path):
    frame = patients(100)
    path = saved(frame.assign(ward=np.arange(100) % 4).iloc[:, [6, *range(6)]], tmp_path / "a.csv")
    without = neighbours(frame.drop(columns="pay"), "outcome")
    assert np.array_equal(neighbours(path, ignore=["ward", "pay"]), without)
    assert np.array_equal(neighbours(path, ignore="1", id="pay"), without)
    assert read(path, categories="ward").categories[0] == ("0", "1", "2", "3")
    assert knn("evaluate", path, "--ignore", "wart").refused("wart", "ward", code=2)


def test_columns_of_unlike_ranges_are_scaled_and_embeddings_are_not():
    frame = patients(100)[["age", "pay", "outcome"]]
    embedded = np.random.default_rng(0).normal(size=(100, 64)) * np.linspace(0.1, 1, 64)
    assert knn_tui.evaluate(frame, "outcome")["scale"] == "minmax"
    assert knn_tui.evaluate(embedded, frame.outcome)["scale"] == "none"


def test_a_survey_is_no_picture(tmp_path):
    random = np.random.default_rng(0)
    answers = (random.integers(1, 4, (200, 1)) + random.integers(0, 3, (200, 100))).clip(1, 5)
    frame = pd.DataFrame(answers, columns=[f"Q{n}" for n in range(1, 101)])
    assert read(saved(frame.assign(group=[*"ab"] * 100), tmp_path / "a.csv")).pictures is None


@pytest.mark.parametrize("suffix", ["xlsx", "ods"])
def test_a_workbook_with_titles_and_a_sheet_for_each_set(tmp_path, suffix):
    train, test = patients(60, 1, 0.1), patients(20, 2, 0.1)
    path = tmp_path / f"a.{suffix}"
    with pd.ExcelWriter(path, {"xlsx": "openpyxl", "ods": "odf"}[suffix]) as book:
        for name, frame in (("Test", test), ("Training", train)):
            title = pd.DataFrame([["Patients of 2020"], ["Do not pass on"]])
            rows = pd.concat([title, pd.DataFrame([[None] * 6, frame.columns, *frame.to_numpy()])])
            rows.to_excel(book, sheet_name=name, header=False, index=False)
    assert np.array_equal(neighbours(path), neighbours(train, "outcome", test))


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_converted_table_can_replace_the_original(knn, tmp_path, suffix):
    frame = patients(60, gaps=0.1).assign(remark=[f"visit {n // 2} of {n}" for n in range(60)])
    path, target = saved(frame, tmp_path / "a.csv"), tmp_path / f"b.{suffix}"
    assert knn("convert", target, "--train", path).code == 0
    again = pd.read_csv(target) if suffix == "csv" else pd.read_parquet(target)
    assert again[frame.columns].to_csv(index=False) == path.read_text()
    assert np.array_equal(neighbours(target), neighbours(path))


def test_rare_classes_do_not_bring_k_down_to_one():
    frame = patients(400)
    frame.loc[:4, "outcome"] = [*"vwxyz"]
    assert (
        knn_tui.evaluate(frame, "outcome")["k"],
        knn_tui.evaluate(frame[:6], "outcome")["k"],
    ) == (3, 1)


def test_thousands_of_categories_take_little_memory():
    frame = patients(12_000).assign(town=[f"t{n % 4000}" for n in range(12_000)])
    knn_tui.evaluate(frame[:99], "outcome", frame[:9])
    tracemalloc.start()
    knn_tui.evaluate(frame, "outcome", frame[:200])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 30e6  # one-hot columns would take 384 MB


def test_merged_cells_and_a_row_of_totals(tmp_path):
    frame = patients(40).sort_values("outcome").assign(id=range(40))
    with pd.ExcelWriter(path := tmp_path / "a.xlsx") as book:
        frame.set_index(["outcome", "id"]).to_excel(book)
        book.sheets["Sheet1"].append(["Total", None, frame.age.sum()])
    expected = neighbours(frame, "outcome")
    assert np.array_equal(neighbours(path, labels="outcome"), expected)


def test_amounts_with_points_between_their_thousands(knn, tmp_path):
    prices = ["1.250.000", *(f"{n}.000" for n in range(600, 630))]
    rows = (f"{n % 7 + 1};{price}\n" for n, price in enumerate(prices))
    path = written(tmp_path / "a.csv", "".join(["rooms;target\n", *rows]))
    assert read(path).labels[:2].tolist() == ["1250000", "600000"]
    assert knn("convert", path, tmp_path / "b.csv").code == 0
    assert (tmp_path / "b.csv").read_text() == path.read_text()


@pytest.mark.parametrize("suffix", ["csv", "parquet", "npz"])
def test_a_competitions_pair_of_tables_keeps_its_label_and_id(knn, tmp_path, suffix):
    frame = patients(80).assign(PatientId=range(1, 81), Name=[f"n{n}" for n in range(80)])
    frame = frame.rename(columns={"outcome": "fell"})[["PatientId", "Name", "age", "fell", "town"]]
    (folder := tmp_path / "d").mkdir()
    saved(frame[:60], folder / "train.csv")
    saved(frame[60:].drop(columns="fell"), folder / "test.csv")
    target = tmp_path / f"b.{suffix}"
    assert knn("convert", folder, target).code == 0
    for path in (folder, target):
        first = knn_tui.evaluate(path)["results"][0]
        assert first["id"] == "61" and first["predicted"] in ("ill", "well")


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
@pytest.mark.parametrize("shuffled", ["X", "y"])
def test_an_index_matches_labels_whichever_file_is_shuffled(tmp_path, suffix, shuffled):
    frame = patients(80)
    parts = {"X": frame.drop(columns="outcome"), "y": frame[["outcome"]]}
    parts[shuffled] = parts[shuffled].sample(frac=1, random_state=0)
    for name, part in parts.items():
        getattr(part, f"to_{suffix}")(tmp_path / f"{name}.{suffix}")
    results = knn_tui.evaluate(tmp_path / f"X.{suffix}", labels=tmp_path / f"y.{suffix}")["results"]
    assert [each["label"] for each in results] == frame.outcome[parts["X"].index].tolist()


def test_an_index_that_may_have_been_made_anew_is_never_a_silent_error():
    frame = patients(80)
    mixed = frame.sample(frac=1, random_state=0)
    assert knn_tui.evaluate(mixed, "outcome", predictions=frame.outcome)["errors"] == 0
    in_order = mixed.outcome.reset_index(drop=True)
    with pytest.raises(knn_tui.KnnError, match="100% in the samples' order"):
        knn_tui.evaluate(mixed, "outcome", predictions=in_order)
    with pytest.raises(knn_tui.KnnError, match="index is in another order"):
        knn_tui.evaluate(mixed.drop(columns="outcome"), in_order)


def test_the_column_that_matches_the_labels_is_not_searched(tmp_path):
    frame = patients(80)
    keyed = frame.assign(plant=np.arange(80) * 37 % 80 * 5 + 1000)
    labels = saved(keyed[["plant", "outcome"]][::-1], tmp_path / "b.csv")
    path = saved(keyed.drop(columns="outcome"), tmp_path / "a.csv")
    assert np.array_equal(neighbours(path, labels=labels), neighbours(frame, "outcome"))


def test_predictions_that_were_saved_as_a_series(tmp_path):
    frame = patients(40)
    frame.outcome.rename("predicted").to_csv(path := tmp_path / "p.csv")
    assert knn_tui.evaluate(frame, "outcome", predictions=path)["errors"] == 0


def test_a_frame_that_was_read_with_a_gap_or_a_word_among_its_numbers(tmp_path):
    frame = patients(60).astype({"age": object})
    frame.loc[4, "age"] = "?"
    path = saved(frame, tmp_path / "a.csv")
    assert np.array_equal(neighbours(pd.read_csv(path), "outcome"), neighbours(path))
    with pytest.raises(knn_tui.KnnError, match=r"row 5, .* holds 'unknown', not a number"):
        knn_tui.evaluate(pd.read_csv(path).replace("?", "unknown"), "outcome")


def test_rows_as_lists_keep_their_numbers():
    frame = patients(60)
    rows = frame.drop(columns="outcome").to_numpy().tolist()
    assert np.array_equal(neighbours(rows, frame.outcome.tolist()), neighbours(frame, "outcome"))


@pytest.mark.parametrize("spellings", [("TRUE", "FALSE"), (1, 0)])
def test_booleans_that_another_program_spells_otherwise(tmp_path, spellings):
    train, test = saved(patients(60, 1), tmp_path / "a.csv"), patients(20, 2)
    other = saved(test.assign(smokes=np.where(test.smokes, *spellings)), tmp_path / "c.csv")
    expected = neighbours(train, test=saved(test, tmp_path / "b.csv"))
    assert np.array_equal(neighbours(train, test=other), expected)


def test_wavelengths_as_headings(tmp_path):
    frame = pd.DataFrame(np.random.default_rng(0).random((30, 3)), columns=[450, 550, 650])
    data = read(saved(frame.assign(variety=[*"ab"] * 15), tmp_path / "a.csv"))
    assert (len(data), data.classes, data.columns) == (30, ["a", "b"], ("450", "550", "650"))


def test_what_people_put_under_a_workbooks_table(tmp_path):
    frame = patients(40).assign(outcome=["3.1", "3.10"] * 20)
    below = [["Average", None, 50_000, None, None, None], [None] * 6, ["Source: us", *[None] * 5]]
    whole = pd.concat([frame, pd.DataFrame(below, columns=frame.columns)])
    whole.to_excel(tmp_path / "a.xlsx", index=False)
    assert read(tmp_path / "a.xlsx").classes == ["3.1", "3.10"]
    np.testing.assert_allclose(neighbours(tmp_path / "a.xlsx"), neighbours(frame, "outcome"))


def test_convert_keeps_the_dialect_and_the_cells_that_were_not_edited(knn, tmp_path):
    text = "debt;size;label\n" + "".join(
        f"({n},50);{n},5;{('NA', 'EU', 'AS')[n % 3]}\n" for n in range(1, 31)
    )
    path = tmp_path / "a.csv"
    path.write_text(text)
    assert read(path).features[0].tolist() == [-1.5, 1.5]
    assert knn("convert", path, tmp_path / "b.csv").code == 0
    assert (tmp_path / "b.csv").read_text() == text


def test_other_things_that_python_callers_pass():
    train, test = patients(60, 1), patients(20, 2)
    expected = neighbours(train, "outcome", test, k=5)
    assert np.array_equal(neighbours(train, "outcome", test=test, k=np.int64(5)), expected)
    assert np.array_equal(neighbours(pl.from_pandas(train).lazy(), "outcome", test, k=5), expected)
    banded = train.assign(age=pd.cut(train.age, 3))
    as_text = banded.astype({"age": str})
    assert np.array_equal(neighbours(banded, "outcome"), neighbours(as_text, "outcome"))
    for models in ({"baseline": train.outcome}, {"predictions": [train.outcome] * 2}):
        with pytest.raises(knn_tui.KnnError, match="two models"):
            knn_tui.evaluate(train, "outcome", **models)


def test_photos_as_arrays_and_in_torchvisions_order(tmp_path):
    random, classes = np.random.default_rng(0), ["Banana", "Banana Red", "Pear"]
    photos = [random.integers(0, 80, (40 + n, 50, 3), np.uint8) + 80 * (n // 4) for n in range(12)]
    for at, photo in enumerate(photos):
        (folder := tmp_path / classes[at // 4]).mkdir(exist_ok=True)
        Image.fromarray(photo).save(folder / f"img{at % 4}.png")
    perfect = np.eye(3).repeat(4, axis=0)
    assert knn_tui.evaluate(tmp_path, predictions=perfect, order="sorted")["errors"] == 0
    results = knn_tui.classify(photos[5], train=(photos, np.repeat(classes, 4)))["results"]
    assert [each["predicted"] for each in results] == ["Banana Red"]


def test_ndjson_and_the_parts_that_spark_writes(tmp_path):
    frame = patients(60)
    frame.to_json(tmp_path / "a.ndjson", orient="records", lines=True)
    (folder := tmp_path / "a.parquet").mkdir()
    for number, part in enumerate((frame[:25], frame[25:])):
        part.to_parquet(folder / f"part-0000{number}-9f3a-c000.snappy.parquet", index=False)
    for path in (tmp_path / "a.ndjson", folder):
        np.testing.assert_allclose(neighbours(path), neighbours(frame, "outcome"))


def test_a_rejection_is_not_called_a_third_class():
    frame = patients(80)
    wrong = frame.outcome.map({"ill": "well", "well": "ill"})
    results = knn_tui.evaluate(frame, "outcome", predictions=wrong, min_share=0.9)["results"]
    causes = {each["cause"] for each in results}
    assert "unsure" in causes and "third" not in causes
