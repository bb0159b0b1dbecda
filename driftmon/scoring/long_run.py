"""Change that is too slow for a moving baseline: the newest baseline against the oldest one within a year."""

from collections.abc import Collection, Mapping
from dataclasses import replace

from driftmon.histograms.pooling import pooled
from driftmon.histograms.snapshots import Snapshot
from driftmon.results import Scored
from driftmon.scoring.baselines import Chooser
from driftmon.scoring.holds import Hold
from driftmon.scoring.rules import ENOUGH_WINDOWS
from driftmon.scoring.scorer import Scorer
from driftmon.windows import YEAR


def score_long_run(scorer: Scorer, window: int, segment: int, counted: Collection[int]) -> tuple[int, Scored] | None:
    """Return where the oldest baseline starts, and a window's own baseline scored against it, as if it were a window.

    `counted` holds the windows in which the feature has a snapshot. There is no result under a baseline that stands
    still, nor until two baselines fit side by side.
    """
    chooser = scorer.chooser
    filled = {each for each in counted if segment in chooser.timeline.segments.get(each, ())}
    newest = _baseline(chooser, Hold(window, segment, window), filled) if chooser.moves else []
    if not newest:
        return None
    hold = _oldest_hold(chooser, window, segment, filled, newest)
    recent = list(scorer.load(newest).values())
    if hold is None or not recent:
        return None
    together = pooled(recent, segment)

    def load(windows: Collection[int]) -> Mapping[int, Snapshot]:
        return {**scorer.load(windows), window: together}

    scored = replace(scorer, load=load).score_held([hold]).get(hold)
    return None if scored is None else (_baseline(chooser, hold, filled)[0], scored)


def _oldest_hold(chooser: Chooser, window: int, segment: int, filled: set[int], newest: list[int]) -> Hold | None:
    """Return the hold with the oldest baseline that is as long as the newest, and late enough to know what is usual.

    It goes back no further than an acceptance, since the change before that is known.
    """
    timeline = chooser.timeline
    accepted = [each for each in chooser.accepted if each < window]
    earliest = max([window - YEAR, *timeline.established[:1], *accepted])
    for as_of in timeline.between(earliest, newest[0]):
        hold = Hold(window, segment, as_of)
        oldest = _baseline(chooser, hold, filled)
        is_full = len(oldest) >= len(newest) and earliest <= oldest[0] and oldest[-1] < as_of
        if is_full and len(timeline.before(as_of, ENOUGH_WINDOWS)) == ENOUGH_WINDOWS:
            return hold
    return None


def _baseline(chooser: Chooser, hold: Hold, filled: set[int]) -> list[int]:
    choice = chooser.choose(hold.window, hold.as_of)
    if choice is None:
        return []
    return choice.baseline_windows(hold.window, hold.segment, filled) or []
