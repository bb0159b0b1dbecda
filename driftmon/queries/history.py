"""Stored results over time: plain, in detail, and with the revisions that they replaced."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from heapq import merge
from itertools import chain, islice, product
from typing import NamedTuple

import sqlalchemy as sa

from driftmon.queries.catalog import MonitorContents, Selection, WindowRow, named_window, read_contents, read_windows
from driftmon.results import Result, Window
from driftmon.store import Store
from driftmon.store import results as stored
from driftmon.store.catalog import StoredFeature

_RESULTS_A_QUERY = 2000


class Version(NamedTuple):
    """A result as it was at one time."""

    result: Result
    computed: int
    # None for the result that stands.
    replaced: int | None


def results(store: Store, selection: Selection) -> Iterator[Result]:
    """Yield the selected results, oldest window first, then by monitor, feature and segment. Reads as it goes."""
    by_monitor = [_results_of(store, monitor, selection) for monitor in selection.monitors]
    return merge(*by_monitor, key=lambda result: result.window.start if result.window else 0)


def results_in(store: Store, found: MonitorContents, window: Window, segments: Mapping[int, int]) -> list[Result]:
    """Return one result in a window for each of some features. `segments` gives the number of each one's, by its id."""
    row = window.start, window.end, window.provisional
    read = []
    with store.read() as db:
        for segment in set(segments.values()):
            features = [feature for feature in found.features if segments.get(feature.id) == segment]
            read += read_results(db, found, features, [row], segment)
    return read


def detailed(store: Store, plain: Iterable[Result], *, with_bins: bool = True) -> Iterator[Result]:
    """Yield the same results with their summaries and, unless they are to go without, their bins and measures."""
    from driftmon.scoring.details import describe

    remaining = iter(plain)
    while batch := list(islice(remaining, _RESULTS_A_QUERY)):
        by_key = {_key(result): result for result in batch}
        with store.read() as db:
            read = {key: (basis, summary) for key, basis, summary in stored.read_worded_bases(db, by_key)}
        # A result can be replaced by none between the two readings.
        found = [(result, *read[key]) for key, result in by_key.items() if key in read]
        # A stored summary would tell its cause a second time.
        known = [None if isinstance(basis, str) or basis.cause else summary for _, basis, summary in found]
        details = describe([(result.score, basis) for result, basis, _ in found], with_bins=with_bins, known=known)
        yield from (result._replace(detail=detail) for (result, _, _), detail in zip(found, details, strict=True))


def versions(store: Store, selection: Selection) -> Iterator[Version]:
    """Yield each result in detail with when it was computed, after the revisions that it replaced."""
    from driftmon.scoring.details import describe

    earlier: dict[stored.ResultKey, list[stored.Revision]] = {}
    with store.read() as db:
        monitors = filter(None, (read_contents(db, monitor) for monitor in selection.monitors))
        feature_ids = [feature.id for found in monitors for feature in found.features]
        computed = stored.read_computed(db, feature_ids)
        for revision in stored.read_revisions(db, feature_ids):
            earlier.setdefault(revision.key, []).append(revision)
    for result in detailed(store, results(store, selection)):
        key = _key(result)
        for old in earlier.get(key, ()):
            (detail,) = describe([(old.score, old.basis)])
            yield Version(result._replace(score=old.score, detail=detail), old.computed, old.replaced)
        yield Version(result, computed.get(key[:2], 0), None)


def read_results(
    db: sa.Connection,
    found: MonitorContents,
    features: Sequence[StoredFeature],
    rows: Sequence[WindowRow],
    segment: int | None,
) -> list[Result]:
    """Return some features' results in some windows, by window, feature and segment."""
    by_start = {row[0]: named_window(found.history, row) for row in rows}
    order = {feature.id: place for place, feature in enumerate(features)}
    segments = {each.number: each for each in found.segments}
    scores = sorted(
        (window, order[feature_id], number, score)
        for (feature_id, window, number), score in stored.read_scores(db, list(order), list(by_start), segment)
        if number in segments
    )
    monitor = found.history.monitor
    results = []
    for window, place, number, score in scores:
        feature = features[place]
        results.append(
            Result(monitor, feature.name, segments[number], by_start[window], score, None, feature.id, feature.title)
        )
    return results


def _results_of(store: Store, monitor: str, selection: Selection) -> Iterator[Result]:
    """Yield one monitor's results, a transaction for each batch, so that a slow reader holds none open."""
    with store.read() as db:
        if not (found := read_contents(db, monitor)):
            return
        rows = read_windows(db, found.history, selection)
    features = found.selected_features(selection)
    segment = found.selected_segment(selection)
    done = next((place for place, feature in enumerate(features) if feature.name == selection.resume_at), 0)
    segments = len(found.segments) if segment is None else 1
    first_window = _batches(features[done:], rows[:1], segments)
    for some_features, some_rows in chain(first_window, _batches(features, rows[1:], segments)):
        with store.read() as db:
            batch = read_results(db, found, some_features, some_rows, segment)
        yield from batch


def _batches(
    features: list[StoredFeature], rows: Sequence[WindowRow], segments: int
) -> Iterator[tuple[list[StoredFeature], Sequence[WindowRow]]]:
    """Yield several whole windows at a time or, where one window is too much, some of its features."""
    width = max(1, _RESULTS_A_QUERY // max(1, segments))
    length = max(1, width // max(1, len(features)))
    for at, first in product(range(0, len(rows), length), range(0, len(features), width)):
        yield features[first : first + width], rows[at : at + length]


def _key(result: Result) -> stored.ResultKey:
    return stored.ResultKey(result.feature_id, result.window.start if result.window else 0, result.segment.number)
