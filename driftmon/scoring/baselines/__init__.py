"""Which windows a window is compared with: one class for each kind of baseline.

A baseline only chooses windows and never sees a histogram, so this package imports neither NumPy nor pyarrow.
"""

from typing import Any

from driftmon import config
from driftmon.scoring.baselines.base import Baseline, Choice, FeatureWindows
from driftmon.scoring.baselines.chooser import Chooser
from driftmon.scoring.baselines.expected import ExpectedBaseline
from driftmon.scoring.baselines.first import FirstBaseline
from driftmon.scoring.baselines.reference import REFERENCE_SHIFT, ReferenceBaseline
from driftmon.scoring.baselines.rolling import RollingBaseline
from driftmon.scoring.baselines.seasonal import SeasonalBaseline
from driftmon.scoring.baselines.span import SpanBaseline
from driftmon.scoring.baselines.timeline import RECENT, Timeline, skip_sparse_start

__all__ = [
    "RECENT",
    "REFERENCE_SHIFT",
    "Baseline",
    "Choice",
    "Chooser",
    "FeatureWindows",
    "ReferenceBaseline",
    "Timeline",
    "baseline_of",
    "skip_sparse_start",
]

# Each kind of baseline, by the model of its settings.
BASELINES: dict[type, type[Baseline[Any]]] = {
    config.First: FirstBaseline,
    config.Rolling: RollingBaseline,
    config.Seasonal: SeasonalBaseline,
    config.Span: SpanBaseline,
    config.Reference: ReferenceBaseline,
}


def baseline_of(monitor: config.Monitor, feature: config.Feature | None = None) -> Baseline[Any]:
    """Return a monitor's baseline, or that of one of its features, whose `expect` overrules the monitor's."""
    if monitor.baseline is None or (feature is not None and feature.expect):
        return ExpectedBaseline(None, monitor.calendar)
    return BASELINES[type(monitor.baseline)](monitor.baseline, monitor.calendar)
