"""The routes of the pages."""

from collections.abc import Callable

from flask import Blueprint, request

from driftmon.config import Config
from driftmon.pages.feature import Place, feature_view
from driftmon.pages.monitor import Stretch, monitor_view
from driftmon.pages.overview import overview
from driftmon.pages.paging import Wanted
from driftmon.pages.render import render
from driftmon.queries import ProcessStatus
from driftmon.queries.alerts import firing_by_monitor
from driftmon.results import ALL_ROWS_LABEL
from driftmon.store import Store
from driftmon.web import parameters


def pages(store: Store, config: Callable[[], Config], process: Callable[[], ProcessStatus]) -> Blueprint:
    """Return the routes of the HTML pages."""
    routes = Blueprint("pages", __name__)

    @routes.get("/")
    def overview_page() -> str:
        return render("overview", view=overview(store, config().monitors, _wanted()))

    @routes.get("/monitor")
    def monitor_page() -> str:
        monitor = config().monitor(parameters.required("monitor"))
        stretch = Stretch(_segment(), parameters.moment("until"), _wanted())
        view = monitor_view(store, monitor, firing_by_monitor(store, monitor=monitor.name)[monitor.name], stretch)
        return render("monitor", view=view, until=request.args.get("until", ""))

    @routes.get("/feature")
    def feature_page() -> str:
        monitor = config().monitor(parameters.required("monitor"))
        place = Place(parameters.required("feature"), _segment(), parameters.moment("window"))
        alerts = firing_by_monitor(store, monitor=monitor.name)[monitor.name]
        return render("feature", view=feature_view(store, monitor, alerts, place))

    return routes


def _segment() -> str:
    return request.args.get("segment") or ALL_ROWS_LABEL


def _wanted() -> Wanted:
    return Wanted(request.args.get("find", ""), parameters.number("page", 1, 1, 10**6))
