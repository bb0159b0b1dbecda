"""`compare`: two files, with no configuration or store."""

from pathlib import Path
from typing import Annotated, Literal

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
from driftmon.errors import DriftmonError


def compare(
    baseline: Annotated[str, typer.Argument(metavar="BASELINE", help="A file, folder or glob.", show_default=False)],
    current: Annotated[str, typer.Argument(metavar="CURRENT", help="Another, to hold against it.", show_default=False)],
    feature: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A column; repeatable. By default, every usable one.")
    ] = None,
    threshold: Annotated[str, typer.Option(metavar="X", help="A score, or auto.")] = "auto",
    measure: Annotated[
        Literal["kl", "reverse_kl", "js", "psi"], typer.Option(help="What the threshold is held against.")
    ] = "kl",
    weight: Annotated[str | None, typer.Option(metavar="COLUMN", help="A column of survey weights.")] = None,
    show_all: ShowAll = False,
    json: Json = False,
    html: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write a self-contained page.")] = None,
    encoding: Encoding = None,
    decimal: Decimal = None,
    sheet: Sheet = None,
    skip_rows: SkipRows = 0,
) -> None:
    """Score one file against another; exit with 1 on drift.

    Needs no configuration, and stores nothing.
    """
    from driftmon.config import FileSource, parse_source, parse_threshold, source_keys
    from driftmon.deadline import Deadline
    from driftmon.tasks.compare import compare as score

    def source(path: str) -> FileSource:
        keys = source_keys(path, encoding=encoding, decimal=decimal, sheet=sheet, skip_rows=skip_rows)
        if "path" not in keys or not isinstance(found := parse_source(keys), FileSource):
            raise DriftmonError("`compare` takes files. To watch a database, start with `driftmon init`.")
        return found

    before = source(baseline)
    after = source(current)
    limit = parse_threshold(threshold)
    with keys_as_options(), terminal.progress() as bars:
        deadline = Deadline(progress=bars("compare"))
        results = score(
            before, after, features=feature or (), threshold=limit, measure=measure, weight=weight, deadline=deadline
        )
    if html:
        from driftmon.tasks.report import comparison

        html.write_text(comparison(results, baseline, current), encoding="utf-8")
    if json:
        exports.print_json(result.to_json() for result in results)
    else:
        terminal.say(f"{current} against {baseline}, by {measure}: ", *result_tables.count_statuses(results))
        shown = result_tables.pressing_first(results)[: None if show_all else MOST_ROWS]
        result_tables.list_results(shown)
        tell_left_out(len(results) - len(shown), "more feature")
    failed = [result for result in results if result.score.status == "error"]
    for result in failed:
        terminal.complain(f"{result.feature}: {result.detail and result.detail.summary}")
    if failed:
        raise typer.Exit(FAILED)
    raise typer.Exit(DRIFTED if any(result.score.status == "drift" for result in results) else 0)
