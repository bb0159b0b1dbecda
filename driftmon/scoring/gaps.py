"""Finding the windows that a source skipped: it has rows before and after them, and usually has rows at such times."""

from collections.abc import Container, Iterator, Sequence
from itertools import islice, pairwise

from driftmon.scoring.baselines import RECENT
from driftmon.windows import DAY, Calendar

_SEASONS = 4
# A source with so many gaps in its last so many windows skips some as a matter of course, as for public holidays.
_HABITUAL_GAPS = 2
_WINDOWS_REMEMBERED = 100


def skipped_windows(calendar: Calendar, filled: Sequence[int]) -> list[int]:
    """Return the empty windows between these filled ones in which rows were due. Of a long gap, only the first."""
    has_rows = set(filled)
    skipped = []
    gap_places: list[int] = []
    for place, (earlier, later) in enumerate(pairwise(filled)):
        empty = islice(_windows_between(calendar, earlier, later), RECENT)
        due = [window for window in empty if _usually_has_rows(calendar, window, has_rows, since=filled[0])]
        if not due:
            continue
        lately = sum(place - each <= _WINDOWS_REMEMBERED for each in gap_places[-_HABITUAL_GAPS:])
        if lately < _HABITUAL_GAPS:
            skipped += due
        gap_places.append(place)
    return skipped


def _windows_between(calendar: Calendar, earlier: int, later: int) -> Iterator[int]:
    window = calendar.end_of(earlier)
    while window < later:
        yield window
        window = calendar.end_of(window)


def _usually_has_rows(calendar: Calendar, window: int, has_rows: Container[int], since: int) -> bool:
    """Return whether the same window had rows in most of the last weeks or, for windows over a day, years."""
    season = "week" if calendar.length <= DAY else "year"
    alike = (calendar.seasons_before(window, season, seasons) for seasons in range(1, _SEASONS + 1))
    had_rows = [each in has_rows for each in alike if each >= since]
    if not had_rows:
        # A first weekend may be empty by design, but a year is too long to wait.
        return season == "year"
    return 2 * sum(had_rows) > len(had_rows)
