"""Times `init` on sources of many sizes and shapes, and `fit` on ten million rows.

    python benchmarks/init_and_fit.py [--rows N]

Each is also given as a ratio to pyarrow's own read of the same files, in a process of its own.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

READ = """
import sys, pyarrow.dataset as ds
for _ in ds.dataset(sys.argv[1], format="csv" if ".csv" in sys.argv[1] else "parquet").to_batches(): pass
"""


def events(rows, more_columns=0):
    rng = np.random.default_rng(1)
    seconds = np.sort(rng.integers(0, 300 * 86400, rows)).astype("m8[s]")
    return pa.table(
        {
            "time": np.datetime64("2024-01-01") + seconds,
            "humps": rng.normal(rng.choice([-4, 0, 5], rows)).round(4),
            "delay": (rng.gamma(0.5, 30, rows)).round(3),
            "hits": rng.binomial(10, 0.57, rows),
            "shop": pa.array([f"shop {each}" for each in range(30)]).take(rng.integers(0, 30, rows)),
            **{f"x{each}": rng.normal(size=rows).round(3) for each in range(more_columns)},
        }
    )


def write_sources(folder, rows):
    long, wide = events(rows), events(rows // 100, more_columns=495)
    for name, table in {"small": events(10_000), "long": long, "wide": wide}.items():
        pyarrow.parquet.write_table(table, folder / f"{name}.parquet")
        pyarrow.csv.write_csv(table, folder / f"{name}.csv")
    with pa.CompressedOutputStream(folder / "packed.csv.gz", "gzip") as packed:
        pyarrow.csv.write_csv(events(rows // 5), packed)
    (folder / "many").mkdir()
    for number, batch in enumerate(long.to_batches(rows // 5000)):
        pyarrow.parquet.write_table(pa.table(batch), folder / "many" / f"part-{number:05}.parquet")
    return sorted(path.name for path in folder.iterdir())


def seconds(folder, *arguments):
    started = time.perf_counter()
    subprocess.run([sys.executable, *arguments], cwd=folder, check=True, capture_output=True)
    return time.perf_counter() - started


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000)
    rows = parser.parse_args().rows
    with tempfile.TemporaryDirectory() as folder:
        for source in write_sources(Path(folder), rows):
            reading = seconds(folder, "-c", READ, source)
            commands = [["init", source, "-c", f"{source}.yaml"]]
            if source.startswith("long"):
                commands += [["fit", source, "--feature", column] for column in ("hits", "humps", "delay")]
            for command in commands:
                taken = seconds(folder, "-m", "driftmon", *command)
                title = " ".join(command[:2] if command[0] == "init" else command)
                print(f"{title:36} {taken:5.1f} s {taken / reading:5.1f}x the read", flush=True)


if __name__ == "__main__":
    main()
