"""Reading alerts of any kind back from the store."""

from collections.abc import Mapping
from typing import Any

import sqlalchemy as sa

from driftmon.alerts.alert import Alert
from driftmon.alerts.checks import KINDS
from driftmon.store.alerts import read_firing

_KINDS_BY_NAME = {kind.alertname: kind for kind in KINDS}


def decode_alert(stored: Mapping[str, Any]) -> Alert:
    """Return the alert that `Alert.encode` stored."""
    return Alert.decode(_KINDS_BY_NAME[stored["labels"]["alertname"]], stored)


def firing_alerts(db: sa.Connection, **about: str) -> list[Alert]:
    """Return the alerts that fire: all, or those `about` one monitor or feature."""
    return [decode_alert(stored) for stored in read_firing(db, **about)]
