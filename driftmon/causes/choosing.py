"""Choosing one cause among all that the columns offer, and putting it in words."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from driftmon.causes.search import Candidate, CrossCounts, search
from driftmon.causes.variables import Variable, VariableBins
from driftmon.histograms.grids import MISSING_LABEL, OTHER_LABEL
from driftmon.histograms.inference import names_a_release
from driftmon.results import Cause
from driftmon.scoring.labels import bounds_of, range_labels, range_words

# A slice whose share grew so much may have been made by the fault, and not merely hit by it.
_GROWTH_OF_A_SYMPTOM = 1.5
# So a label that came with the fault, such as "unknown", loses to one that was there before and fits about as well.
_HANDICAP_OF_A_MUTUAL_SLICE = 0.5
_NEARLY_ALL = 0.85
_MOST_LISTED = 5
_LONGEST_LABEL = 80


class _Offer(NamedTuple):
    column: Variable
    candidate: Candidate
    # Whether the feature would explain the column's change as well as the column explains the feature's.
    is_mutual: bool
    # Whether the column broke along with the feature, as a tax does with its amount.
    is_symptom: bool

    @property
    def rank(self) -> tuple[bool, bool, float]:
        """A mix comes before a slice, unless it could as well be the effect."""
        is_mix = self.candidate.kind == "mix"
        merit = self.candidate.merit * (_HANDICAP_OF_A_MUTUAL_SLICE if self.is_mutual and not is_mix else 1)
        return is_mix and not self.is_mutual, not is_mix, merit


def choose_cause(feature: str, crosstabs: Mapping[Variable, CrossCounts]) -> Cause:
    """Return a feature's cause, from its counts against each other column."""
    offers = [
        _offer(feature, column, candidate, counts)
        for column, counts in crosstabs.items()
        for candidate in search(counts)
    ]
    moved_with = tuple(dict.fromkeys(offer.column.name for offer in offers if offer.is_symptom))
    best = max((offer for offer in offers if not offer.is_symptom), key=lambda offer: offer.rank, default=None)
    if best is None:
        company = f", though {_listed(moved_with, 'and')} changed with it" if moved_with else ""
        return Cause("everywhere", {}, 0.0, f"no other watched column explains it{company}", moved_with)
    bins = best.column.bins_as_cause
    labels = [*(range_labels(bins.edges) if bins.ranges else ()), *bins.labels, OTHER_LABEL, MISSING_LABEL]
    where = {best.column.name: [labels[place] for place in best.candidate.bins]}
    sentence = _sentence(best.column.name, _values(bins, labels, best.candidate.bins), best.candidate)
    return Cause(best.candidate.kind, where, round(best.candidate.explains, 3), sentence, moved_with)


def _offer(feature: str, column: Variable, candidate: Candidate, counts: CrossCounts) -> _Offer:
    # Counts cannot tell which of two columns that changed in the same rows came first. But no fault makes a release.
    is_mutual = not names_a_release(column.name) and _is_mutual(candidate, counts)
    is_symptom = is_mutual and (candidate.may_be_symptom or names_a_release(feature))
    return _Offer(column, candidate, is_mutual, is_symptom)


def _is_mutual(candidate: Candidate, counts: CrossCounts) -> bool:
    if candidate.kind == "mix":
        return any(reverse.kind == "mix" for reverse in search(counts.transposed()))
    has_grown = candidate.share > _GROWTH_OF_A_SYMPTOM * candidate.baseline_share
    return has_grown and bool(search(counts.transposed()))


def _sentence(column: str, values: str, candidate: Candidate) -> str:
    is_all = candidate.explains >= _NEARLY_ALL
    if candidate.kind == "slice":
        return (
            f"{'all' if is_all else 'most'} of it is where {column} is {values} ({_percent(candidate.share)} of rows)"
        )
    direction = "rose" if candidate.share > candidate.baseline_share else "fell"
    before = _percent(candidate.baseline_share)
    move = f"rows where it is {values} {direction} from {before} to {_percent(candidate.share)}"
    return f"only the mix of {column} changed: {move}" if is_all else f"most of it is the mix of {column}: {move}"


def _values(bins: VariableBins, labels: Sequence[str], chosen: Sequence[int]) -> str:
    """Return the chosen bins in words that can follow "is". Ranges are neighbours, and are told as one."""
    words = []
    if ranges := [place for place in chosen if place < bins.ranges]:
        bounds = bounds_of(bins.edges)
        spanned = range_words(bounds[ranges[0]], bounds[ranges[-1] + 1])
        words.append(spanned.removeprefix("values ").removeprefix("of ").replace("numbers", "a number"))
    for label in (labels[place] for place in chosen if place >= bins.ranges):
        words.append("missing" if label == MISSING_LABEL else _shortened(label))
    return _listed(words, "or")


def _listed(words: Sequence[str], conjunction: str) -> str:
    if len(words) > _MOST_LISTED:
        words = [*words[: _MOST_LISTED - 1], f"{len(words) - _MOST_LISTED + 1} others"]
    return words[0] if len(words) == 1 else f"{', '.join(words[:-1])} {conjunction} {words[-1]}"


def _shortened(label: str) -> str:
    return label if len(label) <= _LONGEST_LABEL else f"{label[: _LONGEST_LABEL - 1]}…"


def _percent(share: float) -> str:
    return f"{share:.1%}" if 0 < share < 0.01 or 0.99 < share < 1 else f"{share:.0%}"
