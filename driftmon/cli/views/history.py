"""Stored results, oldest first: all of them, or a digest."""

from dataclasses import replace
from pathlib import Path

from driftmon import queries
from driftmon.cli.tables import MOST_ROWS, Row, table, tell_left_out
from driftmon.cli.terminal import Styled, hint, say
from driftmon.cli.views import exports, listing, selecting
from driftmon.queries import Selection, Version
from driftmon.results import Result
from driftmon.store import Store
from driftmon.windows import to_iso

# A digest reads back no further than this, so that it is as quick on any store.
_RESULTS_DIGESTED = 50_000
_DATES = ("computed", "replaced")


def export(store: Store, selection: Selection, form: exports.Form, revisions: bool) -> None:
    if revisions:
        dated = ({**each.result.to_json(), **_dates(each)} for each in queries.versions(store, selection))
        exports.export(dated, form, _DATES)
    else:
        exports.export((each.to_json() for each in queries.detailed(store, queries.results(store, selection))), form)


def show(store: Store, selection: Selection, show_all: bool, revisions: bool, path: Path) -> None:
    for place, monitor in enumerate(selection.monitors):
        own = replace(selection, monitors=[monitor])
        if place:
            say()
        if not (recent := _recent(store, own)):
            selecting.say_why_none(store, monitor, path)
        elif show_all or revisions:
            say(Styled(monitor, "bold"))
            _list_all(store, own, listing.has_segments(recent), revisions)
        else:
            say(Styled(monitor, "bold"), f", {listing.span(recent)}: ", *listing.tally(recent))
            _list_digest(store, recent)


def _recent(store: Store, selection: Selection) -> list[Result]:
    if not (held := queries.contents(store, selection.monitors[0])):
        return []
    in_window = (1 if selection.feature else len(held.features)) * (1 if selection.segment else len(held.segments))
    return list(queries.results(store, replace(selection, last=_RESULTS_DIGESTED // max(1, in_window) + 1)))


def _list_digest(store: Store, results: list[Result]) -> None:
    segments, found = listing.has_segments(results), queries.drift_periods(results)
    if len(results) <= 2 * MOST_ROWS or not found:
        listing.list_results(
            selecting.with_summaries(store, results[-2 * MOST_ROWS :]), windows=True, segments=segments
        )
        tell_left_out(len(results) - 2 * MOST_ROWS, "earlier result")
        return
    shown = found[-MOST_ROWS:]
    peaks = selecting.with_summaries(store, (listing.pressing_first(spell)[0] for spell in shown))

    def row(spell: list[Result], peak: Result) -> Row:
        (_, *cells), note = listing.row(peak, False, segments)
        return Row([listing.span(spell), *cells], note)

    table(listing.HEADINGS, map(row, shown, peaks))
    which = f"the latest {len(shown)} of {len(found):,} spells" if len(found) > len(shown) else "the spells"
    hint(f"These are {which} of drift, each at its worst. Narrow them with --feature or --until, or add --all.")


def _list_all(store: Store, selection: Selection, segments: bool, revisions: bool) -> None:
    def dated(version: Version) -> Row:
        cells, note = listing.row(version.result, True, segments)
        return Row([*cells, *(date or "-" for date in _dates(version).values())], note)

    if revisions:
        table([*listing.HEADINGS, *_DATES], map(dated, queries.versions(store, selection)))
    else:
        results = selecting.with_summaries(store, queries.results(store, selection))
        listing.list_results(results, windows=True, segments=segments)


def _dates(version: Version) -> dict[str, str | None]:
    return {"computed": to_iso(version.computed), "replaced": to_iso(version.replaced) if version.replaced else None}
