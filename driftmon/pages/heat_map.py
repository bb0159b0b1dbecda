"""A monitor's features by window: those that need a look first, and the calm ones folded into one row."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from driftmon.pages.charts.scores import Strip, strip
from driftmon.pages.charts.time_axis import Target, TimeAxis
from driftmon.pages.health import ShownMonitor
from driftmon.pages.paging import Page, page_of
from driftmon.queries.worst import ResultSpan, Trouble, Worst
from driftmon.store.catalog import StoredFeature

# So few features are all shown, calm or not.
_NEVER_FOLDED = 10
_NO_TROUBLE = Trouble(-1, Worst(0, 0, 0))


@dataclass(frozen=True)
class HeatRow:
    """One feature's row."""

    feature: StoredFeature
    strip: Strip
    fires: bool
    # The label of the segment that holds most of its drift.
    segment: str


@dataclass(frozen=True)
class HeatMap:
    """One page of a monitor's features over some windows."""

    axis: TimeAxis
    page: Page[StoredFeature]
    rows: list[HeatRow]
    # The label of each segment, by its number.
    segments: dict[int, str]
    # How many features never drifted and have no row of their own, and the row that they share.
    folded: int
    calm: Strip | None

    @property
    def columns(self) -> list[Target]:
        """The targets above the rows, each of which opens the most urgent of its windows for all features."""
        cells = [(cell, start) for each in self.strips for start, cell in each.cells.items()]
        return self.axis.targets({start: cell for cell, start in sorted(cells)})

    @property
    def strips(self) -> list[Strip]:
        """All that is drawn."""
        return [*(row.strip for row in self.rows), *filter(None, [self.calm])]


def heat_map(
    monitor: ShownMonitor, features: Sequence[StoredFeature], span: ResultSpan, page: int, rows_a_page: int, fold: bool
) -> HeatMap:
    """Return the map of some features, whose results are `span`: those that fire, then by their drift in it."""
    assert monitor.status.contents
    segments = {segment.number: segment.label for segment in monitor.status.contents.segments}
    own = segments[span.segment]
    alerts = [alert for alert in monitor.status.alerts if not span.segment or alert.segment == own]
    firing = {alert.feature for alert in alerts}
    troubles = span.troubles()
    ranked = sorted(features, key=lambda each: (each.name in firing, troubles.get(each.id, _NO_TROUBLE)), reverse=True)
    calm = {each.id for each in ranked if each.id not in troubles and each.name not in firing}
    if not fold or len(features) <= _NEVER_FOLDED:
        calm.clear()
    listed = page_of([each for each in ranked if each.id not in calm], page, rows_a_page)
    axis = TimeAxis(span.windows)
    cells = replace(span, feature_ids=[each.id for each in listed.items]).worst_by_feature()
    rows = []
    for feature in listed.items:
        drifts = Counter(cell.segment for cell in cells[feature.id].values() if cell.status == "drift")
        worst = max(drifts, key=drifts.__getitem__, default=span.segment)
        rows.append(HeatRow(feature, strip(axis, cells[feature.id]), feature.name in firing, segments.get(worst, own)))
    calm_span = replace(span, feature_ids=list(calm), segments_may_drift=False)
    together = strip(axis, calm_span.worst_by_window()) if calm else None
    return HeatMap(axis, listed, rows, segments, len(calm), together)
