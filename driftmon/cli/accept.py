"""`accept`: making a change the new normal."""

from typing import Annotated

import typer

from driftmon.cli import listing, run
from driftmon.cli.options import DEFAULT_CONFIG, ConfigFile, MonitorName, reading, suggested
from driftmon.cli.tables import MOST_ROWS
from driftmon.cli.terminal import hint, say


def accept(
    monitor: MonitorName,
    feature: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Repeatable. By default, those whose alerts fire.")
    ] = None,
    note: Annotated[str, typer.Option(metavar="TEXT", help="Why, for the record.", show_default=False)] = "",
    who: Annotated[str | None, typer.Option(metavar="NAME", help="For the record. By default, your login.")] = None,
    undo: Annotated[bool, typer.Option("--undo", help="Take the last acceptance back.")] = False,
    config: ConfigFile = DEFAULT_CONFIG,
) -> None:
    """Make a change the new normal, and resolve its alerts.

    The newest window that may alert becomes the baseline of later ones. No stored result changes.
    """
    from driftmon import queries
    from driftmon.config import load
    from driftmon.errors import ConfigError
    from driftmon.tasks import accept as task

    with reading(config) as (settings, store):
        chosen = settings.monitor(monitor)
        if undo:
            changed = task.undo(store, chosen, feature or ())
        else:
            changed = task.accept(store, chosen, feature or (), who=who or _login(), note=note)
        held = queries.contents(store, monitor)
        for each in changed if held else ():
            window = held and held.history.window_name(each.window_start)
            say(
                f"{each.feature}: {window} is {'no longer' if undo else 'now'} the normal that later windows are held to."
            )
        try:
            settings = load(config)
        except ConfigError:
            # Judging and delivering need the variables that this shell lacks and the daemon has.
            say("Left a request for the next run.")
            return
        done = run.carry_out(store, settings, [settings.monitor(monitor)], requested=True, read_source=False)
    if done:
        listing.list_alerts(done.outcomes[0].notices, MOST_ROWS)
    if not undo:
        hint(f"To take it back: {suggested(config, 'accept', monitor, '--undo')}.")
    if done:
        run.end(done)


def _login() -> str:
    from getpass import getuser

    try:
        return getuser()
    except (OSError, KeyError):
        # A container's user may have no name.
        return "unknown"
