"""`alien`: values that do not belong in the column, such as numbers in another unit or labels in another case."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from driftmon.arrays import Flags, Ints
from driftmon.results import Finding
from driftmon.scoring.contrasts import Contrast
from driftmon.scoring.labels import Bound, case_remark, label_words
from driftmon.scoring.signals.base import BREAKAGE, Measurement, Signal, shares_in, variance_of


class FarNumbers(Signal):
    """Fires when numbers lie beyond the baseline's range by over half of that range."""

    name = "alien"
    minimum_share = BREAKAGE
    rate_share = 0.25
    # How far outside the range is far, in widths of the range.
    widths = 0.5

    def applies(self, contrast: Contrast) -> bool:
        """Return whether the feature is continuous."""
        return contrast.has_ranges

    def measure(self, contrast: Contrast) -> Measurement:
        """Return the G of the far numbers' share, where it rose."""
        is_far = self._is_far(contrast)
        # Few of the far ranges have any rows, and only those are added up. The first is, lest there be none.
        in_use = (is_far & (contrast.ranges.both > 0)).sum(axis=(0, 1)) > 0
        in_use[0] = True
        far = contrast.ranges[..., in_use].summed(is_far[..., in_use])
        # The baseline drew the range itself, so its next row could well have been outside.
        far = replace(far, baseline=far.baseline + 0.5)
        g = far.share_g(contrast.present) * far.rose(contrast.present)
        return Measurement(g[..., 0], 0, variance_of(contrast.present))

    def finding(self, contrast: Contrast, found: Measurement, result: int) -> Finding:
        """Return the share of the far numbers, which way they lie, and the range that they left."""
        ranges = contrast.ranges[result, 0]
        is_far = self._is_far(contrast, result)[0]
        low, high = (end[result].item() for end in contrast.baseline_range)
        are_above = contrast.bounds[0][result, 0, is_far & (ranges.current > 0)] >= high
        sides = {"above" if is_above else "below" for is_above in are_above}
        side = sides.pop() if len(sides) == 1 else "outside"
        ends = " to ".join(dict.fromkeys(Bound.of(end).text for end in (low, high)))
        now, before = shares_in(contrast, ranges.summed(is_far), result)
        return Finding(f"values far {side} the usual range ({ends})", now, before)

    def _is_far(self, contrast: Contrast, results: int | slice = slice(None)) -> Flags:
        lower, upper, low, high = (each[results] for each in (*contrast.bounds, *contrast.baseline_range))
        margin = self.widths * (high - low)
        return (lower >= high + margin) | (upper <= low - margin)


class RemoteNumbers(FarNumbers):
    """Fires on a change of unit even in a column whose ordinary days lie far from each other."""

    widths = 10


class RespeltLabels(Signal):
    """Fires when the baseline lacks labels that it has in another letter case."""

    name = "alien"
    minimum_share = BREAKAGE

    def applies(self, contrast: Contrast) -> bool:
        """Return whether any two labels differ only by case."""
        return contrast.has_labels and bool(_spellings(contrast.labels))

    def measure(self, contrast: Contrast) -> Measurement:
        """Return the G of all the respelt labels together, and the commonest of them."""
        values = contrast.values
        is_respelt = np.zeros(values.current.shape, dtype=bool)
        for cells in _spellings(contrast.labels):
            is_known = values.baseline[..., cells] > 0
            is_respelt[..., cells] = ~is_known & is_known.any(axis=-1, keepdims=True)
        g = values.summed(is_respelt).share_g(contrast.present)
        commonest = (values.current * is_respelt).argmax(axis=-1)
        return Measurement(g[..., 0], 0, variance_of(contrast.present), commonest)

    def finding(self, contrast: Contrast, found: Measurement, result: int) -> Finding:
        """Return the commonest respelt label, with the baseline's spelling."""
        assert found.cell is not None
        cell = found.cell[result, 0]
        values = contrast.values[result, 0]
        spellings = next(cells for cells in _spellings(contrast.labels) if cell in cells)
        known = contrast.labels[spellings[values.baseline[spellings].argmax()]]
        now, before = shares_in(contrast, values[cell], result)
        return Finding(
            label_words(contrast.labels[cell], contrast.labels), now, before, named=True, remark=case_remark(known)
        )


def _spellings(labels: Sequence[str]) -> list[Ints]:
    """Return the cells of each set of labels that differ only by case."""
    alike: dict[str, list[int]] = {}
    for cell, label in enumerate(labels):
        alike.setdefault(label.casefold(), []).append(cell)
    return [np.array(cells) for cells in alike.values() if len(cells) > 1]
