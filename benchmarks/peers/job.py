"""The work that every contender is given, and the form of its answer. Both are files in the working folder."""

import csv
import json
from pathlib import Path
from typing import NamedTuple

JOB, VERDICTS = "job.json", "verdicts.csv"
ALL_ROWS = "all"


class Job(NamedTuple):
    """Each day after the baseline is compared with the baseline, feature by feature."""

    path: str
    numbers: list[str]
    categories: list[str]
    # The baseline's first and last days, like 2024-01-31.
    first_day: str
    last_day: str
    time: str = "time"
    timezone: str = "UTC"
    segment: str | None = None

    @property
    def features(self):
        return self.numbers + self.categories

    def save(self, folder):
        (folder / JOB).write_text(json.dumps(self), encoding="utf-8")

    @classmethod
    def load(cls):
        return cls(*json.loads(Path(JOB).read_text(encoding="utf-8")))

    def frames(self):
        """The baseline's rows and the later ones, in local time. Labels are categories, which pandas is quickest at."""
        import pandas as pd

        rows = pd.read_parquet(self.path, columns=[self.time, *self.features], read_dictionary=self.categories)
        if rows[self.time].dt.tz:
            rows[self.time] = rows[self.time].dt.tz_convert(self.timezone).dt.tz_localize(None)
        rows[self.time] = rows[self.time].dt.as_unit("ns")
        later = rows[self.time] >= pd.Timestamp(self.last_day) + pd.Timedelta(days=1)
        return rows[~later].reset_index(drop=True), rows[later].reset_index(drop=True)

    def days(self, rows):
        for start, day in rows.groupby(rows[self.time].dt.normalize()):
            yield str(start.date()), day


class Verdict(NamedTuple):
    day: str
    feature: str
    flagged: bool
    segment: str = ALL_ROWS


def write_verdicts(verdicts):
    """Writes each as it comes, so that a contender which is stopped shows how far it got."""
    with Path(VERDICTS).open("w", buffering=1, encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(each._replace(flagged=int(each.flagged)) for each in verdicts)


def read_verdicts(folder):
    if not (folder / VERDICTS).exists():
        return []
    with (folder / VERDICTS).open(encoding="utf-8", newline="") as file:
        return [Verdict(day, feature, flagged == "1", segment) for day, feature, flagged, segment in csv.reader(file)]
