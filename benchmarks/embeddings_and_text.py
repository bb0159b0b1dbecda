"""Times a backfill of embeddings, and one of free text, against pyarrow's own read of the same Parquet file.

    python benchmarks/embeddings_and_text.py [--scale 1] [--folder FOLDER]

At scale 1 there are 100,000 embeddings of 768 numbers, and 2 million texts of about 150 characters. Both sides run as
whole processes, in turn, and the quickest of three runs counts. Needs Linux or macOS.
"""

import argparse
import json
import multiprocessing
import sys
import tempfile
from pathlib import Path

from costs import cost_of

DAYS, RUNS, DIMENSIONS, TOPICS = 20, 3, 768, 12
ROWS = {"embedding": 100_000, "text": 2_000_000}
READ = "import pyarrow.parquet as p; p.ParquetFile({!r}).read()"


def write(path, kind, rows):
    """A row group for each day."""
    import numpy as np
    import pyarrow as pa
    import pyarrow.compute as pc
    import pyarrow.parquet as pq

    random, size = np.random.default_rng(1), rows // DAYS
    centres = random.normal(size=(TOPICS, DIMENSIONS))
    words = pa.array([random.bytes(3).hex() for _ in range(5000)])

    def values():
        if kind == "embedding":
            vectors = centres[random.integers(TOPICS, size=size)] + random.normal(size=(size, DIMENSIONS))
            return pa.FixedSizeListArray.from_arrays(vectors.astype("float32").ravel(), DIMENSIONS)
        ends = np.append(0, np.ceil(random.lognormal(2.9, 0.6, size)).cumsum()).astype("int32")
        return pc.binary_join(pa.ListArray.from_arrays(ends, words.take(random.integers(5000, size=ends[-1]))), " ")

    days = (pa.table({"day": [f"2024-01-{day + 1:02}"] * size, "x": values()}) for day in range(DAYS))
    first = next(days)
    with pq.ParquetWriter(path, first.schema) as writer:
        writer.write_table(first)
        for day in days:
            writer.write_table(day)


def backfill(path, kind):
    for stored in path.parent.glob("driftmon.db*"):
        stored.unlink()
    source = {"source": path.name, "time": "day", "window": "day", "baseline": {"first": 5}}
    monitor = {"name": kind, **source, "features": [{"name": "x", "type": kind}]}
    (path.parent / "driftmon.yaml").write_text(json.dumps({"monitors": [monitor]}), encoding="utf-8")
    return cost_of([sys.executable, "-m", "driftmon", "run", "--once"], path.parent)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("--folder", type=Path, help="keeps the files between runs")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for kind, rows in ROWS.items():
            rows = int(rows * options.scale)
            path = (options.folder or Path(scratch)) / f"{kind}-{rows}.parquet"
            if not path.exists():
                path.parent.mkdir(parents=True, exist_ok=True)
                # In a process of its own, since a child's peak memory starts from its parent's.
                writing = multiprocessing.Process(target=write, args=(path, kind, rows))
                writing.start()
                writing.join()
            read = [sys.executable, "-c", READ.format(path.name)]
            runs = [(cost_of(read, path.parent), backfill(path, kind)) for _ in range(RUNS)]
            reading, counting = map(min, zip(*runs, strict=True))
            print(
                f"{rows:,} rows of {kind}: {counting.seconds:.2f} s, {counting.seconds / reading.seconds:.1f}x reading"
                f" ({counting.cpu_seconds / reading.cpu_seconds:.1f}x in CPU), {counting.megabytes:.0f} MB"
            )


if __name__ == "__main__":
    main()
