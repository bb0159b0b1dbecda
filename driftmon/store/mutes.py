"""Mutes in the store. One that has ended stays until another of the same thing replaces it."""

import time
from collections.abc import Iterable
from dataclasses import dataclass

import sqlalchemy as sa

from driftmon.store import tables
from driftmon.store.records import Records


@dataclass
class Mute:
    """A time during which no receiver is told that some of a monitor's alerts fire."""

    monitor: str
    # Empty for all of the monitor's alerts.
    feature: str
    until: float
    who: str = ""
    note: str = ""

    def covers(self, monitor: str, feature: str) -> bool:
        """Return whether it applies to an alert about this feature. A multiple-choice feature covers its options."""
        if monitor != self.monitor:
            return False
        return self.feature in ("", feature) or feature.startswith(f"{self.feature}[")


mutes = Records(tables.mutes, Mute)


def mutes_in_force(db: sa.Connection, **about: str) -> list[Mute]:
    """Return the mutes that have not ended: all, or those `about` one monitor."""
    now = time.time()
    return [mute for mute in mutes.find(db, **about) if mute.until > now]


def mute_of(candidates: Iterable[Mute], monitor: str, feature: str) -> Mute | None:
    """Return the mute that covers an alert about this feature for longest, if any does."""
    covering = (mute for mute in candidates if mute.covers(monitor, feature))
    return max(covering, key=lambda mute: mute.until, default=None)
