"""Where names lead: to another of the daemon's pages, or to a place in the same report."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from urllib.parse import urlencode

from driftmon.alerts.alert import Alert
from driftmon.results import ALL_ROWS_LABEL, Window
from driftmon.windows import to_iso

# The parameters that say which time is shown. They follow the reader from page to page.
_TIME = ("range", "from", "to", "until", "window")
# The parameters that number a list's pages, which start again when anything else changes.
_PAGES = ("page", "results")
_DATE_LENGTH = len("2024-07-01")


class Links:
    """The addresses on one page. They are relative, so that a proxy may put the daemon under any prefix."""

    # Whether there is a page for each window and segment.
    live = True

    def __init__(self, path: str = "./", parameters: Mapping[str, str] | None = None) -> None:
        self._path = path
        self.parameters = {name: value for name, value in (parameters or {}).items() if value}
        self._time = {name: value for name, value in self.parameters.items() if name in _TIME}

    def here(self, **changes: object) -> str:
        """Return this page's address with some parameters changed. None takes one away."""
        kept = self.parameters if changes.keys() <= set(_PAGES) else self.kept()
        return _address(self._path, {**kept, **changes})

    def kept(self, *replaced: str) -> dict[str, str]:
        """Return the parameters that a form must send along with the fields that it has `replaced`."""
        return {name: value for name, value in self.parameters.items() if name not in (*replaced, *_PAGES)}

    def overview(self) -> str:
        """Return the overview's address."""
        return _address("./", {**self._time, "window": None})

    def monitor(self, monitor: str, segment: str = ALL_ROWS_LABEL, window: Window | None = None) -> str:
        """Return the address of a monitor's page."""
        return self._page("monitor", {"monitor": monitor}, segment, window)

    def feature(self, monitor: str, feature: str, segment: str = ALL_ROWS_LABEL, window: Window | None = None) -> str:
        """Return the address of a feature's page."""
        return self._page("feature", {"monitor": monitor, "feature": feature}, segment, window)

    def alert(self, alert: Alert) -> str:
        """Return the address that an alert's receivers were given."""
        return alert.relative_link

    def results(self, monitor: str, feature: str | None = None, segment: str | None = None) -> str:
        """Return the address of results as JSON."""
        return _address("api/v1/results", {"monitor": monitor, "feature": feature, "segment": segment})

    def _page(self, path: str, names: dict[str, str], segment: str, window: Window | None) -> str:
        parameters = {**names, "segment": None if segment == ALL_ROWS_LABEL else segment, **self._time}
        if window is None:
            return _address(path, parameters)
        return f"{_address(path, {**parameters, 'window': None})}&window={window_parameter(window)}"


class Anchors(Links):
    """The addresses within a report, which has sections for monitors and features. Anything else has no address."""

    live = False

    def __init__(self, sections: Iterable[tuple[str, str | None]]) -> None:
        super().__init__()
        self._anchors = {section: f"#s{number}" for number, section in enumerate(sections)}

    def overview(self) -> str:
        """Return the address of the report's top."""
        return "#main"

    def monitor(self, monitor: str, segment: str = ALL_ROWS_LABEL, window: Window | None = None) -> str:
        """Return the address of a monitor's section, if it has one."""
        return self._anchors.get((monitor, None), "")

    def feature(self, monitor: str, feature: str, segment: str = ALL_ROWS_LABEL, window: Window | None = None) -> str:
        """Return the address of a feature's section, if it has one."""
        return self._anchors.get((monitor, feature), "")

    def alert(self, alert: Alert) -> str:
        """Return the address of the section of an alert's feature, or else of its monitor."""
        return self.feature(alert.monitor, alert.feature) or self.monitor(alert.monitor)


def window_parameter(window: Window) -> str:
    """Return a window as an address names it. One within a day goes by UTC, since a zone's clocks can repeat."""
    return window.name if len(window.name) <= _DATE_LENGTH else to_iso(window.start)


def _address(path: str, parameters: Mapping[str, object]) -> str:
    query = _encoded(tuple(parameters.items()))
    return f"{path}?{query}" if query else path


# A chart has a link for each window, and they differ only in the window.
@lru_cache(maxsize=256)
def _encoded(parameters: tuple[tuple[str, object], ...]) -> str:
    return urlencode([(name, value) for name, value in parameters if value], safe=":")
