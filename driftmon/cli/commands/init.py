"""`driftmon init`: a first configuration."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from driftmon.cli import terminal
from driftmon.cli.options import (
    DEFAULT_CONFIG,
    ConfigFile,
    Decimal,
    Encoding,
    Query,
    Sheet,
    SkipRows,
    TableName,
    keys_as_options,
    suggested,
)
from driftmon.cli.terminal import Styled
from driftmon.formatting import counted

if TYPE_CHECKING:
    from driftmon.tasks.init import Draft, FirstConfig


def init(
    source: Annotated[list[str], typer.Argument(metavar="SOURCE", help="A file, folder, glob or database URL.")],
    config: ConfigFile = DEFAULT_CONFIG,
    table: TableName = None,
    query: Query = None,
    time: Annotated[str | None, typer.Option(metavar="COLUMN", help="The column that dates each row.")] = None,
    time_format: Annotated[str | None, typer.Option(metavar="PATTERN", help="How it does, as in %d/%m/%Y.")] = None,
    encoding: Encoding = None,
    decimal: Decimal = None,
    sheet: Sheet = None,
    skip_rows: SkipRows = 0,
) -> None:
    """Write a first configuration for files, a table or a whole database."""
    from driftmon.tasks import init as task

    reading = {"table": table, "query": query, "encoding": encoding, "decimal": decimal, "sheet": sheet}
    with keys_as_options("time_format"):
        pattern = task.one_pattern(source)
        chosen = task.init(pattern, config, time=time, time_format=time_format, skip_rows=skip_rows, **reading)
    _show(chosen, config)


def _show(chosen: "FirstConfig", config: Path) -> None:
    first, *others = chosen.drafts
    monitors = f"{len(chosen.drafts):,} monitors" if others else f"the monitor {first.name}"
    terminal.say("Wrote ", Styled(str(config), "bold"), f", with {monitors}.")
    for draft in chosen.drafts:
        if others:
            terminal.say(Styled(draft.name, "bold"))
        _show_draft(draft)
    if chosen.other_tables:
        terminal.say(f"{counted(len(chosen.other_tables), 'other table')} got none, for reasons given in the file.")
    if first.source.variable and first.source.variable not in os.environ:
        terminal.say(f"The URL holds a secret and was not written. Set {first.source.variable} to it before you run.")
    once = suggested(config, "run", "--once")
    if first.is_survey:
        terminal.hint(f"Next: {once} to score it, then {suggested(config, 'report')} for a page to forward.")
    else:
        terminal.hint(f"Next: {once} to score it now, or {suggested(config, 'run')} to keep watch.")


def _show_draft(draft: "Draft") -> None:
    if "path" in draft.source.keys:
        terminal.say(f"  source    {draft.source.keys['path']}")
    if draft.passed_over:
        terminal.say(f"  not read  {', '.join(draft.passed_over)}")
    if draft.timing:
        terminal.say(f"  windows   by {draft.window}, from {draft.timing.column}")
    else:
        terminal.say("  windows   one a run: no column dates the rows")
    terminal.say(f"  baseline  {draft.baseline.reason}")
    if draft.is_survey:
        terminal.say("  survey    Shares are of those who answered, ", _weighting(draft))
    left_out = sum(bool(column.left_out) for column in draft.columns)
    features = f"{len(draft.columns) - left_out:,}"
    if left_out:
        features += f", and {left_out:,} left out, for reasons given in the file"
    terminal.say(f"  features  {features}")
    if draft.pairs:
        terminal.say(f"  pairs     {', '.join(' with '.join(pair) for pair in draft.pairs)}")


def _weighting(draft: "Draft") -> str:
    if draft.weight:
        return f"weighted by {draft.weight}."
    return f"unweighted, since some rows lack {draft.weights.column}." if draft.weights else "unweighted."
