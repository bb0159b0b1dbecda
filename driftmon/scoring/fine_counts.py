"""The counts behind a result as they were taken, before they are merged into its few bins."""

from typing import NamedTuple

from driftmon.histograms.matrix import SnapshotAligner
from driftmon.histograms.snapshots import ALL_ROWS
from driftmon.scoring import expected
from driftmon.scoring.answered import among_answered
from driftmon.scoring.labels import number
from driftmon.scoring.relabelling import renamed_model
from driftmon.scoring.scorer import Scorer


class FineCounts(NamedTuple):
    """Both sides of a feature of numbers, in the cells that they were counted in. The outer two are open-ended."""

    edges: list[float]
    current: list[float]
    baseline: list[float]


class Sides(NamedTuple):
    """What a window is compared with, and for a feature of numbers both sides' cells."""

    baseline_windows: list[int]
    baseline_rows: float
    counts: FineCounts | None


def sides_of(scorer: Scorer, window: int, segment: int) -> Sides | None:
    """Return the two sides of a result, or None if the window has no baseline or the segment no rows."""
    choice = scorer.chooser.choose(window, window)
    if choice is None:
        return None
    feature = scorer.feature
    snapshots = scorer.load({window, *choice.candidates()})
    if scorer.rules.among_answered:
        snapshots = among_answered(snapshots)
    special = {number(code): code for code in feature.special}
    table = SnapshotAligner(snapshots, special).table({ALL_ROWS, segment})
    # A baseline source without the segment columns stands for every segment.
    unsegmented = [
        each for each in scorer.chooser.reference if each in snapshots and len(snapshots[each].segments) == 1
    ]
    rows = {each: table.rows_of[ALL_ROWS][each] for each in unsegmented} | table.rows_of.get(segment, {})
    windows = choice.baseline_windows(window, segment, rows)
    if windows is None or window not in rows:
        return None
    members = [rows[each] for each in windows]
    counts = None
    if table.edges is not None:
        ranges = len(table.edges) + 1
        baseline = table.counts[members].sum(axis=0)
        if feature.expect:
            baseline = expected.range_shares(renamed_model(feature), table.edges, len(baseline))
        counts = FineCounts(
            table.edges.tolist(), table.counts[rows[window], :ranges].tolist(), baseline[:ranges].tolist()
        )
    return Sides(windows, float(table.rows[members].sum()), counts)
