from collections import Counter

import numpy as np
import pytest

from driftmon.sources.sums import sum_by_key


@pytest.mark.parametrize("kind", [np.int16, np.int64])
@pytest.mark.parametrize("rows, size", [(0, 5), (10, 30_000), (70_000, 1), (70_000, 700), (70_000, 30_000)])
def test_rows_are_counted_alike_however_many_share_a_key(kind, rows, size):
    keys = (np.random.default_rng(0).random(rows) ** 3 * size).astype(kind)
    distinct, (counted, weighed) = sum_by_key(keys, size, [None, np.full(rows, 0.5)])
    assert distinct.dtype == np.int64
    assert list(zip(distinct, counted, strict=True)) == sorted(Counter(keys.tolist()).items())
    assert (2 * weighed == counted).all()
