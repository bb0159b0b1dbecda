"""`missing`: the share of rows without a value rose or fell. Each way has its own usual."""

from driftmon.arrays import Flags
from driftmon.histograms.grids import MISSING, UNNAMED
from driftmon.results import Finding
from driftmon.scoring.contrasts import Contrast
from driftmon.scoring.labels import MISSING_WORDS, NOT_NUMBERS_WORDS
from driftmon.scoring.signals.base import BREAKAGE, Measurement, Signal, shares_in, variance_of


class MoreMissing(Signal):
    """Fires when more values are missing or, in a continuous feature, are not numbers."""

    name = "missing"
    minimum_share = BREAKAGE
    # It is the commonest fault, and looking one way spends only half of this.
    rate_share = 0.6

    def applies(self, contrast: Contrast) -> bool:
        """Return whether the share moved this way in any result."""
        return bool(self._moved(contrast).any())

    def measure(self, contrast: Contrast) -> Measurement:
        """Return the G of the share without a value, where it moved this way."""
        g = contrast.absent.share_g(contrast.rows) * self._moved(contrast)
        return Measurement(g[..., 0], 0.5, variance_of(contrast.rows))

    def finding(self, contrast: Contrast, found: Measurement, result: int) -> Finding:
        """Return the missing values or the text among numbers, whichever moved more."""
        subjects = {MISSING_WORDS: MISSING} | ({NOT_NUMBERS_WORDS: UNNAMED} if contrast.has_ranges else {})
        findings = [
            Finding(subject, *shares_in(contrast, contrast.binned[result, 0, cell], result))
            for subject, cell in subjects.items()
        ]
        return max(findings, key=lambda each: abs(each.now - each.before))

    def _moved(self, contrast: Contrast) -> Flags:
        return contrast.absent.rose(contrast.rows)


class FewerMissing(MoreMissing):
    """Fires when fewer values are missing, as when a default is filled in."""

    rate_share = 0.05

    def _moved(self, contrast: Contrast) -> Flags:
        return contrast.absent.fell(contrast.rows)
