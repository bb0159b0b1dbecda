"""The ways of breaking that each result is tested for, one to a file."""

from driftmon.scoring.signals.alien import FarNumbers, RemoteNumbers, RespeltLabels
from driftmon.scoring.signals.base import Signal
from driftmon.scoring.signals.gone import GoneValue
from driftmon.scoring.signals.missing import FewerMissing, MoreMissing
from driftmon.scoring.signals.new import NewLabel
from driftmon.scoring.signals.spike import RangeSpike, ValueSpike
from driftmon.scoring.signals.whole import AllBins, AllLabels

# The most specific first. The last one tests the score's own bins, and gives every result a threshold.
SIGNALS: tuple[Signal, ...] = (
    MoreMissing(),
    FewerMissing(),
    FarNumbers(),
    RemoteNumbers(),
    RespeltLabels(),
    NewLabel(),
    ValueSpike(),
    RangeSpike(),
    GoneValue(),
    AllLabels(),
    AllBins(),
)
