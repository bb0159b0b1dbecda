"""`compare`: two files, with no configuration or store."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from driftmon.cli import exports, result_tables, terminal
from driftmon.cli.options import (
    DRIFTED,
    FAILED,
    Decimal,
    Encoding,
    Json,
    Sheet,
    ShowAll,
    SkipRows,
    keys_as_options,
)
from driftmon.cli.tables import MOST_ROWS, tell_left_out

if TYPE_CHECKING:
    from driftmon.results import Result


def compare(
    baseline: Annotated[str, typer.Argument(metavar="BASELINE", help="A file, folder or glob.", show_default=False)],
    current: Annotated[str, typer.Argument(metavar="CURRENT", help="Another, to hold against it.", show_default=False)],
    feature: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A column; repeatable. By default, every usable one.")
    ] = None,
    segment_by: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="Also score each value of this column; repeatable.")
    ] = None,
    threshold: Annotated[str, typer.Option(metavar="X", help="A score, or auto.")] = "auto",
    measure: Annotated[
        Literal["kl", "reverse_kl", "js", "psi"], typer.Option(help="What the threshold is held against.")
    ] = "kl",
    weight: Annotated[str | None, typer.Option(metavar="COLUMN", help="A column of survey weights.")] = None,
    base: Annotated[Literal["all", "answered"], typer.Option(help="Whom shares are of.")] = "all",
    show_all: ShowAll = False,
    json: Json = False,
    html: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write a self-contained page.")] = None,
    encoding: Encoding = None,
    decimal: Decimal = None,
    sheet: Sheet = None,
    skip_rows: SkipRows = 0,
) -> None:
    """Score one file against another; exit with 1 on drift, and 2 if a column is gone.

    Needs no configuration, and stores nothing.
    """
    from driftmon.config import parse_threshold
    from driftmon.deadline import Deadline
    from driftmon.tasks.compare import compare as score
    from driftmon.tasks.compare import file_source

    reading = {"encoding": encoding, "decimal": decimal, "sheet": sheet, "skip_rows": skip_rows}
    before = file_source(baseline, **reading)
    after = file_source(current, **reading)
    limit = parse_threshold(threshold)
    with keys_as_options(), terminal.progress() as bars:
        deadline = Deadline(progress=bars("compare"))
        compared = score(
            before,
            after,
            features=feature or (),
            segment_by=segment_by or (),
            threshold=limit,
            measure=measure,
            weight=weight,
            base=base,
            deadline=deadline,
        )
    results = compared.results
    if html:
        from driftmon.tasks.report import comparison

        html.write_text(comparison(compared, baseline, current), encoding="utf-8")
    if json:
        exports.print_json(result.to_json() for result in results)
    else:
        terminal.say(f"{current} against {baseline}, by {measure}: ", *result_tables.count_statuses(results))
        shown = result_tables.pressing_first(results)[: None if show_all else MOST_ROWS]
        result_tables.list_results(shown, segments=bool(segment_by))
        tell_left_out(len(results) - len(shown), "more result")
    raise typer.Exit(_exit_status(results))


def _exit_status(results: Sequence["Result"]) -> int:
    """Return the exit status, after naming each feature that could not be compared at all."""
    statuses = {result.score.status for result in results}
    gone = [result for result in results if result.score.status == "no_data" and not result.segment.values]
    for result in [*gone, *(result for result in results if result.score.status == "error")]:
        terminal.complain(f"{result.feature}: {result.detail and result.detail.summary}")
    if "error" in statuses:
        return FAILED
    if "drift" in statuses:
        return DRIFTED
    return FAILED if gone else 0
