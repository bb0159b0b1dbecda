"""The ways of breaking that each result is tested for, one to a file."""

from driftmon.scoring.signals.base import Signal
from driftmon.scoring.signals.whole import Whole

SIGNALS: tuple[Signal, ...] = (Whole(),)
