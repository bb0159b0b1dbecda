"""Which windows a window is compared with. A baseline only chooses; it never sees a histogram."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import dropwhile
from statistics import median_high
from typing import NamedTuple

from driftmon.config import Baseline, First, Rolling, Seasonal, Span
from driftmon.windows import Calendar, to_instant

# `usual` learns from so many recent windows, and a segment with gaps looks so much further back for a moving baseline.
RECENT = 28
_ROLLING_STARTS_AT = 8
# A baseline source's windows are shifted this far into the past, so that they clash with none of the monitor's.
REFERENCE_SHIFT = 2**40


@dataclass(frozen=True)
class Timeline:
    """A monitor's windows with rows, by start, oldest first."""

    calendar: Calendar
    rows: Mapping[int, int]
    # The numbers of the segments with rows.
    segments: Mapping[int, Collection[int]]
    provisional: Collection[int] = ()

    @cached_property
    def windows(self) -> list[int]:
        return list(self.rows)

    def before(self, instant: int, most: int) -> list[int]:
        end = bisect_left(self.windows, instant)
        return self.windows[max(0, end - most) : end]


class Choice(NamedTuple):
    """A segment's baseline is the last `most` of `windows` in which it has rows, or its own `pins`."""

    windows: Sequence[int] = ()
    most: int | None = None
    pins: Mapping[int, Sequence[int]] | None = None
    # Overrules the others for every segment with rows in it.
    accepted: int | None = None

    def candidates(self) -> set[int]:
        pinned = (window for windows in (self.pins or {}).values() for window in windows)
        return {*self.windows, *pinned, *([] if self.accepted is None else [self.accepted])}

    def members(self, window: int, segment: int, filled: Collection[int]) -> list[int] | None:
        """None while the segment's own first windows are still being gathered."""
        if self.accepted is not None and self.accepted in filled:
            return [self.accepted]
        windows = self.windows if self.pins is None else self.pins.get(segment)
        if windows is None or (self.pins is not None and window <= windows[-1]):
            return None
        return [each for each in windows if each in filled][-(self.most or 0) :]


@dataclass(frozen=True)
class Chooser:
    """Chooses one feature's baseline. Without a `baseline`, it is a stated distribution."""

    baseline: Baseline | None
    timeline: Timeline
    # The windows that were accepted as the new normal, ascending.
    accepted: Sequence[int] = ()
    pins: Mapping[int, Sequence[int]] = field(default_factory=dict)
    reference: Sequence[int] = ()

    def choose(self, window: int, as_of: int) -> Choice | None:
        """The baseline as it stood at `as_of`, which only a hold makes earlier than the window; None if none yet."""
        baseline, timeline = self.baseline, self.timeline
        accepted = self._accepted_before(window)
        if isinstance(baseline, Rolling | Seasonal):
            choice = self._moving(baseline, window, as_of)
            if accepted is None:
                return choice
            return (
                Choice([each for each in choice.windows if each >= accepted] or [accepted], choice.most)
                if choice
                else None
            )
        if isinstance(baseline, First):
            return (
                Choice(pins=self.pins, accepted=accepted)
                if len(timeline.before(window, baseline.first)) == baseline.first
                else None
            )
        if isinstance(baseline, Span):
            return Choice(self._span, accepted=accepted) if window > span_of(baseline, timeline.calendar)[1] else None
        return Choice(self.reference, accepted=accepted)

    @property
    def moves(self) -> bool:
        return isinstance(self.baseline, Rolling | Seasonal)

    def stands_in(self, window: int) -> bool:
        """Whether a seasonal baseline has only an accepted window to offer, such as a Monday for a Sunday."""
        accepted, earlier = self._accepted_before(window), self.season_before(window)
        return accepted is not None and earlier is not None and earlier < accepted

    def _accepted_before(self, window: int) -> int | None:
        place = bisect_left(self.accepted, window)
        return self.accepted[place - 1] if place else None

    def earliest_moving(self, window: int, segment: int) -> int | None:
        """How far back a segment's moving baseline reaches; None for one that stands still."""
        choice = self.choose(window, window) if self.moves else None
        if choice is None:
            return None
        filled = {each for each in choice.windows if segment in self.timeline.segments.get(each, ())}
        return min(choice.members(window, segment, filled) or choice.windows, default=None)

    def season_before(self, window: int) -> int | None:
        seasonal = self.baseline
        return (
            self.timeline.calendar.seasons_before(window, seasonal.seasonal, 1)
            if isinstance(seasonal, Seasonal)
            else None
        )

    def _moving(self, baseline: Rolling | Seasonal, window: int, as_of: int) -> Choice | None:
        timeline = self.timeline
        if isinstance(baseline, Rolling):
            earlier = timeline.before(as_of, baseline.rolling + RECENT)
            return (
                Choice(earlier, baseline.rolling) if len(earlier) >= min(baseline.rolling, _ROLLING_STARTS_AT) else None
            )
        slots: list[int] = []
        seasons = max(1, (window - as_of) // Calendar(baseline.seasonal).length)
        while len(slots) < baseline.periods:
            if (slot := timeline.calendar.seasons_before(window, baseline.seasonal, seasons)) < timeline.windows[0]:
                break
            slots += [slot] if slot < as_of else []
            seasons += 1
        return Choice(slots[::-1]) if slots else None

    @cached_property
    def _span(self) -> list[int]:
        assert isinstance(self.baseline, Span)
        windows, (first, last) = self.timeline.windows, span_of(self.baseline, self.timeline.calendar)
        return windows[bisect_left(windows, first) : bisect_right(windows, last)]


def span_of(span: Span, calendar: Calendar) -> tuple[int, int]:
    """The starts of its first and last windows."""
    first, last = (calendar.start_of(to_instant(moment, calendar.zone)) for moment in (span.from_, span.to))
    return first, last


def skip_sparse_start(rows: Mapping[int, float]) -> list[int]:
    """The windows from the first that has at least a tenth of the usual rows."""
    # Mistyped dates leave many windows of a row or two, which say nothing of the usual size.
    usual = median_high([size for size in rows.values() if size > 2][:RECENT] or [0])
    return list(dropwhile(lambda window: rows[window] < usual / 10, rows))
