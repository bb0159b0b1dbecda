"""A feature's shares over time: a small chart for each bin."""

from collections.abc import Sequence
from typing import NamedTuple

from driftmon.histograms.grids import MISSING_LABEL, NOT_A_NUMBER_LABEL, OTHER_LABEL
from driftmon.pages.bins import Shares, raw_shares
from driftmon.pages.ranges import FIFTHS, Histogram, on_common_ranges
from driftmon.pages.scores import round_levels
from driftmon.pages.timeline import Slot, Timeline
from driftmon.results import Result, Window

_MOST_ROWS = 16
# A few stray rows should not fill a chart.
_LEAST_TOP = 0.02
_REMAINDERS = (OTHER_LABEL, NOT_A_NUMBER_LABEL, MISSING_LABEL)


class ShareRow(NamedTuple):
    label: str
    # The share at the top of the row's own scale.
    top: float
    current: str
    baseline: str
    # Whether the bins of some windows do not give this share.
    has_gaps: bool


class ShareChart(NamedTuple):
    rows: list[ShareRow]
    left_out: int
    in_fifths: bool


def share_chart(timeline: Timeline, results: Sequence[Result], chosen: Window) -> ShareChart:
    details = {timeline.slot(each): each.detail for each in results if each.detail and each.detail.bins}
    ordered = any(detail.ordered for detail in details.values())
    histograms: list[Histogram] = (
        on_common_ranges(list(details.values())) if ordered else [{**raw_shares(each)} for each in details.values()]
    )
    by_slot = dict(zip(details, histograms, strict=True))
    labels = list(dict.fromkeys(label for each in sorted(histograms, key=len, reverse=True) for label in each))
    kept = _moved_most(by_slot, chosen)
    rows = [_row(timeline, label, by_slot) for label in sorted(labels, key=_REMAINDERS.__contains__) if label in kept]
    return ShareChart(rows, max(len(labels) - _MOST_ROWS, 0), ordered and FIFTHS[0] in labels)


def _moved_most(histograms: dict[Slot, Histogram], chosen: Window) -> set[str]:
    """A move in the chosen window counts for more than one in any other."""
    moved: dict[str, float] = {}
    for slot, histogram in histograms.items():
        weight = 10 if slot.window == chosen else 1
        for label, shares in histogram.items():
            if shares and any(shares):
                moved[label] = max(moved.get(label, 0), weight * shares.moved)
    return set(sorted(moved, key=lambda label: -moved[label])[:_MOST_ROWS])


def _row(timeline: Timeline, label: str, histograms: dict[Slot, Histogram]) -> ShareRow:
    known = []
    for slot, histogram in histograms.items():
        # A category without a bin has no rows, unless there is a pool for it to be in.
        may_be_pooled = OTHER_LABEL in histogram and label not in _REMAINDERS
        if shares := histogram.get(label, None if may_be_pooled else Shares(0, 0)):
            known.append((slot, shares))
    top = round_levels(max(_LEAST_TOP, *(max(shares) for _, shares in known)), most=10)[-1]
    current = timeline.steps(((slot, 100 * shares.current / top) for slot, shares in known), filled=True)
    baseline = timeline.steps((slot, 100 * shares.baseline / top) for slot, shares in known)
    return ShareRow(label, top, current, baseline, len(known) < len(histograms))
