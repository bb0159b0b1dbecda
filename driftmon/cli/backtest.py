"""`backtest`: what a configuration would have said of the stored snapshots."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from driftmon.cli import listing, selecting, terminal
from driftmon.cli.options import (
    DEFAULT_CONFIG,
    ConfigFile,
    Json,
    MonitorName,
    ShowAll,
    ThresholdText,
    parse_threshold,
    reading,
)
from driftmon.cli.tables import MOST_ROWS, Row, table, tell_left_out
from driftmon.cli.terminal import Styled, say

if TYPE_CHECKING:
    from driftmon.results import Result
    from driftmon.tasks.backtest import Backtest, Episode


def backtest(
    monitor: MonitorName,
    threshold: ThresholdText = None,
    show_all: ShowAll = False,
    json: Json = False,
    config: ConfigFile = DEFAULT_CONFIG,
) -> None:
    """Show the alerts that a configuration would have given.

    Scores the stored snapshots again, as now configured or under --threshold. Changes nothing and notifies nobody.
    """
    from driftmon.cli.exports import print_json
    from driftmon.deadline import Deadline
    from driftmon.tasks.backtest import backtest as replay

    with reading(config) as (settings, store):
        with terminal.progress() as bars:
            found = replay(
                store, settings.monitor(monitor), parse_threshold(threshold), Deadline(progress=bars(monitor))
            )
        if json:
            print_json((result.to_json() for result in found.detailed()), alerts=list(map(_fields, found.episodes)))
        elif found.results:
            _show(monitor, found, None if show_all else MOST_ROWS)
        else:
            say(Styled(monitor, "bold"), ": ", selecting.why_none(store, monitor, config))


def _fields(episode: Episode) -> dict[str, Any]:
    from driftmon.windows import to_iso

    return {
        "feature": episode.feature,
        "segment": episode.segment.values,
        "fired": to_iso(episode.fired.start),
        "resolved": episode.resolved and to_iso(episode.resolved.start),
        "summary": episode.summary,
    }


def _show(monitor: str, found: Backtest, most: int | None) -> None:
    windows = sorted({result.window for result in found.results if result.window}, key=lambda window: window.start)
    statuses = listing.tally(result.score.status for result in found.results)
    say(Styled(monitor, "bold"), f", {listing.span(windows[0], windows[-1])}: ", *statuses)
    episodes = sorted(found.episodes, key=lambda episode: episode.fired.start)
    occasions = f"{len({episode.fired for episode in episodes}):,} of {listing.counted(len(windows), 'window')}"
    say(f"{listing.counted(len(episodes), 'alert')} would have fired" + (f", in {occasions}." if episodes else "."))
    say()
    _list_features(found.results, episodes, most)
    if episodes:
        say()
        _list_episodes(episodes[-(most or 0) :])
        tell_left_out(len(episodes) - (most or len(episodes)), "alerts")


def _list_features(results: list[Result], episodes: list[Episode], most: int | None) -> None:
    from collections import Counter

    total = Counter(result.feature for result in results)
    drift = Counter(result.feature for result in results if result.score.status == "drift")
    alerts = Counter(episode.feature for episode in episodes)
    loudest = sorted(total, key=lambda name: (-alerts[name], -drift[name]))[:most]
    rows = [Row([name, *(f"{counts[name]:,}" for counts in (total, drift, alerts))]) for name in loudest]
    table(["feature", ">results", ">drift", ">alerts"], rows)
    tell_left_out(len(total) - len(loudest), "features")


def _list_episodes(episodes: list[Episode]) -> None:
    segmented = any(episode.segment.values for episode in episodes)

    def row(episode: Episode) -> Row:
        ended = episode.resolved.name if episode.resolved else Styled("still firing", "bold red")
        segment = episode.segment.label if segmented else ""
        return Row([episode.fired.name, ended, episode.feature, segment], episode.summary)

    table(["fired", "resolved", "feature", "segment"], map(row, episodes))
