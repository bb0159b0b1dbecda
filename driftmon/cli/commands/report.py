"""`report`: the results as one HTML file."""

from pathlib import Path
from typing import Annotated

import typer

from driftmon.cli import terminal
from driftmon.cli.options import (
    DEFAULT_CONFIG,
    ConfigFile,
    MonitorNames,
    reading,
    suggested,
)

_DEFAULT_REPORT = Path("report.html")


def report(
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="Where to write.")] = _DEFAULT_REPORT,
    monitor: MonitorNames = None,
    config: ConfigFile = DEFAULT_CONFIG,
) -> None:
    """Write the results as one self-contained HTML file."""
    from driftmon import queries
    from driftmon.tasks import report as task

    with reading(config) as (settings, store):
        output.write_text(task.report(store, settings, monitor or ()), encoding="utf-8")
        terminal.say(f"Wrote {output}")
        if not queries.health(store):
            terminal.hint(
                f"It is empty, since no monitor has run yet. Start with {suggested(config, 'run', '--once')}."
            )
