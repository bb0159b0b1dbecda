"""Seeded days whose truth is known: some columns never change, and each of the others changes in one way."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from peers.job import Job

BASELINE_DAYS, LATER_DAYS = 20, 40
START = np.datetime64("2024-01-01")
SHARES = [0.4, 0.3, 0.15, 0.1, 0.05]


def bell(random, rows):
    return random.normal(size=rows)


def labels(shares):
    names = np.array([f"label {number}" for number in range(len(shares))])
    return lambda random, rows: random.choice(names, rows, p=np.divide(shares, sum(shares)))


def mixed(share, value):
    return lambda random, rows: np.where(random.random(rows) < share, value, bell(random, rows))


UNCHANGED = {
    "bell-shaped": bell,
    "long-tailed": lambda random, rows: random.lognormal(size=rows),
    "5 labels": labels(SHARES),
    "50 labels": labels(1 / np.arange(1, 51)),
}
# How each column is drawn in the baseline, and on every later day.
CHANGED = {
    "mean up 0.1 sd": (bell, lambda random, rows: bell(random, rows) + 0.1),
    "mean up 0.25 sd": (bell, lambda random, rows: bell(random, rows) + 0.25),
    "mean up 0.5 sd": (bell, lambda random, rows: bell(random, rows) + 0.5),
    "spread up by half": (bell, lambda random, rows: bell(random, rows) * 1.5),
    "2% stuck at 6 sd": (bell, mixed(0.02, 6)),
    "10% missing": (bell, mixed(0.1, np.nan)),
    "a label falls from 40% to 25%": (labels(SHARES), labels([0.25, 0.45, *SHARES[2:]])),
    "a new label takes 3%": (labels(SHARES), labels([0.37, *SHARES[1:], 0.03])),
}


def simulate(folder, daily_rows, seed):
    random = np.random.default_rng([seed, daily_rows])
    draws = {name: (draw, draw) for name, draw in UNCHANGED.items()} | CHANGED
    columns = {
        name: np.concatenate([before(random, BASELINE_DAYS * daily_rows), after(random, LATER_DAYS * daily_rows)])
        for name, (before, after) in draws.items()
    }
    seconds = np.arange((BASELINE_DAYS + LATER_DAYS) * daily_rows) * 86400 // daily_rows
    path = folder / f"{daily_rows}.parquet"
    pq.write_table(pa.table({**columns, "time": START + seconds.astype("m8[s]")}), path)
    numbers = [name for name, values in columns.items() if values.dtype == float]
    categories = [name for name in columns if name not in numbers]
    return Job(str(path), numbers, categories, str(START), str(START + BASELINE_DAYS - 1))
