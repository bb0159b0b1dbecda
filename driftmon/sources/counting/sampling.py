"""Drawing a sample from a few parts that lie all over the tables."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from driftmon.arrays import Ints
from driftmon.deadline import Deadline
from driftmon.histograms.codebook import Codebook
from driftmon.histograms.samples import SAMPLE_ROWS, ColumnSample, Sample
from driftmon.sources.base import Column
from driftmon.sources.counting.contents import Extent
from driftmon.sources.counting.rows import Rows, rows_in_scope
from driftmon.sources.counting.tables import InputTable, OpenTable, TablePart, for_each, tables_in_windows
from driftmon.sources.counting.workers import in_order
from driftmon.sources.names import ColumnNames, merge_headers
from driftmon.sources.samples import column_sample, join_pieces, thinned
from driftmon.values.arrow import decoded, from_numpy

# A sample comes from this many parts, or from as few as `_FEWEST_PARTS` where they hold `_ENOUGH_VALUES`.
_ENOUGH_PARTS = 64
_FEWEST_PARTS = 5
_ENOUGH_VALUES = 20_000_000
_MOST_PREVIEWED_TABLES = 64
# Describing fewer is mostly Python's own work, which threads only slow down.
_FEW_ROWS = 10_000
_GOLDEN_RATIO = (1 + math.sqrt(5)) / 2


class _Drawn(NamedTuple):
    windows: Ints
    # Only those that the part has.
    columns: dict[Column, pa.Array]


def sample_indexed(
    tables: Sequence[InputTable], columns: Sequence[Column], windows: Collection[int] | None, deadline: Deadline
) -> Sample:
    """Return a sample of tables that have been indexed, spread evenly over their rows or those of `windows`."""
    wanted = None if windows is None else frozenset(windows)
    if wanted is None:
        tables = _spread_parts(tables, columns)
        rows = sum(extent.rows for table in tables for extent in table.contents.extents)
    else:
        tables = tables_in_windows(tables, wanted)
        rows = sum(number for table in tables for start, number in table.contents.windows.items() if start in wanted)

    def draw(task: tuple[int, TablePart]) -> _Drawn:
        found, _ = rows_in_scope(task[1])
        return _draw(found if wanted is None else found.within(wanted), rows, columns, seed=task[0])

    parts = chain.from_iterable(for_each(lambda table: table.open_parts(columns), tables, deadline))
    drawn = in_order(
        draw, enumerate(parts), deadline, lambda task: task[1].table.is_small and not task[1].table.is_remote
    )
    return _gather(list(drawn), columns, deadline)


def sample_previews(tables: Sequence[InputTable], columns: Sequence[Column], deadline: Deadline) -> Sample:
    """Return a sample of tables that have not been indexed, in a time that does not depend on their size."""
    by_table: dict[int, list[Rows]] = {}
    codebook: Codebook = {}
    rows = 0
    for place in islice(_spread(len(tables)), _MOST_PREVIEWED_TABLES):
        table = OpenTable(tables[place], columns)
        # The last table comes first, and has the last word.
        codebook = {**table.codebook, **codebook}
        previewed = list(table.preview())
        # Several tables share the parts that one would get.
        chosen = sorted(islice(_spread(len(previewed)), max(_ENOUGH_PARTS // len(tables), 1)))
        by_table[place] = [each for each, _ in in_order(rows_in_scope, [previewed[each] for each in chosen], deadline)]
        rows += sum(map(len, by_table[place]))
        if _is_enough(len(by_table), rows, columns):
            break
    found = [each for place in sorted(by_table) for each in by_table[place]]
    drawn = in_order(lambda task: _draw(task[1], rows, columns, seed=task[0]), enumerate(found), deadline)
    return replace(_gather(list(drawn), columns, deadline), codebook=codebook)


def preview_columns(tables: Sequence[InputTable], deadline: Deadline) -> list[str]:
    """Return the columns of a few of the tables, the last one's first and by its names."""
    few = [tables[place] for place in islice(_spread(len(tables)), _MOST_PREVIEWED_TABLES // 4)]
    headers = list(for_each(lambda table: OpenTable(table).columns, few, deadline))
    return merge_headers([*headers, *headers[:1]])


def _spread(count: int) -> Iterator[int]:
    """Yield each of `range(count)` once, the ends first, so that any first few are spread over it, in no rhythm."""
    inner = max(count - 2, 0)
    ranks = np.argsort(np.argsort(np.arange(inner) * _GOLDEN_RATIO % 1, kind="stable"))
    from_the_middle = (ranks + inner // 2) % max(inner, 1) + 1
    return iter([count - 1, 0, *from_the_middle.tolist()][:count])


def _is_enough(parts: int, rows: int, columns: Sequence[Column]) -> bool:
    costly = rows * len(columns) >= _ENOUGH_VALUES
    return rows >= SAMPLE_ROWS and parts >= (_FEWEST_PARTS if costly else _ENOUGH_PARTS)


def _spread_parts(tables: Sequence[InputTable], columns: Sequence[Column]) -> list[InputTable]:
    """Return the tables with only as many of their parts as a sample needs."""
    extents = [(place, extent) for place, table in enumerate(tables) for extent in table.contents.extents]
    chosen: defaultdict[int, list[Extent]] = defaultdict(list)
    unseen = set(columns)
    headers = set()
    parts = 0
    rows = 0
    for place, extent in (extents[each] for each in _spread(len(extents))):
        # A question that only a few files ask must be in the sample too.
        header = tuple(tables[place].contents.columns)
        brought = set() if header in headers else set(filter(ColumnNames(header).find, unseen))
        headers.add(header)
        if brought or not _is_enough(parts, rows, columns):
            chosen[place].append(extent)
            unseen = unseen - brought
            parts = parts + 1
            rows = rows + extent.rows
        elif not unseen:
            break
    return [tables[place].with_extents(chosen[place]) for place in sorted(chosen)]


def _draw(rows: Rows, all_rows: int, columns: Iterable[Column], seed: int) -> _Drawn:
    """Draw the part's share of a sample from `all_rows`, rounded up."""
    rows = rows.at(_pick(math.ceil(len(rows) * SAMPLE_ROWS / max(all_rows, 1)), len(rows), seed))
    has = rows.origin.has
    sampled = min(all_rows, SAMPLE_ROWS)
    found = {column: thinned(decoded(rows.column(column)), sampled) for column in columns if len(rows) and has(column)}
    return _Drawn(rows.starts[rows.windows], found)


def _pick(most: int, among: int, seed: int) -> Ints:
    if among <= most:
        return np.arange(among)
    return np.sort(np.random.default_rng(seed).choice(among, most, replace=False))


def _gather(drawn: Sequence[_Drawn], columns: Sequence[Column], deadline: Deadline) -> Sample:
    windows = np.concatenate([np.zeros(0, dtype=np.int64), *(each.windows for each in drawn)])
    kept = _pick(SAMPLE_ROWS, len(windows), seed=0)
    present = [column for column in dict.fromkeys(columns) if any(column in each.columns for each in drawn)]

    def describe(column: Column) -> ColumnSample:
        pieces = [each.columns.pop(column, pa.nulls(len(each.windows))) for each in drawn]
        return column_sample(join_pieces(pieces).take(from_numpy(kept)))

    described = in_order(describe, present, deadline, lambda _: len(kept) < _FEW_ROWS)
    return Sample({column[0]: each for column, each in zip(present, described, strict=True)}, windows[kept])
