"""From the counts of raw values to snapshots of labels, for files and SQL alike."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from driftmon.arrays import Flags, Floats, Ints
from driftmon.histograms.grids import MISSING, OTHER_LABEL, UNNAMED, Choices, Grid, Labels
from driftmon.histograms.snapshots import ALL_ROWS, MOST_LABELS, Snapshot, fewest_ticks
from driftmon.sources.sums import add_at, renumber, sum_by_key
from driftmon.values.arrow import from_numpy, from_texts, is_list, is_null, to_numpy
from driftmon.values.choices import join_lists, listed_options, ticks_of
from driftmon.values.labels import Coded, labels_of

LABELS_OF_A_SEGMENT = 25
_MOST_CELLS_AN_ENTRY = 16
_OTHER = from_texts([OTHER_LABEL])


@dataclass(frozen=True, eq=False)
class ValueCounts:
    """Counts of raw values, in any order. An entry stands for the rows that share a window, a segment and a value."""

    column: Coded
    # Each entry's window, by its start.
    windows: Ints
    # Segment numbers; all `ALL_ROWS` where there is no `segment_by`.
    segments: Ints
    # One row, the entries' rows; or under `weight` three: rows, Σw and Σw².
    sums: Floats


@dataclass(frozen=True, eq=False)
class _Entries:
    """One window's entries. A code is a place among sorted labels, or `UNNAMED` or `MISSING`."""

    segments: Ints
    codes: Ints
    sums: Floats


def label_snapshots(grid: Labels | Choices, counts: ValueCounts) -> dict[int, Snapshot]:
    """Return a snapshot for each window. Given many windows at once, it turns each value into a label only once."""
    values = counts.column.values
    if isinstance(grid, Choices):
        answers = _ChoiceAnswers(grid, labels_of(join_lists(values) if is_list(values.type) else values))
        return {start: answers.snapshot(entries) for start, entries in _by_window(counts, answers.codes)}
    named = labels_of(values, grid.kind)
    labels, codes = _in_order(named)
    codes[to_numpy(pc.is_in(named, _OTHER))] = UNNAMED
    if len(labels) <= MOST_LABELS and (snapshots := _from_one_table(grid, labels, codes, counts)):
        return snapshots
    return {start: _snapshot(grid, labels, each, _rows(each)) for start, each in _by_window(counts, codes)}


def snapshot_of(
    grid: Grid, sums: Floats, rows: Floats | None = None, labels: tuple[str, ...] = (), cuts: Floats | None = None
) -> Snapshot:
    """Make a snapshot from sums as in `ValueCounts`, by segment and cell. It needs `rows` if a row may count twice."""
    weighted = len(sums) > 1
    rows = sums[0].sum(axis=1) if rows is None else rows
    return Snapshot.of(grid, sums[int(weighted)], rows, sums[2] if weighted else None, labels, cuts)


def filled_snapshots(grid: Grid, starts: Ints, sums: Floats) -> Iterator[tuple[int, Snapshot]]:
    """Yield the start and the snapshot of each window that has rows, from sums by kind, window, segment and cell."""
    rows = sums[0].sum(axis=-1)
    filled = np.flatnonzero(rows.any(axis=1))
    for place, start in zip(filled.tolist(), starts[filled].tolist(), strict=True):
        yield start, snapshot_of(grid, sums[:, place], rows[place])


def empty_snapshot(grid: Grid, weighted: bool) -> Snapshot:
    """Return the snapshot of a window whose rows all count for nothing."""
    cells = 0 if isinstance(grid, Labels | Choices) else grid.cells
    return snapshot_of(grid, np.zeros((3 if weighted else 1, 1, cells + 2)))


def _in_order(labels: pa.StringArray) -> tuple[pa.StringArray, Ints]:
    """Return the distinct labels in order, and the code of each of `labels`."""
    ranks = to_numpy(pc.rank(labels, tiebreaker="dense")).astype(np.int64) - 1
    missing = is_null(labels)
    # Nulls rank last, so the ranks of the others leave no gap.
    examples = np.zeros(ranks.max(initial=-1, where=~missing) + 1, dtype=np.int64)
    examples[ranks[~missing]] = np.flatnonzero(~missing)
    return labels.take(from_numpy(examples)), np.where(missing, MISSING, ranks)


def _from_one_table(grid: Labels, labels: pa.StringArray, codes: Ints, counts: ValueCounts) -> dict[int, Snapshot]:
    """Return the snapshots of labels that need no cutting, summed all at once; or none, if that takes too much room."""
    starts, windows = np.unique(counts.windows, return_inverse=True)
    shape = len(starts), int(counts.segments.max(initial=0)) + 1, len(labels) + 2
    if math.prod(shape) > _MOST_CELLS_AN_ENTRY * len(windows):
        return {}
    cells = (codes % shape[-1])[counts.column.codes]
    sums = np.zeros((len(counts.sums), *shape))
    keys = np.ravel_multi_index((windows, counts.segments, cells), shape)
    add_at(sums.reshape(len(sums), math.prod(shape)), keys, list(counts.sums))
    present = np.zeros((len(starts), shape[-1]), dtype=bool)
    present[windows, cells] = True
    present[:, UNNAMED:] = True
    names = np.array(labels.to_pylist(), dtype=object)
    rows = sums[0].sum(axis=-1)
    return {
        start: snapshot_of(grid, sums[:, at].compress(kept, axis=-1), rows[at], tuple(names[kept[:UNNAMED]].tolist()))
        for at, (start, kept) in enumerate(zip(starts.tolist(), present, strict=True))
    }


def _by_window(counts: ValueCounts, codes: Ints) -> Iterator[tuple[int, _Entries]]:
    if not len(counts.windows):
        return
    order = np.argsort(counts.windows, kind="stable")
    boundaries = np.flatnonzero(np.diff(counts.windows[order])) + 1
    for places in np.split(order, boundaries):
        entries = _Entries(counts.segments[places], codes[counts.column.codes[places]], counts.sums[:, places])
        yield int(counts.windows[places[0]]), entries


def _rows(entries: _Entries) -> Floats:
    return np.bincount(entries.segments, entries.sums[0]).astype(np.float64)


def _snapshot(grid: Labels | Choices, labels: pa.StringArray, entries: _Entries, rows: Floats) -> Snapshot:
    # `UNNAMED` and `MISSING` are negative, so the remainder puts them last, as in a snapshot.
    size = len(labels) + 2
    present, cells = renumber(np.concatenate([entries.codes % size, [size + UNNAMED, size + MISSING]]), size)
    cells = cells[:-2]
    cuts = None
    if len(present) - 2 > MOST_LABELS:
        kept, cuts = _commonest(_Entries(entries.segments, cells, entries.sums), len(present), len(rows))
        present = present[kept]
        cut = ~kept[cells]
        cells = np.where(kept, kept.cumsum() - 1, len(present) + UNNAMED)[cells]
        if isinstance(grid, Choices):
            # Here `UNNAMED` counts the answers, so the ticks of an option that is cut go nowhere.
            entries = _Entries(entries.segments, cells, entries.sums * ~cut)
    sums = np.zeros((len(entries.sums), len(rows) * len(present)))
    add_at(sums, entries.segments * len(present) + cells, list(entries.sums))
    names = tuple(labels.take(from_numpy(present[:-2])).to_pylist())
    return snapshot_of(grid, sums.reshape(len(sums), len(rows), -1), rows, names, cuts)


def _commonest(entries: _Entries, cells: int, segments: int) -> tuple[Flags, Floats | None]:
    """Return which cells stay, and for each segment the largest count of those that do not. Ties go by label."""
    amounts = entries.sums[int(len(entries.sums) > 1)] * (entries.codes < cells + UNNAMED)
    keys, (sums,) = sum_by_key(entries.segments * cells + entries.codes, segments * cells, [amounts])
    codes = keys % cells
    bounds = np.searchsorted(keys, np.arange(segments + 1) * cells)
    totals = np.bincount(codes, sums, cells)
    kept = np.arange(cells) >= cells + UNNAMED
    kept[_largest(totals[:UNNAMED].astype(np.float64), MOST_LABELS)] = True
    for first, end in pairwise(bounds):
        kept[codes[first:end][_largest(sums[first:end], LABELS_OF_A_SEGMENT)]] = True
    if kept.all():
        return kept, None
    cuts = np.zeros(segments)
    np.maximum.at(cuts, keys // cells, sums * ~kept[codes])
    cuts[ALL_ROWS] = totals[~kept].max()
    return kept, cuts


def _largest(amounts: Floats, most: int) -> Ints:
    """Return the places of the `most` largest amounts, and of equals the first."""
    if len(amounts) <= most:
        return np.arange(len(amounts))
    least = np.sort(amounts)[-most]
    above = np.flatnonzero(amounts > least)
    return np.concatenate([above, np.flatnonzero(amounts == least)[: most - len(above)]])


class _ChoiceAnswers:
    """The answers to a multiple-choice question, each taken apart once."""

    def __init__(self, grid: Choices, answers: pa.StringArray) -> None:
        self._grid = grid
        self.codes = np.where(is_null(answers), MISSING, np.arange(len(answers)))
        owners, options = ticks_of(answers, grid)
        self._labels, codes = _in_order(pa.concat_arrays([options.values, _OTHER]))
        self._options = codes[options.codes]
        self._other = codes[-1]
        self._listed = to_numpy(pc.is_in(self._labels, from_texts(listed_options(grid))))
        self._first_tick = np.searchsorted(owners, np.arange(len(answers) + 1))

    def snapshot(self, entries: _Entries) -> Snapshot:
        answered = np.flatnonzero(entries.codes != MISSING)
        owners, options = self._ticks(entries.codes, answered)
        present, places = renumber(options, len(self._labels))
        least = fewest_ticks(entries.sums[0, answered].sum())
        rare = (np.bincount(places, entries.sums[0, owners]) < least) & ~self._listed[present]
        own = options != self._other
        writers = np.unique(owners[rare[places] | ~own])
        sources = np.concatenate([owners[own], writers, np.arange(len(entries.codes))])
        codes = [options[own], np.full(len(writers), self._other), np.where(entries.codes == MISSING, MISSING, UNNAMED)]
        ticks = _Entries(entries.segments[sources], np.concatenate(codes), entries.sums[:, sources])
        return _snapshot(self._grid, self._labels, ticks, _rows(entries))

    def _ticks(self, answers: Ints, answered: Ints) -> tuple[Ints, Ints]:
        """Return the entry and the option of each tick."""
        first = self._first_tick[answers[answered]]
        lengths = self._first_tick[answers[answered] + 1] - first
        ticks = np.arange(lengths.sum()) + np.repeat(first - (lengths.cumsum() - lengths), lengths)
        return np.repeat(answered, lengths), self._options[ticks]
