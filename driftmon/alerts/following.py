"""Following one feature's alerts, a segment each, through a run of windows: for a run, and for a backtest."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from driftmon.alerts.state import Memory, State, Verdict, verdict_of
from driftmon.config import Alert
from driftmon.results import Scored

if TYPE_CHECKING:
    from driftmon.scoring.scorer import Scorer


@dataclass
class Spell:
    """A stretch of firing. `fired` is None if it began before the windows that were followed."""

    fired: int | None
    # The first and the latest result that the alert judged drifting, if any among those windows.
    first_cause: Scored | None = None
    cause: Scored | None = None
    resolved: int | None = None
    accepted: bool = False


@dataclass
class Follower:
    scorer: "Scorer"
    policy: Alert
    # By segment.
    memories: dict[int, Memory] = field(default_factory=dict)
    spells: dict[int, list[Spell]] = field(init=False)

    def __post_init__(self) -> None:
        self.spells = {segment: [Spell(None)] for segment, memory in self.memories.items() if memory.now.firing}

    def follow(self, window: int, results: Mapping[int, Scored]) -> None:
        """Takes in a window's results, by segment."""
        segments = {*self.memories, *(segment for segment, each in results.items() if each.score.status == "drift")}
        if not segments:
            return
        entering = {segment: self._entering(segment, window) for segment in segments}
        judged = {**results, **self._held(window, entering)}
        accepted = window in self.scorer.chooser.accepted
        for segment, state in entering.items():
            scored, memory = judged.get(segment), self.memories.pop(segment, Memory())
            verdict = Verdict.ACCEPTED if accepted else verdict_of(scored and scored.score)
            after = memory.after(window, state, verdict, self.policy)
            if not after.is_blank:
                self.memories[segment] = after
            self._note(segment, window, memory.now.firing, after.now.firing, verdict, scored)

    def _entering(self, segment: int, window: int) -> State:
        state = self.memories.get(segment, Memory()).entering(window)
        if state.held_from is None:
            return state
        chooser = self.scorer.chooser
        return state.released(self.policy, chooser.earliest_moving(window, segment))

    def _held(self, window: int, entering: Mapping[int, State]) -> dict[int, Scored]:
        held = {segment: state.held_from for segment, state in entering.items() if state.held_from is not None}
        return {scored.segment: scored for scored in self.scorer.score_held(window, held)}

    def _note(
        self, segment: int, window: int, fired: bool, fires: bool, verdict: Verdict, scored: Scored | None
    ) -> None:
        if fires and not fired:
            self.spells.setdefault(segment, []).append(Spell(window, scored))
        if fires and verdict is Verdict.DRIFT:
            self.spells[segment][-1].cause = scored
        if fired and not fires:
            spell = self.spells[segment][-1]
            spell.resolved, spell.accepted = window, verdict is Verdict.ACCEPTED
