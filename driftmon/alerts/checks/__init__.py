"""The checks that raise alerts, a module each. One listed here shows in the CLI, pages, metrics and messages."""

from driftmon.alerts.checks.base import Check
from driftmon.alerts.checks.drift import DriftCheck
from driftmon.alerts.checks.failing import FailingCheck
from driftmon.alerts.checks.rows import RowsCheck
from driftmon.alerts.checks.schema import SchemaCheck
from driftmon.alerts.checks.stale import StaleCheck

CHECKS: tuple[Check, ...] = (DriftCheck(), FailingCheck(), StaleCheck(), SchemaCheck(), RowsCheck())
KINDS = tuple(check.kind for check in CHECKS)
