"""`run`: the daemon, or one round of what is due with an account of it."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from driftmon.cli import listing, selecting, terminal
from driftmon.cli.options import DEFAULT_CONFIG, DRIFTED, FAILED, ConfigFile, MonitorNames, suggested
from driftmon.cli.terminal import Styled, say

if TYPE_CHECKING:
    from driftmon.alerts.notices import Notice
    from driftmon.config import Config, Monitor
    from driftmon.daemon.once import Once
    from driftmon.runner import Outcome
    from driftmon.store import Store

_MOST_CHANGES = 10


def run(
    once: Annotated[bool, typer.Option("--once", help="Do what is due, deliver notifications and exit.")] = False,
    monitor: MonitorNames = None,
    fail_on_drift: Annotated[
        bool, typer.Option("--fail-on-drift", help="Run once, and exit with 1 while a drift alert fires.")
    ] = False,
    recount: Annotated[
        str | None, typer.Option(metavar="DATE", help="Run once, taking the source's word from this date on.")
    ] = None,
    rescore: Annotated[
        str | None, typer.Option(metavar="DATE", help="Score again from this date on, as now configured, and exit.")
    ] = None,
    log_json: Annotated[bool, typer.Option("--log-json", help="Log one JSON object a line.")] = False,
    config: ConfigFile = DEFAULT_CONFIG,
) -> None:
    """Run the monitors on their schedules, or once.

    Without --once this is the daemon, which serves pages and metrics until Ctrl-C or SIGTERM.
    """
    is_daemon = not (once or fail_on_drift or recount or rescore)
    if is_daemon or log_json:
        from driftmon.daemon import logs

        terminal.stop_showing_logs()
        logs.set_up(log_json, logging.INFO)
    if is_daemon:
        from driftmon.daemon import serve

        serve(config, monitor or ())
        return
    from driftmon.config import load
    from driftmon.store import Store

    settings = load(config)
    monitors = [settings.monitor(name) for name in dict.fromkeys(monitor)] if monitor else settings.monitors
    with Store(settings.store.get_secret_value()) as store:
        requested = _request(store, monitors, recount=recount, rescore=rescore)
        done = carry_out(store, settings, monitors, requested, read_source=bool(once or fail_on_drift or recount))
        if done is None:
            return
        drifting = _account(store, done, config)
    end(done, drifted=fail_on_drift and drifting)


def _request(store: Store, monitors: Sequence[Monitor], **dates: str | None) -> bool:
    from driftmon.config import parse_moment
    from driftmon.store import catalog
    from driftmon.windows import to_instant

    if moments := {action: parse_moment(date) for action, date in dates.items() if date}:
        with store.write() as db:
            for monitor in monitors:
                for action, moment in moments.items():
                    since = to_instant(moment, monitor.timezone)
                    catalog.requests.add(db, catalog.Request(0, monitor.name, action, since))
    return bool(moments)


def carry_out(
    store: Store, config: Config, monitors: Sequence[Monitor], requested: bool, *, read_source: bool
) -> Once | None:
    """None where another process holds the lock, and will find what was `requested` in the store."""
    from driftmon.daemon.once import run_once
    from driftmon.store.lock import Held

    try:
        with terminal.progress() as bars:
            return run_once(store, config, monitors, bars, read_source=read_source)
    except Held as held:
        if not requested:
            raise
        say(f"Left a request for {held.holder}, which is running the monitors.")
        return None


def end(done: Once, *, drifted: bool = False) -> None:
    failures = [f"{outcome.monitor}: {outcome.error}" for outcome in done.outcomes if outcome.error]
    for failure in [*failures, *done.undelivered]:
        terminal.complain(failure)
    raise typer.Exit(FAILED if failures else DRIFTED if drifted else 0)


def _account(store: Store, done: Once, path: Path) -> bool:
    """Says what was done, and returns whether a drift alert of these monitors fires."""
    from driftmon import queries
    from driftmon.alerts.notices import DRIFT

    firing = queries.firing(store)
    drift = []
    for outcome in done.outcomes:
        own = [notice for notice in firing if notice.labels["monitor"] == outcome.monitor]
        drift += [notice.labels for notice in listing.ranked(own) if notice.labels["alertname"] == DRIFT]
        _say_outcome(store, outcome, own, path)
    if changes := [notice for outcome in done.outcomes for notice in outcome.notices]:
        say()
        listing.list_alerts(changes, _MOST_CHANGES)
        if len(changes) > _MOST_CHANGES:
            say(f"and {len(changes) - _MOST_CHANGES:,} more")
    if drift:
        terminal.hint(f"\nTo see what moved: {suggested(path, 'explain', drift[0]['monitor'], drift[0]['feature'])}.")
    return bool(drift)


def _say_outcome(store: Store, outcome: Outcome, firing: list[Notice], path: Path) -> None:
    work = [
        *[f"counted {listing.counted(outcome.windows, 'window')}"] * bool(outcome.windows),
        *[f"stored {listing.counted(outcome.results, 'result')}"] * bool(outcome.results),
        *["not finished, so run it again"] * outcome.unfinished,
        *["failed"] * bool(outcome.error),
    ]
    alerts = Styled(f"{listing.counted(len(firing), 'alert')} firing", "bold red") if firing else "no alert firing"
    say(Styled(outcome.monitor, "bold"), f": {', '.join(work) or 'nothing new'}; ", alerts, ".")
    if outcome.windows and not outcome.results and not outcome.error:
        from driftmon import queries

        if not queries.newest(store, [outcome.monitor]):
            terminal.hint(f"{outcome.monitor}: {selecting.why_none(store, outcome.monitor, path)}")
