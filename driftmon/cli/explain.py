"""`explain`: one result in words and bars."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Annotated

import typer

from driftmon.cli import listing, selecting, terminal
from driftmon.cli.listing import figure
from driftmon.cli.options import DEFAULT_CONFIG, ConfigFile, MonitorName, ShowAll, reading
from driftmon.cli.tables import MOST_ROWS, Row, table, tell_left_out
from driftmon.cli.terminal import Styled, say

if TYPE_CHECKING:
    from driftmon.results import Detail, Result, Score
    from driftmon.tasks.explain import Explanation

_LIMITS = {
    "fixed": "as configured",
    "minimum": "the least that counts as drift",
    "chance": "what chance reaches with so few rows",
    "usual": "what this feature usually varies by",
}
_WINDOWS_DRAWN = 60
_MOST_SEGMENTS = 10


def explain(
    monitor: MonitorName,
    feature: Annotated[str, typer.Argument(metavar="FEATURE", show_default=False)],
    window: Annotated[
        str | None, typer.Option(metavar="DATE", help="The window that holds this date. By default, the newest.")
    ] = None,
    segment: Annotated[
        str | None, typer.Option(metavar="LABEL", help="all, or like origin=JFK. By default, one that drifts.")
    ] = None,
    show_all: ShowAll = False,
    config: ConfigFile = DEFAULT_CONFIG,
) -> None:
    """Show what moved, since when, and in which segment."""
    from driftmon.config import parse_moment
    from driftmon.errors import DriftmonError
    from driftmon.tasks.explain import explain as gather

    with reading(config) as (settings, store):
        selecting.select(store, settings, monitor, feature, segment, None)
        found = gather(store, monitor, feature, segment=segment, window=parse_moment(window) if window else None)
        if found is None:
            raise DriftmonError(f"{monitor}: {selecting.why_none(store, monitor, config)}")
    _say_verdict(found.result)
    if found.result.detail and found.result.detail.bins:
        say()
        _draw_bins(found.result.detail, found.result.score, None if show_all else MOST_ROWS + 5)
    say()
    _say_course(found)
    _say_alert(found)
    if len(found.beside) > 1:
        say()
        listing.list_one_window(found.beside, None if show_all else _MOST_SEGMENTS)


def _say_verdict(result: Result) -> None:
    assert result.window and result.detail
    score, where = result.score, f", {result.segment.label}" if result.segment.values else ""
    place = f" in {result.monitor}{where}, {listing.window_name(result.window)}: "
    say(Styled(result.feature, "bold"), place, listing.status_of(result))
    terminal.say_wrapped(result.detail.summary)
    if score.score is None or score.threshold_from is None:
        return
    against = "a stated distribution" if score.baseline_rows is None else f"{score.baseline_rows:,} in the baseline"
    say()
    say(f"score      {figure(score.score)} nats ({figure(score.score / math.log(2))} bits) of {score.measure}")
    say(f"threshold  {figure(score.threshold)} nats, {_LIMITS[score.threshold_from]}")
    say(f"rows       {score.rows:,}, against {against}")


def _draw_bins(detail: Detail, score: Score, most: int | None) -> None:
    largest = sorted(detail.bins, key=lambda each: -abs(each.current_share - each.baseline_share))[:most]
    bins = [each for each in detail.bins if each in largest] if detail.ordered else largest
    # An empty bin has a share only through smoothing, which is no news about the data.
    shares = [(each.baseline_share * bool(each.baseline), each.current_share * bool(each.current)) for each in bins]
    full = max(map(max, shares)) or 1
    room = (terminal.width() or 100) - min(40, max(len(each.label) for each in bins)) - 38
    length = min(max(room // 2, 5), 25)
    rows = [
        Row(
            [
                each.label,
                _percent(before),
                Styled(_bar(before / full * length), "blue"),
                _percent(now),
                Styled(_bar(now / full * length), "yellow"),
                f"{each.contribution:+.4f}",
            ]
        )
        for each, (before, now) in zip(bins, shares, strict=True)
    ]
    table(["bin", ">baseline", "", ">current", "", f">of {score.measure}"], rows)
    tell_left_out(len(detail.bins) - len(bins), "bins")


def _percent(share: float) -> str:
    return "<0.1%" if 0 < share < 0.0005 else f"{share:.1%}"


def _bar(length: float) -> str:
    if not terminal.can_draw():
        return "#" * round(length)
    whole, eighths = divmod(math.ceil(length * 8 - 1e-9), 8)
    return "█" * whole + " ▏▎▍▌▋▊▉"[eighths].strip()


def _say_course(found: Explanation) -> None:
    spell = [result.window for result in found.spell if result.window]
    if not spell:
        say(f"No drift in {listing.counted(len(found.course), 'window')}.")
    elif found.result.score.status == "drift":
        say(f"Drifting since {spell[0].name} ({listing.counted(len(spell), 'window')}).")
    else:
        say(f"Last drifted {'in' if len(spell) == 1 else 'from'} {listing.span(spell[0], spell[-1])}.")
    recent = found.course[-min(_WINDOWS_DRAWN, max(10, (terminal.width() or 100) - 44)) :]
    if len(recent) > 2 and recent[0].window and recent[-1].window:
        say(f"Scores  {recent[0].window.name} ", *_sparkline(recent), f" {recent[-1].window.name}")


def _sparkline(results: list[Result]) -> list[Styled]:
    """Scaled to reach at least the threshold, so that a quiet feature looks flat."""
    levels = "▁▂▃▄▅▆▇█" if terminal.can_draw() else "_.:-=+*#"
    top = max(max(result.score.score or 0, result.score.threshold or 0) for result in results) or 1
    return [
        Styled(
            " " if score.score is None else levels[round(max(score.score, 0) / top * 7)], listing.STYLES[score.status]
        )
        for score in (result.score for result in results)
    ]


def _say_alert(found: Explanation) -> None:
    from driftmon.windows import to_iso

    if alert := found.alert:
        say(
            Styled(
                f"Its alert is firing, as a {alert.labels['severity']} alert, since {to_iso(alert.starts_at)}.", "red"
            )
        )
        held, limit = (float(alert.annotations[name]) for name in ("score", "threshold"))
        if not math.isclose(held, found.result.score.score or 0, rel_tol=1e-3, abs_tol=1e-4):
            terminal.say_wrapped(
                f"It holds the baseline from before the drift, and against that the score is {figure(held)} nats"
                f" (threshold {figure(limit)}): {alert.annotations['summary']}"
            )
    if accepted := found.acceptance:
        note = f": {accepted.note}" if accepted.note else "."
        terminal.say_wrapped(f"{accepted.who} accepted a new normal on {to_iso(accepted.accepted)[:10]}{note}")
