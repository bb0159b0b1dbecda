"""Results in the store: plain fields as rows, and the counts behind them packed by window."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import orjson
import sqlalchemy as sa

from driftmon.results import Axis, Cause, Comparison, Detail, Finding, ScaleSummary, Score, Scored
from driftmon.store import tables
from driftmon.store.compressing import compressed, decompressed
from driftmon.store.records import remove, upsert_tuples


class ResultKey(NamedTuple):
    """Which result is meant."""

    feature_id: int
    window: int
    segment: int


class Revision(NamedTuple):
    """A result of a closed window that was replaced by one of another status."""

    key: ResultKey
    score: Score
    basis: Comparison | str
    computed: int
    replaced: int


@dataclass
class Rescored:
    """One feature's new results in one window. They replace those of `segments`, even where one now has none."""

    feature_id: int
    window: int
    # None for all of them.
    segments: Collection[int] | None
    scored: Sequence[Scored]
    # For the views, those of all rows, if that is among them.
    summary: str
    # As `encode_bins` gives them.
    bins: str
    closed: bool

    def replaces(self, segment: int) -> bool:
        """Return whether a segment's stored result gives way."""
        return self.segments is None or segment in self.segments


def score_columns(table: sa.Table) -> list[sa.ColumnElement[Any]]:
    """Return a table's columns for the fields of `Score`, in its order."""
    return [table.c[name] for name in Score._fields]


def read_scores(
    db: sa.Connection, feature_ids: Collection[int], windows: Collection[int], segment: int | None = None
) -> Iterator[tuple[ResultKey, Score]]:
    """Yield these features' scores in these windows, in one segment or in all."""
    wanted = {"features": list(feature_ids), "windows": list(windows), "segment": segment}
    for row in map(tuple, db.execute(_scores_query(segment is not None), wanted).all()):
        yield ResultKey._make(row[:3]), Score._make(row[3:])


def read_bases(db: sa.Connection, keys: Collection[ResultKey]) -> dict[ResultKey, Comparison | str]:
    """Return the counts behind these results or, for one without a score, the reason."""
    return {key: basis for key, basis, _ in read_worded_bases(db, keys)}


def read_worded_bases(
    db: sa.Connection, keys: Collection[ResultKey]
) -> Iterator[tuple[ResultKey, Comparison | str, str | None]]:
    """Yield the same, each with the summary that the views show, cause included. Only those of all rows have one."""
    wanted: dict[tuple[int, int, int], ResultKey] = {key: key for key in keys}
    table = tables.details
    query = _select_in_windows(table, table.c.feature_id, table.c.window_start, table.c.summary, table.c.packed)
    for feature_id, window, summary, packed in db.execute(query, _places_of(keys)).all():
        for segment, text in _unpack(packed).items():
            if key := wanted.get((feature_id, window, segment)):
                yield key, decode_basis(text), None if segment else summary


def read_computed(db: sa.Connection, feature_ids: Collection[int]) -> dict[tuple[int, int], int]:
    """Return when each feature's results in each window were last computed."""
    table = tables.details
    query = sa.select(table.c.feature_id, table.c.window_start, table.c.computed)
    rows = db.execute(query.where(table.c.feature_id.in_(feature_ids)))
    return {(feature_id, window): computed for feature_id, window, computed in rows}


def read_revisions(db: sa.Connection, feature_ids: Collection[int]) -> list[Revision]:
    """Return these features' revisions, in the order in which they were replaced."""
    table = tables.revisions
    query = sa.select(*_key_columns(table), table.c.basis, table.c.computed, table.c.replaced, *score_columns(table))
    rows = db.execute(query.where(table.c.feature_id.in_(feature_ids)).order_by(table.c.id))
    return [
        Revision(ResultKey._make(row[:3]), Score._make(row[6:]), decode_basis(row.basis), row.computed, row.replaced)
        for row in rows
    ]


def write_results(db: sa.Connection, windows: Sequence[Rescored], now: int) -> None:
    """Store results. Where the status of a closed window's result changes, the old one is kept as a revision.

    No feature may have the same window twice among them.
    """
    details = _read_details(db, [(each.feature_id, each.window) for each in windows])
    stored_features = {feature_id for feature_id, _ in details}
    old_scores = dict(read_scores(db, stored_features, {window for _, window in details})) if details else {}
    rows = _PendingRows(now)
    empty = _DetailsRow(now, "", "[]", b"")
    for each in windows:
        stored = details.get((each.feature_id, each.window))
        if stored or each.scored:
            rows.add(each, stored or empty, old_scores)
    upsert_tuples(db, tables.results, rows.results)
    upsert_tuples(db, tables.details, rows.details)
    if rows.revisions:
        db.execute(tables.revisions.insert(), rows.revisions)
    remove(db, tables.results, rows.removed)


def write_causes(db: sa.Connection, causes: Mapping[ResultKey, Cause]) -> None:
    """Add causes to stored results. One whose result has been removed meanwhile is dropped."""
    details = _read_details(db, [(key.feature_id, key.window) for key in causes])
    rows = []
    for (feature_id, window), stored in details.items():
        lines = _unpack(stored.packed)
        summary = stored.summary
        for segment, line in lines.items():
            cause = causes.get(ResultKey(feature_id, window, segment))
            if cause and isinstance(basis := decode_basis(line), Comparison) and basis.cause is None:
                lines[segment] = encode_basis(basis._replace(cause=cause))
                if segment == 0:
                    summary = Detail(summary, [], {}, cause=cause).summary_with_cause.replace("\0", "\ufffd")
        changed = stored._replace(summary=summary, packed=_pack(lines))
        rows.append((feature_id, window, *changed))
    upsert_tuples(db, tables.details, rows)


def read_last_drift(db: sa.Connection, feature_id: int, segment: int, until: int) -> int | None:
    """Return the newest window, up to and including `until`, in which a feature drifted in a segment."""
    table = tables.results
    query = sa.select(table.c.window_start).where(table.c.feature_id == feature_id, table.c.segment == segment)
    query = query.where(table.c.window_start <= until, table.c.status == "drift")
    window: int | None = db.scalar(query.order_by(table.c.window_start.desc()).limit(1))
    return window


class _DetailsRow(NamedTuple):
    """A row of `details`: what lies behind one feature's results in one window."""

    computed: int
    summary: str
    bins: str
    packed: bytes


class _PendingRows:
    """The rows that storing some results writes and removes."""

    def __init__(self, now: int) -> None:
        self._now = now
        self.results: list[tuple[Any, ...]] = []
        self.details: list[tuple[Any, ...]] = []
        self.revisions: list[dict[str, Any]] = []
        self.removed: list[dict[str, Any]] = []

    def add(self, rescored: Rescored, stored: _DetailsRow, old_scores: Mapping[ResultKey, Score]) -> None:
        key = rescored.feature_id, rescored.window
        lines = _unpack(stored.packed) if stored.packed else {}
        if lines:
            self._retire(rescored, lines, stored.computed, old_scores)
        for _, segment, score, basis in rescored.scored:
            self.results.append((*key, segment, *score))
            lines[segment] = encode_basis(basis)
        summary = stored.summary
        bins = stored.bins
        if rescored.replaces(0):
            summary = rescored.summary
            bins = rescored.bins
        self.details.append((*key, self._now, summary, bins, _pack(lines)))

    def _retire(
        self, rescored: Rescored, lines: dict[int, str], computed: int, old_scores: Mapping[ResultKey, Score]
    ) -> None:
        """Take the results that give way out of `lines`, and note which are removed and which become revisions."""
        key = {"feature_id": rescored.feature_id, "window_start": rescored.window}
        statuses = {scored.segment: scored.score.status for scored in rescored.scored}
        for segment in list(filter(rescored.replaces, lines)):
            old = old_scores[ResultKey(rescored.feature_id, rescored.window, segment)]
            basis = lines.pop(segment)
            if segment not in statuses:
                self.removed.append({**key, "segment": segment})
            if rescored.closed and statuses.get(segment) != old.status:
                times = {"computed": computed, "replaced": self._now}
                self.revisions.append({**key, "segment": segment, **times, **old._asdict(), "basis": basis})


def _key_columns(table: sa.Table) -> list[sa.ColumnElement[Any]]:
    return [table.c.feature_id, table.c.window_start, table.c.segment]


def _select_in_windows(table: sa.Table, *columns: sa.ColumnElement[Any]) -> "sa.Select[*tuple[Any, ...]]":
    """Return a query for the rows of the parameters `features` and `windows`."""
    features = table.c.feature_id.in_(sa.bindparam("features", expanding=True))
    return sa.select(*columns).where(features, table.c.window_start.in_(sa.bindparam("windows", expanding=True)))


def _places_of(keys: Collection[ResultKey]) -> dict[str, list[int]]:
    """Return the parameters for `_select_in_windows` that take in these results."""
    return {"features": list({key.feature_id for key in keys}), "windows": list({key.window for key in keys})}


@cache
def _scores_query(of_one_segment: bool) -> "sa.Select[*tuple[Any, ...]]":
    """Built once, since alerts run it for every feature and building it costs more than running it."""
    table = tables.results
    query = _select_in_windows(table, *_key_columns(table), *score_columns(table))
    return query.where(table.c.segment == sa.bindparam("segment")) if of_one_segment else query


def _read_details(db: sa.Connection, places: Sequence[tuple[int, int]]) -> dict[tuple[int, int], _DetailsRow]:
    """Return the stored rows of these pairs of a feature and a window."""
    windows_of: defaultdict[int, set[int]] = defaultdict(set)
    for feature_id, window in places:
        windows_of[feature_id].add(window)
    features_of: defaultdict[frozenset[int], list[int]] = defaultdict(list)
    for feature_id, windows in windows_of.items():
        features_of[frozenset(windows)].append(feature_id)
    query = _select_in_windows(tables.details, *tables.details.c)
    return {
        (feature_id, window): _DetailsRow(*row)
        for windows, features in features_of.items()
        for feature_id, window, *row in db.execute(query, {"features": features, "windows": list(windows)}).all()
    }


def _encode(value: object) -> str:
    return orjson.dumps(value, default=tuple, option=orjson.OPT_SERIALIZE_NUMPY).decode()


def _pack(lines: Mapping[int, str]) -> bytes:
    """Compress a line of JSON for each segment, so that reading one does not parse the others."""
    return compressed("\n".join([f"{segment} {lines[segment]}" for segment in sorted(lines)]).encode())


def _unpack(packed: bytes) -> dict[int, str]:
    unpacked = decompressed(packed).decode()
    # A window that has lost all its results has no line.
    lines = (line.partition(" ") for line in unpacked.split("\n") if line)
    return {int(segment): text for segment, _, text in lines}


def encode_bins(bins: Sequence[tuple[Any, ...]]) -> str:
    """Return a result's bins as the JSON that their view takes apart."""
    # PostgreSQL's JSON functions raise on a NUL, which would break the view for every monitor.
    text = _encode(bins)
    return text.replace("\\u0000", "\\ufffd") if "\\" in text else text


def encode_basis(basis: Comparison | str) -> str:
    """Return the counts behind a result, or the reason that it has none, as one line of JSON.

    The order here is the stored format. A new field goes at the end, and `decode_basis` must do without it.
    """
    if isinstance(basis, str):
        return _encode(basis)
    axes = basis.axes and [(axis.column, axis.edges) for axis in basis.axes]
    stored: list[object] = [
        basis.kind,
        basis.current,
        basis.baseline,
        basis.labels,
        basis.edges,
        basis.smoothing,
        basis.small,
        axes,
    ]
    found = basis.finding
    cause = basis.cause
    scale = basis.scale
    stored += [
        found and (found.subject, found.now, found.before, found.named, found.remark),
        cause and (cause.kind, cause.where, cause.explains, cause.sentence, cause.moved_with),
        basis.sizes,
        basis.ordered or None,
        scale and (scale.mean, scale.top_two, scale.baseline_mean, scale.baseline_top_two),
    ]
    while stored[-1] is None:
        stored.pop()
    return _encode(stored)


def decode_basis(text: str) -> Comparison | str:
    """Return what `encode_basis` gave this line for, in this release or an earlier one."""
    stored = orjson.loads(text)
    if isinstance(stored, str):
        return stored
    kind, current, baseline, labels, edges, smoothing, small, axes = stored[:8]
    finding, cause, sizes, ordered, scale = (stored[8:] + [None] * 5)[:5]
    return Comparison(
        kind,
        current,
        baseline,
        labels,
        edges,
        tuple(smoothing),
        small,
        tuple(map(Axis._make, axes)),
        finding and Finding(*finding),
        cause and Cause(*cause),
        sizes and tuple(sizes),
        bool(ordered),
        scale and ScaleSummary(*scale),
    )
