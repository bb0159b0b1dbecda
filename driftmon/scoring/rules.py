"""How a feature is scored and judged."""

from dataclasses import dataclass, field

from driftmon.scoring.measures import MEASURES, Smoothing

# The least KL that matters: ten points of a 50% answer, or a fifth of a standard deviation.
MINIMUM = 0.02
# A KL that shows in a chart. It is never an all-clear merely because chance could explain it.
NOTICEABLE = 0.05
# With fewer rows on either side, even a score of 0 clears nothing.
FEWEST_ROWS = 20
# So many windows show how much ordinary ones differ. Fewer give only a guess.
ENOUGH_WINDOWS = 8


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
    # With fewer usual windows than this, `usual` allows nothing.
    fewest_usual: int = ENOUGH_WINDOWS
    bins: int = 10
    stated_edges: tuple[float, ...] = ()
    are_regions: bool = False
    # Whether missing values are left out.
    among_answered: bool = False

    @property
    def learns_usual(self) -> bool:
        """Whether thresholds depend on how much ordinary windows differ."""
        return self.threshold is None and self.usual

    @property
    def minimum(self) -> float:
        """The least score that matters, in the rules' own measure."""
        return MINIMUM * MEASURES[self.measure].scale if self.at_least is None else self.at_least
