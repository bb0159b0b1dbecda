"""The axis that all charts by window share. Places on it are percentages of its width."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import groupby, pairwise
from math import ceil
from typing import Any, NamedTuple

from driftmon.pages.charts.axes import Layer, Tick
from driftmon.results import Window

# Gaps are drawn to scale up to so many windows, so that one stray date cannot squeeze out all the rest.
_LONGEST_GAP = 12
# A few windows do not stretch over the whole width.
_LEAST_LENGTH = 6
# Beyond this length there is no room for space between windows.
_AIRY_LENGTH = 130
# The percentage of the axis that a label takes for each character, on a desktop and on a phone.
_ROOM_A_CHARACTER = 0.95
_ROOM_ON_A_PHONE = 2.1
# How many characters of a window's name give its year, month, day, hour and all of it.
_NAME_PARTS = (4, 7, 10, 13, 19)
# So many targets leave each at least 24 pixels, on a desktop and on a phone.
_FINE_TARGETS = 30
_COARSE_TARGETS = 10


class Stretch(NamedTuple):
    """A part of the axis."""

    x: float
    width: float


class Target(NamedTuple):
    """Where to click or tap for a window. On a phone only some have a place, and theirs is wider."""

    window: Window
    fine: Stretch
    coarse: Stretch | None


class TimeAxis:
    """Windows laid out in time. With `room` for so many, they end at the right, so that several axes line up."""

    def __init__(self, windows: Sequence[Window], room: int = 0) -> None:
        self.windows = windows
        places = [0]
        for before, window in pairwise(windows):
            places.append(places[-1] + 1 + _gap(before, window))
        self._length = max(places[-1] + 1, room or _LEAST_LENGTH)
        offset = self._length - places[-1] - 1 if room else 0
        self._places = {window.start: offset + place for window, place in zip(windows, places, strict=True)}
        self.step = 100 / self._length
        self.airy = self._length <= _AIRY_LENGTH

    @property
    def span(self) -> str:
        """The names of its first and last windows."""
        first = self.windows[0].name
        last = self.windows[-1].name
        return first if first == last else f"{first} to {last}"

    def middle(self, start: int) -> float | None:
        """Return the middle of the window that has this start, or None if it is not on the axis."""
        return round((self._places[start] + 0.5) * self.step, 3) if start in self._places else None

    def stretches(self, starts: Iterable[int]) -> list[Stretch]:
        """Return the parts of the axis that some windows take, neighbours together."""
        places = sorted({self._places[start] for start in starts if start in self._places})
        runs = [list(run) for _, run in groupby(enumerate(places), lambda each: each[1] - each[0])]
        return [self._stretch(run[0][1], len(run)) for run in runs]

    @cached_property
    def events(self) -> dict[str, list[Stretch]]:
        """The parts of the axis that each planned event takes, by its name."""
        starts = defaultdict(list)
        for window in self.windows:
            if window.event:
                starts[window.event].append(window.start)
        return {name: self.stretches(each) for name, each in starts.items()}

    @cached_property
    def ticks(self) -> list[Tick]:
        """Labels where the coarsest part of the calendar that changes often enough does so, as far as they fit."""
        for length in _NAME_PARTS:
            marked = [each for last, each in pairwise(self.windows) if last.name[:length] != each.name[:length]]
            if 4 <= len(marked) < len(self.windows) - 1:
                break
        else:
            marked = list(self.windows)
        ticks: list[Tick] = []
        for window in marked:
            # A time of day is long enough without its year.
            label = window.name[5:] if min(length, len(window.name)) > 10 else window.name[:length]
            place = self.middle(window.start) or 0
            if not ticks or place - ticks[-1].place >= _ROOM_A_CHARACTER * (len(label) + 4):
                ticks.append(Tick(place, label))
        return ticks

    @cached_property
    def phone_ticks(self) -> list[Tick]:
        """Those of the labels that fit on a phone."""
        ticks = []
        # A label may reach a little into the margin.
        taken = -4.0
        for tick in self.ticks:
            half = _ROOM_ON_A_PHONE * (len(tick.label) + 1) / 2
            if taken <= tick.place - half and tick.place + half <= 104:
                ticks.append(tick)
                taken = tick.place + half
        return ticks

    def targets(self, urgency: Mapping[int, Any]) -> list[Target]:
        """Return the targets of the windows in `urgency`. Where several share one, it leads to the most urgent."""
        fine = ceil(self._length / _FINE_TARGETS)
        coarse = fine * ceil(self._length / fine / _COARSE_TARGETS)
        ranked = sorted((each for each in self.windows if each.start in urgency), key=lambda each: urgency[each.start])
        wider = {window.start: zone for zone, window in self._zones(ranked, coarse)}
        return [Target(window, zone, wider.get(window.start)) for zone, window in self._zones(ranked, fine)]

    def bars(self, marks: Iterable[tuple[int, str, float]], height: int) -> list[Layer]:
        """Return bars in a box 100 wide and `height` high, from each one's window, look and part of the height."""
        # Close windows overlap a little, or rounding would leave hairlines between them.
        width = self.step * (0.86 if self.airy else 1.1)
        paths: dict[str, list[str]] = defaultdict(list)
        for start, look, part in marks:
            x = (self._places[start] + 0.5) * self.step - width / 2
            paths[look].append(f"M{x:.2f} {height}v-{part * height:.3g}h{width:.3g}V{height}z")
        # Drift is drawn last, so that no neighbour covers it.
        return [Layer(look, "".join(paths[look])) for look in sorted(paths, key=lambda look: "drift" in look)]

    def steps(self, heights: Iterable[tuple[int, float]], *, filled: bool = False) -> str:
        """Return a path in a box of 100 by 100 that is level over each window, and broken where one is missing."""
        placed = [(self._places[start], round(100 - height, 0 if filled else 1)) for start, height in heights]
        runs = groupby(enumerate(placed), lambda each: each[1][0] - each[0])
        return "".join(self._run([each for _, each in run], filled) for _, run in runs)

    def _run(self, run: Sequence[tuple[int, float]], filled: bool) -> str:
        first_place, first_y = run[0]
        path = f"M{first_place * self.step:.2f} {100 if filled else first_y:g}"
        # Neighbours of one height make one step, which keeps a report small.
        for y, level in groupby(run, lambda each: each[1]):
            last_place, _ = list(level)[-1]
            path += f"V{y:g}H{(last_place + 1) * self.step:.2f}"
        return path + ("V100Z" if filled else "")

    def _zones(self, ranked: Sequence[Window], size: int) -> Iterator[tuple[Stretch, Window]]:
        """Yield zones of so many places, each with the last of `ranked` in it. The first takes what is left over."""
        extra = self._length % size
        by_number = {max(self._places[window.start] - extra, 0) // size: window for window in ranked}
        for number, window in sorted(by_number.items()):
            yield self._stretch(extra + number * size, size) if number else self._stretch(0, size + extra), window

    def _stretch(self, place: int, length: int) -> Stretch:
        return Stretch(round(place * self.step, 2), round(length * self.step, 2))


def _gap(before: Window, window: Window) -> int:
    """Return how many windows are missing between two."""
    length = before.end - before.start
    # Without a time column a window is the second of a run, and nothing is missing between runs.
    return 0 if length == 1 else min(round((window.start - before.end) / length), _LONGEST_GAP)
