"""Results and alerts as tables."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING

from driftmon.cli.tables import Row, table, tell_left_out
from driftmon.cli.terminal import Part, Styled

if TYPE_CHECKING:
    from driftmon.alerts.notices import Notice
    from driftmon.results import Result, Window

# The most pressing first.
STYLES = {"drift": "bold red", "error": "magenta", "inconclusive": "yellow", "no_data": "dim", "ok": "green"}
RESULT_HEADINGS = ["window", "feature", "segment", "status", ">score", ">threshold", ">rows"]
_RANKS = {status: rank for rank, status in enumerate(STYLES)}


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def figure(score: float | None) -> str:
    return "-" if score is None else f"{score:.4f}"


def window_name(window: Window) -> str:
    return f"{window.name} (provisional)" if window.provisional else window.name


def span(first: Window, last: Window) -> str:
    return first.name if first == last else f"{first.name} to {last.name}"


def status_of(result: Result) -> Styled:
    return Styled(result.score.status, STYLES[result.score.status])


def tally(statuses: Iterable[str]) -> list[Part]:
    """Like `2 drift, 22 ok`."""
    counts = Counter(statuses)
    each = [Styled(f"{counts[status]:,} {status}", style) for status, style in STYLES.items() if counts[status]]
    return [part for count in each for part in (", ", count)][1:]


def pressing_first(results: Iterable[Result]) -> list[Result]:
    """By status and then, in each, by how near the score is to its threshold or how far beyond."""

    def order(result: Result) -> tuple[int, float]:
        score = result.score
        return _RANKS[score.status], -(score.score or 0) / (score.threshold or 1e-9)

    return sorted(results, key=order)


def result_row(result: Result, *, window: bool = False, segment: bool = False) -> Row:
    score = result.score
    cells = [
        window_name(result.window) if window and result.window else "",
        result.feature,
        result.segment.label if segment else "",
        status_of(result),
        figure(score.score),
        figure(score.threshold),
        f"{score.rows:,}",
    ]
    return Row(cells, result.detail.summary if result.detail and score.status != "ok" else "")


def list_one_window(
    results: Sequence[Result], most: int | None, detailed: Callable[[Iterable[Result]], Iterator[Result]] = iter
) -> None:
    shown = pressing_first(results)[:most]
    segmented = any(result.segment.values for result in results)
    table(RESULT_HEADINGS, (result_row(result, segment=segmented) for result in with_summaries(shown, detailed)))
    tell_left_out(len(results) - len(shown), "results")


def with_summaries(
    results: Iterable[Result], detailed: Callable[[Iterable[Result]], Iterator[Result]]
) -> Iterator[Result]:
    """Gives detail only to the results whose summary a table shows, since it costs far more than the rest."""
    remaining = iter(results)
    while batch := list(islice(remaining, 2000)):
        notable = [result for result in batch if result.score.status != "ok"]
        found = {_place(result): result for result in detailed(notable)} if notable else {}
        yield from (found.get(_place(result), result) for result in batch)


def _place(result: Result) -> tuple[object, ...]:
    return result.monitor, result.feature, result.segment.number, result.window


def ranked(notices: Iterable[Notice]) -> list[Notice]:
    """Broken monitors first, then critical drift, then the highest scores."""

    def order(notice: Notice) -> tuple[bool, bool, bool, float]:
        score = notice.annotations.get("score")
        return not notice.firing, score is not None, notice.labels["severity"] != "critical", -float(score or 0)

    return sorted(notices, key=order)


def list_alerts(notices: Sequence[Notice], most: int | None) -> None:
    headings = ["alert", "monitor", "feature", "segment", "window", ">score", ">threshold"]
    segmented = any(notice.labels.get("segment", "all") != "all" for notice in notices)
    table(headings, [_alert_row(notice, segmented) for notice in ranked(notices)[:most]])


def _alert_row(notice: Notice, segmented: bool) -> Row:
    from driftmon.alerts.notices import DRIFT, FAILING, STALE

    labels, told = notice.labels, notice.annotations
    kind = {DRIFT: "drift", FAILING: "failing", STALE: "stale"}[labels["alertname"]]
    firing = Styled(f"critical {kind}" if labels["severity"] == "critical" else kind, "bold red")
    cells = [
        firing if notice.firing else Styled(f"{kind} resolved", "green"),
        labels["monitor"],
        labels.get("feature", ""),
        labels.get("segment", "") if segmented else "",
        told.get("window", ""),
        *(figure(float(told[name])) if name in told else "" for name in ("score", "threshold")),
    ]
    return Row(cells, told.get("reason") or told["summary"])
