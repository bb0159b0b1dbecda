"""What several commands take, and the configuration and store behind it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from driftmon.errors import SourceError
from driftmon.formatting import DEFAULT_CONFIG_NAME, command

if TYPE_CHECKING:
    from driftmon.config import Config
    from driftmon.store import Store

# Exit statuses.
DRIFTED = 1
FAILED = 2
DEFAULT_CONFIG = Path(DEFAULT_CONFIG_NAME)

ConfigFile = Annotated[Path, typer.Option("--config", "-c", metavar="FILE", help="The configuration.")]
MonitorName = Annotated[str, typer.Argument(metavar="MONITOR", help="A monitor's name.", show_default=False)]
MonitorNames = Annotated[list[str] | None, typer.Option("--monitor", metavar="NAME", help="Only this one; repeatable.")]
Json = Annotated[bool, typer.Option("--json", help="Print every result in full, as one JSON object.")]
ShowAll = Annotated[bool, typer.Option("--all", help="Show every row of a long table.")]
AnyMonitor = Annotated[str | None, typer.Argument(metavar="MONITOR", help="By default, all.", show_default=False)]
FeatureName = Annotated[str | None, typer.Option("--feature", metavar="NAME", help="Only this feature.")]
SegmentLabel = Annotated[
    str | None, typer.Option("--segment", metavar="LABEL", help="Only this segment: all, or like origin=JFK.")
]
Since = Annotated[str | None, typer.Option(metavar="DATE", help="From the window that holds this date.")]
Csv = Annotated[bool, typer.Option("--csv", help="Print every result as a row of CSV.")]
Bins = Annotated[bool, typer.Option("--bins", help="Print CSV with a row for each bin.")]
TableName = Annotated[str | None, typer.Option("--table", metavar="NAME", help="The database's table or view.")]
Query = Annotated[str | None, typer.Option("--query", metavar="SQL", help="A SELECT to read in place of a table.")]
Encoding = Annotated[str | None, typer.Option("--encoding", metavar="NAME", help="That of text files, if not UTF-8.")]
Decimal = Annotated[Literal[".", ","] | None, typer.Option("--decimal", help="The decimal mark, where it is in doubt.")]
Sheet = Annotated[str | None, typer.Option("--sheet", metavar="NAME", help="The sheet to read in a workbook.")]
SkipRows = Annotated[int, typer.Option("--skip-rows", metavar="N", help="Rows to drop below the header.")]


@contextmanager
def reading(path: Path) -> Iterator[tuple[Config, Store]]:
    """Give the configuration and its store. It creates no store, and needs no secret but the store's."""
    from driftmon.config import load
    from driftmon.store import Store

    config = load(path, unset=[])
    with Store(config.store.get_secret_value(), create=False) as store:
        yield config, store


@contextmanager
def keys_as_options(*more: str) -> Iterator[None]:
    """Turn advice to set a key into advice to give its option, for a command that has no configuration."""
    try:
        yield
    except SourceError as error:
        keys = "|".join(("encoding", "decimal", "sheet", *more))
        raise SourceError(re.sub(f"`({keys})`", lambda key: f"--{key[1].replace('_', '-')}", str(error))) from error


def suggested(path: Path, *words: str) -> str:
    """Return a command to suggest for this configuration, quoted so that it can be pasted."""
    return f"`{command(str(path), *words)}`"
