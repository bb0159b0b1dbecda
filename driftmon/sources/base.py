"""What every source does: index its windows, give a sample, and count."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol

from driftmon.deadline import Deadline
from driftmon.windows import Calendar

if TYPE_CHECKING:
    from driftmon.histograms.codebook import Codebook
    from driftmon.histograms.grids import Grid
    from driftmon.histograms.samples import Sample
    from driftmon.histograms.snapshots import Snapshot

# The one window of a source that is read without `time`.
WHOLE = 0
# A column's name, then its former names: each file is read by the first that it has.
Column = tuple[str, ...]
# A label for each `segment_by` column; `MISSING_LABEL` for a missing value.
SegmentKey = tuple[str, ...]
# By column, what it is declared to hold: "numbers", "text", "times" or "lists"; or "" where that is not declared.
Schema = dict[str, str]


@dataclass(frozen=True)
class Scope:
    """Which rows a monitor reads, and how they are grouped and weighed."""

    time: str | None = None
    time_format: str | None = None
    # Set exactly when `time` is.
    calendar: Calendar | None = None
    segment_by: tuple[str, ...] = ()
    weight: str | None = None
    count: str | None = None
    # Rows before this instant are ignored.
    start: int | None = None
    # Rows after this instant are set aside.
    horizon: int = 2**37


class Notes(Protocol):
    """What a source remembers between runs, as JSON values: its files, or the form of its times."""

    def read(self) -> Mapping[str, Any]:
        """Return every note, by its name."""

    def write(self, changes: Mapping[str, Any]) -> None:
        """Store the changes at once, so that a kill or timeout keeps them. None removes a note."""


class MemoryNotes:
    """Notes for a source that is read once, with no store."""

    def __init__(self) -> None:
        self._notes: dict[str, Any] = {}

    def read(self) -> Mapping[str, Any]:
        """Return every note, by its name."""
        return self._notes

    def write(self, changes: Mapping[str, Any]) -> None:
        """Apply the changes. None removes a note."""
        self._notes = {key: value for key, value in {**self._notes, **changes}.items() if value is not None}


@dataclass(frozen=True)
class WindowContents:
    """What a source holds for one window."""

    # Rows as stored, whatever `count` and `weight` say.
    rows: int
    # Differs from an earlier index's whenever the window must be counted again.
    stamp: str
    # The files with rows in the window, by names that a move of their folder does not change.
    files: frozenset[str] = frozenset()
    # When the latest of those files was saved, if that is known.
    saved: int | None = None
    # The `segment_by` columns that one of those files lacks.
    lacking: frozenset[str] = frozenset()


@dataclass(frozen=True)
class SourceIndex:
    """What a source holds now: its windows and its segments."""

    # By start; only those with rows.
    windows: dict[int, WindowContents]
    # The oldest window that the source has rows in, even if that is before `since`.
    oldest: int | None
    # The first `MOST_SEGMENTS` combinations by the window they first appear in, and within it the largest first.
    segments: Sequence[SegmentKey] = ()
    # A sentence for each kind of row that was set aside, with their number and an example.
    set_aside: Sequence[str] = ()
    # Those of the files that have one, the newest first.
    codebooks: Sequence[Codebook] = ()
    # A sentence for each reason why many of its rows cannot be checked. The monitor fails while there is one.
    faults: Sequence[str] = ()
    # The columns of the newest window.
    schema: Schema = field(default_factory=dict)
    # Those of the last few windows, oldest first, where windows can differ in their columns.
    recent_schemas: Mapping[int, Schema] = field(default_factory=dict)


@dataclass(frozen=True)
class Recheck:
    """What a monitor has counted, by which a source without file times can tell cheaply what has changed."""

    # The features' columns. None for all.
    columns: Sequence[Column] | None
    # How many seconds before the newest window the next `since` will be.
    lookback: int
    # By start, the rows that the source had in each stored window when it was last looked at.
    stored_rows: Mapping[int, int]
    # Windows before this instant are not wanted.
    earliest: int | None = None
    # Recent windows that had too few rows by the row alert's forecast. The rest of their load may yet come.
    short: Collection[int] = ()


@dataclass(frozen=True)
class CountRequest:
    """One feature to count, on one grid, in some windows. A feature may have several, over different windows."""

    feature: str
    columns: tuple[Column, ...]
    grid: Grid
    windows: frozenset[int]


@dataclass
class Counts:
    """The snapshots that a source counted, and what it could not count."""

    # By feature and window. Absent where none of a window's files has the feature's columns; empty where no row counts.
    snapshots: dict[tuple[str, int], Snapshot] = field(default_factory=dict)
    # By feature, why it could not be counted. A column that is merely absent is not an error here.
    errors: dict[str, str] = field(default_factory=dict)
    # A sentence for each column, on rows whose weight or count is negative or unreadable.
    set_aside: list[str] = field(default_factory=list)


class Source(Protocol):
    """A reader of rows, made for one run. Every method heeds the deadline, and fails with a `SourceError`."""

    deadline: Deadline

    def columns(self) -> list[str]:
        """Return the names of all columns, a struct's fields as `a.b`. Before `index`, only a few files are asked."""

    def index(
        self, since: int | None = None, recheck: Recheck | None = None, also: Collection[int] = ()
    ) -> SourceIndex:
        """Return what the source holds now. Windows before `since`, but for `also`, may be left out to save work.

        Its `segments` may be found only when they are first used, so use them before closing the source.
        """

    def sample(self, columns: Sequence[Column], windows: Collection[int] | None = None) -> Sample:
        """Return up to `SAMPLE_ROWS` rows in scope, from all over the source or from these windows.

        The same rows give the same sample. Its columns go by their first names. `windows` needs `index` first.
        """

    def count(self, requests: Sequence[CountRequest], segments: Sequence[SegmentKey]) -> Counts:
        """Count the requested features, after a call of `index`.

        `segments[i]` has the number `FIRST_NAMED + i`, and other combinations are `POOLED`.
        """

    def close(self) -> None:
        """Release the source's files or connection."""


@dataclass(frozen=True)
class SourceWindows:
    """Some windows of a source that has been indexed."""

    source: Source
    windows: frozenset[int]
    # False for a baseline source that lacks the segment columns, and so stands for every segment.
    has_segments: bool = True
