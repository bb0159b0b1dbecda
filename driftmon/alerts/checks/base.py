"""What a check is, and what it is told of a run."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from driftmon.alerts.alert import AlertKind
from driftmon.alerts.changes import AlertChanges
from driftmon.state.monitor_state import MonitorState


@dataclass(frozen=True)
class CompletedRun:
    """A run that has counted and scored all that was due."""

    state: MonitorState
    # The starts of the windows that may alert, oldest first.
    windows: Sequence[int]
    # Whether those windows, their results or the alert settings changed since the last check.
    has_news: bool
    # A run that only acts on `accept` or new settings says nothing of the source's health.
    read_source: bool


class Check(Protocol):
    """Decides which alerts of one kind fire. Its module must be light to import, since every reader loads it."""

    kind: AlertKind

    def evaluate(self, run: CompletedRun, changes: AlertChanges) -> None:
        """Call `changes.fire` and `changes.resolve` until the alerts of this kind are as they should be."""
