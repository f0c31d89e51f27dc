"""Generated tables of numbers and categories, and scikit-learn's way to classify them."""

import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler, OneHotEncoder

COLOURS, TOWNS = ["red", "green", "blue"], ["Aix", "Bern", "Cork", "Dover", "Essen"]


def patients(rows, seed=0, gaps=0.0):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "age": random.uniform(18, 90, rows).round(3),
            "colour": random.choice(COLOURS, rows),
            "pay": random.normal(50_000, 15_000, rows).round(2),
            "smokes": random.random(rows) < 0.3,
            "town": random.choice(TOWNS, rows),
        }
    )
    risk = frame.age / 90 + (frame.colour == "red") + frame.smokes + random.normal(0, 0.3, rows)
    for column in ("age", "pay", "town"):
        frame[column] = frame[column].mask(random.random(rows) < gaps)
    return frame.assign(outcome=np.where(risk > 1.2, "ill", "well"))


def pipeline(k):
    """Two one-hot rows differ in two places, so each is scaled to make them 1 apart."""
    numbers = make_pipeline(SimpleImputer(strategy="median"), MinMaxScaler())
    categories = make_pipeline(
        OneHotEncoder(sparse_output=False), FunctionTransformer(lambda x: x / np.sqrt(2))
    )
    columns = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")), remainder=categories
    )
    return make_pipeline(columns, KNeighborsClassifier(k, algorithm="kd_tree"))
