"""One result in full: each bin beside its baseline, with its part of the score."""

from dataclasses import dataclass
from typing import NamedTuple

from driftmon.pages.maps import Maps, draw_maps
from driftmon.pages.scores import Level, round_levels
from driftmon.results import Bin, Detail, Result

# Up to so many categories keep their own order; of more, those that moved come first.
_AT_A_GLANCE = 10
# A bin stands out if it moved at least this part as much as the one that moved most.
# Ranges need more, since a shift moves all of them.
_NOTABLE_CATEGORY, _NOTABLE_RANGE = 0.25, 0.5


class Shares(NamedTuple):
    current: float
    baseline: float

    @property
    def moved(self) -> float:
        """Unlike a contribution to KL, this is large for a fall as well as for a rise."""
        return float((self.current**0.5 - self.baseline**0.5) ** 2)


class BinRow(NamedTuple):
    bin: Bin
    shares: Shares
    notable: bool


@dataclass(frozen=True)
class Panel:
    result: Result
    detail: Detail
    rows: list[BinRow]
    # The scale of the shares, and the least and the greatest contribution, with zero between them.
    top: float
    levels: list[Level]
    reach: tuple[float, float]
    maps: Maps | None


def raw_shares(detail: Detail) -> dict[str, Shares]:
    """By label. They are unsmoothed, so that a bin with no rows shows none."""
    current, baseline = sum(each.current for each in detail.bins), sum(each.baseline for each in detail.bins)
    return {
        each.label: Shares(
            each.current / current if current else 0, each.baseline / baseline if baseline else each.baseline_share
        )
        for each in detail.bins
    }


def panel(result: Result) -> Panel:
    detail = result.detail or Detail("", [], {})
    shares = raw_shares(detail)
    most = max((each.moved for each in shares.values()), default=0)
    notable = most * (_NOTABLE_RANGE if detail.ordered else _NOTABLE_CATEGORY)
    drifts = result.score.status == "drift"
    rows = [BinRow(each, shares[each.label], drifts and shares[each.label].moved >= notable) for each in detail.bins]
    if not detail.ordered and len(rows) > _AT_A_GLANCE:
        rows.sort(key=lambda row: -(row.shares.moved if drifts else row.shares.baseline))
    levels = round_levels(max((max(each) for each in shares.values()), default=0) or 1)
    contributions = [0, *(each.contribution for each in detail.bins)]
    return Panel(
        result,
        detail,
        rows,
        levels[-1],
        [Level(round(100 * level / levels[-1], 2), f"{100 * level:g}%") for level in levels],
        (min(contributions), max(contributions)),
        draw_maps(detail.map) if detail.map else None,
    )
