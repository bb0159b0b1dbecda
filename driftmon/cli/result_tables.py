"""Results as a table."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from driftmon.cli.tables import Row, table
from driftmon.cli.terminal import Part, Styled

if TYPE_CHECKING:
    from driftmon.results import Result, Window

# The most pressing first.
STYLES = {"drift": "bold red", "error": "magenta", "inconclusive": "yellow", "no_data": "dim", "ok": "green"}
HEADINGS = ["window", "feature", "segment", "status", ">score", ">threshold", ">rows"]
_RANKS = {status: rank for rank, status in enumerate(STYLES)}


def figure(score: float | None) -> str:
    """Return a score to four decimals or, from 1 up, four digits."""
    if score is None:
        return "-"
    return f"{score:z.4f}" if score < 1 else f"{score:#.4g}"


def window_name(window: Window) -> str:
    """Return a window's name, with its planned event and whether it is provisional."""
    marks = [mark for mark in (window.event, "provisional" if window.provisional else None) if mark]
    return f"{window.name} ({', '.join(marks)})" if marks else window.name


def span(results: Sequence[Result]) -> str:
    """Return the windows from the first result's to the last's, in words."""
    return span_of([result.window for result in (results[0], results[-1]) if result.window])


def span_of(windows: Sequence[Window]) -> str:
    """Return the windows from the first to the last, in words."""
    first = windows[0].name
    last = windows[-1].name
    return first if first == last else f"{first} to {last}"


def status_of(result: Result) -> Styled:
    """Return a result's status in its colour."""
    return Styled(result.score.status, STYLES[result.score.status])


def count_statuses(results: Iterable[Result]) -> list[Part]:
    """Return how many results have each status, like `2 drift, 22 ok`."""
    return list_statuses(Counter(result.score.status for result in results))


def list_statuses(counts: Counter[str]) -> list[Part]:
    """Return the same from the number of results with each status."""
    each = [Styled(f"{counts[status]:,} {status}", style) for status, style in STYLES.items() if counts[status]]
    return [part for count in each for part in (", ", count)][1:]


def pressing_first(results: Iterable[Result]) -> list[Result]:
    """Sort by status and then by how near the score is to its threshold, or how far beyond."""

    def order(result: Result) -> tuple[int, float]:
        score = result.score
        return _RANKS[score.status], -(score.score or 0) / (score.threshold or 1e-9)

    return sorted(results, key=order)


def has_segments(results: Iterable[Result]) -> bool:
    """Return whether any result is of a segment other than all rows."""
    return any(result.segment.values for result in results)


def list_results(results: Iterable[Result], *, windows: bool = False, segments: bool = False) -> None:
    """Print a row for each result, with its window and segment if asked."""
    table(HEADINGS, (row(result, windows, segments) for result in results))


def row(result: Result, windows: bool, segments: bool) -> Row:
    """Return a result's cells, with its summary unless it is ok."""
    score = result.score
    cells: list[Part] = [
        window_name(result.window) if windows and result.window else "",
        result.feature,
        result.segment.label if segments else "",
        status_of(result),
        figure(score.score),
        figure(score.threshold),
        f"{score.rows:,}",
    ]
    return Row(cells, result.detail.summary_with_cause if result.detail and score.status != "ok" else "")
