"""The series about features, segments and bins, and which of them to leave out beyond `max_series`."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from heapq import nsmallest
from typing import NamedTuple

from driftmon import queries
from driftmon.alerts.alert import Alert
from driftmon.histograms.grids import MISSING_LABEL, OTHER_LABEL
from driftmon.results import ALL_ROWS_LABEL, Detail, Result, Volume
from driftmon.store import Store
from driftmon.store.volumes import read_newest_volume

MOST_ALERTS_TOLD = 50


class Series(NamedTuple):
    """One sample of a metric."""

    name: str
    labels: dict[str, str]
    value: float


class SeriesLabels(NamedTuple):
    """The labels of the series about one feature in one segment."""

    monitor: str
    feature: str
    segment: str


@dataclass(frozen=True)
class CurrentResults:
    """A monitor's results in the newest window that may alert, and each feature's bins as series."""

    results: list[Result]
    bins: list[list[Series]]
    # Of its newest closed window.
    volume: Volume | None


def read_current(store: Store, monitor: str, before: CurrentResults | None) -> CurrentResults:
    """Return a monitor's current results. Bins are costly, so those from `before` are kept if nothing changed."""
    results = queries.newest(store, queries.Selection([monitor]), may_alert=True)
    with store.read() as db:
        volume = read_newest_volume(db, monitor)
    if before and before.results == results:
        return replace(before, volume=volume)
    whole = [result for result in results if not result.segment.values and result.score.score is not None]
    bins = [_bins(each, each.detail) for each in queries.detailed(store, whole) if each.detail]
    return CurrentResults(results, bins, volume)


def held_scores(firing: Iterable[Alert]) -> dict[SeriesLabels, float]:
    """Return the score of each drift alert that fires, against the baseline that it holds."""
    return {
        SeriesLabels(each.monitor, each.feature, each.segment): each.score for each in firing if each.score is not None
    }


def alert_series(firing: Iterable[Alert]) -> list[Series]:
    """Return what the most urgent alerts say. Each new sentence is a new series, so there are only so many."""
    series = []
    for alert in nsmallest(MOST_ALERTS_TOLD, firing, key=lambda alert: alert.rank):
        place = {"monitor": alert.monitor, "feature": alert.feature, "segment": alert.segment}
        words = {"summary": alert.summary, "cause": alert.cause, "link": alert.link}
        series.append(Series("driftmon_alert_info", {"alert": alert.kind.alertname, **place, **words}, 1))
    return series


def limit_series(
    room: int, current: Sequence[CurrentResults], firing: dict[SeriesLabels, float]
) -> tuple[list[Series], int]:
    """Return the series that fit in `room`, and how many do not. A segment, or a feature's bins, stays whole."""
    results = {_labels(result): result for each in current for result in each.results}
    kept: list[Series] = []
    drifting: list[list[Series]] = []
    quiet: list[list[Series]] = []
    for place in {**results, **firing}:
        result = results.get(place)
        series = list(_scores(place, result, firing.get(place)))
        if place in firing or place.segment == ALL_ROWS_LABEL:
            kept += series
        else:
            (drifting if result and result.score.status == "drift" else quiet).append(series)
    omitted = 0
    for series in (*drifting, *(bins for each in current for bins in each.bins), *quiet):
        if omitted or len(kept) + len(series) > room:
            omitted += len(series)
        else:
            kept += series
    return kept, omitted


def _labels(result: Result) -> SeriesLabels:
    return SeriesLabels(result.monitor, result.feature, result.segment.label)


def _scores(place: SeriesLabels, result: Result | None, held_score: float | None) -> Iterator[Series]:
    values = {"driftmon_alert_firing": held_score is not None, "driftmon_alert_score_nats": held_score}
    if result and (score := result.score).status != "error":
        values |= {
            "driftmon_kl_divergence_nats": score.kl,
            "driftmon_score_nats": score.score,
            "driftmon_threshold_nats": score.threshold,
            "driftmon_drift": None if score.score is None else score.status == "drift",
            "driftmon_rows": score.rows,
            "driftmon_missing_ratio": score.missing_ratio,
        }
    labels = place._asdict()
    return (Series(name, labels, value) for name, value in values.items() if value is not None)


def _bins(result: Result, detail: Detail) -> list[Series]:
    """Return each bin's place and shares. Only the baseline's categories are named, lest new values add series."""
    sides: dict[str, Counter[str]] = {"current": Counter(), "baseline": Counter()}
    for each in detail.bins:
        named = each.baseline > 0 or detail.ordered or each.label == MISSING_LABEL
        for side, counts in sides.items():
            counts[each.label if named else OTHER_LABEL] += getattr(each, side)
    labels = {"monitor": result.monitor, "feature": result.feature}
    positions = [
        Series("driftmon_bin_position", {**labels, "bin": label}, at) for at, label in enumerate(sides["current"], 1)
    ]
    return positions + [
        Series("driftmon_bin_ratio", {**labels, "bin": label, "side": side}, count / total)
        for side, counts in sides.items()
        if (total := counts.total())
        for label, count in counts.items()
    ]
