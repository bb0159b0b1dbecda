"""`run`: the daemon, or one run of each monitor."""

import gc
from typing import Annotated

import typer

from driftmon.cli import terminal
from driftmon.cli.options import DEFAULT_CONFIG, ConfigFile, MonitorNames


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
    json: Annotated[
        bool, typer.Option("--json", help="Run once, and print the results, alerts and errors as one JSON object.")
    ] = False,
    log_json: Annotated[bool, typer.Option("--log-json", help="Log one JSON object a line.")] = False,
    config: ConfigFile = DEFAULT_CONFIG,
) -> None:
    """Run the monitors on their schedules, or once.

    Without --once this is the daemon, which serves pages and metrics until Ctrl-C or SIGTERM.
    """
    from driftmon.config import load
    from driftmon.daemon import logs, serve
    from driftmon.store import Store

    read_source = once or fail_on_drift or json or recount is not None
    is_daemon = not read_source and rescore is None
    if is_daemon or log_json:
        terminal.stop_showing_logs(log_remarks=log_json)
        logs.set_up(log_json)
    if is_daemon:
        # A process that lives on should free its cycles as promptly as any other.
        gc.set_threshold(2000)
        serve(config, monitor or ())
        return
    from driftmon.cli import running
    from driftmon.daemon.once import RoundReport

    settings = load(config)
    monitors = [settings.monitor(name) for name in dict.fromkeys(monitor)] if monitor else settings.monitors
    with Store(settings.store.get_secret_value()) as store:
        requested = running.request(store, monitors, recount=recount, rescore=rescore)
        tell = terminal.hint if json else terminal.say
        done = running.carry_out(store, settings, monitors, requested=requested, read_source=read_source, tell=tell)
        done = done or RoundReport([], [])
        drifting = running.print_as_json(store, done) if json else running.say_what_was_done(store, done, config)
        running.end(done, drifted=fail_on_drift and drifting)
