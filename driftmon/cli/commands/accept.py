"""`accept`: making a change the new normal."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from driftmon.cli import terminal
from driftmon.cli.attribution import Note, Who, login
from driftmon.cli.options import (
    DEFAULT_CONFIG,
    ConfigFile,
    MonitorName,
    reading,
    suggested,
)

if TYPE_CHECKING:
    from driftmon.store import Store
    from driftmon.store.catalog import Acceptance


def accept(
    monitor: MonitorName,
    feature: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Repeatable. By default, those whose alerts fire.")
    ] = None,
    note: Note = "",
    who: Who = None,
    undo: Annotated[bool, typer.Option("--undo", help="Take the last acceptance back.")] = False,
    config: ConfigFile = DEFAULT_CONFIG,
) -> None:
    """Make a change the new normal, and resolve its alerts.

    The newest window that may alert becomes the baseline of later ones. No stored result changes.
    """
    from driftmon.cli import running
    from driftmon.tasks import accept as task

    with reading(config) as (settings, store):
        chosen = settings.monitor(monitor)
        features = feature or []
        if undo:
            changed = task.undo(store, chosen, features)
        else:
            changed = task.accept(store, chosen, features, who=who or login(), note=note)
        _tell_acceptances(store, monitor, changed)
        done = running.act_on_request(store, config, monitor)
        if done:
            running.list_changes(store, done)
        if not undo:
            terminal.hint(f"\nTo take it back: {suggested(config, 'accept', monitor, '--undo')}.")
        if done:
            running.end(done)


def _tell_acceptances(store: Store, monitor: str, acceptances: Sequence[Acceptance]) -> None:
    from driftmon import queries
    from driftmon.alerts.checks import KINDS

    kinds = {kind.alertname for kind in KINDS}
    contents = queries.contents(store, monitor)
    assert contents
    for each in acceptances:
        window = contents.history.window_name(each.window_start)
        state = "no longer" if each.undone else "now"
        role = (
            "what later windows are expected to be like" if each.feature in kinds else "the baseline of later windows"
        )
        terminal.say(f"{each.feature}: {window} is {state} {role}.")
