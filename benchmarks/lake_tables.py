"""Times a backfill of a Delta and an Iceberg table, and `driftmon.compare` on polars, against merely reading them.

    python benchmarks/lake_tables.py [--rows 20000000] [--folder FOLDER]

All run as whole processes, in turn, and the quickest of three runs counts. Needs Linux or macOS.
"""

import argparse
import json
import multiprocessing
import sys
import tempfile
from pathlib import Path

from costs import cost_of

NUMBERS = 7
CATEGORIES = 3
DAYS = 40
RUNS = 3
# Each table's own library streams all of its rows.
READS = {
    "delta": """
import deltalake
for batch in deltalake.DeltaTable("delta").to_pyarrow_dataset().to_batches():
    pass
""",
    "iceberg": """
import glob
from pyiceberg.table import StaticTable
for batch in StaticTable.from_metadata(max(glob.glob("iceberg/metadata/*.json"))).scan().to_arrow_batch_reader():
    pass
""",
}
READ_FRAMES = """
import glob, polars
files = sorted(glob.glob("delta/*.parquet"))
before, after = polars.read_parquet(files[:4]), polars.read_parquet(files[4:8])
"""
COMPARE_FRAMES = READ_FRAMES + "import driftmon; driftmon.compare(before, after)"
RUN = [sys.executable, "-m", "driftmon", "run", "--once"]


def write(folder, rows):
    """Write both tables, with a commit a day of a time, a segment and ten features."""
    import deltalake
    import numpy as np
    import pyarrow as pa
    from pyiceberg.catalog.sql import SqlCatalog

    catalog = SqlCatalog("lake", uri=f"sqlite:///{folder}/catalog.db", warehouse=folder.as_uri())
    catalog.create_namespace("shop")
    random = np.random.default_rng(1)
    size = rows // DAYS

    def labels(count):
        return pa.array([f"kind {number}" for number in range(count)]).take(random.integers(count, size=size))

    for day in range(DAYS):
        seconds = day * 86_400 + np.arange(size) * 86_400 // size
        columns = {"time": np.datetime64("2024-01-01", "us") + seconds.astype("m8[s]"), "shop": labels(4)}
        columns |= {f"n{number}": random.lognormal(number / 2, 1, size).round(2) for number in range(NUMBERS)}
        columns |= {f"c{number}": labels(3 ** (number + 1)) for number in range(CATEGORIES)}
        table = pa.table(columns)
        deltalake.write_deltalake(folder / "delta", table, mode="append")
        location = (folder / "iceberg").as_uri()
        catalog.create_table_if_not_exists("shop.sales", table.schema, location=location).append(table)


def backfill(folder, name):
    """Return the cost of a first run on a table."""
    for stored in folder.glob("driftmon.db*"):
        stored.unlink()
    monitor = {"name": name, "source": name, "time": "time", "window": "day"}
    monitor |= {"baseline": {"first": 14}, "segment_by": ["shop"]}
    (folder / "driftmon.yaml").write_text(json.dumps({"monitors": [monitor]}), encoding="utf-8")
    return cost_of(RUN, folder)


def report(name, rounds, more=""):
    """Print the quickest of some pairs of costs: that of reading, and driftmon's."""
    reads, runs = zip(*rounds, strict=True)
    read = min(reads)
    ours = min(runs)
    print(
        f"{name:8} | reading {read.seconds:5.2f} s, {read.megabytes:4.0f} MB"
        f" | driftmon {ours.seconds:5.2f} s, {max(each.megabytes for each in runs):4.0f} MB"
        f" | {ours.seconds / read.seconds:.1f}x the time, {ours.cpu_seconds / read.cpu_seconds:.1f}x the CPU{more}"
    )


def measure(folder):
    """Time each source."""

    def python(program):
        return cost_of([sys.executable, "-c", program], folder)

    for name, program in READS.items():
        rounds = [(python(program), backfill(folder, name)) for _ in range(RUNS)]
        report(name, rounds, f" | with nothing new {cost_of(RUN, folder).seconds:.2f} s")
    report("polars", [(python(READ_FRAMES), python(COMPARE_FRAMES)) for _ in range(RUNS)])


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--rows", type=int, default=20_000_000)
    parser.add_argument("--folder", type=Path, help="where to keep the tables between runs")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder = (options.folder or Path(temporary)).resolve()
        if not (folder / "delta").exists():
            folder.mkdir(parents=True, exist_ok=True)
            # In a process of its own, since a child's peak memory starts from its parent's.
            writer = multiprocessing.Process(target=write, args=(folder, options.rows))
            writer.start()
            writer.join()
        measure(folder)


if __name__ == "__main__":
    main()
