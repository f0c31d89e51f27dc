"""Leave-one-out for k = 1..25 on 10,000 MNIST samples, by Euclidean distance."""

from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier

from benchmarks.common import compare, flat, fresh, mnist, race, thresholded
from knn_tui.settings import Settings


def measure(name, data) -> None:
    sweep, search = race(
        lambda: [
            curve.errors(k)
            for curve in [fresh(data).sweep(Settings(), "euclidean", 25).training]
            for k in range(1, 26)
        ],
        lambda: fresh(data).search.neighbours("euclidean", data, data, 25, own=True),
        rounds=5,
    )
    grid = GridSearchCV(KNeighborsClassifier(), {"n_neighbors": range(1, 26)}, cv=5, refit=False)
    compare(
        f"sweep, {name}",
        sweep,
        "5-fold GridSearchCV",
        *race(lambda: grid.fit(flat(data), data.codes), rounds=1),
    )
    print(f"  which is {sweep / search:.2f}x one search at k = 25")


def main() -> None:
    grey = mnist()[0].take(slice(10000))
    measure("grey", grey)
    measure("0/1", thresholded(grey))
