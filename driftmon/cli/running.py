"""Running the monitors once from the command line, and saying what came of it."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NoReturn

import typer

from driftmon import queries
from driftmon.alerts.alert import Alert
from driftmon.cli import alert_tables, exports, selecting, terminal
from driftmon.cli.options import DRIFTED, FAILED
from driftmon.cli.tables import Row, table
from driftmon.cli.terminal import Styled, say
from driftmon.config import Config, Monitor, load, parse_moment
from driftmon.daemon.once import RoundReport, run_once
from driftmon.errors import ConfigError
from driftmon.formatting import counted
from driftmon.queries.alerts import alerts_as_json
from driftmon.run.runner import RunReport
from driftmon.state.monitor_state import MonitorState
from driftmon.store import Store
from driftmon.store.lock import Held
from driftmon.windows import to_instant

_MOST_CHANGES = 10


def request(store: Store, monitors: Sequence[Monitor], **dates: str | None) -> bool:
    """Leave a request for each action that is given a date, and return whether there was any."""
    moments = {action: parse_moment(date) for action, date in dates.items() if date is not None}
    for monitor in monitors:
        for action, moment in moments.items():
            MonitorState(store, monitor, time.time()).request(action, to_instant(moment, monitor.timezone))
    return bool(monitors and moments)


def carry_out(
    store: Store,
    config: Config,
    monitors: Sequence[Monitor],
    *,
    requested: bool,
    read_source: bool,
    tell: Callable[[str], None] = say,
) -> RoundReport | None:
    """Run the monitors. Return None where another process holds the lock, and will find what was `requested`."""
    try:
        with terminal.progress() as bars:
            return run_once(store, config, monitors, bars, read_source=read_source)
    except Held as held:
        if not requested:
            raise
        tell(f"Left a request for {held.holder}, which is running the monitors.")
        return None


def act_on_request(store: Store, path: Path, monitor: str) -> RoundReport | None:
    """Carry out what was just asked of a monitor, without its source. Return None if that is left to a later run."""
    try:
        config = load(path)
    except ConfigError:
        # Judging and delivering need the variables that this shell lacks and the daemon has.
        say("Left a request for the next run.")
        return None
    configured = [each for each in config.monitors if each.name == monitor]
    return carry_out(store, config, configured, requested=True, read_source=False)


def print_as_json(store: Store, done: RoundReport) -> bool:
    """Print the state of the monitors that ran, and return whether a drift alert of theirs fires."""
    names = [report.monitor for report in done.reports]
    results = queries.detailed(store, queries.newest(store, queries.Selection(names)))
    firing = [alert for alert in queries.firing(store) if alert.monitor in names]
    errors = {report.monitor: report.error for report in done.reports if report.error}
    exports.print_json((result.to_json() for result in results), alerts=alerts_as_json(store, firing), errors=errors)
    return any(map(alert_tables.is_drift, firing))


def say_what_was_done(store: Store, done: RoundReport, path: Path) -> bool:
    """Say what was done, and return whether a drift alert of these monitors fires."""
    firing = alert_tables.firing_in(store, (report.monitor for report in done.reports))
    for report in done.reports:
        _say_report(report, sum(alert.monitor == report.monitor for alert in firing))
        counted_only = report.windows and not report.results and not report.error
        if counted_only and not queries.newest(store, queries.Selection([report.monitor])):
            terminal.hint(f"{report.monitor}: {selecting.why_none(store, report.monitor, path)}")
    list_changes(store, done)
    alert_tables.suggest_explaining(firing, path)
    return any(map(alert_tables.is_drift, firing))


def _say_report(report: RunReport, firing: int) -> None:
    work = {
        f"counted {counted(report.windows, 'window')}": report.windows,
        f"stored {counted(report.results, 'result')}": report.results,
        "has more to do, so run it again": report.unfinished,
        "failed": report.error,
    }
    done = ", ".join(words for words, applies in work.items() if applies) or "nothing new"
    say(Styled(report.monitor, "bold"), f": {done}; ", alert_tables.how_many(firing), ".")


def list_changes(store: Store, done: RoundReport) -> None:
    """List the alerts that began to fire, then those that resolved."""
    changed = [alert for report in done.reports for alert in report.alerts]
    began = {alert.identity for alert in changed if alert.firing}
    firing = alert_tables.firing_in(store, (report.monitor for report in done.reports))
    if fired := [alert for alert in firing if alert.identity in began]:
        say()
        alert_tables.list_alerts(store, fired[:_MOST_CHANGES])
        _say_rest(len(fired))
    if resolved := [alert for alert in changed if not alert.firing]:
        say()
        rows = (Row(_cells(alert), alert.reason) for alert in resolved[:_MOST_CHANGES])
        table(["resolved", "monitor", "feature", "segment"], rows)
        _say_rest(len(resolved))


def _cells(alert: Alert) -> tuple[str, ...]:
    return alert.state, alert.monitor, alert.feature, alert.segment


def _say_rest(changes: int) -> None:
    if changes > _MOST_CHANGES:
        say(f"and {changes - _MOST_CHANGES:,} more")


def end(done: RoundReport, *, drifted: bool = False) -> NoReturn:
    """Tell of failed runs and undelivered messages, and exit with the status that they or drift call for."""
    failures = [f"{report.monitor}: {report.error}" for report in done.reports if report.error]
    for trouble in [*failures, *done.undelivered]:
        terminal.complain(trouble)
    if failures:
        raise typer.Exit(FAILED)
    raise typer.Exit(DRIFTED if drifted else 0)
