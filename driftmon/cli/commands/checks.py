"""`validate`, `test-alert` and `sql`: ways to try a configuration before relying on it."""

from typing import Annotated

import typer

from driftmon.cli.options import DEFAULT_CONFIG, FAILED, ConfigFile, MonitorName, reading
from driftmon.cli.terminal import Styled, complain, say, warn
from driftmon.errors import UnknownName


def validate(
    sources: Annotated[
        bool, typer.Option("--sources", help="Also check that files, tables and columns exist.")
    ] = False,
    config: ConfigFile = DEFAULT_CONFIG,
) -> None:
    """Check the configuration.

    A variable that is not set is only a warning, so this works where the secrets are absent.
    """
    from driftmon.config import load
    from driftmon.formatting import counted

    unset: list[str] = []
    settings = load(config, unset=unset)
    for warning in unset:
        warn(f"Warning: {warning}")
    monitors = counted(len(settings.monitors), "monitor")
    receivers = counted(len(settings.receivers), "receiver")
    say(f"{config} is valid: {monitors}, {receivers}.")
    if not sources:
        return
    from driftmon.tasks.validate import source_faults

    failed = False
    for monitor in settings.monitors:
        faults = source_faults(monitor)
        failed |= bool(faults)
        for fault in faults:
            complain(f"{monitor.name}: {fault}")
        if not faults:
            say(Styled(monitor.name, "bold"), ": its source and columns are there.")
    raise typer.Exit(FAILED if failed else 0)


def test_alert(
    receiver: Annotated[str, typer.Argument(metavar="RECEIVER", help="A receiver's name.", show_default=False)],
    config: ConfigFile = DEFAULT_CONFIG,
) -> None:
    """Send a test to a receiver, as a real alert would go."""
    from driftmon.config import load
    from driftmon.notify.outbox import send_test

    settings = load(config, unset=[])
    receivers = {each.name: each for each in settings.receivers}
    if receiver not in receivers:
        raise UnknownName("receiver", receiver, receivers)
    send_test(receivers[receiver], settings.base_url)
    say(f"{receiver} took the test.")


def sql(monitor: MonitorName, config: ConfigFile = DEFAULT_CONFIG) -> None:
    """Print the SQL that a monitor will run."""
    from driftmon.tasks.sql import statements

    with reading(config) as (settings, store):
        script = "\n\n".join(f"{statement.rstrip(';')};" for statement in statements(store, settings.monitor(monitor)))
    for line in script.expandtabs(4).split("\n"):
        say(line.rstrip("\r"))
