"""Gives the same work to driftmon, Evidently, NannyML, popmon and DuckDB, and prints Markdown tables.

    cd benchmarks && python -m peers [MILLIONS_OF_ROWS] [--part speed|verdicts] [--contender NAME]

Each peer gets an environment of its own under .tools/peers, and its telemetry is off. Needs uv, and Linux or macOS.
"""

import argparse
import os
import platform
import tempfile
from pathlib import Path

from peers import speed
from peers.contenders import CONTENDERS, Caps, install, prepare_children

PARTS = ("speed", "verdicts")


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("millions", type=float, nargs="?", default=20, help="of rows to time; 20 by default")
    parser.add_argument("--part", choices=PARTS, action="append", help="repeatable; both by default")
    parser.add_argument("--contender", choices=CONTENDERS, action="append", help="repeatable; all by default")
    parser.add_argument("--seconds", type=float, default=300, help="when a contender is stopped; 300 by default")
    parser.add_argument("--megabytes", type=float, default=16_000, help="the cap on its memory; 16,000 by default")
    parser.add_argument("--runs", type=int, default=3, help="the quickest counts, and a long one is not repeated")
    parser.add_argument("--seed", type=int, default=1, help="of the simulated days")
    return parser.parse_args()


def main():
    arguments = parse_arguments()
    names, parts = arguments.contender or CONTENDERS, arguments.part or PARTS
    contenders, caps = [CONTENDERS[name] for name in names], Caps(arguments.seconds, arguments.megabytes)
    prepare_children()
    print(f"Python {platform.python_version()} on {platform.system()} {platform.machine()}, {os.cpu_count()} cores\n")
    for versions in dict.fromkeys(map(install, contenders)):
        print(f"- {versions}", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        if "speed" in parts:
            speed.report(contenders, Path(scratch), caps, arguments.millions, arguments.runs)
        if "verdicts" in parts:
            # Not imported sooner, since NumPy and pyarrow would count towards every child's peak memory.
            from peers import verdicts

            verdicts.report(names, Path(scratch), caps, arguments.seed)


if __name__ == "__main__":
    main()
