"""The summary: what moved, in a sentence for someone who was just woken by it."""

import math
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate, pairwise, product
from typing import NamedTuple

import numpy as np

from driftmon.histograms.derivations import NO, YES
from driftmon.histograms.grids import Edges
from driftmon.histograms.regions import in_blocks, map_blocks
from driftmon.results import Comparison, Finding, Score
from driftmon.scoring.labels import (
    MISSING_WORDS,
    NOT_NUMBERS_WORDS,
    bounds_of,
    case_remark,
    code_words,
    label_words,
    range_words,
    region_label,
)
from driftmon.scoring.rules import FEWEST_ROWS

_MOST_MOVES = 3
# A move is told only if it matters at least this much beside the largest.
_WORTH_TELLING = 0.25
# Once the missing share has moved this far, other shares are given among the rest, or they would all seem to move.
_MISSING_DISTORTS = 0.05


class _Move(NamedTuple):
    size: float
    subject: str
    now: float
    before: float
    # Whether it is a category, which can be new or gone.
    named: bool = False
    remark: str = ""


class _Sides(NamedTuple):
    """The rows that shares are taken of, in the window and in the baseline."""

    now: float
    before: float

    def size(self, now: float, before: float) -> float:
        """A bin's part of the squared Hellinger distance, which treats rises and falls alike and needs no smoothing."""
        if not (self.now > 0 < self.before):
            return 0
        return (math.sqrt(abs(now) / self.now) - math.sqrt(abs(before) / self.before)) ** 2

    def rose(self, now: float, before: float) -> bool:
        return now * self.before > before * self.now

    def split_size(self, now: float, before: float) -> float:
        """For a split of the rows in two, such as at an edge."""
        return self.size(now, before) + self.size(self.now - now, self.before - before)

    def move(self, subject: str, now: float, before: float, *, named: bool = False, remark: str = "") -> _Move:
        return _Move(self.size(now, before), subject, now, before, named, remark)


def summarise(score: Score, basis: Comparison) -> str:
    """Return the sentence that says what moved in a result."""
    told = _what_moved(basis, is_model=score.baseline_rows is None, most=_MOST_MOVES if score.status == "drift" else 1)
    if score.status == "inconclusive":
        in_baseline = score.baseline_rows is not None and score.baseline_rows < min(score.rows, FEWEST_ROWS)
        rows = f"{score.baseline_rows:,} in the baseline" if in_baseline else f"{score.rows:,}"
        return f"too few rows ({rows}) to tell this from chance: {told or 'no change'}"
    if not told:
        return "as expected" if score.baseline_rows is None else "no change"
    if score.status == "drift":
        return told
    if basis.small:
        return f"the change is real but small: {told}"
    return (
        f"{'within the usual variation' if score.threshold_from == 'usual' else 'no drift'}; the largest move: {told}"
    )


def _what_moved(basis: Comparison, *, is_model: bool, most: int) -> str:
    current = basis.current
    baseline = basis.baseline
    # In a continuous feature, text is as good as missing: neither says anything about the numbers.
    absent = 2 if basis.kind == "ranges" else 1
    whole = _Sides(sum(current), sum(baseline))
    present = _Sides(sum(current[:-absent]), sum(baseline[:-absent]))
    gaps = [whole.move(MISSING_WORDS, current[-1], baseline[-1])]
    if basis.kind == "ranges":
        gaps.append(whole.move(NOT_NUMBERS_WORDS, current[-2], baseline[-2]))
    share_present = min(present.now / whole.now, present.before / whole.before)
    if basis.kind == "ranges":
        values = _range_moves(basis, present, most)
    else:
        values = _category_moves(basis, present) if basis.kind == "categories" else _region_moves(basis, present)
    if share_present < 0.5:
        values = [move._replace(size=move.size * 2 * share_present) for move in values]

    # Equal sizes are rounded together, so that a rise is told before the fall that mirrors it.
    ranked = sorted(gaps + values, key=lambda move: (-round(move.size, 9), not whole.rose(move.now, move.before)))
    chosen = [move for move in ranked if move.size > max(_WORTH_TELLING * ranked[0].size, 1e-12)][:most]
    if basis.finding and basis.labels != [NO, YES]:
        chosen = _led_by(basis.finding, chosen, gaps, whole)[:most]
    distorted = abs(present.now / whole.now - present.before / whole.before) > _MISSING_DISTORTS
    if distorted and not any(move in gaps for move in chosen):
        chosen.append(max(gaps))
    first = [_phrase(move, whole, is_model) for move in chosen if move in gaps]
    rest = [_phrase(move, present if distorted else whole, is_model) for move in chosen if move not in gaps]
    if rest and distorted:
        rest[0] = f"of the rest, {rest[0]}"
    return "; ".join(first + rest if distorted or (chosen and chosen[0] in gaps) else rest + first)


def _led_by(finding: Finding, moves: Sequence[_Move], gaps: Sequence[_Move], whole: _Sides) -> list[_Move]:
    """Return what a signal saw, and then the other moves."""
    subject, now, before, named, remark = finding
    own = whole.move(subject, now * whole.now, before * whole.before, named=named, remark=remark)
    lead = next((gap for gap in gaps if gap.subject == subject), own)
    return [lead, *(move for move in moves if move.subject != subject and move.size > _WORTH_TELLING * lead.size)]


def _category_moves(basis: Comparison, sides: _Sides) -> list[_Move]:
    counts = list(zip(basis.labels, basis.current, basis.baseline, strict=False))
    if basis.labels == [NO, YES]:
        return [sides.move(*counts[1])]
    known = {label.casefold(): label for label, _, before in counts if before}
    moves = []
    for label, now, before in counts:
        twin = None if before else known.get(label.casefold())
        moves.append(sides.move(label_words(label), now, before, named=True, remark=case_remark(twin) if twin else ""))
    return [*moves, sides.move("the rarer values together", basis.current[-2], basis.baseline[-2])]


def _range_moves(basis: Comparison, sides: _Sides, most: int) -> list[_Move]:
    """The run of neighbouring ranges that moved most, and a second one if it rose beyond what the first explains."""
    ranges = len(basis.edges) + 1
    runs = _Runs(basis, sides)
    first, low, high = runs.best(0, runs.count, sides)
    moves = [first]
    others = _Sides(sides.now - first.now, sides.before - first.before)
    if most > 1:
        second, _, _ = max(runs.best(0, low, others), runs.best(high, runs.count, others))
        if sides.rose(second.now, second.before):
            moves.append(second._replace(size=min(second.size, 0.99 * first.size)))
    codes = zip(basis.labels, basis.current[ranges:], basis.baseline[ranges:], strict=False)
    return moves + [sides.move(code_words(label), now, before) for label, now, before in codes]


class _Runs:
    """Runs of neighbouring ranges, of those that either side fills."""

    def __init__(self, basis: Comparison, sides: _Sides) -> None:
        filled = [at for at in range(len(basis.edges) + 1) if basis.current[at] or basis.baseline[at]]
        bounds = bounds_of(basis.edges)
        self.count = len(filled)
        self._sides = sides
        self._bounds = [(bounds[at], bounds[at + 1]) for at in filled]
        self._now, self._before = (
            [0, *accumulate(side[at] for at in filled)] for side in (basis.current, basis.baseline)
        )

    @cached_property
    def _values(self) -> set[int]:
        """The ranges that hold a single value."""
        return {at for at, (low, high) in enumerate(self._bounds) if low and high and low.text == high.text}

    def best(self, start: int, stop: int, among: _Sides) -> tuple[_Move, int, int]:
        """Among the runs from either end, single values, and the stretches that all moved one way."""
        rises = [among.rose(*self._rows(at, at + 1)) for at in range(start, stop)]
        turns = [start, *(at for at, pair in enumerate(pairwise(rises), start + 1) if pair[0] != pair[1]), stop]
        runs = {run for at in range(start, stop) for run in ((start, at + 1), (at, stop))}
        runs.update(pairwise(turns) if rises else (), ((at, at + 1) for at in self._values if start <= at < stop))
        size, low, high = max(((self._size(*run, among), *run) for run in runs), default=(0.0, start, start))
        return _Move(size, self._words(low, high) if size else "", *self._rows(low, high)), low, high

    def _rows(self, low: int, high: int) -> tuple[float, float]:
        return self._now[high] - self._now[low], self._before[high] - self._before[low]

    def _size(self, low: int, high: int, among: _Sides) -> float:
        """Less for what is harder to picture: a band than a tail or one value, a fall than a rise, or nearly all."""
        (now, before) = self._rows(low, high)
        sides = self._sides
        size = among.split_size(now, before)
        rose = sides.rose(now, before)
        if high - low == 1 and low in self._values:
            return size * 1.2
        nearly_all = before > 0.6 * sides.before or now > 0.9 * sides.now
        return (
            size * (1 if low == 0 or high == self.count else 0.55) * (0.8 if nearly_all else 1) * (1 if rose else 0.9)
        )

    def _words(self, low: int, high: int) -> str:
        if high - low == 1 and low in self._values:
            return range_words(*self._bounds[low])
        return range_words(
            self._bounds[low][0] if low else None, self._bounds[high - 1][1] if high < self.count else None
        )


def _region_moves(basis: Comparison, sides: _Sides) -> list[_Move]:
    labels: Sequence[str] = basis.labels
    current = basis.current
    baseline = basis.baseline
    if basis.axes:
        columns = [axis.column for axis in basis.axes]
        axes = [Edges(tuple(axis.edges)) for axis in basis.axes]
        shape = [axis.cells for axis in axes]
        spans = [pairwise([*firsts.tolist(), cells]) for firsts, cells in zip(map_blocks(shape), shape, strict=True)]
        labels = [region_label(columns, axes, block) for block in product(*spans)]
        current, baseline = in_blocks(np.array([current, baseline], dtype=np.float64), shape).tolist()
    moves = [sides.move(*each) for each in zip(labels, current, baseline, strict=False)]
    return sorted(moves, reverse=True)[:2]


def _phrase(move: _Move, sides: _Sides, is_model: bool) -> str:
    now, before = _percentages(move.now / sides.now, move.before / sides.before)
    if is_model:
        verdict = f"against an expected {before}" if move.before else "though the model rules that out"
        return f"{move.subject} came to {now}, {verdict}{move.remark}"
    if move.named and not move.before:
        return f"{move.subject} is new, at {now}{move.remark}"
    if move.named and not move.now:
        return f"{move.subject} fell from {before} to none"
    direction = "rose" if sides.rose(move.now, move.before) else "fell"
    return f"{move.subject} {direction} from {before} to {now}"


def _percentages(*shares: float) -> list[str]:
    """With as few decimals as tell the shares apart, from each other and from none and all."""
    for decimals in range(4):
        texts = [_percent(share, decimals) for share in shares]
        if len(set(texts)) > 1 and (decimals or abs(shares[0] - shares[1]) >= 0.02):
            break
    return texts


def _percent(share: float, decimals: int) -> str:
    nearest_end = min(share, 1 - share) * 100
    if 1e-7 < nearest_end < 0.95:
        decimals = max(decimals, math.ceil(-math.log10(nearest_end / 0.95)))
    text = f"{share * 100:.{decimals}f}"
    return f"{text.rstrip('0').rstrip('.') if decimals else text}%"
