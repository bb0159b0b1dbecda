"""Following one feature's alerts, a segment each, through a run of windows: for a run, and for a backtest."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from driftmon.alerts.state import DriftState, TrackedState, Verdict, unseen_fault, verdict_of
from driftmon.config import AlertPolicy
from driftmon.results import Scored
from driftmon.scoring.baselines import RECENT
from driftmon.scoring.holds import Hold

if TYPE_CHECKING:
    from driftmon.scoring.scorer import Scorer

# A window's results, by segment.
Results = Mapping[int, Scored]


@dataclass
class FiringPeriod:
    """A stretch of firing. `fired` is None if it began before the windows that were followed."""

    fired: int | None
    # The first and the latest result that the alert judged drifting, if any among those windows.
    first_cause: Scored | None = None
    cause: Scored | None = None
    resolved: int | None = None
    accepted: bool = False


@dataclass
class DriftTracker:
    scorer: "Scorer"
    policy: AlertPolicy
    # By segment.
    memories: dict[int, TrackedState] = field(default_factory=dict)
    periods: dict[int, list[FiringPeriod]] = field(init=False)

    def __post_init__(self) -> None:
        self.periods = {segment: [FiringPeriod(None)] for segment, memory in self.memories.items() if memory.now.firing}

    def pass_over(self, windows: Iterable[tuple[int, Results]]) -> None:
        """Notes a fault that began before following did, so that its end is not taken for a new one."""
        if not (self.policy.hold and self.scorer.chooser.moves):
            return
        earlier = list(windows)
        for segment in {segment for _, results in earlier for segment in results} - self.memories.keys():
            drifts = {window: _drifts(results.get(segment)) for window, results in earlier}
            if (began := unseen_fault(drifts)) is not None:
                self.memories[segment] = TrackedState(DriftState(unseen_from=began), DriftState(), earlier[-1][0])

    def follow(self, window: int, results: Results, *, accepted: bool = False) -> None:
        segments = {*self.memories, *(segment for segment, each in results.items() if _drifts(each))}
        if not segments or (self.scorer.chooser.stands_in(window) and not accepted):
            return
        entering = {segment: self._entering(segment, window, results.get(segment)) for segment in segments}
        holds = [
            Hold(window, segment, state.held_from) for segment, state in entering.items() if state.held_from is not None
        ]
        judged = {**results, **{scored.segment: scored for scored in self.scorer.score_held(holds).values()}}
        for segment, state in entering.items():
            scored, memory = judged.get(segment), self.memories.pop(segment, TrackedState())
            verdict = Verdict.ACCEPTED if accepted else verdict_of(scored and scored.score)
            after = memory.after(window, state, verdict, self.policy)
            if not after.is_blank:
                self.memories[segment] = after
            self._note(segment, window, memory.now.firing, after.now.firing, verdict, scored)

    def _entering(self, segment: int, window: int, own: Scored | None) -> DriftState:
        state, chooser = self.memories.get(segment, TrackedState()).entering(window), self.scorer.chooser
        if (began := state.unseen_from) is not None:
            recent = chooser.timeline.before(window, RECENT)
            if not _drifts(own):
                return state if began in recent else replace(state, unseen_from=None)
            is_over = not any(map(_drifts, self.scorer.score_held([Hold(window, segment, began)]).values()))
            return DriftState(held_from=began, last_drift=recent[-1]) if is_over and recent else DriftState()
        return (
            state if state.held_from is None else state.released(self.policy, chooser.earliest_moving(window, segment))
        )

    def _note(
        self, segment: int, window: int, fired: bool, fires: bool, verdict: Verdict, scored: Scored | None
    ) -> None:
        if fires and not fired:
            self.periods.setdefault(segment, []).append(FiringPeriod(window, scored))
        if fires and verdict is Verdict.DRIFT:
            self.periods[segment][-1].cause = scored
        if fired and not fires:
            period = self.periods[segment][-1]
            period.resolved, period.accepted = window, verdict is Verdict.ACCEPTED


def _drifts(scored: Scored | None) -> bool:
    return scored is not None and scored.score.status == "drift"
