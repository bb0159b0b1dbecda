"""A feature's shares over time: a small chart for each bin, or for each group of ranges where bins come and go."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from driftmon.pages.bins import Shares, raw_shares
from driftmon.pages.scores import round_levels
from driftmon.pages.timeline import Slot, Timeline
from driftmon.results import Result

_MOST_CATEGORIES = 12
_MOST_RANGES = 24
_FIFTHS = [f"{name} fifth of the baseline" for name in ("Lowest", "Second", "Middle", "Fourth", "Highest")]
_MISSING = "(missing)"
_POOL = "(other)"
_NOTHING = Shares(0, 0)

# One window's shares, by label.
Histogram = dict[str, Shares]


class ShareRow(NamedTuple):
    label: str
    # The share at the top of the row's own scale.
    top: float
    current: str
    baseline: str


class ShareChart(NamedTuple):
    rows: list[ShareRow]
    left_out: int


def share_chart(timeline: Timeline, results: Sequence[Result], chosen: Result | None) -> ShareChart:
    """Where not all bins fit, those that moved in the chosen window come first, then those that moved in any."""
    scored = [(timeline.slot(each), each.detail) for each in results if each.detail and each.detail.bins]
    slots, histograms = [slot for slot, _ in scored], [raw_shares(detail) for _, detail in scored]
    ordered = any(detail.ordered for _, detail in scored)
    if ordered:
        histograms = _on_common_ranges(histograms)
    here = next(
        (each for slot, each in zip(slots, histograms, strict=True) if chosen and slot.window == chosen.window), {}
    )
    moved: dict[str, float] = {}
    for histogram in sorted(histograms, key=len, reverse=True):
        for label, shares in histogram.items():
            moved[label] = max(moved.get(label, 0), shares.moved + here.get(label, _NOTHING).moved * 10)
    kept = set(sorted(moved, key=lambda label: -moved[label])[: _MOST_RANGES if ordered else _MOST_CATEGORIES])
    labels = sorted((label for label in moved if label in kept), key=_is_aside)
    return ShareChart([_row(timeline, label, slots, histograms) for label in labels], len(moved) - len(kept))


def _row(timeline: Timeline, label: str, slots: list[Slot], histograms: list[Histogram]) -> ShareRow:
    # A category without a bin has no rows, unless there is a pool for it to be in.
    known = [
        (slot, histogram.get(label, _NOTHING))
        for slot, histogram in zip(slots, histograms, strict=True)
        if label in histogram or _is_aside(label) or _POOL not in histogram
    ]
    top = round_levels(max(max(shares) for _, shares in known) or 1, most=10)[-1]
    current = timeline.steps(((slot, 100 * shares.current / top) for slot, shares in known), filled=True)
    return ShareRow(label, top, current, timeline.steps((slot, 100 * shares.baseline / top) for slot, shares in known))


def _on_common_ranges(histograms: list[Histogram]) -> list[Histogram]:
    """Ranges differ between windows: an empty one joins its neighbour, and a moving baseline moves their edges."""
    seen = Counter(label for histogram in histograms for label in histogram if not _is_aside(label))
    if len(seen) == max(sum(not _is_aside(label) for label in histogram) for histogram in histograms):
        return histograms
    common = {label for label, times in seen.items() if times == len(histograms)}
    if sum(histograms[-1][label].baseline for label in common) < 0.5:
        return [_in_fifths(histogram) for histogram in histograms]
    # What lies between two ranges that every window has is the same range in all of them.
    runs = [_runs_between(histogram, common) for histogram in histograms]
    fewest = {place: run for each in sorted(runs, key=_labels_in, reverse=True) for place, run in each.items()}
    names = {place: run[0] if len(run) == 1 else f"{run[0]} … {run[-1]}" for place, run in sorted(fewest.items())}
    return [
        _joined(histogram, {name: each.get(place, []) for place, name in names.items()})
        for histogram, each in zip(histograms, runs, strict=True)
    ]


def _runs_between(histogram: Histogram, common: set[str]) -> dict[int, list[str]]:
    """The common ranges at odd places, and the ranges before, between and after them at even ones."""
    runs: dict[int, list[str]] = {}
    passed = 0
    for label in histogram:
        if not _is_aside(label):
            runs.setdefault(2 * passed + (label in common), []).append(label)
            passed += label in common
    return runs


def _labels_in(runs: dict[int, list[str]]) -> int:
    return sum(map(len, runs.values()))


def _in_fifths(histogram: Histogram) -> Histogram:
    ranges = {label: shares.baseline for label, shares in histogram.items() if not _is_aside(label)}
    groups: dict[str, list[str]] = {name: [] for name in _FIFTHS}
    below, total = 0.0, sum(ranges.values()) or 1
    for label, share in ranges.items():
        groups[_FIFTHS[min(int(5 * (below + share / 2) / total), 4)]].append(label)
        below += share
    return _joined(histogram, groups)


def _joined(histogram: Histogram, groups: dict[str, list[str]]) -> Histogram:
    joined = {
        name: Shares(sum(histogram[label].current for label in run), sum(histogram[label].baseline for label in run))
        for name, run in groups.items()
    }
    return joined | {label: shares for label, shares in histogram.items() if _is_aside(label)}


def _is_aside(label: str) -> bool:
    return label in (_MISSING, _POOL, "(not a number)")
