"""The checks that raise alerts, a module each."""

from driftmon.alerts.checks.drift import DRIFT
from driftmon.alerts.checks.failing import FAILING
from driftmon.alerts.checks.stale import STALE

KINDS = (DRIFT, FAILING, STALE)
