"""`history`: stored results, oldest first, all of them or an overview."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from driftmon.cli import exports, result_tables
from driftmon.cli.options import (
    DEFAULT_CONFIG,
    AnyMonitor,
    Bins,
    ConfigFile,
    Csv,
    FeatureName,
    Json,
    SegmentLabel,
    ShowAll,
    Since,
    reading,
)
from driftmon.cli.tables import MOST_ROWS, Row, table, tell_left_out
from driftmon.cli.terminal import Styled, hint, say
from driftmon.windows import to_iso

if TYPE_CHECKING:
    from driftmon.queries import Selection, Version
    from driftmon.results import Result
    from driftmon.store import Store


# An overview reads back no further than this, so that it is as quick on any store.
_MOST_RESULTS_READ = 50_000
_DATES = ("computed", "replaced")


def history(
    monitor: AnyMonitor = None,
    feature: FeatureName = None,
    segment: SegmentLabel = None,
    since: Since = None,
    until: Annotated[str | None, typer.Option(metavar="DATE", help="Up to the window that holds this date.")] = None,
    revisions: Annotated[
        bool, typer.Option("--revisions", help="Add when each result was computed, and those that it replaced.")
    ] = False,
    show_all: ShowAll = False,
    json: Json = False,
    csv: Csv = False,
    bins: Bins = False,
    config: ConfigFile = DEFAULT_CONFIG,
) -> None:
    """Show stored results, oldest first.

    A long history is cut down to its latest periods of drift, unless --all, --revisions, --json or --csv is given.
    """
    from driftmon.cli import selecting

    form = exports.choose(json, csv, bins)
    with reading(config) as (settings, store):
        selection = selecting.select(store, settings, monitor, feature, segment, since, until)
        if form:
            _export(store, selection, form, revisions)
        else:
            _show(store, selection, show_all, revisions, config)


def _export(store: Store, selection: Selection, form: exports.Form, revisions: bool) -> None:
    from driftmon import queries

    if revisions:
        dated = ({**each.result.to_json(), **_dates(each)} for each in queries.versions(store, selection))
        exports.export(dated, form, _DATES)
    else:
        results = queries.detailed(store, queries.results(store, selection), with_bins=form != "csv")
        exports.export((each.to_json() for each in results), form)


def _show(store: Store, selection: Selection, show_all: bool, revisions: bool, path: Path) -> None:
    from driftmon.cli import selecting

    for place, monitor in enumerate(selection.monitors):
        own = replace(selection, monitors=[monitor])
        if place:
            say()
        if not (recent := _recent(store, own)):
            selecting.say_why_none(store, monitor, path)
        elif show_all or revisions:
            say(Styled(monitor, "bold"))
            _list_all(store, own, result_tables.has_segments(recent), revisions)
        else:
            say(Styled(monitor, "bold"), f", {result_tables.span(recent)}: ", *result_tables.count_statuses(recent))
            _list_overview(store, recent)


def _recent(store: Store, selection: Selection) -> list[Result]:
    """Return the results of as many of the newest windows as an overview reads."""
    from driftmon import queries

    if not (contents := queries.contents(store, selection.monitors[0])):
        return []
    features = 1 if selection.feature else len(contents.features)
    segments = 1 if selection.segment else len(contents.segments)
    windows = _MOST_RESULTS_READ // max(1, features * segments) + 1
    return list(queries.results(store, replace(selection, last=windows)))


def _list_overview(store: Store, results: list[Result]) -> None:
    """List a short history whole, and of a long one the latest periods of drift."""
    from driftmon import queries
    from driftmon.cli import selecting

    segments = result_tables.has_segments(results)
    found = queries.drift_periods(results)
    if len(results) <= 2 * MOST_ROWS or not found:
        result_tables.list_results(
            selecting.with_summaries(store, results[-2 * MOST_ROWS :]), windows=True, segments=segments
        )
        tell_left_out(len(results) - 2 * MOST_ROWS, "earlier result")
        return
    shown = found[-MOST_ROWS:]
    peaks = selecting.with_summaries(store, (result_tables.pressing_first(period)[0] for period in shown))

    def row(period: list[Result], peak: Result) -> Row:
        (_, *cells), note = result_tables.row(peak, False, segments)
        return Row([result_tables.span(period), *cells], note)

    table(result_tables.HEADINGS, map(row, shown, peaks))
    which = f"the latest {len(shown)} of {len(found):,} periods" if len(found) > len(shown) else "the periods"
    hint(f"These are {which} of drift, each at its worst. Narrow them with --feature or --until, or add --all.")


def _list_all(store: Store, selection: Selection, segments: bool, revisions: bool) -> None:
    from driftmon import queries
    from driftmon.cli import selecting

    def dated(version: Version) -> Row:
        cells, note = result_tables.row(version.result, True, segments)
        return Row([*cells, *(date or "-" for date in _dates(version).values())], note)

    if revisions:
        table([*result_tables.HEADINGS, *_DATES], map(dated, queries.versions(store, selection)))
    else:
        results = selecting.with_summaries(store, queries.results(store, selection))
        result_tables.list_results(results, windows=True, segments=segments)


def _dates(version: Version) -> dict[str, str | None]:
    return {"computed": to_iso(version.computed), "replaced": to_iso(version.replaced) if version.replaced else None}
