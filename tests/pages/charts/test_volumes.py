from driftmon.pages.charts.time_axis import TimeAxis
from driftmon.pages.charts.volumes import volume_chart
from driftmon.results import Volume, Window
from driftmon.windows import DAY


def test_a_skipped_window_counts_as_unusual_though_it_has_no_bar():
    axis = TimeAxis([Window(day * DAY, (day + 1) * DAY, f"1970-01-0{day + 1}", False) for day in (0, 2)])
    chart = volume_chart(axis, [Volume(0, 90, 90, "ok"), Volume(DAY, 0, 90, "drift"), Volume(2 * DAY, 90, 90, "ok")])
    assert (list(chart.volumes), chart.unusual) == ([0, 2 * DAY], 1)
