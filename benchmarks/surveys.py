"""Times an analyst's three commands on a survey, and on ten times its respondents and its questions.

    python benchmarks/surveys.py [--respondents N] [--questions N] [--cpu]

Each survey is three yearly files, as SPSS and as CSV whose questions are renumbered each year. A tenth of the
questions change in the last year.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat

AGREE = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]
COMMANDS = {"init": ["init", "exports"], "run": ["run", "--once"], "report": ["report"]}


def write_survey(folder, kind, respondents, questions):
    rng = np.random.default_rng(0)
    folder.mkdir(parents=True)
    for year in (2022, 2023, 2024):
        codes = rng.integers(1, 7, (respondents, questions))
        if year == 2024:
            codes[:, ::10] = np.minimum(codes[:, ::10], rng.integers(1, 7, codes[:, ::10].shape))
        weights = rng.uniform(0.4, 1.6, respondents)
        if kind == "sav":
            names = [f"q{number}" for number in range(questions)]
            pyreadstat.write_sav(
                pd.DataFrame(codes.astype(float), columns=names).assign(weight=weights),
                folder / f"poll {year}.sav",
                row_compress=True,
                column_labels={name: f"The text of {name}" for name in names},
                variable_value_labels={name: dict(enumerate([*AGREE, "Refused"], 1)) for name in names},
                missing_ranges={name: [6] for name in names},
            )
        else:
            names = [f"Q{(number + year) % 900} | Is statement {number} true?" for number in range(questions)]
            frame = pd.DataFrame(np.array(["", *AGREE, ""])[codes], columns=names)
            frame.assign(weight=weights).to_csv(folder / f"poll {year}.csv", index=False)


def seconds(folder, arguments, cpu):
    clock = (lambda: sum(os.times()[2:4])) if cpu else time.perf_counter
    started = clock()
    subprocess.run([sys.executable, "-m", "driftmon", *arguments], cwd=folder, check=True, capture_output=True)
    return clock() - started


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--respondents", type=int, default=2000)
    parser.add_argument("--questions", type=int, default=200)
    parser.add_argument("--cpu", action="store_true", help="CPU time, without that of the SPSS parser's process")
    options = parser.parse_args()
    shapes = [(options.respondents * more, options.questions * wider) for more, wider in ((1, 1), (10, 1), (1, 10))]
    print(f"| Format | Respondents | Questions | {' | '.join(COMMANDS)} |")
    print("|---" * (3 + len(COMMANDS)) + "|")
    for kind in ("sav", "csv"):
        first = None
        for respondents, questions in shapes:
            with tempfile.TemporaryDirectory() as folder:
                write_survey(Path(folder, "exports"), kind, respondents, questions)
                times = [seconds(folder, arguments, options.cpu) for arguments in COMMANDS.values()]
            first = first or times
            cells = [f"{own:.1f} s ({own / smallest:.1f}×)" for own, smallest in zip(times, first, strict=True)]
            print(f"| {kind} | {respondents:,} | {questions:,} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
