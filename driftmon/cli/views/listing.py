"""Results as a table."""

from collections import Counter
from collections.abc import Iterable, Sequence

from driftmon.cli.tables import Row, table
from driftmon.cli.terminal import Part, Styled
from driftmon.results import Result, Window

# The most pressing first.
STYLES = {"drift": "bold red", "error": "magenta", "inconclusive": "yellow", "no_data": "dim", "ok": "green"}
HEADINGS = ["window", "feature", "segment", "status", ">score", ">threshold", ">rows"]
_RANKS = {status: rank for rank, status in enumerate(STYLES)}


def figure(score: float | None) -> str:
    return "-" if score is None else f"{score:z.4f}" if score < 1 else f"{score:#.4g}"


def window_name(window: Window) -> str:
    return f"{window.name} (provisional)" if window.provisional else window.name


def span(results: Sequence[Result]) -> str:
    """From the first's window to the last's."""
    first, last = (result.window.name for result in (results[0], results[-1]) if result.window)
    return first if first == last else f"{first} to {last}"


def status_of(result: Result) -> Styled:
    return Styled(result.score.status, STYLES[result.score.status])


def tally(results: Iterable[Result]) -> list[Part]:
    """Like `2 drift, 22 ok`."""
    counts = Counter[str](result.score.status for result in results)
    each = [Styled(f"{counts[status]:,} {status}", style) for status, style in STYLES.items() if counts[status]]
    return [part for count in each for part in (", ", count)][1:]


def pressing_first(results: Iterable[Result]) -> list[Result]:
    """By status and then, in each, by how near the score is to its threshold or how far beyond."""

    def order(result: Result) -> tuple[int, float]:
        score = result.score
        return _RANKS[score.status], -(score.score or 0) / (score.threshold or 1e-9)

    return sorted(results, key=order)


def has_segments(results: Iterable[Result]) -> bool:
    return any(result.segment.values for result in results)


def list_results(results: Iterable[Result], *, windows: bool = False, segments: bool = False) -> None:
    table(HEADINGS, (row(result, windows, segments) for result in results))


def row(result: Result, windows: bool, segments: bool) -> Row:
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
    return Row(cells, result.detail.summary if result.detail and score.status != "ok" else "")
