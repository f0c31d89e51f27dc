"""`evaluate --metric euclidean` as a whole process, against short scripts that do the same."""

import sys
import zipfile

from benchmarks.common import (
    KNN_TUI,
    both_sets,
    compare,
    jittered,
    metered,
    real,
    saved,
    scratch,
    thresholded,
)

SCIKIT_LEARN = """
import sys, pathlib, numpy as np
from sklearn.neighbors import KNeighborsClassifier
def read(folder):
    files = sorted(pathlib.Path(sys.argv[1], folder).iterdir())
    rows = [np.frombuffer(b"".join(file.read_bytes().split()), np.uint8) - 48 for file in files]
    return np.array(rows, np.float32), np.array([file.name[0] for file in files])
x, y = read("testDigits")
print((KNeighborsClassifier(3).fit(*read("trainingDigits")).predict(x) != y).sum())
"""
FAISS = """
import sys, faiss, numpy as np
data = np.load(sys.argv[1])
train, test = (data[key].reshape(-1, 784) for key in ("x_train", "x_test"))
if train.max() == 1:
    index, train, test = faiss.IndexBinaryFlat(784), np.packbits(train, 1), np.packbits(test, 1)
else:
    index, train, test = faiss.IndexFlatL2(784), train.astype("f4"), test.astype("f4")
index.add(train)
a, b, c = data["y_train"][index.search(test, 3)[1]].T
print((np.where(b == c, b, a) != data["y_test"]).sum())
"""


def measure(job: str, path: object, peer: str, script: str, rounds: int) -> None:
    commands = (
        (KNN_TUI, "evaluate", path, "--metric", "euclidean"),
        (sys.executable, "-c", script, path),
    )
    ours, theirs = map(
        min, zip(*([metered(*each)[0] for each in commands] for _ in range(rounds)), strict=True)
    )
    compare(job, ours, peer, theirs)


def main() -> None:
    with zipfile.ZipFile(real("book/digits.zip")) as archive:
        archive.extractall(scratch() / "book")
    measure("the book's folders", scratch() / "book", "scikit-learn script", SCIKIT_LEARN, 7)
    for name, (train, test) in both_sets().items():
        grey, job = (train, jittered(test, 30_000)), f"{name}, 60,000 × 30,000"
        measure(f"{job}, 0/1", saved("bits", *map(thresholded, grey)), "FAISS script", FAISS, 3)
        measure(f"{job}, grey", saved("grey", *grey), "FAISS script", FAISS, 2)
