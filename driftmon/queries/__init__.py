"""What is true now and what was: the readings of the store that the command line, the pages and the metrics share."""

from driftmon.queries.alerts import alert_periods, firing, volumes
from driftmon.queries.catalog import MonitorContents, Selection, acceptances, contents, health, windows
from driftmon.queries.drift import DriftStart, LatestDrift, drift_periods, drifting_since, latest_drift
from driftmon.queries.history import Version, detailed, results, results_in, versions
from driftmon.queries.present import MonitorStatus, current_window, newest, status
from driftmon.queries.process import ProcessStatus, RunFailures, Undelivered, undelivered

__all__ = [
    "DriftStart",
    "LatestDrift",
    "MonitorContents",
    "MonitorStatus",
    "ProcessStatus",
    "RunFailures",
    "Selection",
    "Undelivered",
    "Version",
    "acceptances",
    "alert_periods",
    "contents",
    "current_window",
    "detailed",
    "drift_periods",
    "drifting_since",
    "firing",
    "health",
    "latest_drift",
    "newest",
    "results",
    "results_in",
    "status",
    "undelivered",
    "versions",
    "volumes",
    "windows",
]
