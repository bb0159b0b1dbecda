"""`gone`: a label or a narrow range of numbers all but vanished."""

from driftmon.arrays import Floats
from driftmon.scoring.binning import COLLAPSE
from driftmon.scoring.chance import chernoff_limit
from driftmon.scoring.contrasts import Contrast
from driftmon.scoring.signals.base import (
    BREAKAGE,
    WORST_CELL_TOLERANCE,
    Measurement,
    Signal,
    cells_tried,
    worst_value,
)


class GoneValue(Signal):
    """Fires when the share of one cell fell to a tenth."""

    name = "gone"
    minimum_share = BREAKAGE
    tolerance = WORST_CELL_TOLERANCE

    def applies(self, contrast: Contrast) -> bool:
        """Return whether there is any value at all."""
        return contrast.values.current.size > 0

    def measure(self, contrast: Contrast) -> Measurement:
        """Return the largest G among the cells that collapsed."""
        collapsed = contrast.values.fell(contrast.present, COLLAPSE)
        return worst_value(contrast, collapsed, 0)

    def chance(self, contrast: Contrast, found: Measurement, rate: Floats) -> Floats:
        """Return the limit for the cells with enough rows that their loss could be significant."""
        tried = cells_tried(contrast.values, contrast.present.baseline, contrast.present)
        return chernoff_limit(rate / tried)
