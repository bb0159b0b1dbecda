"""The time axis that all charts by window share. Places on it are percentages of its width."""

from collections.abc import Iterable, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from driftmon.results import Result, Window
from driftmon.windows import to_iso

# A year of days.
MOST_WINDOWS = 366
# Gaps are drawn to scale up to so many windows, so that one stray date cannot squeeze out all the rest.
_LONGEST_GAP = 12
# A few windows do not stretch over the whole width.
_LEAST_LENGTH = 10
# Beyond this length there is no room for space between windows.
_AIRY_LENGTH = 130
_ROOM_A_CHARACTER = 0.95
# How many characters of a window's name give its year, month, day, hour and all of it.
_NAME_PARTS = (4, 7, 10, 13, 19)


class Slot(NamedTuple):
    window: Window
    x: float
    iso: str


class Tick(NamedTuple):
    x: float
    label: str


class Timeline:
    """With `room` for so many windows, it ends at the right, so that the newest windows of several line up."""

    def __init__(self, results: Iterable[Result], room: int = 0) -> None:
        by_start = {result.window.start: result.window for result in results if result.window}
        self.windows = [by_start[start] for start in sorted(by_start)]
        places = [0.0]
        for before, window in pairwise(self.windows):
            places.append(places[-1] + 1 + _gap(before, window))
        length = max(places[-1] + 1, room or _LEAST_LENGTH)
        offset = length - places[-1] - 1 if room else 0
        self.step = 100 / length
        self.airy = length <= _AIRY_LENGTH
        # Close windows overlap a little, or rounding would leave hairlines between them.
        self.width = round(self.step * (0.86 if self.airy else 1.02), 3)
        self.slots = {
            window.start: Slot(window, round((offset + place) * self.step, 3), to_iso(window.start))
            for window, place in zip(self.windows, places, strict=False)
        }

    def slot(self, result: Result) -> Slot:
        assert result.window
        return self.slots[result.window.start]

    @property
    def span(self) -> str:
        first, last = self.windows[0].name, self.windows[-1].name
        return first if first == last else f"{first} to {last}"

    @property
    def ticks(self) -> list[Tick]:
        """Where the coarsest part of the calendar that changes often enough does so, as far as labels fit."""
        slots = list(self.slots.values())
        for length in _NAME_PARTS:
            marked = [slot for last, slot in pairwise(slots) if last.window.name[:length] != slot.window.name[:length]]
            if 4 <= len(marked) < len(slots) - 1:
                break
        else:
            marked = slots
        ticks: list[Tick] = []
        for slot in marked:
            # A time of day is long enough without its year.
            label = slot.window.name[5:] if min(length, len(slot.window.name)) > 10 else slot.window.name[:length]
            x = round(slot.x + self.width / 2, 3)
            if not ticks or x - ticks[-1].x >= _ROOM_A_CHARACTER * (len(label) + 4):
                ticks.append(Tick(x, label))
        return ticks

    def steps(self, heights: Iterable[tuple[Slot, float]], *, filled: bool = False) -> str:
        """An SVG path, in a box of 100 by 100, that is level over each window and broken where one is missing."""
        runs: list[list[tuple[Slot, float]]] = []
        for slot, height in heights:
            if not runs or slot.x - runs[-1][-1][0].x > 1.5 * self.step:
                runs.append([])
            runs[-1].append((slot, height))
        return "".join(self._run(run, filled) for run in runs)

    def _run(self, run: Sequence[tuple[Slot, float]], filled: bool) -> str:
        margin = (self.step - self.width) / 2
        start = f"M{run[0][0].x - margin:.2f} {100 if filled else round(100 - run[0][1], 1):g}"
        # Neighbours of one height make one step, which keeps a report small.
        levels = "".join(
            f"V{y:g}H{list(level)[-1][0].x + self.step - margin:.2f}"
            for y, level in groupby(run, lambda each: round(100 - each[1], 0 if filled else 1))
        )
        return start + levels + ("V100Z" if filled else "")


def _gap(before: Window, window: Window) -> float:
    length = before.end - before.start
    # Without a time column a window is the second of a run, and nothing is missing between runs.
    return 0 if length == 1 else min(round((window.start - before.end) / length), _LONGEST_GAP)
