"""`history`: stored results, oldest first."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from driftmon.cli import listing, selecting
from driftmon.cli.options import DEFAULT_CONFIG, ConfigFile, FeatureName, Json, SegmentLabel, ShowAll, reading
from driftmon.cli.selecting import AnyMonitor, Bins, Csv, Since
from driftmon.cli.tables import MOST_ROWS, Row, table
from driftmon.cli.terminal import Styled, hint, say

if TYPE_CHECKING:
    from driftmon.cli.exports import Fields
    from driftmon.queries import Selection, Version
    from driftmon.results import Result
    from driftmon.store import Store

# A digest reads back no further than this, so that it is as quick on any store.
_RESULTS_DIGESTED = 50_000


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

    A long history is cut down to its newest drift and errors, unless --all, --revisions, --json or --csv is given.
    """
    from datetime import timedelta

    from driftmon import queries
    from driftmon.config import parse_moment

    form = selecting.export_format(json, csv, bins)
    with reading(config) as (settings, store):
        selection = selecting.select(store, settings, monitor, feature, segment, since)
        if until:
            selection = replace(selection, until=parse_moment(until, end=True) + timedelta(seconds=1))
        if form and revisions:
            selecting.export(map(_dated, queries.versions(store, selection)), form, ["computed", "replaced"])
        elif form:
            detailed = queries.detailed(store, queries.results(store, selection))
            selecting.export((result.to_json() for result in detailed), form)
        else:
            for place, name in enumerate(selection.monitors):
                if place:
                    say()
                if not _show(store, replace(selection, monitors=[name]), show_all, revisions):
                    say(Styled(name, "bold"), ": ", selecting.why_none(store, name, config))


def _dated(version: Version) -> Fields:
    from driftmon.windows import to_iso

    replaced = version.replaced and to_iso(version.replaced)
    return {**version.result.to_json(), "computed": to_iso(version.computed), "replaced": replaced}


def _show(store: Store, selection: Selection, show_all: bool, revisions: bool) -> bool:
    """Shows one monitor's results, and says whether there were any."""
    from driftmon import queries

    held = queries.contents(store, selection.monitors[0])
    if not held:
        return False
    in_window = (1 if selection.feature else len(held.features)) * (1 if selection.segment else len(held.segments))
    recent = replace(selection, last=_RESULTS_DIGESTED // max(1, in_window) + 1)
    if not (results := list(queries.results(store, recent))):
        return False
    row = partial(listing.result_row, window=True, segment=any(result.segment.values for result in results))
    detailed = partial(queries.detailed, store)
    if show_all or revisions:
        say(Styled(held.history.monitor, "bold"))
    else:
        span = listing.span(*(result.window for result in (results[0], results[-1]) if result.window))
        say(Styled(held.history.monitor, "bold"), f", {span}: ", *listing.tally(each.score.status for each in results))
    if revisions:
        _show_versions(queries.versions(store, selection), row)
    elif show_all:
        table(listing.RESULT_HEADINGS, map(row, listing.with_summaries(queries.results(store, selection), detailed)))
    else:
        shown, which = _digest(results)
        table(listing.RESULT_HEADINGS, map(row, listing.with_summaries(shown, detailed)))
        if len(shown) < len(results):
            hint(f"These are the newest {which}. Narrow them by --feature, --segment or --since, or ask for --all.")
    return True


def _digest(results: list[Result]) -> tuple[list[Result], str]:
    notable = [result for result in results if result.score.status in ("drift", "error")]
    if len(results) <= 2 * MOST_ROWS:
        return results, ""
    return (notable[-MOST_ROWS:], "that drifted or failed") if notable else (results[-MOST_ROWS:], "results")


def _show_versions(versions: Iterable[Version], row: partial[Row]) -> None:
    from driftmon.windows import to_iso

    def dated(version: Version) -> Row:
        cells, note = row(version.result)
        return Row([*cells, to_iso(version.computed), to_iso(version.replaced) if version.replaced else "-"], note)

    table([*listing.RESULT_HEADINGS, "computed", "replaced"], map(dated, versions))
