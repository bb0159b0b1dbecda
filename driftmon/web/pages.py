"""The routes of the pages."""

from collections.abc import Callable
from datetime import timedelta

from flask import Blueprint, request

from driftmon.config import Config
from driftmon.pages.feature import FeatureRequest, feature_view
from driftmon.pages.health import health_line
from driftmon.pages.links import Links
from driftmon.pages.monitor import MonitorRequest, monitor_view
from driftmon.pages.overview import overview
from driftmon.pages.period import MOST_WINDOWS, USUAL_WINDOWS, Period
from driftmon.pages.render import render
from driftmon.queries import ProcessStatus
from driftmon.queries.baselines import BaselineReader
from driftmon.results import ALL_ROWS_LABEL
from driftmon.store import Store
from driftmon.web import parameters

_LAST_PAGE = 10**6


def pages(store: Store, config: Callable[[], Config], process: Callable[[], ProcessStatus]) -> Blueprint:
    """Return the routes of the HTML pages."""
    routes = Blueprint("pages", __name__)

    @routes.get("/")
    def overview_page() -> str:
        health = health_line(store, config().monitors, process())
        view = overview(store, health.monitors, _period(), request.args.get("find", ""), _page("page"))
        return render("overview", Links("./", request.args), health=health, view=view)

    @routes.get("/monitor")
    def monitor_page() -> str:
        monitor = config().monitor(parameters.required("monitor"))
        health = health_line(store, [monitor], process())
        asked = MonitorRequest(
            period=_period(),
            segment=_segment(),
            find=request.args.get("find", ""),
            fold=not request.args.get("calm"),
            heat_page=_page("page"),
            results_page=_page("results"),
        )
        view = monitor_view(BaselineReader(store, monitor), health.monitors[0], asked)
        return render("monitor", Links("monitor", request.args), health=health, view=view)

    @routes.get("/feature")
    def feature_page() -> str:
        monitor = config().monitor(parameters.required("monitor"))
        health = health_line(store, [monitor], process())
        asked = FeatureRequest(parameters.required("feature"), _segment(), _period())
        view = feature_view(BaselineReader(store, monitor), health.monitors[0], asked)
        return render("feature", Links("feature", request.args), health=health, view=view)

    return routes


def _period() -> Period:
    """Return the time that the address asks for. `to` includes its day, month or year, and `until` does not."""
    everything = request.args.get("range") == "all"
    length = MOST_WINDOWS if everything else parameters.number("range", USUAL_WINDOWS, 1, MOST_WINDOWS)
    last = parameters.moment("to", end=True)
    until = last + timedelta(seconds=1) if last else parameters.moment("until")
    return Period(parameters.moment("window"), length, parameters.moment("from"), until)


def _segment() -> str:
    return request.args.get("segment") or ALL_ROWS_LABEL


def _page(parameter: str) -> int:
    return parameters.number(parameter, 1, 1, _LAST_PAGE)
