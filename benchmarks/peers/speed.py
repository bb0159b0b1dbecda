"""Time and peak memory of whole processes on one large Parquet file."""

import multiprocessing
import sys

from backfill import Shape, columns_of, write
from peers.contenders import DRIFTMON, attempt
from peers.job import Job
from peers.tables import print_table

SHAPE = Shape(numbers=14, labels=(5, 10, 20, 50, 100, 200), days=30, segments=3)
WARM_UP = SHAPE._replace(numbers=1, labels=(5,), days=12)
# A run that takes longer than this is not repeated.
LONG_SECONDS = 30
HEADINGS = ("", "Seconds", "× driftmon", "CPU seconds", "Peak MB", "× driftmon", "Results", "Lesser work")


def written(folder, shape, rows):
    # In a process of its own, since a child's peak memory starts from its parent's.
    with multiprocessing.Pool(1) as pool:
        pool.apply(write, (folder, shape, rows))
    (path,), columns = (folder / "data").iterdir(), columns_of(shape)
    numbers, categories = columns[: shape.numbers], columns[shape.numbers :]
    return Job(str(path), numbers, categories, "2024-01-01", "2024-01-10", segment="shop")


def quickest(contender, job, caps, runs):
    outcomes = []
    for _ in range(runs):
        outcome = attempt(contender, job, caps)
        if outcome.trouble:
            return outcome
        outcomes.append(outcome)
        if outcome.cost.seconds > LONG_SECONDS:
            break
    return min(outcomes, key=lambda each: each.cost)


def row(contender, outcome, ours):
    title = f"{contender.title} ({outcome.trouble})" if outcome.trouble else contender.title
    if not outcome.cost:
        return title, *[""] * 6, contender.lesser
    (seconds, cpu_seconds, megabytes), over = outcome.cost, "> " if outcome.trouble else ""
    comparable = ours and not ours.trouble
    return (
        title,
        f"{over}{seconds:.1f}",
        f"{over}{seconds / ours.cost.seconds:.2f}" if comparable else "",
        f"{over}{cpu_seconds:.1f}",
        f"{over}{megabytes:,.0f}",
        f"{over}{megabytes / ours.cost.megabytes:.2f}" if comparable else "",
        f"{len(outcome.verdicts):,}",
        contender.lesser,
    )


def report(contenders, folder, caps, millions, runs):
    rows = round(millions * 1e6)
    small, large = written(folder / "small", WARM_UP, 10_000), written(folder / "large", SHAPE, rows)
    outcomes = {}
    for contender in contenders:
        print(f"Timing {contender.title}", file=sys.stderr)
        # This compiles its bytecode and brings its libraries into the page cache.
        attempt(contender, small, caps)
        outcomes[contender] = quickest(contender, large, caps, runs)
    title = f"{rows:,} rows, 20 features, 3 segments: each of 20 days against the first ten"
    print_table(title, HEADINGS, [row(*each, outcomes.get(DRIFTMON)) for each in outcomes.items()])
