"""The commands that change the store: `run` and `accept`."""

import gc
from typing import Annotated

import typer

from driftmon.cli import terminal
from driftmon.cli.options import DEFAULT_CONFIG, ConfigFile, MonitorName, MonitorNames, reading, suggested
from driftmon.errors import ConfigError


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
    from driftmon.config import load
    from driftmon.daemon import logs, serve
    from driftmon.store import Store

    read_source = once or fail_on_drift or recount is not None
    is_daemon = not read_source and rescore is None
    if is_daemon or log_json:
        terminal.stop_showing_logs(log_remarks=log_json)
        logs.set_up(log_json)
    if is_daemon:
        # A process that lives on should free its cycles as promptly as any other.
        gc.set_threshold(2000)
        serve(config, monitor or ())
        return
    from driftmon.cli.views import rounds

    settings = load(config)
    monitors = [settings.monitor(name) for name in dict.fromkeys(monitor)] if monitor else settings.monitors
    with Store(settings.store.get_secret_value()) as store:
        requested = rounds.request(store, monitors, recount=recount, rescore=rescore)
        if done := rounds.carry_out(store, settings, monitors, requested=requested, read_source=read_source):
            drifting = rounds.give_account(store, done, config)
            rounds.end(done, drifted=fail_on_drift and drifting)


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
    from driftmon.cli.views import rounds
    from driftmon.config import load
    from driftmon.tasks import accept as task

    with reading(config) as (settings, store):
        chosen, features = settings.monitor(monitor), feature or []
        if undo:
            changed = task.undo(store, chosen, features)
        else:
            changed = task.accept(store, chosen, features, who=who or _login(), note=note)
        rounds.tell_acceptances(store, monitor, changed)
        try:
            settings = load(config)
        except ConfigError:
            # Judging and delivering need the variables that this shell lacks and the daemon has.
            terminal.say("Left a request for the next run.")
            return
        if done := rounds.carry_out(store, settings, [settings.monitor(monitor)], requested=True, read_source=False):
            rounds.list_changes(store, done)
            if not undo:
                terminal.hint(f"\nTo take it back: {suggested(config, 'accept', monitor, '--undo')}.")
            rounds.end(done)


def _login() -> str:
    from getpass import getuser

    try:
        return getuser()
    except (OSError, KeyError):
        # A container's user may have no name.
        return "unknown"
