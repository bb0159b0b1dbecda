"""`backtest`: what a configuration would have said of the stored snapshots."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING, Annotated

import typer

from driftmon.cli import exports, result_tables, terminal
from driftmon.cli.options import (
    DEFAULT_CONFIG,
    ConfigFile,
    Json,
    MonitorName,
    ShowAll,
    reading,
)
from driftmon.cli.tables import MOST_ROWS, Row, table, tell_left_out
from driftmon.cli.terminal import Styled, say
from driftmon.formatting import counted
from driftmon.windows import to_iso

if TYPE_CHECKING:
    from driftmon.tasks.backtest import Backtest, Episode


def backtest(
    monitor: MonitorName,
    threshold: Annotated[str | None, typer.Option(metavar="X", help="A score or auto, for every feature.")] = None,
    show_all: ShowAll = False,
    json: Json = False,
    config: ConfigFile = DEFAULT_CONFIG,
) -> None:
    """Show the alerts that a configuration would have given.

    Scores the stored snapshots again, as now configured or under --threshold. Changes nothing and notifies nobody.
    """
    from driftmon.cli import selecting
    from driftmon.config import parse_threshold
    from driftmon.deadline import Deadline
    from driftmon.tasks import backtest as task

    with reading(config) as (settings, store):
        chosen = settings.monitor(monitor)
        limit = None if threshold is None else parse_threshold(threshold)
        with terminal.progress() as bars:
            found = task.backtest(store, chosen, limit, Deadline(progress=bars(monitor)), keep_results=json)
        if json:
            _export(monitor, found)
        elif found.windows:
            _show(monitor, found, show_all)
        else:
            selecting.say_why_none(store, monitor, config)


def _export(monitor: str, found: Backtest) -> None:
    alerts = [
        {
            "alertname": episode.kind.alertname,
            "feature": episode.feature or None,
            "segment": episode.segment.values,
            "fired": to_iso(episode.fired.start),
            "resolved": episode.resolved and to_iso(episode.resolved.start),
            "told_again": [to_iso(window.start) for window in episode.told_again],
            "summary": episode.summary,
        }
        for episode in found.episodes
    ]
    volumes = [
        {"monitor": monitor, "window_start": to_iso(window), "rows": rows, "expected_rows": expected, "status": status}
        for window, rows, expected, status in found.volumes
    ]
    exports.print_json((result.to_json() for result in found.detailed()), alerts=alerts, volumes=volumes)


def _show(monitor: str, found: Backtest, show_all: bool) -> None:
    episodes = found.episodes
    with_alerts = {episode.fired for episode in episodes}
    say(
        Styled(monitor, "bold"),
        f", {result_tables.span_of(found.windows)}: ",
        *result_tables.list_statuses(sum(found.statuses.values(), Counter[str]())),
    )
    if episodes:
        occasions = f"{len(with_alerts):,} of {counted(len(found.windows), 'window')}"
        say(f"{counted(len(episodes), 'alert')} would have fired, in {occasions}.")
    else:
        say("No alert would have fired.")
    say()
    _list_features(found, None if show_all else MOST_ROWS)
    if shown := episodes if show_all else episodes[-MOST_ROWS:]:
        say()
        _list_episodes(shown)
        tell_left_out(len(episodes) - len(shown), "earlier alert")


def _list_features(found: Backtest, most: int | None) -> None:
    total = {name: statuses.total() for name, statuses in found.statuses.items()}
    drift = {name: statuses["drift"] for name, statuses in found.statuses.items()}
    alerts = Counter(episode.feature for episode in found.episodes)
    loudest = sorted(total, key=lambda name: (-alerts[name], -drift[name]))[:most]
    rows = [Row([name, *(f"{counts[name]:,}" for counts in (total, drift, alerts))]) for name in loudest]
    table(["feature", ">results", ">drift", ">alerts"], rows)
    tell_left_out(len(total) - len(loudest), "quieter feature")


def _list_episodes(episodes: list[Episode]) -> None:
    segmented = any(episode.segment.values for episode in episodes)

    def row(episode: Episode) -> Row:
        ended = episode.resolved.name if episode.resolved else Styled("still firing", "bold red")
        subject = episode.feature or f"({episode.kind.state})"
        segment = episode.segment.label if segmented else ""
        again = ", ".join(window.name for window in episode.told_again)
        summary = f"{episode.summary}; changed again in {again}" if again else episode.summary
        return Row([episode.fired.name, ended, subject, segment], summary)

    table(["fired", "resolved", "feature", "segment"], map(row, episodes))
