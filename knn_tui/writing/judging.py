"""How unlike every training sample a mark is, by the training set's own distances."""

import numpy as np

from knn_tui.core.cache import Cache
from knn_tui.core.dataset import Array, Dataset, some_rows
from knn_tui.core.progress import in_parallel, silenced
from knn_tui.core.settings import METRICS
from knn_tui.search.index import Index
from knn_tui.writing.clutter import tangle
from knn_tui.writing.conforming import conformed
from knn_tui.writing.fitting import GlyphStyle, enlarged, fit
from knn_tui.writing.masks import bounds

MOST_KNOWN = 12_000  # training samples, besides those that the user drew
TANGLED = 4.2  # no digit's strokes are so long for its size, though other glyphs' may be
SLACK = 1.1  # times the distance at which 19 samples in 20 have met any other sample
_judges = Cache(3)


class Judge:
    """It always judges by `elastic`, so that how a page is cut does not hang on the settings."""

    def __init__(self, train: Dataset) -> None:
        rows = np.union1d(some_rows(len(train), MOST_KNOWN), np.flatnonzero(train.indexes < 0))
        self.train, self._known = train, train.take(rows)
        metric = METRICS["elastic"].load()(self._known, None)
        with silenced():
            self._index = Index(metric, metric.encode_all(self._known))
            self.limit = self._limit() if len(train.classes) > 1 else np.inf
        masks = (enlarged(ink / 1) for ink in train.take(some_rows(len(train), 60)).ink)
        tangles = [tangle(mask[box]) for mask in masks if (box := bounds(mask))]
        self.most_tangled = max(TANGLED, 1.4 * float(np.quantile(tangles or [0], 0.9)))

    def _limit(self) -> float:
        """Other people's writing lies farther out than a set's own, but nearer than a wrong class.

        So it is the distance at which nine samples in ten have met another class.
        Where classes lie as close as samples do, the samples' own spread is the better guide.
        """
        index, codes, to_others = self._index, self._known.codes, []
        asked = some_rows(len(codes), 150)
        for code in np.unique(codes[asked])[:30]:
            others = np.flatnonzero(codes != code)
            among = Index(index.metric, index.rows[others[some_rows(len(others), 2000)]])
            found = among.search(index.rows[asked[codes[asked] == code]], 1)
            to_others.append(found.distances[:, 0])
        to_any = index.search(index.rows[asked], 2).distances[:, 1]
        apart, spread = np.quantile(np.concatenate(to_others), 0.9), np.quantile(to_any, 0.95)
        return float(max(apart, SLACK * spread, 1e-9))

    def relative_distance(self, samples: Dataset) -> Array:
        """The distance to the nearest training sample, as a share of the limit."""
        with silenced():
            return self._index.search(samples, 1).distances[:, 0] / self.limit

    def __call__(self, masks: list[Array]) -> Array:
        if not masks:
            return np.zeros(0)
        return self.relative_distance(
            conformed(fitted(masks, GlyphStyle.of(self.train)), self.train)
        )


def judge_for(train: Dataset) -> Judge:
    return _judges.get(train, lambda: Judge(train))


def fitted(masks: list[Array], style: GlyphStyle) -> Dataset:
    def work(part: slice) -> list[Array]:
        return [fit(mask, style).pixels for mask in masks[part]]

    with silenced():
        pixels = np.concatenate(in_parallel("", len(masks), 64, work))
    return Dataset.of_pictures(pixels, style.full)
