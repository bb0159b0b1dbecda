"""`explain`: one result in words and bars."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from driftmon.cli import exports, result_tables, terminal
from driftmon.cli.options import (
    DEFAULT_CONFIG,
    ConfigFile,
    MonitorName,
    ShowAll,
    reading,
)
from driftmon.cli.result_tables import figure
from driftmon.cli.tables import MOST_ROWS, Row, table, tell_left_out, widest_cell
from driftmon.cli.terminal import Styled, say, say_wrapped
from driftmon.errors import DriftmonError
from driftmon.formatting import clock, counted, percent, points

if TYPE_CHECKING:
    from driftmon.queries.baselines import LongRun
    from driftmon.results import Bin, Detail, Result, ScaleSummary
    from driftmon.tasks.explain import Explanation


_WIDTH_IN_A_PIPE = 100
_MOST_WINDOWS = 60
_MOST_SEGMENTS = 10


def explain(
    monitor: MonitorName,
    feature: Annotated[
        str | None, typer.Argument(metavar="FEATURE", help="By default, one that drifts.", show_default=False)
    ] = None,
    window: Annotated[
        str | None,
        typer.Option(metavar="DATE", help="The window that holds this date. By default, the newest."),
    ] = None,
    segment: Annotated[
        str | None, typer.Option(metavar="LABEL", help="all, or like origin=JFK. By default, one that drifts.")
    ] = None,
    show_all: ShowAll = False,
    json: Annotated[bool, typer.Option("--json", help="Print the result in full, as one JSON object.")] = False,
    config: ConfigFile = DEFAULT_CONFIG,
) -> None:
    """Show what moved, since when, and in which segment."""
    from driftmon.cli import selecting
    from driftmon.config import parse_moment
    from driftmon.queries.baselines import BaselineReader
    from driftmon.tasks import explain as task

    with reading(config) as (settings, store):
        selecting.select(store, settings, monitor, feature, segment)
        found = task.explain(store, monitor, feature, segment=segment, window=parse_moment(window) if window else None)
        if found is None:
            raise DriftmonError(f"{monitor}: {selecting.why_none(store, monitor, config)}")
        configured = next((each for each in settings.monitors if each.name == monitor), None)
        # A run looks for causes only where it may alert.
        if configured and (window or (found.result.window and found.result.window.provisional)):
            found = replace(found, result=task.with_cause(store, configured, found.result))
        long_run = BaselineReader(store, configured).long_run(found.result) if configured else None
    if json:
        exports.print_json([{**found.result.to_json(), "long_run": long_run and long_run.to_json()}])
    else:
        _show(found, long_run, show_all)


def _show(found: Explanation, long_run: LongRun | None, show_all: bool) -> None:
    result = found.result
    assert result.window and result.detail
    segment = f", {result.segment.label}" if result.segment.values else ""
    place = f" in {result.monitor}{segment}, {result_tables.window_name(result.window)}: "
    say(Styled(result.feature, "bold"), place, result_tables.status_of(result))
    if result.title:
        say_wrapped(result.title)
    say_wrapped(result.detail.summary)
    say()
    if result.detail.cause:
        _say_fact("cause", result.detail.cause.sentence)
    if result.detail.scale:
        _say_scale(result.detail.scale)
    _say_score(result)
    _say_history(found)
    if long_run:
        _say_fact("long run", f"the baseline has itself moved since {long_run.since_name}: {long_run.summary}")
    _say_alert(found)
    if result.detail.bins:
        say()
        _draw_bins(result.detail, None if show_all else MOST_ROWS)
    if len(found.beside) > 1:
        shown = result_tables.pressing_first(found.beside)[: None if show_all else _MOST_SEGMENTS]
        say()
        result_tables.list_results(shown, segments=result_tables.has_segments(found.beside))
        tell_left_out(len(found.beside) - len(shown), "more result")


def _say_fact(name: str, fact: str) -> None:
    for line in terminal.wrap(fact, (terminal.width() or 10_000) - 11):
        say(Styled(f"{name:11}", "dim"), line)
        name = ""


def _say_scale(scale: ScaleSummary) -> None:
    if scale.mean is None or scale.top_two is None or scale.baseline_mean is None or scale.baseline_top_two is None:
        return
    change = points(scale.top_two - scale.baseline_top_two)
    _say_fact("mean", f"{scale.mean:.2f}, against {scale.baseline_mean:.2f}")
    _say_fact("top two", f"{percent(scale.top_two)}, against {percent(scale.baseline_top_two)} ({change} points)")


def _say_score(result: Result) -> None:
    from driftmon.histograms.grids import MISSING_LABEL
    from driftmon.pages.wording import LIMITS, MEASURES

    score = result.score
    if score.score is None or score.threshold_from is None:
        return
    against = "a stated distribution" if score.baseline_rows is None else f"{score.baseline_rows:,} in the baseline"
    _say_fact(
        "score", f"{figure(score.score)} nats, or {figure(score.score / math.log(2))} bits ({MEASURES[score.measure]})"
    )
    _say_fact("threshold", f"{figure(score.threshold)} nats: {LIMITS[score.threshold_from]}")
    _say_fact("rows", f"{score.rows:,}, against {against}")
    if score.missing_ratio and result.detail and all(each.label != MISSING_LABEL for each in result.detail.bins):
        _say_fact("base", f"those who answered; {percent(score.missing_ratio)} did not")


def _say_history(found: Explanation) -> None:
    from driftmon.queries import drift_periods

    periods = drift_periods(found.course)
    if found.since and found.result.score.status == "drift":
        _say_fact("drift", f"since {found.since.name} ({counted(found.since.windows, 'window')})")
    elif periods:
        _say_fact("drift", f"last {'in' if len(periods[-1]) == 1 else 'from'} {result_tables.span(periods[-1])}")
    else:
        _say_fact("drift", f"none in {counted(len(found.course), 'window')}")
    room = (terminal.width() or _WIDTH_IN_A_PIPE) - 13 - 2 * len(result_tables.span([found.result]))
    recent = found.course[-min(_MOST_WINDOWS, max(room, 10)) :]
    if sum(result.score.score is not None for result in recent) > 2:
        first = result_tables.span(recent[:1])
        last = result_tables.span(recent[-1:])
        say(Styled(f"{'scores':11}", "dim"), f"{first} ", *_sparkline(recent), f" {last}")


def _sparkline(results: list[Result]) -> list[Styled]:
    """Draw the scores, scaled to reach at least the threshold, so that a quiet feature looks flat."""
    levels = "▁▂▃▄▅▆▇█" if terminal.can_draw() else "_.:-=+*#"
    scores = [result.score for result in results]
    top = max(scores[-1].threshold or 0, *(score.score or 0 for score in scores)) or 1
    return [
        Styled(" " if score.score is None else levels[round(score.score / top * 7)], result_tables.STYLES[score.status])
        for score in scores
    ]


def _say_alert(found: Explanation) -> None:
    from driftmon.cli.alert_tables import describe_mute

    if alert := found.alert:
        _say_fact("alert", f"firing since {clock(alert.since)} ({alert.state})")
        if not alert.agrees_with(found.result.score):
            against = f"against the baseline from before the drift, with a threshold of {figure(alert.threshold)}"
            _say_fact("held score", f"{figure(alert.score)} nats {against}: {alert.summary}")
            if alert.cause:
                _say_fact("its cause", alert.cause)
    if found.mute:
        _say_fact("mute", describe_mute(found.mute))
    if accepted := found.acceptance:
        note = f": {accepted.note}" if accepted.note else ""
        _say_fact("accepted", f"by {accepted.who} on {clock(accepted.accepted)}{note}")


def _draw_bins(detail: Detail, most: int | None) -> None:
    shares = dict(zip(detail.bins, detail.observed_shares, strict=True))
    moved = sorted(detail.bins, key=_movement, reverse=True)[:most]
    bins = sorted(moved, key=detail.bins.index) if detail.ordered else moved
    # The figures and the gaps between columns take the rest.
    room = (terminal.width() or _WIDTH_IN_A_PIPE) - min(widest_cell(), max(len(each.label) for each in bins)) - 52
    scale = min(max(room // 2, 5), 25) / (max(max(shares[each]) for each in bins) or 1)

    def row(each: Bin) -> Row:
        before, now = shares[each]
        sides = percent(before), Styled(_bar(before * scale), "dim"), percent(now), Styled(_bar(now * scale), "blue")
        is_beyond_margin = each.margin is not None and abs(now - before) > each.margin
        change = Styled(points(now - before, each.margin), "bold" if is_beyond_margin else "")
        return Row([each.label, *sides, change, f"{each.contribution:+z.4f}"])

    table(["bin", ">baseline", "", ">current", "", ">points", ">adds"], map(row, bins))
    tell_left_out(len(detail.bins) - len(bins), "steadier bin")


def _movement(each: Bin) -> tuple[float, float]:
    """Return how far a bin moved, on the scale of square roots: a rare bin that doubles outranks a wobble."""
    return round(abs(math.sqrt(each.current_share) - math.sqrt(each.baseline_share)), 9), each.contribution


def _bar(length: float) -> str:
    if not terminal.can_draw():
        return "#" * round(length)
    whole, eighths = divmod(round(length * 8) or length > 0, 8)
    return "█" * whole + " ▏▎▍▌▋▊▉"[eighths].strip()
