"""`compare`: two files, with no configuration or store."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from driftmon.cli import listing, terminal
from driftmon.cli.options import (
    DRIFTED,
    FAILED,
    Decimal,
    Encoding,
    Json,
    Sheet,
    ShowAll,
    SkipRows,
    ThresholdText,
    file_source,
    parse_threshold,
)
from driftmon.cli.tables import MOST_ROWS


def compare(
    baseline: Annotated[str, typer.Argument(metavar="BASELINE", help="A file, folder or glob.", show_default=False)],
    current: Annotated[str, typer.Argument(metavar="CURRENT", help="Another, to hold against it.", show_default=False)],
    feature: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A column; repeatable. By default, every usable one.")
    ] = None,
    threshold: ThresholdText = None,
    measure: Annotated[
        Literal["kl", "reverse_kl", "js", "psi"], typer.Option(help="What the threshold is held against.")
    ] = "kl",
    weight: Annotated[str | None, typer.Option(metavar="COLUMN", help="A column of survey weights.")] = None,
    show_all: ShowAll = False,
    json: Json = False,
    html: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write a self-contained page.")] = None,
    encoding: Encoding = "utf-8",
    decimal: Decimal = None,
    sheet: Sheet = None,
    skip_rows: SkipRows = 0,
) -> None:
    """Score one file against another; exit with 1 on drift.

    Needs no configuration, and stores nothing.
    """
    from driftmon.cli.exports import print_json
    from driftmon.deadline import Deadline
    from driftmon.tasks.compare import compare as score

    reading = {"encoding": encoding, "decimal": decimal, "sheet": sheet, "skip_rows": skip_rows}
    sides, limit = [file_source(path, **reading) for path in (baseline, current)], parse_threshold(threshold)
    with terminal.progress() as bars:
        deadline = Deadline(progress=bars("compare"))
        results = score(
            *sides, features=feature or (), threshold=limit, measure=measure, weight=weight, deadline=deadline
        )
    if html:
        from driftmon.tasks.report import comparison

        html.write_text(comparison(results, baseline, current), encoding="utf-8")
    statuses = [result.score.status for result in results]
    if json:
        print_json(result.to_json() for result in results)
    else:
        terminal.say(f"{current} against {baseline}, by {measure}: ", *listing.tally(statuses))
        listing.list_one_window(results, None if show_all else MOST_ROWS)
    for result in results:
        if result.score.status == "error" and result.detail:
            terminal.complain(f"{result.feature}: {result.detail.summary}")
    raise typer.Exit(FAILED if "error" in statuses else DRIFTED if "drift" in statuses else 0)
