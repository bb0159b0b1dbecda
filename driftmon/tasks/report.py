"""Reports: one file that needs nothing else, opening with a page that can stand alone."""

from collections import Counter
from collections.abc import Iterator, Sequence
from math import inf
from typing import NamedTuple

from driftmon.config import Config
from driftmon.formatting import counted
from driftmon.pages.charts.bins import Panel, panel
from driftmon.pages.charts.scores import urgency
from driftmon.pages.feature import FeatureRequest, FeatureView, feature_view
from driftmon.pages.health import ShownMonitor, health_line
from driftmon.pages.links import Anchors
from driftmon.pages.monitor import MonitorRequest, MonitorView, monitor_view
from driftmon.pages.overview import by_urgency
from driftmon.pages.period import MOST_WINDOWS, Period
from driftmon.pages.render import render
from driftmon.pages.tables import ResultRow, result_rows
from driftmon.pages.wording import list_names, multiple
from driftmon.queries.baselines import BaselineReader
from driftmon.results import ALL_ROWS_LABEL, Result
from driftmon.store import Store
from driftmon.tasks.compare import ComparedTables
from driftmon.windows import to_moment

# So that a report fits in a mail, only so many features get a section of their own.
MOST_SECTIONS = 40
_MOST_CARDS = 150
_SURVEY_WINDOWS = ("year", "quarter")
_MOST_LISTED = 500
# No more fit on a printed page under a feature's bins and scores.
_SHARE_ROWS = 4


class Highlight(NamedTuple):
    """A feature that may get a section, in the segment and window that tell most."""

    # 3 if it fires, 2 if it drifts now, 1 if it drifted earlier, and 0 if it never did.
    level: int
    multiple: float
    monitor: ShownMonitor
    feature: str
    segment: str
    window: int


class ReportSection(NamedTuple):
    """A feature in full."""

    highlight: Highlight
    view: FeatureView


class Gap(NamedTuple):
    """Something that could not be checked, or is amiss apart from drift."""

    monitor: ShownMonitor
    # As a list calls it; empty for the whole monitor.
    feature: str
    state: str
    # Empty where the monitor's standing says it.
    why: str


class ComparedFeature(NamedTuple):
    """A feature of two files in full, and in each segment."""

    panel: Panel
    segments: list[ResultRow]


def report(store: Store, config: Config, monitors: Sequence[str] = ()) -> str:
    """Return the report on the named monitors, or on all."""
    health = health_line(store, [config.monitor(name) for name in monitors] or config.monitors, None)
    request = MonitorRequest(
        Period(length=MOST_WINDOWS), heat_rows=_MOST_CARDS, list_length=_MOST_LISTED, slow_seconds=inf
    )
    baselines = {each.name: BaselineReader(store, each.settings) for each in health.monitors}
    views = [monitor_view(baselines[monitor.name], monitor, request) for monitor in by_urgency(health.monitors)]
    highlights = sorted((each for view in views for each in _highlights(view)), key=lambda each: each[:2], reverse=True)
    in_full = [highlight for highlight in highlights if highlight.level][:MOST_SECTIONS]
    # The rest get a card each only if all do, since any few would be a matter of chance. A survey lists every question.
    rest = highlights[len(in_full) :]
    if len(highlights) > MOST_SECTIONS:
        rest = [highlight for highlight in rest if highlight.monitor.settings.window in _SURVEY_WINDOWS][:_MOST_CARDS]
    sections = [_section(baselines[highlight.monitor.name], highlight, MOST_WINDOWS) for highlight in in_full]
    cards = [_section(baselines[highlight.monitor.name], highlight, 1) for highlight in rest]
    places: list[tuple[str, str | None]] = [(view.monitor.name, None) for view in views]
    places += [(highlight.monitor.name, highlight.feature) for highlight in in_full + rest]
    gaps = sorted((gap for view in views for gap in _gaps(view)), key=lambda gap: gap.state == "inconclusive")
    levels = Counter(highlight.level for highlight in highlights)
    return render(
        "report", Anchors(places), health=health, views=views, sections=sections, cards=cards, gaps=gaps, levels=levels
    )


def comparison(compared: ComparedTables, baseline_name: str, current_name: str) -> str:
    """Return the report on two files."""
    names = list_names({result.feature: result.title for result in compared.results})
    by_feature: dict[str, list[Result]] = {}
    for result in compared.results:
        by_feature.setdefault(result.feature, []).append(result)
    rows = result_rows(map(_most_telling, by_feature.values()), names)
    scored = [row.result for row in rows if row.result.score.score is not None]
    sections = []
    for result in scored[:_MOST_CARDS]:
        counts = compared.fine_counts.get((result.feature, result.segment.number))
        sections.append(ComparedFeature(panel(result, counts), result_rows(by_feature[result.feature], names)))
    links = Anchors((result.monitor, result.feature) for result in scored[:_MOST_CARDS])
    files = {"baseline": baseline_name, "current": current_name}
    return render("comparison", links, compared=compared, rows=rows, sections=sections, **files)


def _most_telling(results: list[Result]) -> Result:
    """Return a feature's result for all rows, unless only a segment drifts."""
    return max(results, key=lambda result: (result.score.status == "drift", not result.segment.values, urgency(result)))


def _highlights(view: MonitorView) -> Iterator[Highlight]:
    """Yield one for each of a monitor's features that fires, has drifted, or is well now."""
    if not (view.shown and view.heat and view.results):
        return
    monitor = view.monitor
    now = view.shown.chosen.start
    found: dict[str, Highlight] = {}
    for row in view.results.rows:
        score = row.result.score
        if score.score is not None:
            level = 2 if score.status == "drift" else 0
            times = multiple(score.score, score.threshold)
            found[row.result.feature] = Highlight(
                level, times, monitor, row.result.feature, row.result.segment.label, now
            )
    for heat_row in view.heat.rows:
        name = heat_row.feature.name
        drifts = [(cell, start) for start, cell in heat_row.strip.cells.items() if cell.status == "drift"]
        if drifts and not (name in found and found[name].level):
            cell, start = max(drifts)
            segment = view.heat.segments.get(cell.segment, ALL_ROWS_LABEL)
            found[name] = Highlight(1, cell.multiple, monitor, name, segment, start)
    for item in view.alerts.items:
        if item.drift:
            alert = item.alert
            times = multiple(alert.score, alert.threshold)
            found[alert.feature] = Highlight(3, times, monitor, alert.feature, alert.segment, item.drift.last.start)
    yield from found.values()


def _gaps(view: MonitorView) -> Iterator[Gap]:
    """Yield a monitor's failure or its lack of results, its alerts about no feature, and its unchecked features."""
    monitor = view.monitor
    if monitor.failures:
        yield Gap(monitor, "", "failing", monitor.failures.error)
    elif not monitor.status.counts:
        yield Gap(monitor, "", "waiting", "")
    for alert in monitor.status.alerts:
        if not alert.feature and alert.state != "failing":
            yield Gap(monitor, "", alert.state, alert.summary)
    # A feature's error also fails its run, and the first page has no room to say it twice.
    told = monitor.failures.error if monitor.failures else ""
    for row in view.results.rows if view.results else ():
        detail = row.result.detail
        status = row.result.score.status
        if detail and status in ("no_data", "error") and f"{row.result.feature}: {detail.summary}" not in told:
            yield Gap(monitor, row.name, status, detail.summary)
    if count := monitor.status.counts["inconclusive"]:
        yield Gap(
            monitor, "", "inconclusive", f"{counted(count, 'feature')} had too few rows to tell a change from chance"
        )


def _section(baselines: BaselineReader, highlight: Highlight, windows: int) -> ReportSection:
    period = Period(to_moment(highlight.window), windows)
    request = FeatureRequest(highlight.feature, highlight.segment, period, _SHARE_ROWS)
    return ReportSection(highlight, feature_view(baselines, highlight.monitor, request))
