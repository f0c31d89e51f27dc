"""A table of numbers and categories, from CSV to error count, beside a scikit-learn pipeline."""

import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler, OneHotEncoder

import knn_tui
from benchmarks.common import compare, race, scratch

ROWS, TESTED = 200_000, 40_000
VALUES = [2, 2, 3, 3, 4, 5, 6, 8, 12, 20]  # of each category


def table() -> pd.DataFrame:
    random = np.random.default_rng(0)
    numbers = {f"amount {n}": random.normal(0, 3**n, ROWS).round(3) for n in range(10)}
    codes = [random.integers(count, size=ROWS) for count in VALUES]
    kinds = {f"kind {n}": np.char.add("v", each.astype(str)) for n, each in enumerate(codes)}
    risk = numbers["amount 0"] + codes[0] + (codes[3] == 1) + random.normal(0, 0.5, ROWS)
    frame = pd.DataFrame(numbers).mask(random.random((ROWS, 10)) < 0.02)
    return frame.assign(**kinds, label=np.where(risk > 1, "yes", "no"))


def by_scikit_learn(train_file: str, test_file: str) -> int:
    """Brute force in single precision is its quickest way here. One-hot rows end up 1 apart."""
    train, test = (pd.read_csv(file, engine="pyarrow") for file in (train_file, test_file))
    numbers = make_pipeline(SimpleImputer(strategy="median"), MinMaxScaler())
    categories = make_pipeline(
        OneHotEncoder(sparse_output=False), FunctionTransformer(lambda x: x / np.sqrt(2))
    )
    model = make_pipeline(
        make_column_transformer(
            (numbers, make_column_selector(dtype_include="number")), remainder=categories
        ),
        FunctionTransformer(lambda x: np.ascontiguousarray(x, np.float32)),
        KNeighborsClassifier(3, algorithm="brute", n_jobs=-1),
    )
    model.fit(train.drop(columns="label"), train.label)
    return int((model.predict(test.drop(columns="label")) != test.label).sum())


def main() -> None:
    frame, train, test = table(), str(scratch() / "a.csv"), str(scratch() / "b.csv")
    frame[TESTED:].to_csv(train, index=False)
    frame[:TESTED].to_csv(test, index=False)
    errors = {}
    ours, theirs = race(
        lambda: errors.update(ours=knn_tui.evaluate(train, test=test)["errors"]),
        lambda: errors.update(theirs=by_scikit_learn(train, test)),
    )
    compare("160,000 × 40,000, 10 numbers, 10 categories", ours, "scikit-learn pipeline", theirs)
    print(f"errors: {errors}")
