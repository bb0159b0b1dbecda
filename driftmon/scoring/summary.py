"""The summary: what moved, in a sentence for someone who was just woken by it."""

import math
from collections.abc import Sequence
from functools import lru_cache

from driftmon.results import NO, YES, Comparison, Finding, Score
from driftmon.scoring.moves import WORTH_TELLING, Move, Movement, find_moves
from driftmon.scoring.rules import FEWEST_ROWS
from driftmon.scoring.runs import move_size

_MOST_MOVES = 3
# Once the missing share has moved this far, other shares are given among the rest, or they would all seem to move.
_MISSING_DISTORTS = 0.05


def summaries(results: Sequence[tuple[Score, Comparison | str]]) -> list[str]:
    """Return the sentence that says what moved in each result or, where it has no counts, why."""
    sentences = [basis if isinstance(basis, str) else "" for _, basis in results]
    alike: dict[tuple[str, int], dict[int, Comparison]] = {}
    for at, (score, basis) in enumerate(results):
        if not isinstance(basis, str):
            most = _MOST_MOVES if score.status == "drift" else 1
            alike.setdefault((basis.kind, most), {})[at] = basis
    for (_, most), bases in alike.items():
        for (at, basis), movement in zip(bases.items(), find_moves(list(bases.values()), most), strict=True):
            score = results[at][0]
            moves = movement.largest
            if basis.finding and basis.labels != [NO, YES]:
                moves = _led_by(basis.finding, movement)[:most]
            sentences[at] = _sentence(score, basis, _tell(moves, movement, is_model=score.baseline_rows is None))
    return sentences


def _sentence(score: Score, basis: Comparison, told: str) -> str:
    if score.status == "inconclusive":
        in_baseline = score.baseline_rows is not None and score.baseline_rows < min(score.rows, FEWEST_ROWS)
        rows = f"{score.baseline_rows:,} in the baseline" if in_baseline else f"{score.rows:,}"
        return f"too few rows ({rows}) to tell this from chance: {told or 'no change'}"
    if not told:
        return "as expected" if score.baseline_rows is None else "no change"
    if score.status == "drift":
        return told
    if basis.small:
        return f"the change is real but small: {told}"
    verdict = "within the usual variation" if score.threshold_from == "usual" else "no drift"
    return f"{verdict}; the largest move: {told}"


def _tell(moves: Sequence[Move], movement: Movement, *, is_model: bool) -> str:
    """Return the words for some moves. Gaps come first if one is the largest, or if they distort the other shares."""
    all_rows = movement.all_rows
    if not movement.gaps:
        return "; ".join([_phrase(move, all_rows, is_model) for move in moves])
    present = movement.present
    is_distorted = abs(present[0] / all_rows[0] - present[1] / all_rows[1]) > _MISSING_DISTORTS
    gaps = [move for move in moves if move in movement.gaps]
    if is_distorted and not gaps:
        gaps = [max(movement.gaps)]
    of_gaps = [_phrase(move, all_rows, is_model) for move in gaps]
    rest = [_phrase(move, present if is_distorted else all_rows, is_model) for move in moves if move not in gaps]
    if rest and is_distorted:
        rest[0] = f"of the rest, {rest[0]}"
    gaps_lead = is_distorted or (gaps and moves[0] in gaps)
    return "; ".join(of_gaps + rest if gaps_lead else rest + of_gaps)


def _led_by(finding: Finding, movement: Movement) -> list[Move]:
    """Return what a signal saw, and then the other moves."""
    subject, now, before, named, remark = finding
    rows, baseline_rows = movement.all_rows
    own = Move(float(move_size(now, before)), subject, now * rows, before * baseline_rows, named, remark)
    lead = next((gap for gap in movement.gaps if gap.subject == subject), own)
    others = (move for move in movement.largest if move.size > WORTH_TELLING * lead.size)
    return [lead, *(move for move in others if not _restates(move, lead, movement))]


def _restates(move: Move, lead: Move, movement: Movement) -> bool:
    """Return whether a move tells of the lead's rows again, as the bin around a narrow range does."""
    if move.named or move in movement.gaps or lead in movement.gaps:
        return move.subject == lead.subject
    rows, baseline_rows = movement.all_rows
    change, lead_change = (each.now / rows - each.before / baseline_rows for each in (move, lead))
    return abs(change - lead_change) <= WORTH_TELLING * abs(lead_change)


def _phrase(move: Move, among: Sequence[float], is_model: bool) -> str:
    rows, baseline_rows = among
    now, before = _percentages(move.now / (rows or 1), move.before / (baseline_rows or 1))
    if is_model:
        verdict = f"against an expected {before}" if move.before else "though the model rules that out"
        return f"{move.subject} came to {now}, {verdict}{move.remark}"
    if move.named and not move.before:
        return f"{move.subject} is new, at {now}{move.remark}"
    if move.named and not move.now:
        return f"{move.subject} fell from {before} to none"
    direction = "rose" if move.now * baseline_rows > move.before * rows else "fell"
    return f"{move.subject} {direction} from {before} to {now}"


def _percentages(now: float, before: float) -> tuple[str, str]:
    """Return two shares with as few decimals as tell them apart, from each other and from none and all."""
    for decimals in range(0 if abs(now - before) >= 0.02 else 1, 4):
        texts = _percent(now, decimals), _percent(before, decimals)
        if texts[0] != texts[1]:
            break
    return texts


# The shares of a baseline that stands still come again and again.
@lru_cache(maxsize=4096)
def _percent(share: float, decimals: int) -> str:
    nearest_end = min(share, 1 - share) * 100
    if 1e-7 < nearest_end < 0.95:
        decimals = max(decimals, math.ceil(-math.log10(nearest_end / 0.95)))
    text = f"{share * 100:.{decimals}f}"
    return f"{text.rstrip('0').rstrip('.') if decimals else text}%"
