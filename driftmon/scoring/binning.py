"""Merging a table's cells into the bins that each result is compared on. Arrays have a row for each result."""

from dataclasses import dataclass

import numpy as np

from driftmon.arrays import Flags, Floats, Ints, ratio, taken, total
from driftmon.histograms.grids import UNNAMED, single_valued
from driftmon.scoring.chance import g_statistics

MOST_CATEGORIES = 20
MOST_PICKED = 5
# A share has surged at so many times the baseline's, and collapsed at one in so many.
_SURGE = 3
COLLAPSE = 10
_NOTABLE_SHARE = 0.01
_OUTER_SHARE = 0.001
_FEWEST_NOTABLE_ROWS = 5
# A G statistic that no label reaches merely by falling either side of a snapshot's cut.
_BEYOND_DOUBT = 30


@dataclass(frozen=True, eq=False)
class Bins:
    """The bins of each result. A bin is the cells `[start, stop)`, or padding if none.

    The last two are `UNNAMED` and `MISSING`.
    """

    start: Ints
    stop: Ints
    # Where categories are pooled: those that were picked from the pool for how they moved.
    picked: Flags | None = None

    def at(self, results: Ints) -> "Bins":
        """Return the bins of some results."""
        return Bins(self.start[results], self.stop[results], None if self.picked is None else self.picked[results])

    def of(self, cumulative: Floats, rows: Ints) -> Floats:
        """Return the counts in each result's bins, for one row of `cumulative` a result or several."""
        shape = (len(rows), *[1] * (rows.ndim - 1), -1)
        flat = cumulative.ravel()
        first = (rows % len(cumulative) * cumulative.shape[1])[..., None]
        counts: Floats = flat[first + self.stop.reshape(shape)] - flat[first + self.start.reshape(shape)]
        if self.picked is not None:
            # The pool spans every label, so those with a bin of their own come off it.
            whole = counts[..., UNNAMED]
            rest = whole - total(counts[..., :UNNAMED])[..., 0]
            counts[..., UNNAMED] = np.where(rest > 1e-12 * whole, rest, 0)
        return counts


def accumulated(cells: Floats) -> Floats:
    """Return the count before each cell, and the total last."""
    cumulative = np.zeros((len(cells), cells.shape[1] + 1))
    np.cumsum(cells, axis=1, out=cumulative[:, 1:])
    return cumulative


def cell_bins(current: Floats) -> Bins:
    """Return a bin for each cell."""
    start = np.broadcast_to(np.arange(current.shape[1]), current.shape)
    return Bins(start, start + 1)


def range_bins(cuts: Flags, cells: int) -> Bins:
    """Return bins between the edges marked in `cuts`, then one for each of the `cells` after the ranges."""
    results = len(cuts)
    ranges = cuts.shape[1] + 1
    most = int(cuts.sum(axis=1).max())
    bounds = np.sort(np.where(cuts, np.arange(1, ranges), ranges), axis=1)[:, :most]
    others = np.broadcast_to(np.arange(ranges, cells + 1), (results, cells + 1 - ranges))
    bounds = np.concatenate([np.zeros((results, 1), dtype=np.int64), bounds, others], axis=1)
    return Bins(bounds[:, :-1], bounds[:, 1:])


def equal_mass_cuts(current: Floats, baseline: Floats, edges: Floats, usable: Flags, bins: int) -> Flags:
    """Return which edges make about `bins` of equal baseline mass, set heavy values apart and bound the tails."""
    ranges = len(edges) + 1
    current = current[:, :ranges]
    baseline = baseline[:, :ranges]
    below = baseline.cumsum(axis=1)
    current_below = current.cumsum(axis=1)
    mass = below[:, -1:]
    current_mass = current_below[:, -1:]
    cuts = np.zeros(usable.shape, dtype=bool)

    is_single = single_valued(edges)
    singles = np.flatnonzero(is_single)
    in_baseline = (baseline[:, singles] * bins >= mass) & (mass > 0)
    in_window = current[:, singles] >= np.maximum(current_mass / bins, _FEWEST_NOTABLE_ROWS)
    in_window &= ratio(current[:, singles], current_mass) >= _SURGE * ratio(baseline[:, singles], mass)
    heavy = (in_baseline | in_window) & usable[:, singles - 1] & usable[:, singles]
    cuts[:, singles - 1] = heavy
    cuts[:, singles] |= heavy

    light = baseline.copy()
    light[:, singles] *= ~heavy
    light_below = light.cumsum(axis=1)
    light_mass = light_below[:, -1:]
    # What heavy values leave still gets a few bins, as long as none falls under a third of the usual mass.
    parts = np.minimum(bins - heavy.sum(axis=1, keepdims=True), np.ceil(3 * bins * ratio(light_mass, mass)))
    place = np.where(usable, ratio(light_below[:, :-1], light_mass) * parts, np.inf)
    # Of edges that cut alike, one already in use is best, and one just above a value reads worst.
    penalty = np.where(cuts, 0, 1e-9 * (1 + is_single[:-1]))
    distance = np.empty_like(place)
    nearest = np.empty((len(place), bins - 1), dtype=np.int64)
    for part in range(1, bins):
        np.subtract(place, part, out=distance)
        np.abs(distance, out=distance)
        distance += penalty
        nearest[:, part - 1] = distance.argmin(axis=1)
    reached = taken(place, nearest)
    is_cut = (np.arange(1, bins) < parts) & (reached > 0) & (reached < parts)
    cuts[np.nonzero(is_cut)[0], nearest[is_cut]] = True

    most = np.rint(mass * _OUTER_SHARE)
    cuts |= _outer_cut(current_mass - current_below[:, :-1], mass - below[:, :-1], usable, most)
    return cuts | _outer_cut(current_below[:, -2::-1], below[:, -2::-1], usable[:, ::-1], most)[:, ::-1]


def _outer_cut(current: Floats, baseline: Floats, usable: Flags, most: Floats) -> Flags:
    """Return a flag at the edge with at most `most` baseline rows beyond it.

    The counts are each side's rows beyond each edge, going outwards.
    """
    each = np.arange(len(current))
    cut = np.zeros(usable.shape, dtype=bool)
    outside = usable & (baseline <= most)
    first = outside.argmax(axis=1)
    # Where the window's rows all lie much further out, so does the edge: ordinary rows beside them would only dilute.
    furthest = np.where(outside & (current == current[each, first, None]), baseline, np.inf).argmin(axis=1)
    edge = np.where(2 * baseline[each, furthest] <= baseline[each, first], furthest, first)
    # An outer bin that the window leaves empty would only cost power.
    cut[each, edge] = outside[each, edge] & (current[each, edge] > 0)
    return cut


def category_bins(current: Floats, baseline: Floats, current_cut: Floats, baseline_cut: Floats) -> Bins:
    """Return bins for the commonest labels, and for a few others that surged or collapsed. The rest are pooled.

    A side's cut is the count up to which a label may have been dropped from its snapshots.
    """
    labels = current.shape[1] - 2
    if labels <= MOST_CATEGORIES and not (current_cut.any() or baseline_cut.any()):
        return cell_bins(current)
    rows = total(current)
    baseline_rows = total(baseline)
    now = current[:, :labels]
    before = baseline[:, :labels]
    both = now + before
    sure = (now >= current_cut[:, None]) & (before >= baseline_cut[:, None])
    few = np.count_nonzero(both, axis=1)[:, None] <= MOST_CATEGORIES
    named, is_named = _largest(np.where(sure & (few | (both > 1)), both, 0), MOST_CATEGORIES)

    in_pool = both > 0
    in_pool[np.nonzero(is_named)[0], named[is_named]] = False
    # Few labels have the rows to be picked, so only those are tested.
    notable = (now >= _FEWEST_NOTABLE_ROWS) | (ratio(before, baseline_rows) * rows >= _FEWEST_NOTABLE_ROWS)
    result, label = np.nonzero(in_pool & notable)
    n = rows[result, 0]
    m = baseline_rows[result, 0]
    c = np.maximum(now[result, label], current_cut[result])
    b = np.maximum(before[result, label], baseline_cut[result])
    surged = (c / n >= _SURGE * b / m) & (now[result, label] >= _FEWEST_NOTABLE_ROWS)
    collapsed = (c / n <= b / m / COLLAPSE) & (b / m >= _NOTABLE_SHARE) & (b / m * n >= _FEWEST_NOTABLE_ROWS)
    g = g_statistics(c, b, n, m)
    evidence = np.zeros(both.shape)
    evidence[result, label] = np.where((surged | collapsed) & (sure[result, label] | (g > _BEYOND_DOUBT)), g, 0)
    picked, is_picked = _largest(evidence, MOST_PICKED)

    start = np.concatenate([np.where(is_named, named, labels), np.where(is_picked, picked, labels)], axis=1)
    order = start.argsort(axis=1, kind="stable")
    start = taken(start, order)
    was_picked = taken(np.concatenate([np.zeros_like(is_named), is_picked], axis=1), order)
    last = np.ones((len(start), 1), dtype=np.int64)
    return Bins(
        start=np.concatenate([start, last * [0, labels + 1]], axis=1),
        stop=np.concatenate([start + (start < labels), last * [labels + 1, labels + 2]], axis=1),
        picked=np.concatenate([was_picked, last * [0, 0] > 0], axis=1),
    )


def _largest(values: Floats, most: int) -> tuple[Ints, Flags]:
    """Return the places of each row's largest values, the first of equals, and which of them are above 0."""
    values = np.pad(values, ((0, 0), (0, 1)))
    each = np.arange(len(values))
    places = np.zeros((len(values), most), dtype=np.int64)
    found = np.zeros((len(values), most), dtype=bool)
    for rank in range(most):
        places[:, rank] = values.argmax(axis=1)
        found[:, rank] = values[each, places[:, rank]] > 0
        if not found[:, rank].any():
            break
        values[each, places[:, rank]] = 0
    return places, found
