"""Finding what moved most between a window and its baseline. Arrays have a row for each result."""

from collections.abc import Sequence
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np

from driftmon.arrays import Ints, padded, ratio, taken, total
from driftmon.histograms.grids import Edges
from driftmon.histograms.regions import in_blocks, map_blocks
from driftmon.results import NO, YES, Comparison
from driftmon.scoring.labels import (
    MISSING_WORDS,
    NOT_NUMBERS_WORDS,
    bound_at,
    case_remark,
    code_words,
    label_words,
    range_words,
    region_label,
)
from driftmon.scoring.runs import BothSides, RunFinder

# A move is told only if it matters at least this much beside the largest.
WORTH_TELLING = 0.25
_MOST_REGIONS = 2
# The places of a result's candidate moves. After the gaps come two runs of ranges and the codes, or else the labels.
_MISSING = 0
_UNNAMED = 1
_FIRST_VALUE = 2
_RUNS = 2


class Move(NamedTuple):
    """Some rows whose share changed: how much that matters, what they are called, and their number on each side."""

    size: float
    subject: str
    now: float
    before: float
    # Whether it is a category, which can be new or gone.
    named: bool = False
    remark: str = ""


class Movement(NamedTuple):
    """What moved in one result. Each pair has the rows of the window, then those of the baseline."""

    all_rows: Sequence[float]
    # Without the gaps.
    present: Sequence[float]
    # Any missing values and, in a continuous feature, any text: neither says anything about the numbers.
    gaps: list[Move]
    # Largest first. Gaps may be among them.
    largest: list[Move]


def find_moves(bases: Sequence[Comparison], most: int) -> list[Movement]:
    """Return the `most` largest moves of each of some comparisons, which must be of one kind."""
    bases = [_in_regions(basis) if basis.axes else basis for basis in bases]
    has_ranges = bases[0].kind == "ranges"
    # The last two cells of each come first, so that they line up.
    current = padded([basis.current[:-3:-1] + basis.current[:-2] for basis in bases])
    baseline = padded([basis.baseline[:-3:-1] + basis.baseline[:-2] for basis in bases])
    cells = BothSides(current, baseline)
    gaps = 2 if has_ranges else 1
    all_rows = BothSides(total(current), total(baseline))
    present = BothSides(total(current[:, gaps:]), total(baseline[:, gaps:]))

    candidates = (
        _RangeCandidates(bases, cells, present, most) if has_ranges else _LabelCandidates(bases, cells, present)
    )
    share_present = np.minimum(ratio(present.now, all_rows.now), ratio(present.before, all_rows.before))
    sizes = candidates.sizes * np.minimum(2 * share_present, 1)
    sizes[:, :gaps] = candidates.counts.size(all_rows)[:, :gaps]
    # Equal sizes are rounded together, so that a rise is told before the fall that mirrors it, and a label first.
    is_pool = np.broadcast_to(np.arange(sizes.shape[1]) == _UNNAMED, sizes.shape) & (not has_ranges)
    ranked = np.lexsort((is_pool, ~candidates.counts.rose(all_rows), -sizes.round(9)))[:, :most]
    ranked_sizes = taken(sizes, ranked)
    is_told = ranked_sizes > np.maximum(WORTH_TELLING * ranked_sizes[:, :1], 1e-12)

    def moves_at(rows: Ints, places: Ints) -> list[list[Move]]:
        """Return each result's moves among some candidates."""
        figures = (each[rows, places] for each in (sizes, *candidates.counts))
        moves: list[list[Move]] = [[] for _ in bases]
        for row, *move in zip(rows.tolist(), places.tolist(), *(each.tolist() for each in figures), strict=True):
            moves[row].append(candidates.move(row, *move))
        return moves

    of_gaps = moves_at(*np.nonzero(current[:, :gaps] + baseline[:, :gaps]))
    largest = moves_at(np.nonzero(is_told)[0], ranked[is_told])
    return list(map(Movement, np.hstack(all_rows).tolist(), np.hstack(present).tolist(), of_gaps, largest))


class _LabelCandidates:
    """The moves that may be told of categories or regions: one for each, and one for those pooled."""

    def __init__(self, bases: Sequence[Comparison], cells: BothSides, present: BothSides) -> None:
        self._bases = bases
        self.counts = cells
        self.sizes = cells.size(present)
        values = self.sizes[:, _FIRST_VALUE:]
        if bases[0].kind == "categories":
            # Of yes and no, one says it all.
            values[[basis.labels == [NO, YES] for basis in bases], :1] = 0
        else:
            self.sizes[:, _UNNAMED] = 0
            np.put_along_axis(values, np.argsort(-values, kind="stable")[:, _MOST_REGIONS:], 0, axis=1)

    def move(self, row: int, place: int, size: float, now: float, before: float) -> Move:
        basis = self._bases[row]
        if place < _FIRST_VALUE:
            return Move(size, MISSING_WORDS if place == _MISSING else "the rarer values together", now, before)
        label = basis.labels[place - _FIRST_VALUE]
        if basis.kind != "categories" or basis.labels == [NO, YES]:
            return Move(size, label, now, before)
        return Move(
            size, label_words(label, basis.labels), now, before, True, "" if before else _remark_on_new(label, basis)
        )


class _RangeCandidates:
    """The moves that may be told of numbers: the runs of neighbouring ranges that moved most, and each special code.

    A second run is told only if it rose beyond what the first explains.
    """

    def __init__(self, bases: Sequence[Comparison], cells: BothSides, present: BothSides, most: int) -> None:
        self._bases = bases
        values = BothSides(cells.now[:, _FIRST_VALUE:], cells.before[:, _FIRST_VALUE:])
        runs = RunFinder(bases, values, present)
        first = runs.best(np.zeros_like(runs.filled), runs.filled, present)
        second = runs.second_best(first) if most > 1 else first._replace(size=0 * first.size)
        self._spans = [runs.spans(first), runs.spans(second)]

        code_counts = np.array([[len(basis.labels)] for basis in bases])
        codes = np.arange(code_counts.max())
        code_rows = values.at(np.minimum(runs.ranges + codes, values.now.shape[1] - 1))
        parts = [cells.at(np.array([[_MISSING, _UNNAMED]])), runs.rows_in(first), runs.rows_in(second), code_rows]
        self.counts = BothSides(*map(np.hstack, zip(*parts, strict=True)))
        code_sizes = code_rows.size(present) * (codes < code_counts)
        self.sizes = np.hstack([np.zeros((len(bases), _FIRST_VALUE)), first.size, second.size, code_sizes])

    def move(self, row: int, place: int, size: float, now: float, before: float) -> Move:
        basis = self._bases[row]
        if place < _FIRST_VALUE:
            subject = MISSING_WORDS if place == _MISSING else NOT_NUMBERS_WORDS
        elif place < _FIRST_VALUE + _RUNS:
            low, high = self._spans[place - _FIRST_VALUE][row]
            subject = range_words(bound_at(basis.edges, low), bound_at(basis.edges, high))
        else:
            subject = code_words(basis.labels[place - _FIRST_VALUE - _RUNS])
        return Move(size, subject, now, before)


def _remark_on_new(label: str, basis: Comparison) -> str:
    known = {each.casefold(): each for each, before in zip(basis.labels, basis.baseline, strict=False) if before}
    twin = known.get(label.casefold())
    return case_remark(twin) if twin else ""


def _in_regions(basis: Comparison) -> Comparison:
    """Return a map's comparison with its cells summed into blocks that are large enough to name."""
    columns = [axis.column for axis in basis.axes]
    axes = [Edges(tuple(axis.edges)) for axis in basis.axes]
    shape = [axis.cells for axis in axes]
    spans = [pairwise([*firsts.tolist(), cells]) for firsts, cells in zip(map_blocks(shape), shape, strict=True)]
    labels = [region_label(columns, axes, block) for block in product(*spans)]
    current, baseline = in_blocks(np.array([basis.current, basis.baseline], dtype=np.float64), shape).tolist()
    return basis._replace(labels=labels, current=current, baseline=baseline)
