"""How a feature is scored and judged."""

from dataclasses import dataclass, field

from driftmon.scoring.measures import Smoothing

MINIMUM = 0.05
# With fewer rows on either side, even a score of 0 clears nothing.
FEWEST_ROWS = 20


@dataclass(frozen=True)
class Rules:
    """A feature's settings, as the statistics take them."""

    measure: str = "kl"
    smoothing: Smoothing = field(default_factory=Smoothing)
    # A fixed threshold; the next four shape an automatic one.
    threshold: float | None = None
    at_least: float | None = None
    false_alarm_rate: float = 0.01
    usual: bool = True
    # Whether `usual` is guessed from the first few windows, before there are enough to know it.
    early_usual: bool = False
    # Whether missing values are left out.
    among_answered: bool = False
    bins: int = 10
    stated_edges: tuple[float, ...] = ()
    are_regions: bool = False

    @property
    def learns_usual(self) -> bool:
        """Whether thresholds depend on how much ordinary windows differ."""
        return self.threshold is None and self.usual
