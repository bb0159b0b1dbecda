"""A message, as it is handed to a receiver."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from driftmon.alerts.alert import Alert


@dataclass(frozen=True)
class Message:
    """What one run of a monitor changed."""

    monitor: str
    # One for each alert that changed. One that came and went within the run is there as resolved.
    alerts: Sequence[Alert]
    # The monitor's alerts that fire at the moment of delivery, whatever their severity, but for those that a mute hid.
    firing: Sequence[Alert]
    base_url: str
    # When Alertmanager may take a firing alert to be over, unless it is told again.
    expires: float
    # Digests of the recipients that took it at an earlier try, where one URL has several.
    reached: Collection[str] = ()
