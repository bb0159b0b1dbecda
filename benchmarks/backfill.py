"""Times a backfill of Parquet in awkward shapes against merely decoding it, and then a run with one new file.

    python benchmarks/backfill.py [--rows 4000000] [--shape NAME] [--folder FOLDER]

All run as whole processes, and the quickest of `--runs` counts. Needs Linux or macOS.
"""

import argparse
import json
import multiprocessing
import shutil
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from costs import cost_of

DECODE = """
import glob, os, pyarrow.parquet as pq
from concurrent.futures import ThreadPoolExecutor

def decode(path, metadata, group):
    text = [column.name for column in metadata.schema if column.physical_type == "BYTE_ARRAY"]
    file = pq.ParquetFile(path, metadata=metadata, read_dictionary=text, pre_buffer=False)
    for name in metadata.schema.names:
        file.read_row_group(group, [name], use_threads=False)

files = ((path, pq.read_metadata(path)) for path in glob.glob("data/*"))
with ThreadPoolExecutor(os.cpu_count()) as pool:
    for done in [pool.submit(decode, *file, group) for file in files for group in range(file[1].num_row_groups)]:
        done.result()
"""
ROW_GROUP = 250_000
HEADINGS = ("decode s", "backfill s", "ratio", "CPU ratio", "peak MB", "idle s", "new file s")


class Shape(NamedTuple):
    # How many times fewer rows it has than `--rows`.
    fewer: int = 1
    numbers: int = 7
    # For each categorical column, its number of labels.
    labels: tuple[int, ...] = (4, 30, 300)
    days: int = 60
    window: str = "day"
    segments: int = 4
    shuffled: bool = False
    missing: float = 0
    weighted: bool = False
    # Whether the columns are watched in pairs.
    joint: bool = False
    files: int = 1


SHAPES = {
    "plain": Shape(),
    "no time order": Shape(shuffled=True),
    "hourly for a year": Shape(days=365, window="hour", segments=1),
    "100 segments": Shape(segments=100),
    "a million segments": Shape(segments=1_000_000),
    "500 columns": Shape(fewer=40, numbers=400, labels=(20,) * 100, days=10),
    "a million labels": Shape(labels=(4, 30, 1_000_000)),
    "a million labels in no order": Shape(labels=(4, 30, 1_000_000), shuffled=True),
    "nulls everywhere": Shape(missing=0.5),
    "weights": Shape(weighted=True),
    "joint pairs": Shape(joint=True),
    "5,000 files": Shape(fewer=4, files=5000),
}


def columns_of(shape):
    return [f"x{number}" for number in range(shape.numbers)] + [f"c{number}" for number in range(len(shape.labels))]


def table_of(shape, rows):
    """Its numbers are by turns bell-shaped, long-tailed, mostly zero and whole."""
    import numpy as np
    import pyarrow as pa

    random = np.random.default_rng(1)
    numbers = [
        lambda: random.normal(50, 3, rows),
        lambda: random.lognormal(0, 2, rows).astype(np.float32),
        lambda: random.exponential(size=rows) * (random.random(rows) < 0.3),
        lambda: random.poisson(400, rows),
    ]

    def labels(count):
        return pa.array([f"label {each}" for each in range(count)]).take(random.integers(0, count, rows))

    values = [numbers[place % 4]() for place in range(shape.numbers)] + [labels(count) for count in shape.labels]
    table = pa.table(values, names=columns_of(shape))
    if shape.missing:
        kept = [pa.array(np.arange(rows), mask=random.random(rows) < shape.missing) for _ in values]
        table = pa.table(
            [column.take(places) for column, places in zip(table.columns, kept, strict=True)], table.schema.names
        )
    seconds = random.integers(0, shape.days * 86400, rows)
    times = np.datetime64("2024-01-01") + (seconds if shape.shuffled else np.sort(seconds)).astype("m8[s]")
    table = table.append_column("time", [times])
    table = table.append_column("shop", labels(shape.segments)) if shape.segments > 1 else table
    return table.append_column("weight", [random.lognormal(size=rows)]) if shape.weighted else table


def write(folder, shape, rows):
    import pyarrow.parquet as pq

    table = table_of(shape, rows // shape.fewer)
    (folder / "data").mkdir(parents=True)
    each = len(table) // shape.files
    for number in range(shape.files):
        pq.write_table(table.slice(number * each, each), folder / f"data/{number:05}.parquet", ROW_GROUP)
    pq.write_table(table.slice(len(table) - 200), folder / "new.parquet")
    columns = columns_of(shape)
    pairs = [{"name": f"{a} and {b}", "columns": [a, b]} for a, b in zip(columns[:5], columns[5:], strict=False)]
    monitor = {
        "name": "backfill",
        "source": {"path": "data"},
        "time": "time",
        "window": shape.window,
        "baseline": {"first": 5},
        "features": pairs if shape.joint else columns,
        "segment_by": ["shop"] if shape.segments > 1 else [],
        "weight": "weight" if shape.weighted else None,
    }
    (folder / "driftmon.yaml").write_text(json.dumps({"monitors": [monitor]}), encoding="utf-8")


def measure(folder):
    """The costs of decoding, of a backfill, of a run with nothing new, and of one with a small new file."""
    run = [sys.executable, "-m", "driftmon", "run", "--once"]
    for left in [*folder.glob("driftmon.db*"), *folder.glob("data/new.parquet")]:
        left.unlink()
    costs = [cost_of(command, folder) for command in ([sys.executable, "-c", DECODE], run, run)]
    shutil.copy(folder / "new.parquet", folder / "data")
    return [*costs, cost_of(run, folder)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=4_000_000)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--shape", choices=SHAPES, action="append")
    parser.add_argument("--folder", type=Path, help="keeps the data for next time")
    arguments = parser.parse_args()
    print(f"{'shape':30}", *(f"{heading:>10}" for heading in HEADINGS))
    for name in arguments.shape or SHAPES:
        with tempfile.TemporaryDirectory() as scratch:
            folder = (arguments.folder or Path(scratch)) / f"{name} {arguments.rows}"
            if not folder.exists():
                # In a process of its own, since a child's peak memory starts from its parent's.
                with multiprocessing.Pool(1) as pool:
                    pool.apply(write, (folder, SHAPES[name], arguments.rows))
            decode, backfill, idle, new = map(min, zip(*(measure(folder) for _ in range(arguments.runs)), strict=True))
        ratios = backfill.seconds / decode.seconds, backfill.cpu_seconds / decode.cpu_seconds
        figures = decode.seconds, backfill.seconds, *ratios, backfill.megabytes, idle.seconds, new.seconds
        print(f"{name:30}", *(f"{figure:10.2f}" for figure in figures), flush=True)


if __name__ == "__main__":
    main()
