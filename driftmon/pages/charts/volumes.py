"""A monitor's rows by window, beside the rows that were expected."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from driftmon.pages.charts.axes import Layer
from driftmon.pages.charts.scores import STRIP_HEIGHT
from driftmon.pages.charts.time_axis import Target, TimeAxis
from driftmon.results import Volume


class VolumeChart(NamedTuple):
    """A bar for each window's rows, and a line for those expected."""

    volumes: Mapping[int, Volume]
    layers: list[Layer]
    # An SVG path in a box of 100 by 100.
    expected: str
    targets: list[Target]
    # How many windows had too many rows or too few, with those that were skipped and so have no bar.
    unusual: int


def volume_chart(axis: TimeAxis, volumes: Sequence[Volume]) -> VolumeChart | None:
    """Return the chart of those volumes that are on the axis, or None if none is."""
    by_start = {volume.window: volume for volume in volumes if axis.middle(volume.window) is not None}
    if not by_start:
        return None
    top = max(max(volume.rows, volume.expected_rows or 0) for volume in by_start.values()) or 1
    marks = []
    for start, volume in by_start.items():
        # A window that lost nearly all its rows must still show.
        marks.append((start, "drift1" if volume.status == "drift" else "was", max(volume.rows / top, 0.08)))
    expected = [(start, 100 * each.expected_rows / top) for start, each in by_start.items() if each.expected_rows]
    urgency = {start: volume.status == "drift" for start, volume in by_start.items()}
    unusual = sum(volume.status == "drift" for volume in volumes)
    return VolumeChart(by_start, axis.bars(marks, STRIP_HEIGHT), axis.steps(expected), axis.targets(urgency), unusual)
