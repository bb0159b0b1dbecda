"""Times the work whose cost follows results rather than rows, in this checkout and in another release.

    python benchmarks/against_release.py OTHER/.venv/bin/python [--size 1] [--runs 1] [--shape NAME] [--folder FOLDER]

Each release fills and reads a store of its own, as whole processes, and the quickest of `--runs` counts. `--size`
multiplies the days and the rows. Needs Linux or macOS.
"""

import argparse
import multiprocessing
import shutil
import sys
import tempfile
from pathlib import Path

from backfill import SHAPES, write
from costs import cost_of

RUN = "run --once"
READINGS = ("history --json", "history --csv", "backtest backfill")
# For each shape: its days, its rows a day, and the commands that are timed.
WORK = {
    "hourly for a year": (365, 10_000, (RUN, *READINGS)),
    "100 segments": (90, 30_000, (RUN,)),
    "500 columns": (30, 5_000, (RUN,)),
}
HEADINGS = ("other s", "this s", "ratio", "CPU ratio", "other MB", "this MB")


def write_data(folder, name, size):
    days, rows_a_day, _ = WORK[name]
    shape = SHAPES[name]._replace(fewer=1, days=round(days * size))
    # In a process of its own, since a child's peak memory starts from its parent's.
    with multiprocessing.Pool(1) as pool:
        pool.apply(write, (folder, shape, shape.days * rows_a_day))


def project_beside(data, name):
    """Return a folder with the same data and configuration, for one release's store."""
    project = data / name
    if not project.exists():
        project.mkdir()
        (project / "data").symlink_to(data.resolve() / "data")
        shutil.copy(data / "driftmon.yaml", project)
    return project


def measure(python, command, project):
    if command == RUN:
        for left in project.glob("driftmon.db*"):
            left.unlink()
    return cost_of([python, "-m", "driftmon", *command.split()], project)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", type=Path, help="the Python that has the other release")
    parser.add_argument("--size", type=float, default=1)
    parser.add_argument("--runs", type=int, default=1)
    parser.add_argument("--shape", choices=WORK, action="append")
    parser.add_argument("--folder", type=Path, help="keeps the data for next time")
    arguments = parser.parse_args()
    pythons = {"other": arguments.python.absolute(), "this": sys.executable}
    print(f"{'work':40}", *(f"{heading:>10}" for heading in HEADINGS))
    for name in arguments.shape or WORK:
        days, _, commands = WORK[name]
        with tempfile.TemporaryDirectory() as scratch:
            data = (arguments.folder or Path(scratch)) / f"{name} {arguments.size}"
            if not data.exists():
                write_data(data, name, arguments.size)
            projects = {python: project_beside(data, release) for release, python in pythons.items()}
            for command in commands:
                runs = [
                    [measure(python, command, project) for python, project in projects.items()]
                    for _ in range(arguments.runs)
                ]
                other, this = map(min, zip(*runs, strict=True))
                ratios = other.seconds / this.seconds, other.cpu_seconds / this.cpu_seconds
                figures = other.seconds, this.seconds, *ratios, other.megabytes, this.megabytes
                work = f"{name.split(' for ')[0]}, {round(days * arguments.size)} days: {command}"
                print(f"{work:40}", *(f"{figure:10.2f}" for figure in figures), flush=True)


if __name__ == "__main__":
    main()
