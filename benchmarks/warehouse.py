"""Measures a monitor on a PostgreSQL table of ten features against reading the table into pandas.

    python -m benchmarks.warehouse [--rows 5000000] [--segments 0] [--against PYTHON]

It starts a server of its own. Needs Linux, where the server's CPU time can be read, parallel workers included.
`--against` names the Python of another installation of driftmon, such as an earlier release, to run beside this one.
"""

import argparse
import json
import os
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from benchmarks.costs import Cost, cost_of
from tests.servers import Postgres, execute

DAYS = 30
NUMBERS = {
    "normal": "sqrt(-2 * ln(1 - random())) * cos(2 * pi() * random())",
    "uniform": "random()",
    "long_tail": "exp(6 * random())",
    "mostly_zero": "CASE WHEN random() < 0.7 THEN 0 ELSE 100 * random() END",
    "often_missing": "CASE WHEN random() < 0.8 THEN random() END",
    "whole": "(1000 * random())::int",
    "price": "round((500 * random())::numeric, 2)::float8",
}
LABELS = {"few": 4, "some": 30, "many": 200}
BY_HAND = """
import sys, numpy as np, pandas as pd

url, numbers, labels, segments = sys.argv[1], *(each.split() for each in sys.argv[2:])
frame = pd.read_sql("SELECT * FROM events", url)
edges = {name: np.nanquantile(frame[name][::100], np.linspace(0.1, 0.9, 9)) for name in numbers}
for _, rows in frame.groupby([frame["happened"].dt.floor("D"), *segments]):
    for name in numbers:
        np.bincount(np.searchsorted(edges[name], rows[name].to_numpy(), side="right"))
    for name in labels:
        rows[name].value_counts(dropna=False)
"""


class Run(NamedTuple):
    client: Cost
    server_cpu_seconds: float
    # Without the last query's, since PostgreSQL records none that a rollback follows.
    fetched_rows: int

    @property
    def cpu_seconds(self):
        return self.client.cpu_seconds + self.server_cpu_seconds


class Warehouse:
    def __init__(self, server, folder, rows, segments):
        self.server, self.folder, self.a_day, self.segments = server, folder, rows // DAYS, segments
        self.url, self.days = server.new_database(), 0
        execute(self.url, "CREATE EXTENSION pg_stat_statements", f"CREATE TABLE events AS {self._rows(0)}")
        monitor = {"name": "events", "source": {"url": self.url, "table": "events"}, "time": "happened"}
        monitor |= {"window": "day", "baseline": "first", "features": [*NUMBERS, *LABELS]}
        monitor |= {"segment_by": ["shop"]} if segments else {}
        for name in ("this", "other"):
            (folder / name).mkdir()
            (folder / name / "driftmon.yaml").write_text(json.dumps({"monitors": [monitor]}), encoding="utf-8")

    def add_days(self, days):
        execute(self.url, "SELECT setseed(0.5)", f"INSERT INTO events {self._rows(days)}", "VACUUM ANALYZE events")
        self.days += days

    def run_driftmon(self, other_python=None):
        command = [other_python or sys.executable, "-m", "driftmon", "run", "--once"]
        return self._measure(command, self.folder / ("other" if other_python else "this"))

    def run_pandas(self):
        columns = [" ".join(NUMBERS), " ".join(LABELS), "shop" * bool(self.segments)]
        return self._measure([sys.executable, "-c", BY_HAND, self.url, *columns], self.folder)

    def _rows(self, days):
        labels = LABELS | ({"shop": self.segments} if self.segments else {})
        columns = [
            f"timestamptz '2024-01-01Z' + i * interval '24 hours' / {self.a_day} AS happened",
            *(f"{value} AS {name}" for name, value in NUMBERS.items()),
            *(f"'label ' || floor({count} * random() ^ 2) AS {name}" for name, count in labels.items()),
        ]
        first, end = self.days * self.a_day, (self.days + days) * self.a_day
        return f"SELECT {', '.join(columns)} FROM generate_series({first}, {end - 1}) i"

    def _measure(self, command, folder):
        execute(self.url, "SELECT pg_stat_statements_reset()")
        before = self._server_cpu_seconds()
        client = cost_of(command, folder)
        server = self._server_cpu_seconds() - before
        ((fetched,),) = execute(self.url, "SELECT sum(rows) FROM pg_stat_statements")
        return Run(client, server, int(fetched))

    def _server_cpu_seconds(self):
        """Of the server's processes that have ended, which those of a closed connection soon have."""
        time.sleep(1)
        fields = Path(f"/proc/{self.server.process.pid}/stat").read_text(encoding="utf-8").rpartition(")")[2].split()
        return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")


def show(name, run):
    client = run.client
    figures = f"{client.seconds:8.1f}{client.cpu_seconds:12.1f}{run.server_cpu_seconds:12.1f}{client.megabytes:9.0f}"
    print(f"{name:<26}{figures}{run.fetched_rows:14,}", flush=True)
    return run


def measure(warehouse, other_python):
    print(f"{'':<26}{'seconds':>8}{'client CPU':>12}{'server CPU':>12}{'peak MB':>9}{'rows fetched':>14}")
    warehouse.add_days(DAYS)
    pandas = show("read_sql and NumPy", warehouse.run_pandas())
    backfill = show("backfill", warehouse.run_driftmon())
    idle = show("nothing new", warehouse.run_driftmon())
    if other_python:
        other_backfill = show("the other's backfill", warehouse.run_driftmon(other_python))
        other_idle = show("the other, nothing new", warehouse.run_driftmon(other_python))
    warehouse.add_days(1)
    unindexed = show("a new day", warehouse.run_driftmon())
    execute(warehouse.url, "CREATE INDEX ON events (happened)")
    warehouse.add_days(1)
    indexed = show("a new day, with an index", warehouse.run_driftmon())
    print(
        f"\nThe backfill is {pandas.client.seconds / backfill.client.seconds:.1f}x as fast as pandas,"
        f" on {backfill.cpu_seconds / pandas.cpu_seconds:.0%} of its CPU time,"
        f" and fetches {backfill.fetched_rows / (DAYS * warehouse.a_day):.1%} of the rows.\n"
        f"A new day costs the server {unindexed.server_cpu_seconds / backfill.server_cpu_seconds:.0%} of the backfill,"
        f" or {indexed.server_cpu_seconds / backfill.server_cpu_seconds:.0%} with an index."
    )
    if other_python:
        print(
            f"The server spends {backfill.server_cpu_seconds / other_backfill.server_cpu_seconds:.0%} of the other's"
            f" time on the backfill, and {idle.server_cpu_seconds / other_idle.server_cpu_seconds:.0%} on nothing new."
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=5_000_000)
    parser.add_argument("--segments", type=int, default=0)
    parser.add_argument("--against", metavar="PYTHON")
    options = parser.parse_args()
    settings = {"shared_preload_libraries": "pg_stat_statements", "autovacuum": "off"}
    with Postgres(**settings) as server, tempfile.TemporaryDirectory() as folder:
        measure(Warehouse(server, Path(folder), options.rows, options.segments), options.against)


if __name__ == "__main__":
    main()
