"""What a table holds, and the index of several tables. It imports neither NumPy nor pyarrow."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import reduce
from hashlib import blake2b
from itertools import chain
from typing import NamedTuple

from driftmon.errors import SourceError
from driftmon.histograms.codebook import Codebook
from driftmon.sources.arrivals import MOST_SEGMENTS, Arrival, in_order_of_arrival
from driftmon.sources.base import Schema, Scope, SourceIndex, WindowContents
from driftmon.sources.names import find_column, no_such_column
from driftmon.windows import to_iso

# Above this a weight or count is a placeholder, and the sum of its squares might not be finite.
HEAVIEST = 1e100

# Unreadable times are a fault from so many rows and so large a share on.
_FEWEST_UNREADABLE = 10
_MOST_UNREADABLE_SHARE = 0.05
_RECENT_WINDOWS = 3
# Enough for a change of columns in the last four weeks of days to be found, and for the day before it.
_SCHEMAS_KEPT = 29
# By a table's columns, the `segment_by` columns that are not among them.
_Lacking = Mapping[tuple[str, ...], Collection[str]]


class Extent(NamedTuple):
    """The first and last window of a part, and its rows in scope."""

    part: int
    first: int
    last: int
    rows: int


class SetAside(NamedTuple):
    """Rows that were set aside for one reason."""

    rows: int = 0
    # As a message shows it; empty while all those seen were missing values.
    example: str = ""

    def plus(self, other: "SetAside") -> "SetAside":
        """Return both counts together, with the first example."""
        return SetAside(self.rows + other.rows, self.example or other.example)

    def describe(self, reason: str) -> list[str]:
        """Return the sentence that tells of the rows, or nothing if there are none."""
        rows = "1 row" if self.rows == 1 else f"{self.rows:,} rows"
        return [f"Set aside {rows} whose {reason}, such as {self.example or 'an empty one'}."] if self.rows else []


def describe_bad_weights(found: Iterable[tuple[str, SetAside]]) -> list[str]:
    """Return a sentence for each column of weights or counts that had unusable rows."""
    by_column: defaultdict[str, SetAside] = defaultdict(SetAside)
    for name, unusable in found:
        by_column[name] = by_column[name].plus(unusable)
    sentences = []
    for name, set_aside in by_column.items():
        sentences += set_aside.describe(f"{name!r} is negative or not a number")
    return sentences


@dataclass(frozen=True)
class TableContents:
    """The columns, windows and segments of a table or of one of its parts."""

    columns: Sequence[str] = ()
    # Rows in scope, by the start of their window.
    windows: Mapping[int, int] = field(default_factory=dict)
    # Only of parts with rows in scope.
    extents: Sequence[Extent] = ()
    arrivals: Sequence[Arrival] = ()
    # Rows that `where` keeps and whose time can be read, in scope or not.
    timed: int = 0
    unreadable: SetAside = field(default_factory=SetAside)
    future_rows: int = 0
    nearest_future: int | None = None
    codebook: Codebook = field(default_factory=dict)
    # What its columns are declared to hold, if its format says so.
    types: Schema = field(default_factory=dict)

    @staticmethod
    def of_parts(columns: Sequence[str], parts: Sequence["TableContents"]) -> "TableContents":
        """Return the contents of several parts together."""
        windows: Counter[int] = Counter()
        unreadable = SetAside()
        for part in parts:
            windows.update(part.windows)
            unreadable = unreadable.plus(part.unreadable)
        return TableContents(
            columns,
            windows,
            [extent for part in parts for extent in part.extents],
            # With some to spare, since those that arrive together are ranked by their rows in all tables.
            in_order_of_arrival((arrival for part in parts for arrival in part.arrivals), 3 * MOST_SEGMENTS),
            sum(part.timed for part in parts),
            unreadable,
            sum(part.future_rows for part in parts),
            min((part.nearest_future for part in parts if part.nearest_future is not None), default=None),
        )


class IndexedTable(NamedTuple):
    """A table's contents, with the version of the table that they were found in."""

    name: str
    # Differs whenever the table may hold other rows.
    version: str
    contents: TableContents
    # When it was saved, if that is known.
    saved: int | None = None


def oldest_first(tables: Iterable[TableContents]) -> list[TableContents]:
    """Return tables by their newest window, since the names of files need not sort by their dates."""
    return sorted(tables, key=lambda contents: max(contents.windows, default=-math.inf))


def index_of(tables: Sequence[IndexedTable], scope: Scope, place: str, warnings: Sequence[str] = ()) -> SourceIndex:
    """Return the index of several tables. Raises if none has a segment's column, or a time that can be read."""
    contents = [table.contents for table in tables]
    headers = dict.fromkeys(tuple(each.columns) for each in contents)
    whole = TableContents.of_parts(list(dict.fromkeys(chain.from_iterable(headers))), contents)
    lacking = {header: {name for name in scope.segment_by if not find_column([name], header)} for header in headers}
    for name in scope.segment_by:
        if whole.columns and all(name in names for names in lacking.values()):
            raise SourceError(no_such_column(name, whole.columns, place))
    if whole.unreadable.rows and not whole.timed:
        raise no_readable_time(place, scope, whole.unreadable)
    holders = defaultdict(list)
    for table in tables:
        for start in table.contents.windows:
            holders[start].append(table)
    windows = {start: _window_contents(whole.windows[start], holders[start], lacking) for start in sorted(holders)}
    future = SetAside(whole.future_rows, to_iso(whole.nearest_future or 0))
    set_aside = [*describe_bad_times(scope, whole.unreadable, future), *warnings]
    segments = [arrival.key for arrival in whole.arrivals[:MOST_SEGMENTS]]
    codebooks = [each.codebook for each in reversed(oldest_first(contents)) if each.codebook]
    faults = [*_unreadable_in(tables, sorted(windows), scope, place), *_lacking_in_newest(holders, lacking)]
    schemas = {start: _schema_of(holders[start]) for start in list(windows)[-_SCHEMAS_KEPT:]}
    newest = schemas[max(schemas)] if schemas else {}
    return SourceIndex(windows, min(windows, default=None), segments, set_aside, codebooks, faults, newest, schemas)


def too_many_unreadable(place: str, scope: Scope, unreadable: SetAside, readable: int) -> list[str]:
    """Return a sentence if so many rows have no readable time that those counted may not stand for them."""
    rows = unreadable.rows + readable
    if unreadable.rows < max(_FEWEST_UNREADABLE, _MOST_UNREADABLE_SHARE * rows):
        return []
    return [
        f"{unreadable.rows:,} of {rows:,} rows in {place} were not checked, since their {scope.time!r} cannot be read "
        f"as a time, such as {unreadable.example or 'an empty one'}. Mend them, set `time_format`, or leave them out."
    ]


def describe_bad_times(scope: Scope, unreadable: SetAside, future: SetAside) -> list[str]:
    """Return a sentence for the rows whose time cannot be read, and one for those in the future."""
    name = scope.time
    return [
        *unreadable.describe(f"{name!r} cannot be read as a time"),
        *future.describe(f"{name!r} lies in the future"),
    ]


def no_row_kept(place: str) -> str:
    """Return the sentence for a `where` that keeps no row."""
    return f"`where` keeps no row of {place}. Its values must be written as they are in the data."


def no_readable_time(place: str, scope: Scope, unreadable: SetAside) -> SourceError:
    """Return the error for a time column of which nothing can be read."""
    seen = f"such as {unreadable.example}" if unreadable.example else "since all are empty"
    return SourceError(
        f"No value of {scope.time!r} in {place} can be read as a time, {seen}. Check `time`, or set `time_format`."
    )


def _schema_of(tables: Sequence[IndexedTable]) -> Schema:
    """Return the columns that any of these tables has, each with the type that the last to declare one gives it."""
    headers = dict.fromkeys(tuple(table.contents.columns) for table in tables)
    types: Schema = {}
    for table in tables:
        types |= table.contents.types
    return {name: types.get(name, "") for name in chain.from_iterable(headers)}


def _window_contents(rows: int, tables: Sequence[IndexedTable], lacking: _Lacking) -> WindowContents:
    versions = ascii([rows, [(table.name, table.version) for table in tables]])
    return WindowContents(
        rows,
        stamp=blake2b(versions.encode(), digest_size=12).hexdigest(),
        files=frozenset(table.name for table in tables),
        saved=max(table.saved or 0 for table in tables) or None,
        lacking=frozenset(name for table in tables for name in lacking[tuple(table.contents.columns)]),
    )


def _unreadable_in(tables: Sequence[IndexedTable], windows: Sequence[int], scope: Scope, place: str) -> list[str]:
    """Tell of many unreadable times in all tables together, or else in one that is recent or has no other times."""
    unreadable = reduce(SetAside.plus, (table.contents.unreadable for table in tables), SetAside())
    if faults := too_many_unreadable(place, scope, unreadable, sum(table.contents.timed for table in tables)):
        return faults
    recent = set(windows[-_RECENT_WINDOWS:])
    for table in reversed(tables):
        contents = table.contents
        is_current = not contents.timed or not recent.isdisjoint(contents.windows)
        if is_current and (faults := too_many_unreadable(table.name, scope, contents.unreadable, contents.timed)):
            return faults
    return []


def _lacking_in_newest(holders: Mapping[int, Sequence[IndexedTable]], lacking: _Lacking) -> list[str]:
    """Tell of a `segment_by` column that a table of the newest window lacks."""
    for table in holders[max(holders)] if holders else ():
        for name in sorted(lacking[tuple(table.contents.columns)]):
            return [f"Segments cannot be checked. {no_such_column(name, table.contents.columns, table.name)}"]
    return []
