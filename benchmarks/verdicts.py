"""Prints how often default verdicts are wrong, and what scoring costs.

    python benchmarks/verdicts.py [--seed N] [--trials N] [PART ...]

The parts are `alarms`, `power`, `models`, `flights` and `cost`. Simulated windows alternate between a baseline's size
and a window's, under `baseline: previous` and without `usual`, which would only hide a `chance` that is too low.
"""

import argparse
import json
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from driftmon import queries
from driftmon.config import load
from driftmon.deadline import Deadline
from driftmon.run.runner import run_monitor
from driftmon.store import Store

FLIGHTS = Path(__file__).parents[1] / "config/flights.parquet"
SIZES = [(30, 30), (200, 200), (1000, 1000), (10_000, 50), (10_000, 200)]
BY_CHANCE = {"threshold": {"usual": False}}
LONG_TAIL = np.arange(1, 201) ** -1.0 / np.sum(np.arange(1, 201) ** -1.0)


def labels(rng, shares, rows):
    return np.char.add("label ", rng.choice(len(shares), rows, p=shares).astype(str)).astype(object)


def mixed(rng, values, share, other):
    return np.where(rng.random(len(values)) < share, other, values)


SHAPES = {
    "normal": lambda rng, rows: rng.normal(size=rows),
    "lognormal": lambda rng, rows: rng.lognormal(size=rows),
    "90% zeros": lambda rng, rows: mixed(rng, rng.lognormal(size=rows), 0.9, 0),
    "4 labels": lambda rng, rows: labels(rng, [0.5, 0.3, 0.15, 0.05], rows),
    "200 labels": lambda rng, rows: labels(rng, LONG_TAIL, rows),
}
FAULTS = {
    "mean +0.5 sd": ("normal", lambda rng, values: values + 0.5),
    "sd × 2": ("normal", lambda rng, values: values * 2),
    "10% missing": ("normal", lambda rng, values: mixed(rng, values, 0.1, np.nan)),
    "5% far out": ("normal", lambda rng, values: mixed(rng, values, 0.05, 50)),
    "5% new label": ("4 labels", lambda rng, values: mixed(rng, values, 0.05, "new")),
    "rare label to 5%": ("200 labels", lambda rng, values: mixed(rng, values, 0.05, "label 180")),
}


def results_of(days, *monitors):
    """Each monitor's results, and the CPU seconds of all the runs. Without `days`, monitors name their own source."""
    with tempfile.TemporaryDirectory() as folder:
        if days:
            dated = (pd.DataFrame(day).assign(day=np.datetime64("2000-01-01") + at) for at, day in enumerate(days))
            pd.concat(dated).to_parquet(Path(folder, "days.parquet"), index=False)
        common = {"source": "days.parquet", "time": "day", "window": "day", "baseline": "previous"}
        named = [{"name": f"m{at}", **common, **monitor} for at, monitor in enumerate(monitors)]
        Path(folder, "driftmon.yaml").write_text(json.dumps({"monitors": named}), encoding="utf-8")
        config, began = load(Path(folder, "driftmon.yaml")), time.process_time()
        with Store(config.store.get_secret_value()) as store:
            for monitor in config.monitors:
                if error := run_monitor(store, config, monitor, Deadline()).error:
                    raise SystemExit(error)
            seconds = time.process_time() - began
            return [list(queries.results(store, queries.Selection([each.name]))) for each in config.monitors], seconds


def drift_rates(days, features, every=1, **keys):
    found, _ = results_of(days, *({**BY_CHANCE, **keys, "features": [feature]} for feature in features))
    return [f"{np.mean([each.score.status == 'drift' for each in results[::every]]):.1%}" for results in found]


def table(title, headings, rows):
    print(f"\n{title}\n\n| {' | '.join(headings)} |\n{'|---' * len(headings)}|")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


def alarms(rng, trials):
    def rates(sizes):
        return drift_rates(
            [{name: draw(rng, rows) for name, draw in SHAPES.items()} for rows in sizes * trials], SHAPES
        )

    table("False alarms", ["Rows: baseline, window", *SHAPES], ([f"{m:,}, {n:,}", *rates((m, n))] for m, n in SIZES))


def power(rng, trials):
    def rates(m, n):
        days = []
        for _ in range(trials):
            days.append({name: SHAPES[shape](rng, m) for name, (shape, _) in FAULTS.items()})
            days.append({name: fault(rng, SHAPES[shape](rng, n)) for name, (shape, fault) in FAULTS.items()})
        return drift_rates(days, FAULTS, every=2)

    table("Faults caught", ["Rows: baseline, window", *FAULTS], ([f"{m:,}, {n:,}", *rates(m, n)] for m, n in SIZES))


def models(rng, trials):
    features = {
        "joint": {"name": "xy", "columns": ["x", "y"]},
        "kernel": {"name": "xy", "columns": ["x", "y"], "smoothing": "kernel"},
        "`expect` normal": {"name": "x", "expect": {"normal": {"mean": 0, "sd": 1}}},
        "`expect` binomial": {"name": "hits", "expect": {"binomial": {"n": 12, "p": 0.3}}},
    }

    def day(rows, correlation=0.7):
        x, y = rng.multivariate_normal([0, 0], [[1, correlation], [correlation, 1]], rows).T
        return {"x": x, "y": y, "hits": rng.binomial(12, 0.3, rows)}

    def rows():
        for size in (30, 300, 3000):
            yield [
                f"no change, {size:,} rows",
                *drift_rates(
                    [day(size) for _ in range(2 * trials)], features.values(), threshold={"usual": False, "at_least": 0}
                ),
            ]
        weakened = [day(3000, correlation) for correlation in (0.7, 0.3) * trials]
        yield [
            "correlation from 0.7 to 0.3, 3,000 rows",
            *drift_rates(weakened, list(features.values())[:2], every=2),
            "",
            "",
        ]

    table("Windows that drift", ["Data", *features], rows())


def flights(rng, trials):
    baselines = [
        {"from": "2013-01", "to": "2013-01"},
        "previous",
        "first",
        {"rolling": 7},
        {"rolling": 28},
        {"seasonal": "week"},
    ]
    common = {"source": str(FLIGHTS), "time": "departure", "timezone": "America/New_York"}
    found, _ = results_of(None, *({**common, "baseline": baseline} for baseline in baselines))

    def row(baseline, results):
        drifts = {(each.feature, each.window.name) for each in results if each.score.status == "drift"}
        storms = ("yes" if ("dep_delay", day) in drifts else "no" for day in ("2013-02-08", "2013-02-09", "2013-03-08"))
        return [f"`{json.dumps(baseline).replace(chr(34), '')}`", f"{len(drifts)} of {len(results):,}", *storms]

    table("Flights by day", ["Baseline", "Results that drift", "8 Feb", "9 Feb", "8 Mar"], map(row, baselines, found))


def cost(rng, trials):
    def row(days, features, segments):
        rows = 60 * segments
        frames = [
            {
                **{
                    f"x{at}": rng.normal(rng.normal(0, 0.3), size=rows) if at % 2 else labels(rng, LONG_TAIL, rows)
                    for at in range(features)
                },
                "shop": np.arange(rows) % segments,
            }
            for _ in range(days)
        ]
        monitor = {
            "baseline": {"rolling": 7},
            "features": [f"x{at}" for at in range(features)],
            "segment_by": ["shop"] * (segments > 1),
        }
        (results,), seconds = results_of(frames, monitor)
        return [days, features, segments, f"{len(results):,}", f"{seconds / len(results) * 100_000:.1f}"]

    headings = ["Windows", "Features", "Segments", "Results", "CPU seconds for 100,000, counting included"]
    table("The cost of scoring and storing", headings, (row(*shape) for shape in [(5007, 20, 1), (107, 10, 99)]))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (alarms, power, models, flights, cost)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--trials", type=int, default=500)
    options = parser.parse_args()
    for name in options.parts:
        parts[name](np.random.default_rng(options.seed), options.trials)
