"""`new`: a label that the baseline lacks."""

import numpy as np

from driftmon.arrays import Floats, ratio, taken, total
from driftmon.scoring.chance import chernoff_limit
from driftmon.scoring.contrasts import Contrast
from driftmon.scoring.signals.base import (
    BREAKAGE,
    WORST_CELL_TOLERANCE,
    Measurement,
    Signal,
    worst_value,
)

# A new label with less of the rows is a newcomer among many, such as one more shop.
_NOTABLE_SHARE = 0.01


class NewLabel(Signal):
    """Fires when the commonest label that the baseline lacks has a notable share of the rows."""

    name = "new"
    minimum_share = BREAKAGE
    rate_share = 0.25
    tolerance = WORST_CELL_TOLERANCE

    def applies(self, contrast: Contrast) -> bool:
        """Return whether any result has a new label."""
        if not contrast.has_labels:
            return False
        values = contrast.values
        return bool(((values.baseline == 0) & (values.current > 0)).any())

    def measure(self, contrast: Contrast) -> Measurement:
        """Return the G of the commonest new label, however rare, so that a stream of newcomers is usual."""
        is_new = (contrast.values.baseline == 0) & (contrast.values.current > 0)
        return worst_value(contrast, is_new, 0)

    def chance(self, contrast: Contrast, found: Measurement, rate: Floats) -> Floats:
        """Return the exact limit, which χ² would put too low: t rows are all in a share r of the rows with odds r^t."""
        assert found.cell is not None
        rows = contrast.values.both
        present = contrast.present
        commonest = taken(rows, found.cell[..., None])
        # Each label with as many rows or more could have been the one, and counts by its odds against this one's.
        odds = ratio(present.current, present.both) ** np.maximum(rows - commonest, 0)
        tried = np.maximum(total(odds * (rows >= commonest))[..., 0], 1)
        is_notable = (commonest >= _NOTABLE_SHARE * present.current)[..., 0]
        return np.where(is_notable, chernoff_limit(rate / tried), np.inf)
