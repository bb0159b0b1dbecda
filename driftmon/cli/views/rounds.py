"""One round of runs from the command line: asking for it, watching it, and giving an account of it."""

from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

import typer

from driftmon import queries
from driftmon.alerts.alert import Alert
from driftmon.cli import terminal
from driftmon.cli.options import DRIFTED, FAILED
from driftmon.cli.tables import Row, table
from driftmon.cli.terminal import Styled, say
from driftmon.cli.views import alerts, selecting
from driftmon.config import Config, Monitor, parse_moment
from driftmon.daemon.once import Once, run_once
from driftmon.formatting import counted
from driftmon.run.runner import RunReport
from driftmon.store import Store, catalog
from driftmon.store.lock import Held
from driftmon.windows import to_instant

_MOST_CHANGES = 10


def request(store: Store, monitors: Sequence[Monitor], **dates: str | None) -> bool:
    """Leaves a request for each action that is given a date, and says whether there was any."""
    moments = {action: parse_moment(date) for action, date in dates.items() if date is not None}
    requests = [
        catalog.Request(0, monitor.name, action, to_instant(moment, monitor.timezone))
        for monitor in monitors
        for action, moment in moments.items()
    ]
    if requests:
        with store.write() as db:
            for each in requests:
                catalog.requests.add(db, each)
    return bool(requests)


def carry_out(
    store: Store, config: Config, monitors: Sequence[Monitor], *, requested: bool, read_source: bool
) -> Once | None:
    """None where another process holds the lock, and will find what was `requested` in the store."""
    try:
        with terminal.progress() as bars:
            return run_once(store, config, monitors, bars, read_source=read_source)
    except Held as held:
        if not requested:
            raise
        say(f"Left a request for {held.holder}, which is running the monitors.")
        return None


def give_account(store: Store, done: Once, path: Path) -> bool:
    """Says what was done, and returns whether a drift alert of these monitors fires."""
    firing = alerts.firing_in(store, (outcome.monitor for outcome in done.outcomes))
    for outcome in done.outcomes:
        _say_outcome(outcome, sum(alert.monitor == outcome.monitor for alert in firing))
        if outcome.windows and not (
            outcome.results or outcome.error or queries.newest(store, queries.Selection([outcome.monitor]))
        ):
            terminal.hint(f"{outcome.monitor}: {selecting.why_none(store, outcome.monitor, path)}")
    list_changes(store, done)
    alerts.suggest_explaining(firing, path)
    return any(map(alerts.is_drift, firing))


def _say_outcome(outcome: RunReport, firing: int) -> None:
    work = {
        f"counted {counted(outcome.windows, 'window')}": outcome.windows,
        f"stored {counted(outcome.results, 'result')}": outcome.results,
        "has more to do, so run it again": outcome.unfinished,
        "failed": outcome.error,
    }
    done = ", ".join(words for words, applies in work.items() if applies) or "nothing new"
    say(Styled(outcome.monitor, "bold"), f": {done}; ", alerts.how_many(firing), ".")


def list_changes(store: Store, done: Once) -> None:
    """The alerts that began to fire, then those that resolved."""
    changed = [alert for outcome in done.outcomes for alert in outcome.alerts]
    began = {alert.identity for alert in changed if alert.firing}
    firing = alerts.firing_in(store, (outcome.monitor for outcome in done.outcomes))
    if fired := [alert for alert in firing if alert.identity in began]:
        say()
        alerts.list_alerts(fired[:_MOST_CHANGES])
        _say_rest(len(fired))
    if resolved := [alert for alert in changed if not alert.firing]:
        say()
        rows = (Row(_place(alert), alert.reason) for alert in resolved[:_MOST_CHANGES])
        table(["resolved in", "feature", "segment"], rows)
        _say_rest(len(resolved))


def _place(alert: Alert) -> tuple[str, str, str]:
    return alert.monitor, alert.feature, alert.segment


def _say_rest(changes: int) -> None:
    if changes > _MOST_CHANGES:
        say(f"and {changes - _MOST_CHANGES:,} more")


def tell_acceptances(store: Store, monitor: str, acceptances: Sequence[catalog.Acceptance]) -> None:
    held = queries.contents(store, monitor)
    assert held
    for each in acceptances:
        window = held.history.window_name(each.window_start)
        say(f"{each.feature}: {window} is {'no longer' if each.undone else 'now'} the baseline of later windows.")


def end(done: Once, *, drifted: bool = False) -> NoReturn:
    failures = [f"{outcome.monitor}: {outcome.error}" for outcome in done.outcomes if outcome.error]
    for trouble in [*failures, *done.undelivered]:
        terminal.complain(trouble)
    raise typer.Exit(FAILED if failures else DRIFTED if drifted else 0)
