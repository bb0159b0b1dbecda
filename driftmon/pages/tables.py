"""Results side by side, each with a thumbnail of its change."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from driftmon.alerts.alert import Alert
from driftmon.pages.charts.axes import Layer
from driftmon.pages.charts.bins import thumbnail
from driftmon.pages.charts.scores import urgency
from driftmon.results import Result


class ResultRow(NamedTuple):
    """A result in detail, under the name that tells it from the others in its table."""

    result: Result
    name: str
    thumbnail: list[Layer]
    # The alert that stands for it.
    alert: Alert | None

    @property
    def is_held(self) -> bool:
        """Whether its alert fires though it does not drift itself."""
        return self.alert is not None and self.result.score.status != "drift"

    @property
    def is_calm(self) -> bool:
        """Whether it was scored and no drift was found."""
        return self.result.score.status in ("ok", "inconclusive") and self.alert is None


def result_rows(results: Iterable[Result], names: Mapping[str, str], alerts: Sequence[Alert] = ()) -> list[ResultRow]:
    """Return a row for each result in detail: those that fire, then by urgency. `names` are the features'."""
    firing = {(alert.feature, alert.segment): alert for alert in alerts}
    rows = []
    for result in results:
        alert = firing.get((result.feature, result.segment.label))
        rows.append(ResultRow(result, names[result.feature], thumbnail(result), alert))
    return sorted(rows, key=lambda row: (row.alert is not None, urgency(row.result)), reverse=True)
