"""The summary: what moved, in a sentence for someone who was just woken by it."""

import math
from collections.abc import Sequence
from itertools import accumulate, pairwise, product
from typing import NamedTuple

import numpy as np

from driftmon.results import Comparison, Score
from driftmon.scoring.labels import bounds_of, range_words, region_label
from driftmon.scoring.relabelling import NO, YES
from driftmon.stats.grids import Edges
from driftmon.stats.verdicts import FEWEST_ROWS, in_blocks, map_blocks

_MOST_MOVES = 3
# A move is told only if it matters at least this much beside the largest.
_WORTH_TELLING = 0.25
# Once the missing share has moved this far, other shares are given among the rest, or they would all seem to move.
_MISSING_DISTORTS = 0.05
_LONGEST_LABEL = 60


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
        """The symmetric divergence between being in a bin and not, with half a row for an empty side."""
        if not (self.now and self.before) or now * self.before == before * self.now:
            return 0
        half = 0.5 / max(self.now, self.before, 2)
        p, q = (min(max(share, half), 1 - half) for share in (now / self.now, before / self.before))
        return (p - q) * math.log(p * (1 - q) / (q * (1 - p)))

    def move(self, subject: str, now: float, before: float, *, named: bool = False, remark: str = "") -> _Move:
        return _Move(self.size(now, before), subject, now, before, named, remark)


def summarise(score: Score, basis: Comparison) -> str:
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
    current, baseline = basis.current, basis.baseline
    # In a continuous feature, text is as good as missing: neither says anything about the numbers.
    absent = 2 if basis.kind == "ranges" else 1
    whole, present = _Sides(sum(current), sum(baseline)), _Sides(sum(current[:-absent]), sum(baseline[:-absent]))
    gaps = [whole.move("missing", current[-1], baseline[-1])]
    if basis.kind == "ranges":
        gaps.append(whole.move("values that are not numbers", current[-2], baseline[-2]))
    share_present = min(present.now / whole.now, present.before / whole.before)
    values = [move._replace(size=move.size * share_present) for move in _MOVES[basis.kind](basis, present)]

    # Equal sizes are rounded together, so that a rise is told before the fall that mirrors it.
    ranked = sorted(
        gaps + values, key=lambda move: (-round(move.size, 9), move.now * whole.before < move.before * whole.now)
    )
    chosen = [move for move in ranked if move.size > max(_WORTH_TELLING * ranked[0].size, 1e-12)][:most]
    distorted = abs(present.now / whole.now - present.before / whole.before) > _MISSING_DISTORTS
    first = [_phrase(move, whole, is_model) for move in chosen if move in gaps]
    rest = [_phrase(move, present if distorted else whole, is_model) for move in chosen if move not in gaps]
    if rest and distorted:
        rest[0] = f"{'of the rest' if first else 'missing values aside'}, {rest[0]}"
    return "; ".join(first + rest if distorted or (chosen and chosen[0] in gaps) else rest + first)


def _category_moves(basis: Comparison, sides: _Sides) -> list[_Move]:
    counts = list(zip(basis.labels, basis.current, basis.baseline, strict=False))
    if basis.labels == [NO, YES]:
        return [sides.move(*counts[1])]
    known = {label.casefold(): label for label, _, before in counts if before}
    moves = []
    for label, now, before in counts:
        twin = None if before else known.get(label.casefold())
        remark = f" (it differs from {_shortened(twin)} only by case)" if twin else ""
        subject = f"value {label}" if label.lstrip("-").replace(".", "", 1).isdigit() else _shortened(label)
        moves.append(sides.move(subject, now, before, named=True, remark=remark))
    return [*moves, sides.move("the rarer values together", basis.current[-2], basis.baseline[-2])]


def _range_moves(basis: Comparison, sides: _Sides) -> list[_Move]:
    """The run of neighbouring ranges that moved most, and a second one if it moved beyond what the first explains."""
    ranges, bounds = len(basis.edges) + 1, bounds_of(basis.edges)
    now, before = ([0, *accumulate(counts[:ranges])] for counts in (basis.current, basis.baseline))

    def best_run(start: int, stop: int, among: _Sides) -> tuple[float, int, int]:
        best = (0.0, start, stop)
        for low in range(start, stop):
            for high in range(low + 1, stop + 1):
                rows, baseline_rows = now[high] - now[low], before[high] - before[low]
                rose = rows * sides.before > baseline_rows * sides.now
                # A tail is easier to picture than a band, a rise than a fall, and a minority than nearly everything.
                clarity = (1 if low == 0 or high == ranges else 0.6) * (1 if rose else 0.9)
                clarity *= 0.8 if baseline_rows > 0.75 * sides.before and high - low > 1 else 1
                if (size := among.size(rows, baseline_rows) * clarity) > best[0]:
                    best = (size, low, high)
        return best

    def move(low: int, high: int) -> _Move:
        return sides.move(range_words(bounds[low], bounds[high]), now[high] - now[low], before[high] - before[low])

    _, low, high = best_run(0, ranges, sides)
    moves = [move(low, high)]
    others = _Sides(sides.now - moves[0].now, sides.before - moves[0].before)
    size, low, high = max(best_run(0, low, others), best_run(high, ranges, others))
    if size and (second := move(low, high)).now * sides.before > second.before * sides.now:
        moves.append(second._replace(size=min(size * others.now / sides.now, second.size, moves[0].size * 0.99)))
    codes = zip(basis.labels, basis.current[ranges:], basis.baseline[ranges:], strict=False)
    return moves + [sides.move(f"the code {label}", now, before) for label, now, before in codes]


def _region_moves(basis: Comparison, sides: _Sides) -> list[_Move]:
    labels: Sequence[str] = basis.labels
    current, baseline = basis.current, basis.baseline
    if basis.axes:
        columns, axes = [axis.column for axis in basis.axes], [Edges(tuple(axis.edges)) for axis in basis.axes]
        shape = [axis.cells for axis in axes]
        spans = [pairwise([*firsts.tolist(), cells]) for firsts, cells in zip(map_blocks(shape), shape, strict=True)]
        labels = [region_label(columns, axes, block) for block in product(*spans)]
        current, baseline = in_blocks(np.array([current, baseline], dtype=np.float64), shape).tolist()
    moves = [sides.move(*each) for each in zip(labels, current, baseline, strict=False)]
    return sorted(moves, reverse=True)[:2]


_MOVES = {"categories": _category_moves, "ranges": _range_moves, "regions": _region_moves, "map": _region_moves}


def _phrase(move: _Move, sides: _Sides, is_model: bool) -> str:
    now, before = _percentages(move.now / sides.now, move.before / sides.before)
    if is_model:
        verdict = f"against an expected {before}" if move.before else "though the model rules that out"
        return f"{move.subject} came to {now}, {verdict}{move.remark}"
    if move.named and not move.before:
        return f"{move.subject} is new, at {now}{move.remark}"
    if move.named and not move.now:
        return f"{move.subject} fell from {before} to none"
    direction = "rose" if move.now * sides.before > move.before * sides.now else "fell"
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


def _shortened(label: str) -> str:
    text = " ".join(label.split())
    return text if len(text) <= _LONGEST_LABEL else text[: _LONGEST_LABEL - 1] + "…"
