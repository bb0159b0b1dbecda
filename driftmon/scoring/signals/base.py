"""What a signal is: one way of breaking that a result is tested for."""

from typing import NamedTuple, Protocol

from driftmon.arrays import Flags, Floats, Ints
from driftmon.scoring.batch import Batch
from driftmon.scoring.rules import Rules

LIMITS = ("minimum", "chance", "usual", "fixed")


class Threshold(NamedTuple):
    """For each result of a batch, the score above which it drifts."""

    value: Floats
    # Places in `LIMITS`.
    origin: Ints
    inconclusive: Flags
    # Whether only `minimum` holds the score back.
    small: Flags


class Signal(Protocol):
    """One way of breaking. A result drifts when any signal fires."""

    def threshold(self, batch: Batch, scores: Floats, rules: Rules) -> Threshold:
        """Return thresholds that the scores pass exactly where this signal fires."""
        ...
