"""The most urgent result of each window or feature. The store picks them, since there may be a million to pick from."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import sqlalchemy as sa

from driftmon.results import Status, Window
from driftmon.store import Store, tables

# From least to most urgent. The second `drift` is of the segment that was asked for; the first, of another within it.
_RANKS: tuple[Status, ...] = ("no_data", "inconclusive", "ok", "drift", "drift", "error")
_IN_A_SEGMENT = 3
_ALL_ROWS = 0
_SEGMENTS = 256
# Multiples of the threshold are kept in hundredths, up to this many.
_HUNDREDTHS = 1_000_000

_results = tables.results.c
_asked_for = _results.segment == sa.bindparam("segment")
_rank = sa.case(
    (~_asked_for, _IN_A_SEGMENT), else_=sa.case({status: at for at, status in enumerate(_RANKS)}, value=_results.status)
)
_hundredths = sa.case(
    (sa.func.coalesce(_results.score, 0) <= 0, 0),
    (100 * _results.score >= (_HUNDREDTHS - 1) * _results.threshold, _HUNDREDTHS - 1),
    else_=sa.func.round(100 * _results.score / _results.threshold),
)
# One number that sorts by urgency and ends in the segment, so that `max` also says which result it found.
_urgency = sa.func.max(sa.cast((_rank * _HUNDREDTHS + _hundredths) * _SEGMENTS + _results.segment, sa.BigInteger))


class Worst(NamedTuple):
    """The most urgent of some results. They sort by urgency."""

    rank: int
    # How many times its threshold the score is.
    multiple: float
    segment: int

    @property
    def status(self) -> Status:
        """The result's status."""
        return _RANKS[self.rank]

    @property
    def in_a_segment(self) -> bool:
        """Whether it is a segment's drift, where all rows together do not drift."""
        return self.rank == _IN_A_SEGMENT


class Trouble(NamedTuple):
    """How badly a feature fared in some windows. They sort by how many drifted, then by the worst."""

    drifts: int
    worst: Worst


@dataclass(frozen=True)
class ResultSpan:
    """Some features' results in consecutive windows, in one segment. All rows stand for their segments' drift too."""

    store: Store
    feature_ids: Sequence[int]
    windows: Sequence[Window]
    segment: int = _ALL_ROWS
    # Where no segment is known to drift, reading only the one spares the store all the others.
    segments_may_drift: bool = True

    def worst_by_window(self) -> dict[int, Worst]:
        """Return the most urgent result of each window, by the window's start."""
        query = sa.select(_results.window_start, _urgency).group_by(_results.window_start)
        return {window: _decoded(urgency) for window, urgency in self._read(query)}

    def worst_by_feature(self) -> dict[int, dict[int, Worst]]:
        """Return each feature's most urgent result in each window, by the feature's id and the window's start."""
        keys = _results.feature_id, _results.window_start
        found: dict[int, dict[int, Worst]] = defaultdict(dict)
        for feature_id, window, urgency in self._read(sa.select(*keys, _urgency).group_by(*keys)):
            found[feature_id][window] = _decoded(urgency)
        return found

    def troubles(self) -> dict[int, Trouble]:
        """Return how each feature fared, by its id, for those that ever drifted, failed or had no data."""
        drifts = sa.func.count(sa.case((_results.status == "drift", _results.window_start)).distinct())
        query = sa.select(_results.feature_id, drifts, _urgency).where(
            _results.status != "ok", _results.status != "inconclusive"
        )
        rows = self._read(query.group_by(_results.feature_id))
        return {feature_id: Trouble(count, _decoded(urgency)) for feature_id, count, urgency in rows}

    def _read(self, query: sa.Select[*tuple[Any, ...]]) -> Sequence[Any]:
        query = query.where(_results.feature_id.in_(self.feature_ids))
        starts = [window.start for window in self.windows]
        if self.segment == _ALL_ROWS and self.segments_may_drift:
            in_span = _results.window_start.between(starts[0], starts[-1])
            query = query.where(in_span, _asked_for | (_results.status == "drift"))
        else:
            query = query.where(_results.window_start.in_(starts), _asked_for)
        with self.store.read() as db:
            return db.execute(query, {"segment": self.segment}).all()


def _decoded(urgency: int) -> Worst:
    rest, segment = divmod(urgency, _SEGMENTS)
    rank, hundredths = divmod(rest, _HUNDREDTHS)
    return Worst(rank, hundredths / 100, segment)
