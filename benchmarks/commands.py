"""Times each command on a monitor with a fault to explain, and again with ten times its rows, columns or days.

    python benchmarks/commands.py [--size NAME] [--folder FOLDER]

The monitor has a rolling baseline and four segments. On its last three days, a fifth of the numeric columns grow
tenfold in the rows of one label. Each command runs once, as a whole process. Needs Linux or macOS.
"""

import argparse
import json
import multiprocessing
import shutil
import sys
import tempfile
from pathlib import Path

from backfill import DECODE, ROW_GROUP, Shape, columns_of, table_of
from costs import cost_of

SMALL = Shape(numbers=15, labels=(4, 10, 30, 100, 300), days=40)
# Each size's shape, and its rows a day.
SIZES = {
    "small": (SMALL, 10_000),
    "rows × 10": (SMALL, 100_000),
    "columns × 10": (SMALL._replace(numbers=150, labels=SMALL.labels * 10), 10_000),
    "days × 10": (SMALL._replace(days=400), 10_000),
}
FAULTY_DAYS = 3
IN_PYTHON = "import driftmon, pandas as pd; driftmon.compare(*map(pd.read_parquet, ['first.parquet', 'last.parquet']))"
BEFORE_LAST_DAY = {"init": "init data -c suggested.yaml", "backfill": "run --once", "nothing new": "run --once"}
AFTER_LAST_DAY = {
    "a new day": "run --once",
    "status": "status",
    "status --json": "status --json",
    "explain": "explain m x0",
    "history": "history",
    "history --csv": "history --csv",
    "history --json": "history --json",
    "history --revisions": "history --revisions --csv",
    "backtest": "backtest m",
    "report": "report",
    "mute": "mute m --for 1h",
    "accept": "accept m",
    "rename": "rename m n -c renamed.yaml",
    "compare": "compare first.parquet last.parquet --segment-by shop",
}


def write(folder, shape, rows_a_day):
    """Write all days but the last to `data`, and the first and the last to files of their own."""
    import numpy as np
    import pyarrow.parquet as pq

    table = table_of(shape, shape.days * rows_a_day)
    days = table["time"].to_numpy().astype("M8[D]")
    is_faulty = (days > days[-1] - FAULTY_DAYS) & (table["c0"].to_numpy() == "label 1")
    for place in range(0, shape.numbers, 5):
        values = table.column(place).to_numpy()
        table = table.set_column(place, f"x{place}", [np.where(is_faulty, 10 * values, values)])
    (folder / "data").mkdir(parents=True)
    pq.write_table(table.filter(days < days[-1]), folder / "data/past.parquet", ROW_GROUP)
    pq.write_table(table.filter(days == days[0]), folder / "first.parquet")
    pq.write_table(table.filter(days == days[-1]), folder / "last.parquet")
    monitor = {"source": "data", "time": "time", "window": "day", "baseline": {"rolling": 28}}
    monitor |= {"features": columns_of(shape), "segment_by": ["shop"], "alert": {"stale_after": "never"}}
    for file, name in (("driftmon.yaml", "m"), ("renamed.yaml", "n")):
        config = {"store": "driftmon.db", "monitors": [monitor | {"name": name}]}
        (folder / file).write_text(json.dumps(config), encoding="utf-8")


def measure(folder):
    """Return the cost of each command, by its name."""

    def costs(commands):
        driftmon = [sys.executable, "-m", "driftmon"]
        # `compare` exits with 1 on drift.
        return {name: cost_of([*driftmon, *words.split()], folder, ok=(0, 1)) for name, words in commands.items()}

    for left in [*folder.glob("driftmon.db*"), *folder.glob("suggested.yaml"), *folder.glob("data/last.parquet")]:
        left.unlink()
    found = {"decoding": cost_of([sys.executable, "-c", DECODE], folder), **costs(BEFORE_LAST_DAY)}
    shutil.copy(folder / "last.parquet", folder / "data")
    return found | costs(AFTER_LAST_DAY) | {"compare, on pandas": cost_of([sys.executable, "-c", IN_PYTHON], folder)}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--size", choices=SIZES, action="append")
    parser.add_argument("--folder", type=Path, help="keeps the data for next time")
    arguments = parser.parse_args()
    by_size = {}
    for size in arguments.size or SIZES:
        with tempfile.TemporaryDirectory() as scratch:
            folder = (arguments.folder or Path(scratch)) / size
            if not folder.exists():
                # In a process of its own, since a child's peak memory starts from its parent's.
                with multiprocessing.Pool(1) as pool:
                    pool.apply(write, (folder, *SIZES[size]))
            by_size[size] = measure(folder)
    print(f"{'':20}", *(f"{size:>16}" for size in by_size))
    for name in next(iter(by_size.values())):
        costs = (each[name] for each in by_size.values())
        print(f"{name:20}", *(f"{cost.seconds:6.2f} s {cost.megabytes:4.0f} MB" for cost in costs))


if __name__ == "__main__":
    main()
