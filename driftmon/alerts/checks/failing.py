"""The failing alert: a monitor's runs, or some of its features, fail."""

from driftmon.alerts.alert import AlertKind

FAILING = AlertKind(
    "DriftmonMonitorFailing",
    state="failing",
    badge="Failing",
    rank=1,
    words="runs fail",
    gauge=("driftmon_failing", "1 while the monitor, or one of its features, is failing."),
)
