"""The rows of a part that are in scope, and the window of each."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

import numpy as np
import pyarrow as pa

from driftmon.arrays import Flags, Ints
from driftmon.privacy import HIDDEN_LABEL, is_private
from driftmon.sources.base import WHOLE, Column
from driftmon.sources.counting.cells import Binner
from driftmon.sources.counting.contents import SetAside, TableContents
from driftmon.sources.counting.tables import InputTable, TablePart
from driftmon.sources.sums import renumber
from driftmon.values.arrow import from_numpy, is_null
from driftmon.values.labels import Coded, encode, labels_of, matches
from driftmon.values.times import read_times
from driftmon.windows import DAY, EARLIEST, Calendar

_LONGEST_EXAMPLE = 60


class Origin(Protocol):
    """A part of a table, or several small tables that were gathered."""

    @property
    def table(self) -> InputTable:
        """The table, or the first of those gathered."""

    def has(self, column: Column) -> bool:
        """Tell whether it has the column."""

    def column(self, column: Column) -> pa.Array:
        """Return the column, or missing values if it lacks the column."""


@dataclass(frozen=True, eq=False)
class Rows:
    """Some rows of an origin, each with its window."""

    origin: Origin
    # Their places in the origin; None for all of it.
    places: Ints | None
    # Row `i` lies in the window `starts[windows[i]]`. Starts ascend, and some may have no rows.
    starts: Ints
    windows: Ints

    def __len__(self) -> int:
        return len(self.windows)

    def column(self, column: Column) -> pa.Array:
        """Return these rows' values in a column."""
        whole = self.origin.column(column)
        return whole if self.places is None else whole.take(from_numpy(self.places))

    def segment_columns(self) -> list[Coded]:
        """Return the `segment_by` columns, encoded."""
        return [encode(self.column((name,))) for name in self.origin.table.scope.segment_by]

    @cached_property
    def by_window(self) -> Ints:
        """The number of rows in each of `starts`."""
        return np.bincount(self.windows, minlength=len(self.starts)) if len(self.starts) > 1 else np.array([len(self)])

    def at(self, places: Ints) -> "Rows":
        """Return the rows at these places."""
        return replace(
            self, places=places if self.places is None else self.places[places], windows=self.windows[places]
        )

    def keeping(self, flags: Flags) -> "Rows":
        """Return the flagged rows."""
        return self if flags.all() else self.at(np.flatnonzero(flags))

    def in_windows(self, starts: Collection[int]) -> Flags | None:
        """Flag the rows that lie in these windows, or return None if all do."""
        wanted = np.array([start in starts for start in self.starts.tolist()])
        return None if wanted[self.by_window > 0].all() else wanted.take(self.windows)

    def within(self, starts: Collection[int]) -> "Rows":
        """Return the rows that lie in these windows."""
        flags = self.in_windows(starts)
        return self if flags is None else self.keeping(flags)

    def unusable(self, name: str, flags: Flags) -> SetAside:
        """Describe the flagged rows by their values in a column."""
        flagged = self.keeping(flags).column((name,))
        examples = labels_of(flagged.filter(from_numpy(~is_null(flagged)))[:100]).drop_null()
        place = self.origin.table.place
        if not len(examples):
            return SetAside(len(flagged))
        example = examples[0].as_py()
        shown = HIDDEN_LABEL if is_private(example) else repr(example[:_LONGEST_EXAMPLE])
        return SetAside(len(flagged), f"{shown} in {place}")


def rows_in_scope(part: TablePart) -> tuple[Rows, TableContents]:
    """Return the part's rows that `where` and their times keep, and an account of times that were of no use."""
    table = part.table
    known = part.only_window
    in_first = np.broadcast_to(np.int64(0), part.rows)
    rows = Rows(part, None, np.array([WHOLE if known is None else known]), in_first)
    if known is not None:
        return rows, TableContents()
    for name, wanted in table.where.items():
        rows = rows.keeping(matches(rows.column((name,)), wanted))
    scope = table.scope
    report = TableContents()
    if scope.time is None or scope.calendar is None or table.form is None or not len(rows):
        return rows, report
    instants, readable = read_times(rows.column((scope.time,)), table.form, scope.calendar.zone)
    earliest = EARLIEST if scope.start is None else scope.start
    first = int(instants.min())
    last = int(instants.max())
    if readable is None and earliest <= first and last <= scope.horizon:
        report = TableContents(timed=len(rows))
    else:
        readable = np.ones(len(rows), dtype=np.bool_) if readable is None else readable
        future = instants[readable & (instants > scope.horizon)]
        report = TableContents(
            timed=int(readable.sum()),
            unreadable=SetAside() if readable.all() else rows.unusable(scope.time, ~readable),
            future_rows=len(future),
            nearest_future=int(future.min()) if len(future) else None,
        )
        kept = readable & (instants >= earliest) & (instants <= scope.horizon)
        rows = rows.keeping(kept)
        instants = instants[kept]
        first = int(instants.min(initial=last))
        last = int(instants.max(initial=first))
    if len(rows):
        rows = _placed(rows, instants, first, last, scope.calendar)
    return rows, report


def _placed(rows: Rows, instants: Ints, first: int, last: int, calendar: Calendar) -> Rows:
    """Return the rows with their windows. `first` and `last` are the extremes of `instants`."""
    if last < calendar.end_of(first):
        return replace(rows, starts=np.array([calendar.start_of(first)]))
    if last - first < 30 * DAY:
        starts = calendar.bounds(np.array([first, last]))
    else:
        days, _ = renumber(instants // DAY - first // DAY, last // DAY - first // DAY + 1)
        starts = calendar.bounds((days + first // DAY) * DAY)
    windows = Binner(starts[1:].astype(np.float64), 0).cells_of(instants)
    return replace(rows, starts=starts, windows=windows.astype(np.int64))
