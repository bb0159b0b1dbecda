"""False alarms and power under each tool's defaults, on simulated days and on a year of flights."""

import sys
from concurrent.futures import ThreadPoolExecutor

from peers.contenders import CONTENDERS, ROOT, attempt
from peers.job import Job
from peers.simulation import BASELINE_DAYS, CHANGED, LATER_DAYS, UNCHANGED, simulate
from peers.tables import print_table

# Those that choose a threshold by themselves.
JUDGES = {name: CONTENDERS[name] for name in ("driftmon", "popmon", "nannyml")} | {
    "evidently": CONTENDERS["evidently"]._replace(command=("peers.with_evidently", "tests"))
}
DAILY_ROWS = (200, 2000, 20_000)
FLIGHTS = Job(
    path=str(ROOT / "config/flights.parquet"),
    numbers=["dep_delay", "arr_delay", "air_time", "distance", "sched_dep_time"],
    categories=["carrier", "dest", "origin"],
    first_day="2013-01-01",
    last_day="2013-01-31",
    time="departure",
    timezone="America/New_York",
)
STORMS = {"8 February": "2013-02-08", "9 February": "2013-02-09", "8 March": "2013-03-08"}


def judge(contenders, job, caps):
    """Each one's verdicts. Nothing here is timed, so they run side by side."""
    with ThreadPoolExecutor() as pool:
        outcomes = list(pool.map(lambda contender: attempt(contender, job, caps), contenders))
    for contender, outcome in zip(contenders, outcomes, strict=True):
        if outcome.trouble:
            sys.exit(f"{contender.title} {outcome.trouble}, so its verdicts cannot be compared.")
    return [outcome.verdicts for outcome in outcomes]


def share_flagged(verdicts, features):
    flags = [verdict.flagged for verdict in verdicts if verdict.feature in features]
    return f"{sum(flags) / len(flags):.0%}"


def report_simulated(contenders, folder, caps, seed):
    for daily_rows in DAILY_ROWS:
        answers = judge(contenders, simulate(folder, daily_rows, seed), caps)
        cases = {f"no change, {name}": [name] for name in UNCHANGED} | {"**false alarms in all**": UNCHANGED}
        cases |= {name: [name] for name in CHANGED}
        print_table(
            f"{daily_rows:,} rows a day: the share of {LATER_DAYS} days flagged, against the first {BASELINE_DAYS}",
            ["", *(contender.title for contender in contenders)],
            [[case, *(share_flagged(each, features) for each in answers)] for case, features in cases.items()],
        )


def flights_row(contender, verdicts):
    flagged = {(verdict.day, verdict.feature) for verdict in verdicts if verdict.flagged}
    return (
        contender.title,
        f"{len(flagged):,} of {len(verdicts):,}",
        f"{len({day for day, _ in flagged})} of {len({verdict.day for verdict in verdicts})}",
        *("yes" if (day, "dep_delay") in flagged else "no" for day in STORMS.values()),
    )


def report_flights(contenders, caps):
    print_table(
        "The flights of 2013, each day against January, and whether `dep_delay` is flagged in three snowstorms",
        ["", "Results flagged", "Days with a flag", *STORMS],
        list(map(flights_row, contenders, judge(contenders, FLIGHTS, caps))),
    )


def report(names, folder, caps, seed):
    if contenders := [JUDGES[name] for name in names if name in JUDGES]:
        report_simulated(contenders, folder, caps, seed)
        report_flights(contenders, caps)
