"""A feature's shares over time: a small chart for each bin."""

from collections.abc import Sequence
from typing import NamedTuple

from driftmon.formatting import distinct
from driftmon.histograms.grids import MISSING_LABEL, NOT_A_NUMBER_LABEL, OTHER_LABEL
from driftmon.pages.charts.axes import round_levels
from driftmon.pages.charts.bins import Shares, raw_shares
from driftmon.pages.charts.ranges import FIFTHS, Histogram, on_common_ranges
from driftmon.pages.charts.time_axis import TimeAxis
from driftmon.pages.wording import NAME_LENGTH
from driftmon.results import Result, Window

# A few stray rows should not fill a chart.
_LEAST_TOP = 0.02
# A move in the chosen window counts for so many in any other.
_CHOSEN_WEIGHT = 10
_REMAINDERS = (OTHER_LABEL, NOT_A_NUMBER_LABEL, MISSING_LABEL)


class ShareRow(NamedTuple):
    """One bin's shares by window, as SVG paths in a box of 100 by 100."""

    label: str
    short_label: str
    # The share at the top of the row's own scale.
    top: float
    current: str
    baseline: str
    # Whether the bins of some windows do not give this share.
    has_gaps: bool


class ShareChart(NamedTuple):
    """The bins that moved most."""

    rows: list[ShareRow]
    left_out: int
    in_fifths: bool


def share_chart(axis: TimeAxis, results: Sequence[Result], chosen: Window, most_rows: int) -> ShareChart:
    """Return the chart of one feature's results in detail."""
    details = {
        each.window.start: each.detail for each in results if each.window and each.detail and each.detail.bin_fields
    }
    are_ranges = any(detail.edges for detail in details.values())
    histograms: list[Histogram] = (
        on_common_ranges(list(details.values())) if are_ranges else [{**raw_shares(each)} for each in details.values()]
    )
    by_start = dict(zip(details, histograms, strict=True))
    # The fullest histogram gives the order.
    labels = list(dict.fromkeys(label for each in sorted(histograms, key=len, reverse=True) for label in each))
    labels.sort(key=_REMAINDERS.__contains__)
    moved = _by_movement(by_start, chosen)
    short = distinct([label for label in labels if label in moved[:most_rows]], NAME_LENGTH)
    rows = [_row(axis, label, short_label, by_start) for label, short_label in short.items()]
    return ShareChart(rows, len(moved) - len(rows), are_ranges and FIFTHS[0] in labels)


def _by_movement(histograms: dict[int, Histogram], chosen: Window) -> list[str]:
    """Return the labels that ever have rows, those that moved most first."""
    moved: dict[str, float] = {}
    for start, histogram in histograms.items():
        weight = _CHOSEN_WEIGHT if start == chosen.start else 1
        for label, shares in histogram.items():
            if shares and any(shares):
                moved[label] = max(moved.get(label, 0), weight * shares.moved)
    return sorted(moved, key=lambda label: -moved[label])


def _row(axis: TimeAxis, label: str, short_label: str, histograms: dict[int, Histogram]) -> ShareRow:
    known = []
    for start, histogram in histograms.items():
        # A category without a bin has no rows, unless there is a pool for it to be in.
        may_be_pooled = OTHER_LABEL in histogram and label not in _REMAINDERS
        if shares := histogram.get(label, None if may_be_pooled else Shares(0, 0)):
            known.append((start, shares))
    top = round_levels(max(_LEAST_TOP, *(max(shares) for _, shares in known)), most=10)[-1]
    current = axis.steps(((start, 100 * shares.current / top) for start, shares in known), filled=True)
    baseline = axis.steps((start, 100 * shares.baseline / top) for start, shares in known)
    return ShareRow(label, short_label, top, current, baseline, len(known) < len(histograms))
