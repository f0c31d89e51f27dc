"""Our own quick filters give what SciPy's do."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from knn_tui.writing.masks import greatest_around, squared_distances


@given(st.integers(0, 999), st.integers(1, 30), st.integers(1, 30), st.integers(1, 12))
def test_filters(seed, height, width, side):
    values = np.random.default_rng(seed).random((height, width))
    expected = ndimage.maximum_filter(values, side, mode="nearest")
    np.testing.assert_array_equal(greatest_around(values, side), expected)
    mask = values >= min(0.93, values.max())
    expected = np.minimum(ndimage.distance_transform_edt(~mask), side) ** 2
    np.testing.assert_allclose(squared_distances(mask, side), expected)
