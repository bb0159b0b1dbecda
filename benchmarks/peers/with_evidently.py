"""Evidently: a report for each day, with the test and threshold that it picks for each column."""

import sys

from evidently import DataDefinition, Dataset, Report
from evidently.legacy.calculations.stattests import get_stattest
from evidently.legacy.core import ColumnType
from evidently.metrics import ValueDrift
from peers.job import Job, Verdict, write_verdicts

SAMPLE_ROWS = 100_000


def by_reports(job, pick=lambda rows: rows):
    """`DataDriftPreset` gives the same verdicts, but works each out more than once."""
    definition = DataDefinition(numerical_columns=job.numbers, categorical_columns=job.categories)

    def dataset(rows):
        return Dataset.from_pandas(pick(rows)[job.features], data_definition=definition)

    baseline, later = job.frames()
    reference = dataset(baseline)
    for day, rows in job.days(later):
        report = Report([ValueDrift(column=feature) for feature in job.features], include_tests=True)
        tests = report.run(dataset(rows), reference).tests_results
        for feature, test in zip(job.features, tests, strict=True):
            yield Verdict(day, feature, test.status.value == "FAIL")


def by_sampled_reports(job):
    return by_reports(job, lambda rows: rows.sample(min(len(rows), SAMPLE_ROWS), random_state=1))


def by_tests(job):
    """The calls that a report makes for its verdicts, without the charts that take most of its time on small days."""
    baseline, later = job.frames()
    for feature in job.features:
        kind = ColumnType.Numerical if feature in job.numbers else ColumnType.Categorical
        reference = baseline[feature].dropna()
        for day, rows in job.days(later[[job.time, feature]]):
            current = rows[feature].dropna()
            test = get_stattest(reference, current, kind, None)
            yield Verdict(day, feature, test(reference, current, kind, None).drifted)


if __name__ == "__main__":
    way = {"reports": by_reports, "sampled": by_sampled_reports, "tests": by_tests}[sys.argv[1]]
    write_verdicts(way(Job.load()))
