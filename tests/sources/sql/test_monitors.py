"""Monitors on tables, through the command."""

from collections import Counter

from tests.servers import execute


def counts_of(results):
    return {
        (result["window_start"][:10], result["feature"], each["label"]): each["current"]
        for result in results
        for each in result["bins"]
        if each["current"]
    }


def test_later_runs_take_in_late_rows_within_the_lookback_and_keep_those_that_aged_out(project, postgres):
    execute(
        postgres,
        "CREATE TABLE sales AS SELECT date '2024-01-01' + i % 10 AS day, 'fig' AS fruit FROM generate_series(0, 99) i",
    )
    monitor = {"time": "day", "window": "day", "lookback": "5d", "baseline": "first", "features": ["fruit"]}
    project.configure({"name": "sales", "source": {"url": postgres, "table": "sales"}, **monitor})
    project.cli("run", "--once")
    expected = counts_of(project.results("history"))
    execute(
        postgres,
        "INSERT INTO sales VALUES ('2024-01-04', 'too late'), ('2024-01-06', 'late'), ('2024-01-11', 'new')",
        "UPDATE sales SET fruit = 'corrected' WHERE day = '2024-01-10'",
        "DELETE FROM sales WHERE day < '2024-01-04'",
    )
    project.cli("run", "--once")
    expected["2024-01-10", "fruit", "corrected"] = expected.pop(("2024-01-10", "fruit", "fig"))
    expected |= {("2024-01-06", "fruit", "late"): 1, ("2024-01-11", "fruit", "new"): 1}
    assert counts_of(project.results("history")) == expected


def test_a_trino_monitor_on_tpch_gives_the_counts_of_a_query_written_by_hand(project, trino):
    by_hand = execute(
        trino,
        "SELECT date_trunc('month', shipdate), shipmode, quantity >= 10, count(*)"
        " FROM tpch.sf1.lineitem GROUP BY 1, 2, 3",
    )
    assert sum(rows for *_, rows in by_hand) == 6_001_215
    expected = Counter()
    # The first month is the baseline, and gets no result.
    for month, mode, is_many, rows in (row for row in by_hand if str(row[0]) > "1992-01-01"):
        expected[str(month), "shipmode", mode] += rows
        expected[str(month), "quantity", "≥ 10" if is_many else "< 10"] += rows
    source = {"url": trino, "table": "tpch.sf1.lineitem"}
    features = ["shipmode", {"name": "quantity", "edges": [10]}]
    monitor = {"time": "shipdate", "window": "month", "baseline": "previous", "features": features}
    project.configure({"name": "lineitem", "source": source, **monitor})
    project.cli("run", "--once")
    assert counts_of(project.results("history")) == expected
