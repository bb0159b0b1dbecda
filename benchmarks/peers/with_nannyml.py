"""NannyML: its univariate calculator, fitted on the baseline, with a chunk for each day."""

import nannyml
from peers.job import Job, Verdict, write_verdicts


def verdicts(job):
    baseline, later = job.frames()
    calculator = nannyml.UnivariateDriftCalculator(
        column_names=job.features,
        treat_as_numerical=job.numbers,
        treat_as_categorical=job.categories,
        timestamp_column_name=job.time,
        chunk_period="D",
    )
    results = calculator.fit(baseline).calculate(later).filter(period="analysis").to_df()
    for feature in job.features:
        for day, alert in zip(
            results["chunk", "chunk", "key"], results[feature, "jensen_shannon", "alert"], strict=True
        ):
            yield Verdict(day, feature, alert)


if __name__ == "__main__":
    write_verdicts(verdicts(Job.load()))
