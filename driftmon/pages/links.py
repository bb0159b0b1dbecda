"""Where names lead: to another of the daemon's pages, or to a place in the same report."""

from collections.abc import Iterable
from urllib.parse import urlencode

from driftmon.alerts.alert import Alert
from driftmon.results import ALL_ROWS_LABEL, Window
from driftmon.windows import to_iso


class Links:
    """Addresses are relative, so that a proxy may put the daemon under any prefix."""

    # Whether there is a page for each window and segment.
    live = True

    def overview(self, **more: object) -> str:
        return _address("./", more)

    def monitor(self, monitor: str, segment: str = ALL_ROWS_LABEL, **more: object) -> str:
        return _address("monitor", {"monitor": monitor, "segment": _unless_all(segment), **more})

    def feature(self, monitor: str, feature: str, segment: str = ALL_ROWS_LABEL, window: Window | None = None) -> str:
        place = {"monitor": monitor, "feature": feature, "segment": _unless_all(segment)}
        return _address("feature", {**place, "window": window and to_iso(window.start)})

    def alert(self, alert: Alert) -> str:
        return alert.relative_link

    def results(self, monitor: str, feature: str | None = None, segment: str | None = None) -> str:
        return _address("api/v1/results", {"monitor": monitor, "feature": feature, "segment": segment})


class Anchors(Links):
    """A report has a section for each monitor and some features. What it has no section for gets no address."""

    live = False

    def __init__(self, sections: Iterable[tuple[str, str | None]]) -> None:
        self._anchors = {section: f"#s{number}" for number, section in enumerate(sections)}

    def monitor(self, monitor: str, segment: str = ALL_ROWS_LABEL, **more: object) -> str:
        return self._anchors.get((monitor, None), "")

    def feature(self, monitor: str, feature: str, segment: str = ALL_ROWS_LABEL, window: Window | None = None) -> str:
        return self._anchors.get((monitor, feature), "")

    def alert(self, alert: Alert) -> str:
        return self.feature(alert.monitor, alert.feature) or self.monitor(alert.monitor)


def _unless_all(segment: str) -> str | None:
    return None if segment == ALL_ROWS_LABEL else segment


def _address(path: str, parameters: dict[str, object]) -> str:
    query = urlencode({name: value for name, value in parameters.items() if value}, safe=":")
    return f"{path}?{query}" if query else path
