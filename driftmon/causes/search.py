"""Searching one crosstab for the rows in which a feature changed. It does no I/O.

By the chain rule, KL(column, feature) is the change in the column's mix plus the change within each of its values. Real
values all differ a little from day to day, so both parts are measured only in the direction in which the feature moved:
each row gets the mark ln(p/q) of its bin, and the whole change is how far the mean mark rose.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from driftmon.arrays import Flags, Floats, ratio
from driftmon.histograms.grids import MISSING, UNNAMED

_MOST_VALUES = 5
# A cause must stand five standard errors clear of sampling noise, since many sets of many columns are tried.
_SIGNIFICANT = 25
# Of two sets that fit about as well, the shorter wins, and labels beat ranges or gaps, which are often symptoms.
_HANDICAP_OF_A_LABEL = 0.9
_HANDICAP_OF_A_SYMPTOM = 0.8
# A value's usual mark leans towards that of all rows, as if by so many rows. A new value is thus like all rows.
_PRIOR_ROWS = 2
_FEWEST_ROWS = 3
_LEAST_EXPLAINED = 0.5
_MOST_EXPLAINED = 1.5
# A cause moves about as far as its effect, or further. A column that only follows the feature moves less.
_LEAST_MOVE_OF_A_CAUSE = 0.9
_LARGEST_SLICE = 0.5
# How far the rows outside a slice may have moved, and how far a label must have to join it, beside those inside.
_MOST_MOVE_OUTSIDE = 0.2
_LEAST_MOVE_TO_JOIN = 0.25


@dataclass(frozen=True, eq=False)
class CrossCounts:
    """Rows by another column's bins, down, and a feature's, across. Under weights they are effective rows.

    Either way, the bins are ranges, then labels, then `UNNAMED` and `MISSING`.
    """

    current: Floats
    baseline: Floats
    # How many of the column's bins are ranges, and how many of the feature's.
    column_ranges: int
    feature_ranges: int

    def transposed(self) -> "CrossCounts":
        """Return the same counts, with the feature and the column in each other's place."""
        return CrossCounts(self.current.T, self.baseline.T, self.feature_ranges, self.column_ranges)


class Candidate(NamedTuple):
    """Some of a column's bins, which account for a feature's change."""

    kind: Literal["mix", "slice"]
    bins: list[int]
    # The share of the change that they account for.
    explains: float
    # Compares the candidates of one kind for one feature.
    merit: float
    # Their share of the rows, now and in the baseline.
    share: float
    baseline_share: float
    # Whether they are ranges or missing values, as a column would have that broke along with the feature.
    may_be_symptom: bool


def search(counts: CrossCounts) -> list[Candidate]:
    """Return the column's best mix and its best slice, as far as they hold up."""
    if not counts.current.any() or not counts.baseline.any():
        return []
    change = _Change(counts)
    if change.size <= 0:
        return []
    return [candidate for candidate in (change.best_mix(), change.best_slice()) if candidate]


class _Change:
    """A feature's change, laid out over a column's bins. A set of those is a row of flags."""

    def __init__(self, counts: CrossCounts) -> None:
        self._ranges = counts.column_ranges
        self._rows = counts.current.sum(axis=1)
        self._baseline_rows = counts.baseline.sum(axis=1)
        self._total = float(self._rows.sum())
        self._baseline_total = float(self._baseline_rows.sum())
        filled = counts.current.any(axis=0) | counts.baseline.any(axis=0)
        current = counts.current[:, filled]
        baseline = counts.baseline[:, filled]
        p = _smoothed(current.sum(axis=0))
        q = _smoothed(baseline.sum(axis=0))
        # Smoothed as the window's own counts are, so that a bin which emptied has a finite mark.
        spare = len(p) / 2
        marks = np.log((self._total * p / q + spare) / (self._total + spare))
        self.size = float((p - q) @ marks)
        self._kl = float(p @ np.log(p / q))
        self._noise = _variance(marks, p) / self._total + _variance(marks, q) / self._baseline_total
        self._usual_mark = float(q @ marks)
        self._marks = current @ marks
        self._baseline_marks = baseline @ marks

    def best_mix(self) -> Candidate | None:
        """Return the set whose share moved most, among those that thereby moved the feature."""
        shares = self._rows / self._total
        baseline_shares = np.maximum(self._baseline_rows, 0.5) / self._baseline_total
        moves = _x_log_ratio(shares, baseline_shares) - shares + baseline_shares
        rose = shares > baseline_shares
        sets = np.vstack([*self._label_sets(moves, rose), *self._label_sets(moves, ~rose), self._range_sets])
        if not len(sets):
            return None
        share = self._share(sets)
        baseline_share = np.clip(sets @ self._baseline_rows, 0.5, self._baseline_total - 0.5) / self._baseline_total
        moved = _x_log_ratio(share, baseline_share) + _x_log_ratio(1 - share, 1 - baseline_share)
        explains = (self._rise_by_mix(sets) + self._rise_by_mix(~sets)) / self.size
        holds = (explains >= _LEAST_EXPLAINED) & (explains <= _MOST_EXPLAINED)
        holds &= 2 * moved >= _SIGNIFICANT * (1 / self._total + 1 / self._baseline_total)
        holds &= moved >= _LEAST_MOVE_OF_A_CAUSE * self._kl
        if not holds.any():
            return None
        merits = self._handicaps(sets) * moved * holds
        # More of one value is fewer of the others: the rarer one is the news.
        best = np.lexsort((baseline_share, -merits.round(9)))[0]
        return self._candidate("mix", sets[best], explains[best], merits[best])

    def best_slice(self) -> Candidate | None:
        """Return the set within which the feature changed, if the other rows stayed as they were."""
        enough_rows = self._rows >= _FEWEST_ROWS
        steadied = self._excess / (self._rows + _FEWEST_ROWS)
        sets = np.vstack([*self._label_sets(steadied, enough_rows), self._range_sets])
        if not len(sets):
            return None
        inside, _, contrast = self._contrast(sets)
        merits = self._handicaps(sets) * contrast
        best = merits.argmax()
        chosen = (sets[best] & (self._rows > 0)) | self._moved_alike(inside[best])
        (inside,), (outside,), (contrast,) = self._contrast(chosen[None])
        share = self._share(chosen)
        explains = share * inside / self.size
        if explains < _LEAST_EXPLAINED or share > _LARGEST_SLICE:
            return None
        if outside > _MOST_MOVE_OUTSIDE * inside or contrast < _SIGNIFICANT * self._noise:
            return None
        return self._candidate("slice", chosen, explains, merits[best])

    @cached_property
    def _excess(self) -> Floats:
        """For each bin, how far its rows' marks together exceed what is usual for them."""
        excess: Floats = self._marks - self._rows * self._usual_mark_of(np.eye(len(self._rows), dtype=np.bool_))
        return excess

    @cached_property
    def _labels(self) -> Flags:
        """The bins that may be named in any company. A missing value is a label only among labels."""
        labels = np.arange(len(self._rows)) >= self._ranges
        labels[UNNAMED] = False
        labels[MISSING] = not self._ranges
        return labels

    def _label_sets(self, scores: Floats, eligible: Flags) -> Iterator[Flags]:
        """Yield the label with the highest score, then the highest two, and so on."""
        chosen = np.zeros(len(scores), dtype=np.bool_)
        labels = np.flatnonzero(self._labels & eligible)
        for label in labels[np.argsort(-scores[labels], kind="stable")][:_MOST_VALUES]:
            chosen[label] = True
            yield chosen.copy()

    @cached_property
    def _range_sets(self) -> Flags:
        """Each short run of neighbouring ranges, and the missing values alone."""
        bins = np.arange(len(self._rows))
        filled = np.flatnonzero((self._rows + self._baseline_rows)[: self._ranges])
        firsts, steps = np.nonzero(np.add.outer(np.arange(len(filled)), np.arange(_MOST_VALUES)) < len(filled))
        runs: Flags = (bins >= filled[firsts, None]) & (bins <= filled[firsts + steps, None])
        return np.vstack([runs, bins == bins[MISSING]]) if self._ranges else runs

    def _share(self, sets: Flags) -> Floats:
        share: Floats = np.minimum(sets @ self._rows / self._total, 1)
        return share

    def _usual_mark_of(self, sets: Flags) -> Floats:
        marks = sets @ self._baseline_marks + _PRIOR_ROWS * self._usual_mark
        usual: Floats = marks / (sets @ self._baseline_rows + _PRIOR_ROWS)
        return usual

    def _rise_by_mix(self, sets: Flags) -> Floats:
        """Return what each set's rows would add to the change if they were as usual. New values have no usual."""
        return self._share(sets & (self._baseline_rows > 0)) * (self._usual_mark_of(sets) - self._usual_mark)

    def _contrast(self, sets: Flags) -> tuple[Floats, Floats, Floats]:
        """Return the excess of a row inside each set and outside it, and the variance between the two."""
        inside = ratio(sets @ self._excess, sets @ self._rows)
        outside = ratio(~sets @ self._excess, ~sets @ self._rows)
        share = self._share(sets)
        return inside, outside, share * (1 - share) * np.maximum(inside - outside, 0) ** 2

    def _moved_alike(self, inside: float) -> Flags:
        """Flag the labels whose rows plainly moved too, so that a slice of many values is named whole."""
        excess_of_a_row = ratio(self._excess, self._rows)
        is_plain = self._excess * excess_of_a_row >= _SIGNIFICANT * self._noise * self._total
        alike: Flags = self._labels & is_plain & (excess_of_a_row >= _LEAST_MOVE_TO_JOIN * inside)
        return alike

    def _may_be_symptoms(self, sets: Flags) -> Flags:
        suspect: Flags = sets[..., : self._ranges].any(axis=-1) | sets[..., MISSING]
        return suspect

    def _handicaps(self, sets: Flags) -> Floats:
        further_labels = np.maximum(sets[:, self._ranges :].sum(axis=1) - 1, 0)
        handicaps: Floats = _HANDICAP_OF_A_LABEL**further_labels
        return np.where(self._may_be_symptoms(sets), _HANDICAP_OF_A_SYMPTOM * handicaps, handicaps)

    def _candidate(self, kind: Literal["mix", "slice"], chosen: Flags, explains: float, merit: float) -> Candidate:
        return Candidate(
            kind=kind,
            bins=np.flatnonzero(chosen).tolist(),
            explains=min(float(explains), 1.0),
            merit=float(merit),
            share=float(self._share(chosen)),
            baseline_share=float(chosen @ self._baseline_rows / self._baseline_total),
            may_be_symptom=bool(self._may_be_symptoms(chosen)),
        )


def _smoothed(counts: Floats) -> Floats:
    shares: Floats = (counts + 0.5) / (counts.sum() + 0.5 * len(counts))
    return shares


def _variance(marks: Floats, shares: Floats) -> float:
    return float(shares @ (marks - shares @ marks) ** 2)


def _x_log_ratio(x: Floats, y: Floats) -> Floats:
    terms: Floats = x * np.log(np.where(x > 0, x, y) / y)
    return terms
