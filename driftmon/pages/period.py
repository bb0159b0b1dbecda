"""The time that a page is asked to show, and the windows of a monitor that it comes to."""

from dataclasses import dataclass, replace
from datetime import datetime

from driftmon import queries
from driftmon.queries import MonitorStatus, Selection
from driftmon.results import Window
from driftmon.store import Store
from driftmon.windows import to_instant, to_moment

USUAL_WINDOWS = 30
# More would be narrower than a pixel.
MOST_WINDOWS = 1000


@dataclass(frozen=True)
class Period:
    """A range of windows for the charts, and one window to show in full. Moments are in each monitor's zone."""

    # A moment in the window to show. Without one, the current window, or else the last within the dates.
    window: datetime | None = None
    length: int = USUAL_WINDOWS
    # Dates that overrule `length`: from the window that holds `since`, to the last that starts before `until`.
    since: datetime | None = None
    until: datetime | None = None


@dataclass(frozen=True)
class ShownWindows:
    """A monitor's windows in a period, oldest first, with the one that is chosen and its neighbours."""

    windows: list[Window]
    chosen: Window
    earlier: Window | None
    later: Window | None
    current: Window
    # Whether no window with rows lies at the time asked for, so that the nearest stands in.
    is_nearest: bool

    @property
    def is_current(self) -> bool:
        """Whether the chosen window is the one that stands for now."""
        return self.chosen.start == self.current.start


def shown_windows(store: Store, status: MonitorStatus, period: Period, most: int = MOST_WINDOWS) -> ShownWindows | None:
    """Return at most `most` windows of a monitor, or None while it has no rows."""
    if not (status.contents and status.window):
        return None
    every = Selection([status.monitor])
    has_dates = bool(period.since or period.until)
    length = most if period.since else min(period.length, most)
    dated = (
        queries.windows(store, replace(every, since=period.since, until=period.until, last=length)) if has_dates else []
    )
    if period.window:
        instant = to_instant(period.window, status.contents.zone)
    elif dated and status.window not in dated:
        instant = dated[-1].start
    elif not dated and (date := period.until or period.since):
        instant = to_instant(date, status.contents.zone)
    else:
        instant = status.window.start
    length = max(len(dated), min(period.length, most))
    before = queries.windows(store, replace(every, until=to_moment(instant + 1), last=length + 1))
    after = queries.windows(
        store, replace(every, since=to_moment(before[-1].end) if before else None, first=length + 1)
    )
    if not before:
        before.append(after.pop(0))
    chosen = before[-1]
    # The charts end with the newest window, unless the chosen one is too far back for that.
    following = after if len(after) < length else after[: max(length // 2, length - len(before))]
    return ShownWindows(
        windows=dated if chosen in dated else (before + following)[-length:],
        chosen=chosen,
        earlier=before[-2] if len(before) > 1 else None,
        later=after[0] if after else None,
        current=status.window,
        is_nearest=not chosen.start <= instant < chosen.end,
    )
