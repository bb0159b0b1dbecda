"""`base: answered`: leaving out the rows that have no answer."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from driftmon.arrays import Floats, ratio, shares
from driftmon.histograms.grids import MISSING, UNNAMED, Choices
from driftmon.histograms.snapshots import Snapshot
from driftmon.results import Scored


def among_answered(snapshots: Mapping[int, Snapshot]) -> dict[int, Snapshot]:
    """Return the snapshots without their missing values, and without the windows and segments where nobody answered."""
    found = {window: _without_missing(snapshot) for window, snapshot in snapshots.items()}
    return {window: snapshot for window, snapshot in found.items() if len(snapshot.segments)}


def expected_among_answered(expected: Floats) -> Floats:
    """Return a stated distribution's shares without any that it gives to missing values."""
    answers = expected.copy()
    answers[:, MISSING] = 0
    return shares(answers)


def with_missing_ratio(scored: Scored, snapshot: Snapshot | None) -> Scored:
    """Return a result among those who answered, with the blank share of all the rows of its window's snapshot."""
    if snapshot is None or scored.segment not in snapshot.segments:
        return scored
    row = int(np.searchsorted(snapshot.segments, scored.segment))
    answered = _answered(snapshot, slice(row, row + 1))[0]
    blank = snapshot.counts[row, MISSING]
    if not blank:
        return scored
    score = scored.score._replace(missing_ratio=float(blank / (answered + blank)))
    return scored._replace(score=score, basis=scored.basis if answered else "nobody answered")


def _answered(snapshot: Snapshot, rows: slice) -> Floats:
    """Return the count or weight of those who answered, in some of a snapshot's rows."""
    if isinstance(snapshot.grid, Choices):
        return snapshot.counts[rows, UNNAMED]
    answered: Floats = snapshot.counts[rows, :MISSING].sum(axis=1)
    return answered


def _without_missing(snapshot: Snapshot) -> Snapshot:
    answered = _answered(snapshot, slice(None))
    kept = answered > 0

    def emptied(counts: Floats) -> Floats:
        counts = counts[kept]
        counts[:, MISSING] = 0
        return counts

    # Under weights, the rows that answered are not kept apart, so they go by their weighted share.
    rows = ratio(snapshot.rows * answered, answered + snapshot.counts[:, MISSING])
    return replace(
        snapshot,
        segments=snapshot.segments[kept],
        counts=emptied(snapshot.counts),
        rows=rows[kept],
        squares=None if snapshot.squares is None else emptied(snapshot.squares),
        cuts=None if snapshot.cuts is None else snapshot.cuts[kept],
    )
