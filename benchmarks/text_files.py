"""Times a backfill of CSV and JSON Lines against pyarrow's own read of the same file.

    python benchmarks/text_files.py [--rows 2000000] [--kind NAME] [--folder FOLDER]

Both run as whole processes, in turn, and the quickest of three runs counts. Needs Linux or macOS.
"""

import argparse
import csv
import json
import multiprocessing
import sys
import tempfile
from pathlib import Path

from costs import cost_of

NUMBERS, CATEGORIES, DAYS, RUNS = 13, 5, 100, 3
ROWS_AT_ONCE = 100_000
READ_CSV = "import pyarrow.csv as c; c.read_csv({!r}, parse_options=c.ParseOptions(delimiter={!r}))"
READ_JSON = "import pyarrow.json as j; j.read_json({!r})"
# Each kind's options for pandas' writer.
KINDS = {
    "plain.csv": {},
    "quoted.csv": {"quoting": csv.QUOTE_ALL},
    "german.csv": {"sep": ";", "decimal": ",", "date_format": "%d.%m.%Y %H:%M:%S"},
    "plain.jsonl": {"orient": "records", "lines": True, "date_format": "iso"},
}


def write(path, rows):
    """A time, a segment and 18 features, of which one in fifty values is missing."""
    import numpy as np
    import pandas as pd

    random, options = np.random.default_rng(1), KINDS[path.name]
    for first in range(0, rows, ROWS_AT_ONCE):
        places = np.arange(first, min(first + ROWS_AT_ONCE, rows))
        size = len(places)
        numbers = {f"n{i}": random.lognormal(i / 2, 1, size).round(2) for i in range(NUMBERS)}
        labels = {f"c{i}": random.choice([f"kind {k}" for k in range(3 ** (i + 1))], size) for i in range(CATEGORIES)}
        frame = pd.DataFrame(numbers | labels)
        frame = frame.mask(random.random(frame.shape) < 0.02)
        frame.insert(0, "shop", random.choice(["north", "south", "east", "west"], size))
        frame.insert(0, "time", pd.Timestamp("2024-01-01") + pd.to_timedelta(places * DAYS * 86400 // rows, "s"))
        if path.suffix == ".csv":
            frame.to_csv(path, mode="a", header=not first, index=False, **options)
        else:
            frame.to_json(path, mode="a", **options)


def backfill(path):
    for stored in path.parent.glob("driftmon.db*"):
        stored.unlink()
    monitor = {
        "name": "sales",
        "source": {"path": path.name},
        "time": "time",
        "window": "day",
        "baseline": {"first": 14},
        "segment_by": ["shop"],
    }
    (path.parent / "driftmon.yaml").write_text(json.dumps({"monitors": [monitor]}), encoding="utf-8")
    return cost_of([sys.executable, "-m", "driftmon", "run", "--once"], path.parent)


def measure(path):
    read = (READ_CSV if path.suffix == ".csv" else READ_JSON).format(path.name, KINDS[path.name].get("sep", ","))
    rounds = [(cost_of([sys.executable, "-c", read], path.parent), backfill(path)) for _ in range(RUNS)]
    reads, backfills = zip(*rounds, strict=True)
    own, ours = min(reads), min(backfills)
    print(
        f"{path.name:12} {path.stat().st_size / 2**20:5.0f} MB | pyarrow {own.seconds:5.2f} s"
        f" | driftmon {ours.seconds:5.2f} s, {max(each.megabytes for each in backfills):4.0f} MB"
        f" | {ours.seconds / own.seconds:.1f}x the time, {ours.cpu_seconds / own.cpu_seconds:.1f}x the CPU"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rows", type=int, default=2_000_000)
    parser.add_argument("--kind", choices=KINDS, action="append")
    parser.add_argument("--folder", type=Path, help="keeps the files for next time")
    arguments = parser.parse_args()
    for kind in arguments.kind or KINDS:
        with tempfile.TemporaryDirectory() as scratch:
            path = (arguments.folder or Path(scratch)) / kind
            if not path.exists():
                # Written by another process, since a child's peak memory starts from its parent's.
                writer = multiprocessing.Process(target=write, args=(path, arguments.rows))
                writer.start()
                writer.join()
            measure(path)


if __name__ == "__main__":
    main()
