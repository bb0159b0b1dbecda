"""Results in the store: plain fields as rows, and the counts behind them packed by window."""

import json
import zlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import sqlalchemy as sa

from driftmon.results import Axis, Comparison, Detail, Score, Scored
from driftmon.store import tables
from driftmon.store.records import remove, upsert

_encode = json.JSONEncoder(separators=(",", ":"), allow_nan=False).encode


class Place(NamedTuple):
    feature_id: int
    window: int
    segment: int


class Revision(NamedTuple):
    place: Place
    score: Score
    basis: Comparison | str
    computed: int
    replaced: int


@dataclass
class Rescored:
    """One feature's new results in one window. They replace those of `segments`, even where one now has none."""

    window: int
    segments: Collection[int] | None
    scored: Sequence[Scored]
    # For the views, if all rows are among them.
    all_rows: Detail | None
    closed: bool


def read_scores(
    db: sa.Connection, feature_ids: Collection[int], windows: Collection[int], segment: int | None = None
) -> Iterator[tuple[Place, Score]]:
    table = tables.results
    query = sa.select(table).where(table.c.feature_id.in_(feature_ids), table.c.window_start.in_(windows))
    for row in db.execute(query if segment is None else query.where(table.c.segment == segment)).all():
        yield Place._make(row[:3]), Score._make(row[3:])


def read_bases(db: sa.Connection, places: Collection[Place]) -> dict[Place, Comparison | str]:
    wanted = set(places)
    blocks = _read_blocks(db, {place.feature_id for place in places}, {place.window for place in places})
    return {
        place: decode_basis(text)
        for (feature_id, window), block in blocks.items()
        for segment, text in _unpack(block.packed).items()
        if (place := Place(feature_id, window, segment)) in wanted
    }


def read_computed(db: sa.Connection, feature_ids: Collection[int]) -> dict[tuple[int, int], int]:
    """When each feature's results in each window were last computed."""
    table = tables.details
    query = sa.select(table.c.feature_id, table.c.window_start, table.c.computed)
    rows = db.execute(query.where(table.c.feature_id.in_(feature_ids)))
    return {(feature_id, window): computed for feature_id, window, computed in rows}


def read_revisions(db: sa.Connection, feature_ids: Collection[int]) -> list[Revision]:
    table = tables.revisions
    rows = db.execute(sa.select(table).where(table.c.feature_id.in_(feature_ids)).order_by(table.c.id))
    return [
        Revision(Place._make(row[1:4]), Score._make(row[6:-1]), decode_basis(row.basis), row.computed, row.replaced)
        for row in rows
    ]


def write_results(db: sa.Connection, feature_id: int, windows: Sequence[Rescored], now: int) -> None:
    """Where the status of a closed window's result changes, the old result is kept as a revision."""
    blocks = _read_blocks(db, [feature_id], [each.window for each in windows])
    old_scores = dict(read_scores(db, [feature_id], [window for _, window in blocks])) if blocks else {}
    rows, details, revisions, gone = [], [], [], []
    for each in windows:
        block = blocks.get((feature_id, each.window), _Block(now, "", "[]", b""))
        lines, new = _unpack(block.packed), {scored.segment: scored for scored in each.scored}
        if not lines and not new:
            continue
        key = {"feature_id": feature_id, "window_start": each.window}
        for segment in [segment for segment in lines if each.segments is None or segment in each.segments]:
            old, basis = old_scores[Place(feature_id, each.window, segment)], lines.pop(segment)
            if segment not in new:
                gone.append({**key, "segment": segment})
            if each.closed and (segment not in new or new[segment].score.status != old.status):
                times = {"computed": block.computed, "replaced": now}
                revisions.append({**key, "segment": segment, **times, **old._asdict(), "basis": basis})
        rows += [{**key, "segment": segment, **scored.score._asdict()} for segment, scored in new.items()]
        lines |= {segment: encode_basis(scored.basis) for segment, scored in new.items()}
        if each.segments is None or 0 in each.segments:
            detail = each.all_rows or Detail("", [], {})
            # PostgreSQL's JSON functions raise on a NUL, which would break the view for every monitor.
            block = block._replace(summary=detail.summary, bins=_encode(detail.bins).replace("\\u0000", "\\ufffd"))
        details.append({**key, **block._replace(computed=now, packed=_pack(lines))._asdict()})
    upsert(db, tables.results, rows)
    upsert(db, tables.details, details)
    if revisions:
        db.execute(tables.revisions.insert(), revisions)
    remove(db, tables.results, gone)


class _Block(NamedTuple):
    computed: int
    summary: str
    bins: str
    packed: bytes


def _read_blocks(
    db: sa.Connection, feature_ids: Collection[int], windows: Collection[int]
) -> dict[tuple[int, int], _Block]:
    table = tables.details
    rows = db.execute(sa.select(table).where(table.c.feature_id.in_(feature_ids), table.c.window_start.in_(windows)))
    return {(row[0], row[1]): _Block._make(row[2:]) for row in rows}


def _pack(lines: Mapping[int, str]) -> bytes:
    """A line of JSON for each segment, so that reading one does not parse the others."""
    return zlib.compress("\n".join(f"{segment} {lines[segment]}" for segment in sorted(lines)).encode(), 3)


def _unpack(packed: bytes) -> dict[int, str]:
    lines = (line.partition(" ") for line in zlib.decompress(packed).decode().splitlines()) if packed else ()
    return {int(segment): text for segment, _, text in lines}


def encode_basis(basis: Comparison | str) -> str:
    """Return the counts behind a result, or the reason that it has none, as one line of JSON.

    The order here is the stored format. A new field goes at the end, and `decode_basis` must do without it.
    """
    if isinstance(basis, str):
        return _encode(basis)
    axes = [(axis.column, axis.edges) for axis in basis.axes]
    return _encode(
        [basis.kind, basis.current, basis.baseline, basis.labels, basis.edges, basis.smoothing, basis.small, axes]
    )


def decode_basis(text: str) -> Comparison | str:
    """Return what `encode_basis` gave this line for, in this release or an earlier one."""
    stored = json.loads(text)
    if isinstance(stored, str):
        return stored
    kind, current, baseline, labels, edges, smoothing, small, axes = stored[:8]
    return Comparison(
        kind=kind,
        current=current,
        baseline=baseline,
        labels=labels,
        edges=edges,
        smoothing=tuple(smoothing),
        small=small,
        axes=tuple(Axis(column=column, edges=edges) for column, edges in axes),
    )
