"""Measures the daemon from outside: how soon alerts arrive, /metrics, 200 monitors at rest, and kills.

    python -m benchmarks.operations [alerts] [metrics] [monitors] [kills]

`monitors` takes six minutes, and needs Linux for the process's own metrics.
"""

import argparse
import os
import random
import sqlite3
import subprocess
import tempfile
import threading
import time
from contextlib import closing, contextmanager
from itertools import groupby
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd

from tests.project import AFTER, BEFORE, COMMAND, FRUIT, Project, Sink, answers, eventually

# Left to itself, the threshold would learn that a change every year is usual.
YEARLY = {**FRUIT, "threshold": 0.1}
DAILY = {"time": "day", "window": "day", "baseline": "first"}


@contextmanager
def webhook():
    with Sink() as sink:
        threading.Thread(target=sink.serve_forever, daemon=True).start()
        yield sink
        sink.shutdown()


def days_of_shops(days, features, shops, rows, first=0):
    generator, day = np.random.default_rng(first), np.arange(first, first + days).repeat(shops * rows)
    return {
        "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(day, "D"),
        "shop": np.resize([f"s{number}" for number in range(shops)], len(day)),
        **{f"f{number}": generator.normal(size=len(day)).astype(np.float32) for number in range(features)},
    }


def one(project, metric, **labels):
    return next(iter(project.metric(metric, **labels)), 0)


def moment_of(probe):
    give_up = time.perf_counter() + 60
    while not probe():
        assert time.perf_counter() < give_up
        time.sleep(0.002)
    return time.perf_counter()


def alerts(project):
    years, delays = {2000: BEFORE}, []
    project.write("fruit.csv", answers(years))
    with webhook() as sink:
        project.configure({**YEARLY, "schedule": "1s"}, receivers=[sink.receiver])
        with project.daemon(), closing(sqlite3.connect(project.folder / "driftmon.db")) as db:
            for count in range(1, 21):
                years[2000 + count] = AFTER if count % 2 else BEFORE
                project.write("fruit.csv", answers(years))
                stored = moment_of(lambda n=count: db.execute("SELECT count(*) FROM results").fetchall() == [(n,)])
                delays.append(moment_of(lambda n=count: len(sink.messages) == n) - stored)
    print(f"From a stored result to the webhook: median {median(delays):.3f} s, worst {max(delays):.3f} s (goal 1 s)")


def scrape(project):
    began = time.perf_counter()
    text = project.get("/metrics").text
    return time.perf_counter() - began, text


def metrics(project):
    wide = {"name": "wide", "source": {"path": "wide/*.parquet"}, **DAILY, "segment_by": ["shop"], "schedule": "1s"}
    project.write("wide/0.parquet", days_of_shops(2, 30, 100, 100))
    project.write("long.parquet", days_of_shops(60, 20, 50, 400))
    project.configure(wide)
    project.process("run", "--once")
    with project.daemon():
        first, text = scrape(project)
        series = sum(not line.startswith("#") for line in text.splitlines())
        at_rest = [time.sleep(0.3) or scrape(project)[0] for _ in range(10)]
        print(f"/metrics with {series:,} series (goal 0.5 s): first {first:.3f} s, then at worst {max(at_rest):.3f} s")
        project.configure(wide, {**wide, "name": "long", "source": {"path": "long.parquet"}})
        busy = []
        while 'driftmon_runs_total{monitor="long"}' not in text:
            if len(busy) % 5 == 0:
                project.write(f"wide/{len(busy) + 1}.parquet", days_of_shops(1, 30, 100, 100, 2 + len(busy) // 5))
            time.sleep(0.5)
            seconds, text = scrape(project)
            busy.append(seconds)
        runs = one(project, "driftmon_runs_total", monitor="wide")
        eventually(lambda: time.sleep(2) or one(project, "driftmon_runs_total", monitor="wide") > runs + 5, 600)
        memory = one(project, "process_resident_memory_bytes") / 1e6
    print(f"  during a backfill, with new results: median {median(busy):.3f} s, worst {max(busy):.3f} s of {len(busy)}")
    print(f"  memory after it (goal 250 MB): {memory:.0f} MB")


def monitors(project, count=200, minutes=5):
    for number in range(count):
        project.write(f"{number}.parquet", days_of_shops(30, 5, 1, 200))
    each = {**DAILY, "schedule": "1m", "exclude": ["shop"]}
    project.configure(*({"name": f"m{n}", "source": {"path": f"{n}.parquet"}, **each} for n in range(count)))
    with project.daemon():
        eventually(
            lambda: time.sleep(1) or len(project.metric("driftmon_last_success_timestamp_seconds")) == count, 600
        )
        time.sleep(5)
        before, cpu = project.metric("driftmon_runs_total"), one(project, "process_cpu_seconds_total")
        began, memory = time.monotonic(), []
        # As often as Prometheus is usually set to scrape. The extra second lets the last runs end.
        for number in range(1, 4 * minutes + 1):
            time.sleep(began + 15 * number + 1 - time.monotonic())
            memory.append(one(project, "process_resident_memory_bytes") / 1e6)
        share = (one(project, "process_cpu_seconds_total") - cpu) / (time.monotonic() - began)
        runs = [after - earlier for earlier, after in zip(before, project.metric("driftmon_runs_total"), strict=True)]
    missed = sum(max(0, minutes - each) for each in runs)
    print(f"{count} monitors, each minute: {sum(runs):.0f} runs, {missed:.0f} missed; {share:.1%} of a core (goal 2%)")
    print(f"  memory each minute (goal 250 MB, flat): {', '.join(f'{each:.0f}' for each in memory[3::4])} MB")


def story(sink):
    """What a webhook heard, less the repeats that delivery at least once allows."""
    told = [(each["status"], each["labels"]["feature"]) for message in sink.messages for each in message["alerts"]]
    return [change for change, _ in groupby(told)]


def kills(project, count=50):
    """Each year turns the alert on or off, and the daemon that finds it is killed at a moment of its work."""
    calm, years, chance = Project(project.folder / "calm"), {1900: BEFORE}, random.Random(1)
    with webhook() as sink, webhook() as calm_sink:
        for each, receiver in ((project, sink.receiver), (calm, calm_sink.receiver)):
            each.configure(YEARLY, receivers=[receiver])
            each.write("fruit.csv", answers(years))
            each.run()
        span, interrupted = 1.0, 0
        for number in range(1, count + 1):
            years[1900 + number] = AFTER if number % 2 else BEFORE
            for each in (project, calm):
                each.write("fruit.csv", answers(years))
            calm.run()
            heard = len(sink.messages)
            with subprocess.Popen([*COMMAND, "run"], cwd=project.folder, stderr=subprocess.PIPE) as daemon:
                daemon.stderr.readline()
                time.sleep(chance.uniform(0.5, 1) * span)
                daemon.kill()
            # The span homes in on the moment of delivery, so that kills land on both sides of it on any machine.
            interrupted += len(sink.messages) == heard
            span *= 1.1 if len(sink.messages) == heard else 0.85
            project.run()
        same = project.results("history") == calm.results("history")
        print(f"{count} kills, {interrupted} of them before the delivery: results {'equal' if same else 'DIFFER FROM'}")
        print(f"  a calm run's; {len(story(sink))} of {len(story(calm_sink))} changes told,", end=" ")
        print(f"{len(sink.messages) - len(story(sink))} of them twice")
        assert same and story(sink) == story(calm_sink)


def main():
    parts = {each.__name__: each for each in (alerts, metrics, monitors, kills)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(parts)}; all by default")
    names = parser.parse_args().parts or parts
    print(f"{os.cpu_count()} cores")
    for name in names:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](Project(Path(folder)))


if __name__ == "__main__":
    main()
