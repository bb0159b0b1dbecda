"""Finding the causes of one window's drift, with bounded work however many columns and segments there are."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from driftmon.causes.choosing import choose_cause
from driftmon.causes.crosstabs import Crossing, count_pairs
from driftmon.causes.search import CrossCounts
from driftmon.causes.variables import ScoredFeature, Variable, feature_variable, segment_variables
from driftmon.histograms.grids import Edges
from driftmon.histograms.snapshots import ALL_ROWS, FIRST_NAMED
from driftmon.results import Cause, Score
from driftmon.sources.base import SegmentKey, SourceWindows

# A pass makes at most so many crosstabs, and fewer where the rows are many: each costs a look at every row.
_MOST_CROSSTABS = 1500
_FEWEST_CROSSTABS = 60
_ROWS_TIMES_CROSSTABS = 400_000_000
_MOST_SEGMENTS = 10
# The second pass tries the columns that the first named most often.
_COLUMNS_TRIED_AGAIN = 3


class Drift(NamedTuple):
    """A result that needs a cause."""

    feature: str
    segment: int


@dataclass(frozen=True)
class CauseFinder:
    """One window's rows and its baseline's, and the features and segment columns that may explain a change."""

    current: SourceWindows
    baseline: SourceWindows
    features: Sequence[ScoredFeature]
    segment_by: Sequence[str] = ()
    # In the order of their numbers.
    segments: Sequence[SegmentKey] = ()

    def find(self, wanted: Collection[Drift]) -> Iterator[tuple[Drift, Cause]]:
        """Yield the causes of these results as they are found.

        The strongest are held against every column, in one pass. If that leaves others, a second pass holds them
        against the columns that were named in the first, since many features seldom break for many reasons.
        """
        if not wanted:
            return
        scores = {Drift(each.name, result.segment): result.score for each in self.features for result in each.results}
        strongest_first = sorted(scores, key=lambda drift: (drift.segment != ALL_ROWS, -_strength(scores[drift])))
        variables = {each.name: variable for each in self.features if (variable := feature_variable(each))}
        drifts = [drift for drift in strongest_first if drift in wanted and drift.feature in variables]
        numbers = [number for number in dict.fromkeys(drift.segment for drift in drifts) if number >= FIRST_NAMED]
        segments = {number: self.segments[number - FIRST_NAMED] for number in numbers[:_MOST_SEGMENTS]}
        features = [variables[name] for name in dict.fromkeys(drift.feature for drift in drifts)]
        columns = self._columns(
            [variables[name] for name, at in strongest_first if at == ALL_ROWS and name in variables]
        )
        budget = self._budget(len(segments))

        leaders = features[: max(budget // max(len(columns), 1), 1)]
        votes: Counter[str] = Counter()
        for drift, cause in self._search(wanted, leaders, columns[:budget], segments):
            votes.update(list(cause.where))
            # That no column explains a change is said only when every column was tried.
            if cause.where or len(columns) <= budget:
                yield drift, cause
        favourites = {name for name, _ in votes.most_common(_COLUMNS_TRIED_AGAIN)}
        if suspects := [column for column in columns if column.name in favourites]:
            others = features[len(leaders) :][: budget // len(suspects)]
            for drift, cause in self._search(wanted, others, suspects, segments):
                if cause.where:
                    yield drift, cause

    def _columns(self, variables: Sequence[Variable]) -> list[Variable]:
        """Return those that may be named. Labels name rows better than ranges do, so they come first."""
        nameable = [variable for variable in variables if variable.can_be_named]
        taken = {variable.name for variable in nameable}
        by_segment = [each for each in segment_variables(self.segment_by, self.segments) if each.name not in taken]
        return sorted([*by_segment, *nameable], key=lambda column: isinstance(column.axis, Edges))

    def _budget(self, segments: int) -> int:
        """Return how many pairs of a feature and a column one pass may count."""
        rows = max((sum(each.rows[0] for each in feature.snapshots.values()) for feature in self.features), default=0)
        crosstabs = min(_ROWS_TIMES_CROSSTABS // max(int(rows), 1), _MOST_CROSSTABS // (1 + segments // 2))
        return max(crosstabs, _FEWEST_CROSSTABS)

    def _search(
        self,
        wanted: Collection[Drift],
        features: Sequence[Variable],
        columns: Sequence[Variable],
        segments: Mapping[int, SegmentKey],
    ) -> Iterator[tuple[Drift, Cause]]:
        pairs = [
            Crossing(one, column) for column in columns for one in features if not one.shares_a_column_with(column)
        ]
        if not pairs:
            return
        crosstabs: defaultdict[Drift, dict[Variable, CrossCounts]] = defaultdict(dict)
        for pair, segment, counts in count_pairs(pairs, self.current, self.baseline, segments):
            drift = Drift(pair.feature.name, segment)
            if drift in wanted and counts.baseline.any() and counts.current.any():
                crosstabs[drift][pair.column] = counts
        for drift, against in crosstabs.items():
            self.current.source.deadline.check()
            yield drift, choose_cause(drift.feature, against)


def _strength(score: Score) -> float:
    return (score.score or 0) / (score.threshold or 1)
