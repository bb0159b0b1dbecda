"""Times every page and API call, and `status`, on stores of a million results; and the report on the example.

    python benchmarks/pages.py [--shape NAME] [--folder FOLDER]

Filling a store takes a real run, so `--folder` keeps the stores for next time.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import NamedTuple

import numpy as np
import pandas as pd

from driftmon.config import load
from driftmon.store import Store
from driftmon.web import create_app

EXAMPLE = Path(__file__).resolve().parent.parent / "config"


class Shape(NamedTuple):
    monitors: int
    features: int
    segments: int
    hours: int


SHAPES = {"long": Shape(1, 23, 4, 8760), "wide": Shape(1, 500, 100, 21), "many": Shape(200, 10, 4, 101)}
ROWS_A_SEGMENT = 30
ADDRESSES = [
    "/",
    "/?range=all",
    "/monitor?monitor=m0",
    "/monitor?monitor=m0&range=all&calm=show",
    "/monitor?monitor=m0&segment=shop%3Ds1&until=2023-01-01T12:00",
    "/feature?monitor=m0&feature=f0",
    "/feature?monitor=m0&feature=f0&range=all",
    "/feature?monitor=m0&feature=f1&segment=shop%3Ds1&window=2023-01-01T05:00",
    "/api/v1/results?monitor=m0",
    "/api/v1/results?monitor=m0&feature=f1&segment=all&since=2023-01-01T05:00",
    "/api/v1/results?monitor=m0&since=2023-01-01T05:00&resume_at=f9&skip=3",
    "/api/v1/alerts",
]


def driftmon(folder, *arguments):
    """Runs the command, and returns the seconds that it took on the clock and on the processor."""
    began, used = time.perf_counter(), sum(os.times()[2:4])
    subprocess.run([sys.executable, "-m", "driftmon", *arguments], cwd=folder, check=True, capture_output=True)
    return time.perf_counter() - began, sum(os.times()[2:4]) - used


def fill(folder, shape):
    """Every tenth feature shifts in the last three hours, so that alerts fire in all its segments."""
    random, rows = np.random.default_rng(1), shape.segments * ROWS_A_SEGMENT
    hour = np.arange(shape.hours).repeat(rows)
    columns = {
        "at": pd.Timestamp("2023-01-01") + pd.to_timedelta(hour, "h"),
        "shop": np.resize([f"s{number}" for number in range(shape.segments)], len(hour)),
    }
    for number in range(shape.features):
        values = random.normal(size=len(hour)) + 3 * ((number % 10 == 0) & (hour >= shape.hours - 3))
        columns[f"f{number}"] = values.round().astype(np.int8) if number % 2 else values.astype(np.float32)
    folder.mkdir(parents=True)
    pd.DataFrame(columns).to_parquet(folder / "rows.parquet")
    defaults = {"source": {"path": "rows.parquet"}, "time": "at", "window": "hour", "baseline": "first"}
    defaults |= {"segment_by": ["shop"], "alert": {"stale_after": "never"}}
    monitors = [{"name": f"m{number}"} for number in range(shape.monitors)]
    (folder / "driftmon.yaml").write_text(json.dumps({"defaults": defaults, "monitors": monitors}), encoding="utf-8")
    driftmon(folder, "run", "--once")


def time_request(client, address):
    """The median of three, in seconds on the clock and on the processor, and the size of the answer."""
    clock, processor = [], []
    for _ in range(3):
        began = time.perf_counter(), time.process_time()
        response = client.get(address)
        clock.append(time.perf_counter() - began[0])
        processor.append(time.process_time() - began[1])
        assert response.status_code == 200, response.text
    return median(clock), median(processor), len(response.data)


def time_store(folder, shape):
    config = load(folder / "driftmon.yaml")
    results = shape.monitors * shape.features * (shape.segments + 1) * (shape.hours - 1)
    print(f"\n{shape}: {results:,} results. Goals: 0.5 s a request, 1 s for status.")
    with Store(config.store.get_secret_value()) as store:
        client = create_app(store, lambda: config, bytes, lambda: True).test_client()
        for address in ADDRESSES:
            clock, processor, size = time_request(client, address)
            print(f"{clock:6.2f} s ({processor:.2f} s of processor) {size / 1000:6.0f} kB  {address}")
    clock, processor = sorted(driftmon(folder, "status") for _ in range(3))[1]
    print(f"{clock:6.2f} s ({processor:.2f} s of processor)  driftmon status")


def time_report():
    with tempfile.TemporaryDirectory() as scratch:
        folder = shutil.copytree(EXAMPLE, Path(scratch, "example"), ignore=shutil.ignore_patterns("*.db*"))
        driftmon(folder, "run", "--once")
        clock, processor = driftmon(folder, "report", "-o", "report.html")
        size = (folder / "report.html").stat().st_size
    print(
        f"The example's report: {clock:.2f} s ({processor:.2f} s of processor), {size / 1e6:.2f} MB. Goals: 5 s, 2 MB."
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--shape", choices=SHAPES, action="append")
    parser.add_argument("--folder", type=Path)
    options = parser.parse_args()
    time_report()
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.shape or SHAPES:
            folder = (options.folder or Path(scratch)) / name
            if not folder.exists():
                fill(folder, SHAPES[name])
            time_store(folder, SHAPES[name])


if __name__ == "__main__":
    main()
