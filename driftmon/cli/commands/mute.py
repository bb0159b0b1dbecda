"""`mute`: keeping alerts from their receivers for a while."""

from pathlib import Path
from typing import Annotated

import typer

from driftmon.cli import terminal
from driftmon.cli.attribution import Note, Who, login
from driftmon.cli.options import DEFAULT_CONFIG, ConfigFile, MonitorName, reading, suggested
from driftmon.errors import DriftmonError


def mute(
    monitor: MonitorName,
    duration: Annotated[
        str | None, typer.Option("--for", metavar="DURATION", help="How long, such as 90m or 2d.")
    ] = None,
    feature: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Repeatable. By default, all of the monitor's alerts.")
    ] = None,
    note: Note = "",
    who: Who = None,
    undo: Annotated[bool, typer.Option("--undo", help="End the mute now.")] = False,
    config: ConfigFile = DEFAULT_CONFIG,
) -> None:
    """Tell no receiver of a monitor's alerts for a while.

    They still show, and those that fire when the mute ends are sent then.
    """
    from driftmon.cli.alert_tables import describe_mute
    from driftmon.config import load
    from driftmon.config.times import parse_duration
    from driftmon.store import Store
    from driftmon.tasks import mute as task

    if undo == (duration is not None):
        raise DriftmonError("Give either --for with a duration, as in `--for 2d`, or --undo.")
    features = feature or []
    if duration is None:
        _undo(monitor, features, config)
        return
    seconds = parse_duration(duration)
    settings = load(config, unset=[])
    chosen = settings.monitor(monitor)
    # This may create the store, since a monitor can be muted before its first run.
    with Store(settings.store.get_secret_value()) as store:
        for made in task.mute(store, chosen, features, seconds, who=who or login(), note=note):
            terminal.say(describe_mute(made))
    options = [word for name in features for word in ("--feature", name)]
    terminal.hint(f"\nTo end it sooner: {suggested(config, 'mute', monitor, *options, '--undo')}.")


def _undo(monitor: str, features: list[str], config: Path) -> None:
    from driftmon.cli import running
    from driftmon.tasks import mute as task

    with reading(config) as (settings, store):
        for ended in task.undo(store, settings.monitor(monitor), features):
            terminal.say(f"The mute of {ended.feature or monitor} has ended.")
        if done := running.act_on_request(store, config, monitor):
            running.end(done)
