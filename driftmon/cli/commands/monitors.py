"""`rename` and `forget`: moving or deleting all that the store holds of a monitor."""

from typing import Annotated

import typer

from driftmon.cli import terminal
from driftmon.cli.options import DEFAULT_CONFIG, ConfigFile, MonitorName, reading, suggested
from driftmon.errors import DriftmonError
from driftmon.formatting import counted


def rename(
    old: Annotated[str, typer.Argument(metavar="OLD", help="The name in the store.", show_default=False)],
    new: Annotated[str, typer.Argument(metavar="NEW", help="The name in the configuration.", show_default=False)],
    config: ConfigFile = DEFAULT_CONFIG,
) -> None:
    """Keep a monitor's history under a new name.

    Stop the daemon, and change `name` in the configuration first.
    """
    from driftmon.tasks import monitors as task

    with reading(config) as (settings, store):
        task.rename(store, settings, old, new)
    terminal.say(f"{old} is now {new}. The next run tells receivers of its alerts under that name.")


def forget(
    monitor: MonitorName,
    yes: Annotated[bool, typer.Option("--yes", help="Delete it. Without this, only say what would go.")] = False,
    config: ConfigFile = DEFAULT_CONFIG,
) -> None:
    """Delete a monitor's history, and resolve its alerts.

    A monitor that is still configured starts anew at its next run.
    """
    from driftmon.cli import running
    from driftmon.state.monitors import request_forgetting
    from driftmon.tasks import monitors as task

    with reading(config) as (_, store):
        size = task.stored_size(store, monitor)
        history = (
            f"{counted(size.windows, 'window')}, {counted(size.results, 'result')} "
            f"and {counted(size.acceptances, 'acceptance')} of {monitor}"
        )
        if not yes:
            command = suggested(config, "forget", monitor, "--yes")
            raise DriftmonError(f"This would delete {history}, for good. To go ahead: {command}.")
        request_forgetting(store, monitor)
        if done := running.act_on_request(store, config, monitor):
            if not any(report.error for report in done.reports):
                terminal.say(f"Deleted {history}.")
            running.end(done)
