"""Answers in order: which features are scales, how their bins are sorted, and their means and top-two shares."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from driftmon.arrays import Floats
from driftmon.config import Feature
from driftmon.histograms.grids import UNNAMED
from driftmon.histograms.matrix import CountMatrix
from driftmon.histograms.snapshots import Snapshot
from driftmon.results import Comparison, ScaleSummary, Scored
from driftmon.scoring.batch import Cases
from driftmon.scoring.known_scales import is_scale_word, known_steps
from driftmon.scoring.relabelling import renamer

_FEWEST_NUMBERS = 3
_RATINGS = {str(rating): rating for rating in range(11)}
_NUMBER = re.compile(r"-?\d+(\.\d+)?")
# As the ends of a rating are often spelt: `10 - Extremely likely`.
_NAMED_RATING = re.compile(r"(\d\d?) ?[-–:=(] ?[^\W\d]")
# Far more than any scale has.
_MOST_STEPS_SEEN = 60


class Step(NamedTuple):
    """One step of a scale."""

    value: float
    # Its spellings.
    labels: Sequence[str]


def are_numbers(labels: Sequence[str]) -> bool:
    """Return whether most labels are numbers. Those are sorted first and by their value, so the first half tells."""
    return bool(labels) and all(map(_NUMBER.fullmatch, labels[: len(labels) // 2 + 1]))


def scale_of(labels: Collection[str]) -> list[Step]:
    """Return the steps of the scale that these answers form, the lowest first, or none."""
    in_words = [Step(value, spellings) for value, spellings in enumerate(known_steps(labels), 1)]
    return in_words or _rating_steps(labels)


def _rating_steps(labels: Collection[str]) -> list[Step]:
    numbers = [label for label in labels if _NUMBER.fullmatch(label)]
    if len(numbers) < _FEWEST_NUMBERS or not all(label in _RATINGS for label in numbers):
        return []
    steps = {_RATINGS[label]: [label] for label in numbers}
    # Further off, as `9 - Don't know` beside 1 to 5, a named number is no step.
    within_reach = range(min(steps) - 1, max(steps) + 2)
    for label in labels:
        if (named := _NAMED_RATING.match(label)) and _RATINGS.get(named[1]) in within_reach:
            steps.setdefault(_RATINGS[named[1]], []).append(label)
    return [Step(rating, steps[rating]) for rating in sorted(steps)]


def steps_seen(seen: Mapping[str, int], snapshots: Mapping[int, Snapshot]) -> dict[str, int]:
    """Return `seen`, with the first window of each further answer that bears on whether the feature is a scale."""
    found = dict(seen)
    looked_at: set[str] = set()
    for window, snapshot in sorted(snapshots.items()):
        if looked_at.issuperset(snapshot.labels):
            continue
        for label in sorted(set(snapshot.labels) - looked_at):
            if label in found:
                found[label] = min(found[label], window)
            elif len(found) < _MOST_STEPS_SEEN and _may_be_step(label):
                found[label] = window
            looked_at.add(label)
    return found


def _may_be_step(label: str) -> bool:
    return bool(_NUMBER.fullmatch(label) or _NAMED_RATING.match(label)) or is_scale_word(label)


@dataclass(frozen=True)
class Answers:
    """What is known of a feature's answers, beside its `order`."""

    # The newest file's value labels, in the order of their codes.
    coded: Sequence[str] = ()
    # What `steps_seen` gave.
    seen: Mapping[str, int] = field(default_factory=dict)

    def seen_by(self, window: int) -> frozenset[str]:
        """Return the possible steps that had been seen by a window, in any segment."""
        return frozenset(label for label, first in self.seen.items() if first <= window)


def with_order(
    results: list[Scored], table: CountMatrix, cases: Cases, feature: Feature, answers: Answers
) -> list[Scored]:
    """Return a feature's results with their bins in order and, on a scale, their means and top-two shares."""
    if table.edges is not None or not (feature.order or answers.coded or answers.seen):
        return results
    seen_by = {window: answers.seen_by(window) for window in {each.window for each in results}}
    orders = {seen: _AnswerOrder(feature, answers.coded, seen, table.labels) for seen in set(seen_by.values())}
    summaries = {seen: order.summaries(table, cases) for seen, order in orders.items()}

    def in_order(place: int, scored: Scored) -> Scored:
        seen = seen_by[scored.window]
        if isinstance(scored.basis, str) or not orders[seen].is_ordered:
            return scored
        return scored._replace(basis=orders[seen].sorted(scored.basis, summaries[seen][place]))

    return [in_order(place, scored) for place, scored in enumerate(results)]


class _AnswerOrder:
    """The order of a table's labels, and their scale if they form one."""

    def __init__(self, feature: Feature, coded: Sequence[str], seen: Collection[str], labels: Sequence[str]) -> None:
        rename = renamer(feature)
        if feature.order:
            self._steps = _stated_steps(list(dict.fromkeys(map(rename, feature.order))), labels)
            codes = {}
        else:
            self._steps = scale_of(sorted(seen))
            codes = {label: place for place, label in enumerate(dict.fromkeys(map(rename, coded)))}
        self._step_of = {label: place for place, step in enumerate(self._steps) for label in step.labels}
        self.is_ordered = bool(self._steps) or not codes.keys().isdisjoint(labels)
        # Answers off the scale come last. Within each kind, codes come before steps.
        self._ranks = {
            label: (label not in self._step_of, codes.get(label, len(codes)), self._step_of.get(label, 0))
            for label in labels
        }

    def sorted(self, basis: Comparison, scale: ScaleSummary | None) -> Comparison:
        """Return a comparison with its labels in order."""
        places = sorted(range(len(basis.labels)), key=lambda place: self._ranks[basis.labels[place]])
        return basis._replace(
            labels=[basis.labels[place] for place in places],
            current=[basis.current[place] for place in places] + basis.current[UNNAMED:],
            baseline=[basis.baseline[place] for place in places] + basis.baseline[UNNAMED:],
            ordered=True,
            scale=scale,
        )

    def summaries(self, table: CountMatrix, cases: Cases) -> Sequence[ScaleSummary | None]:
        """Return each result's means and top-two shares. They come from the cells, since bins may pool rare steps."""
        if not self._steps:
            return [None] * len(cases.current)
        sums = self._sums(table.counts, table.labels)
        baselines = cases.in_baselines(sums) if cases.expected is None else self._sums(cases.expected, table.labels)
        return [
            ScaleSummary(*_mean_and_top_two(*current), *_mean_and_top_two(*baseline))
            for current, baseline in zip(sums[cases.current].tolist(), baselines.tolist(), strict=True)
        ]

    def _sums(self, counts: Floats, labels: Sequence[str]) -> Floats:
        """Return, for each row of counts, its count on the scale, the sum of their values and the top two's count."""
        sums = np.zeros((len(counts), 3))
        # Cell by cell, so that the last digit does not depend on what else is in the table.
        for cell, label in enumerate(labels):
            if (place := self._step_of.get(label)) is not None:
                is_top = place >= len(self._steps) - 2
                sums += np.outer(counts[:, cell], [1, self._steps[place].value, is_top])
        return sums


def _mean_and_top_two(count: float, values: float, top_two: float) -> tuple[float | None, float | None]:
    return (values / count, top_two / count) if count else (None, None)


def _stated_steps(order: Sequence[str], labels: Sequence[str]) -> list[Step]:
    """Return the steps of an `order`. A label that it lacks counts as the step that differs only in letter case."""
    by_value = all(_NUMBER.fullmatch(step) for step in order)
    spellings = {step: [step] for step in order}
    by_folded = {step.casefold(): step for step in order}
    for label in labels:
        if label not in spellings and label.casefold() in by_folded:
            spellings[by_folded[label.casefold()]].append(label)
    return [Step(float(step) if by_value else place, spellings[step]) for place, step in enumerate(order, 1)]
