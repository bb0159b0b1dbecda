"""One result in full: each bin beside its baseline, with its part of the score. And the same in a thumbnail."""

from dataclasses import dataclass
from heapq import nlargest
from typing import NamedTuple

from driftmon.formatting import distinct
from driftmon.histograms.grids import MISSING_LABEL
from driftmon.pages.charts.axes import Layer, Tick, round_levels
from driftmon.pages.charts.distribution import DistributionChart, distribution_chart
from driftmon.pages.charts.maps import Maps, draw_maps
from driftmon.results import Bin, Detail, Result
from driftmon.scoring.fine_counts import FineCounts

# Up to so many categories keep their own order; of more, those that moved come first.
_AT_A_GLANCE = 10
# A bin stands out if it moved at least this part as much as the one that moved most.
_NOTABLE_CATEGORY = 0.25
# Ranges need more, since a shift moves all of them.
_NOTABLE_RANGE = 0.5
_LABEL_LENGTH = 120
_SHORT_LABEL = 20
_THUMBNAIL_BINS = 14


class Shares(NamedTuple):
    """A bin's unsmoothed shares."""

    current: float
    baseline: float

    @property
    def moved(self) -> float:
        """How far it moved. Unlike a contribution to KL, this is large for a fall as well as for a rise."""
        return float((self.current**0.5 - self.baseline**0.5) ** 2)


class BinRow(NamedTuple):
    """A row of the table of bins."""

    bin: Bin
    label: str
    shares: Shares
    notable: bool


@dataclass(frozen=True)
class Panel:
    """All that is drawn of one result."""

    result: Result
    detail: Detail
    rows: list[BinRow]
    # The share at the end of the bars' axis, and that axis's labels.
    top: float
    levels: list[Tick]
    distribution: DistributionChart | None
    maps: Maps | None

    def moved_most(self, most: int) -> list[BinRow]:
        """Return at most so many of its rows, in their order."""
        return _moved_most(self.rows, most)

    @property
    def thumbnail(self) -> list[Layer]:
        """The same result in small."""
        return thumbnail(self.result)

    @property
    def has_short_labels(self) -> bool:
        """Whether every label fits on one line of a narrow column."""
        return all(len(row.label) <= _SHORT_LABEL for row in self.rows)

    @property
    def missing(self) -> Shares | None:
        """The share of missing values on each side, if either has any."""
        return next((row.shares for row in self.rows if row.bin.label == MISSING_LABEL), None)


def raw_shares(detail: Detail) -> dict[str, Shares]:
    """Return each bin's shares by its label. They are unsmoothed, so that a bin with no rows shows none."""
    observed = zip(detail.bins, detail.observed_shares, strict=True)
    return {each.label: Shares(current, baseline) for each, (baseline, current) in observed}


def panel(result: Result, counts: FineCounts | None = None) -> Panel:
    """Return the panel of a result in detail. A feature of numbers is drawn as a distribution, given its `counts`."""
    detail = result.detail or Detail("", [], {})
    rows = _rows(result, detail)
    levels = round_levels(max((max(row.shares) for row in rows), default=0) or 1)
    return Panel(
        result,
        detail,
        rows,
        top=levels[-1],
        levels=[Tick(round(100 * level / levels[-1], 2), f"{100 * level:g}%") for level in levels],
        distribution=distribution_chart(counts) if counts else None,
        maps=draw_maps(detail.map) if detail.map else None,
    )


def thumbnail(result: Result) -> list[Layer]:
    """Return a pair of bars for each of the bins that moved most in a result, in a box of 100 by 100."""
    rows = _rows(result, result.detail) if result.detail else []
    rows = _moved_most(rows, _THUMBNAIL_BINS)
    top = max((max(row.shares) for row in rows), default=0) or 1
    step = 100 / max(len(rows), 4)
    paths = {"was": "", "is": "", "drift1": ""}
    for at, row in enumerate(rows):
        sides = ("was", at, row.shares.baseline), ("drift1" if row.notable else "is", at + 0.4, row.shares.current)
        for look, place, share in sides:
            paths[look] += f"M{place * step:.1f} 100v-{100 * share / top:.0f}h{0.4 * step:.1f}V100z"
    return [Layer(look, path) for look, path in paths.items() if path]


def _rows(result: Result, detail: Detail) -> list[BinRow]:
    shares = raw_shares(detail)
    labels = distinct(shares, _LABEL_LENGTH)
    drifts = result.score.status == "drift"
    most = max((each.moved for each in shares.values()), default=0)
    notable = most * (_NOTABLE_RANGE if detail.edges else _NOTABLE_CATEGORY)
    rows = [
        BinRow(each, labels[each.label], shares[each.label], drifts and shares[each.label].moved >= notable)
        for each in detail.bins
    ]
    if not detail.ordered and len(rows) > _AT_A_GLANCE:
        rows.sort(key=lambda row: -(row.shares.moved if drifts else row.shares.baseline))
    return rows


def _moved_most(rows: list[BinRow], most: int) -> list[BinRow]:
    places = nlargest(most, range(len(rows)), key=lambda at: rows[at].shares.moved)
    return [rows[at] for at in sorted(places)]
