"""`report`: the pages as one file."""

from pathlib import Path
from typing import Annotated

import typer

from driftmon.cli.options import DEFAULT_CONFIG, ConfigFile, MonitorNames, reading, suggested
from driftmon.cli.terminal import hint, say


def report(
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="Where to write it.")] = Path(
        "report.html"
    ),
    monitor: MonitorNames = None,
    config: ConfigFile = DEFAULT_CONFIG,
) -> None:
    """Write the results as one self-contained HTML file."""
    from driftmon import queries
    from driftmon.tasks.report import report as render

    with reading(config) as (settings, store):
        page = render(store, settings, [settings.monitor(name).name for name in monitor or ()])
        has_run = bool(queries.health(store))
    output.write_text(page, encoding="utf-8")
    say(f"Wrote {output}")
    if not has_run:
        hint(f"It is empty, since no monitor has run yet. Start with {suggested(config, 'run', '--once')}.")
