"""The commands that read the store and change nothing: `status`, `history`, `explain`, `backtest` and `report`."""

from pathlib import Path
from typing import Annotated

import typer

from driftmon.cli import terminal
from driftmon.cli.options import (
    DEFAULT_CONFIG,
    ConfigFile,
    Json,
    MonitorName,
    MonitorNames,
    ShowAll,
    reading,
    suggested,
)
from driftmon.errors import DriftmonError

AnyMonitor = Annotated[str | None, typer.Argument(metavar="MONITOR", help="By default, all.", show_default=False)]
FeatureName = Annotated[str | None, typer.Option("--feature", metavar="NAME", help="Only this feature.")]
SegmentLabel = Annotated[
    str | None, typer.Option("--segment", metavar="LABEL", help="Only this segment: all, or like origin=JFK.")
]
Since = Annotated[str | None, typer.Option(metavar="DATE", help="From the window that holds this date.")]
Csv = Annotated[bool, typer.Option("--csv", help="Print every result as a row of CSV.")]
Bins = Annotated[bool, typer.Option("--bins", help="Print CSV with a row for each bin.")]
_DEFAULT_REPORT = Path("report.html")


def status(
    monitor: AnyMonitor = None,
    feature: FeatureName = None,
    segment: SegmentLabel = None,
    since: Since = None,
    show_all: ShowAll = False,
    json: Json = False,
    csv: Csv = False,
    bins: Bins = False,
    config: ConfigFile = DEFAULT_CONFIG,
) -> None:
    """Show what fires, and the newest results."""
    from driftmon.cli.views import exports, selecting
    from driftmon.cli.views import status as view

    form = exports.choose(json, csv, bins)
    with reading(config) as (settings, store):
        selection = selecting.select(store, settings, monitor, feature, segment, since)
        if form:
            view.export(store, selection, form)
        else:
            view.show(store, selection, show_all, config)


def history(
    monitor: AnyMonitor = None,
    feature: FeatureName = None,
    segment: SegmentLabel = None,
    since: Since = None,
    until: Annotated[str | None, typer.Option(metavar="DATE", help="Up to the window that holds this date.")] = None,
    revisions: Annotated[
        bool, typer.Option("--revisions", help="Add when each result was computed, and those that it replaced.")
    ] = False,
    show_all: ShowAll = False,
    json: Json = False,
    csv: Csv = False,
    bins: Bins = False,
    config: ConfigFile = DEFAULT_CONFIG,
) -> None:
    """Show stored results, oldest first.

    A long history is cut down to its latest spells of drift, unless --all, --revisions, --json or --csv is given.
    """
    from driftmon.cli.views import exports, selecting
    from driftmon.cli.views import history as view

    form = exports.choose(json, csv, bins)
    with reading(config) as (settings, store):
        selection = selecting.select(store, settings, monitor, feature, segment, since, until)
        if form:
            view.export(store, selection, form, revisions)
        else:
            view.show(store, selection, show_all, revisions, config)


def explain(
    monitor: MonitorName,
    feature: Annotated[
        str | None, typer.Argument(metavar="FEATURE", help="By default, one that drifts.", show_default=False)
    ] = None,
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
    from driftmon.cli.views import explanation, selecting
    from driftmon.config import parse_moment
    from driftmon.tasks import explain as task

    with reading(config) as (settings, store):
        selecting.select(store, settings, monitor, feature, segment)
        found = task.explain(store, monitor, feature, segment=segment, window=parse_moment(window) if window else None)
        if found is None:
            raise DriftmonError(f"{monitor}: {selecting.why_none(store, monitor, config)}")
    explanation.show(found, show_all)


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
    from driftmon.cli.views import backtest as view
    from driftmon.cli.views import selecting
    from driftmon.config import parse_threshold
    from driftmon.deadline import Deadline
    from driftmon.tasks import backtest as task

    with reading(config) as (settings, store):
        chosen, limit = settings.monitor(monitor), None if threshold is None else parse_threshold(threshold)
        with terminal.progress() as bars:
            found = task.backtest(store, chosen, limit, Deadline(progress=bars(monitor)))
        if json:
            view.export(found)
        elif found.results:
            view.show(monitor, found, show_all)
        else:
            selecting.say_why_none(store, monitor, config)


def report(
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="Where to write.")] = _DEFAULT_REPORT,
    monitor: MonitorNames = None,
    config: ConfigFile = DEFAULT_CONFIG,
) -> None:
    """Write the results as one self-contained HTML file."""
    from driftmon import queries
    from driftmon.tasks import report as task

    with reading(config) as (settings, store):
        output.write_text(task.report(store, settings, monitor or ()), encoding="utf-8")
        terminal.say(f"Wrote {output}")
        if not queries.health(store):
            terminal.hint(
                f"It is empty, since no monitor has run yet. Start with {suggested(config, 'run', '--once')}."
            )
