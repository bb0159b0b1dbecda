"""The pairs of columns that depend on each other most. A broken join parts them, yet leaves each as it was."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from driftmon.arrays import Floats, Ints
from driftmon.histograms.samples import ColumnSample, Sample
from driftmon.privacy import is_private
from driftmon.tasks.init.columns import ColumnChoice

_MOST_PAIRS = 3
_BINS = 8
# Mutual information, in nats: that of two normal columns with a correlation of 0.43. Less would hardly show as drift.
_LEAST_DEPENDENCE = 0.1
_FALSE_PAIR_RATE = 0.001
# These bound the work, which grows with the square of the columns.
_MOST_COLUMNS = 150
_MOST_ROWS = 5000


def choose_pairs(columns: Sequence[ColumnChoice], sample: Sample) -> list[tuple[str, str]]:
    """Return up to three pairs of watched columns, the most dependent first. No column is in two."""
    plain = [each.name for each in columns if not each.left_out and each.type in ("continuous", "categorical")]
    names = [name for name in plain if _may_be_paired(name, sample.columns[name])][:_MOST_COLUMNS]
    rows = np.linspace(0, len(sample.windows) - 1, min(len(sample.windows), _MOST_ROWS)).astype(np.int64)
    bins = {name: _binned(sample.columns[name].at(rows)) for name in names}
    taken_names = {each.name for each in columns}
    candidates = [pair for pair in combinations(names, 2) if pair_name(pair) not in taken_names]
    dependence = {(a, b): _dependence(_crosstab(bins[a], bins[b]), len(candidates)) for a, b in candidates}
    chosen: list[tuple[str, str]] = []
    for pair in sorted(candidates, key=lambda pair: -dependence[pair]):
        is_free = all(set(pair).isdisjoint(other) for other in chosen)
        if dependence[pair] >= _LEAST_DEPENDENCE and is_free:
            chosen.append(pair)
    return chosen[:_MOST_PAIRS]


def pair_name(pair: tuple[str, str]) -> str:
    """Return the name of a pair's joint feature."""
    return "+".join(pair)


def _may_be_paired(name: str, column: ColumnSample) -> bool:
    # A joint feature's grid holds the commonest labels as they are.
    return column.kind != "list" and not any(is_private(label, name) for label in column.labels)


def _binned(column: ColumnSample) -> Ints:
    """Return each row's bin, by its number's rank or its label's frequency, or `_BINS` for a missing value."""
    if column.codes is not None:
        frequencies = np.bincount(column.codes[column.codes >= 0], minlength=len(column.labels) or 1)
        ranks = np.argsort(np.argsort(-frequencies, kind="stable"))
        return np.where(column.codes >= 0, np.minimum(ranks[column.codes], _BINS - 1), _BINS)
    present = ~np.isnan(column.numbers)
    ordered = np.sort(column.numbers[present])
    # Equal numbers share the middle of their ranks.
    twice_rank = np.searchsorted(ordered, column.numbers) + np.searchsorted(ordered, column.numbers, side="right")
    return np.where(present, twice_rank * _BINS // (2 * len(ordered) + 1), _BINS)


def _crosstab(first: Ints, second: Ints) -> Floats:
    """Count the rows that have both values, by their two bins."""
    side = _BINS + 1
    counts = np.bincount(first * side + second, minlength=side * side).reshape(side, side)
    return counts[:_BINS, :_BINS].astype(np.float64)


def _dependence(counts: Floats, tests: int) -> float:
    """Return the mutual information beyond chance, or 0 if chance could give as much in one of so many tests."""
    from scipy.special import chdtri, rel_entr

    rows = counts.sum()
    across = counts.sum(axis=1)
    down = counts.sum(axis=0)
    freedom = (np.count_nonzero(across) - 1) * (np.count_nonzero(down) - 1)
    if not rows or not freedom:
        return 0.0
    g_statistic = 2 * rel_entr(counts, np.outer(across, down) / rows).sum()
    # With few rows in each cell the statistic runs high, by up to about a third.
    if g_statistic < 4 / 3 * chdtri(freedom, _FALSE_PAIR_RATE / tests):
        return 0.0
    return float((g_statistic - freedom) / (2 * rows))
