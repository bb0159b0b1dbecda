"""popmon: daily histograms against an external reference, as metrics with no report. A red light is a flag."""

import popmon
from peers.job import Job, Verdict, write_verdicts

RED = 2


def verdicts(job):
    baseline, later = job.frames()
    features = [f"{job.time}:{feature}" for feature in job.features]
    reference = popmon.make_histograms(
        baseline, features=features, time_axis=job.time, time_width="1d", time_offset=job.first_day
    )
    histograms = popmon.make_histograms(
        later, features=features, time_axis=job.time, bin_specs=popmon.get_bin_specs(reference)
    )
    settings = popmon.Settings(time_axis=job.time, reference_type="external")
    lights = popmon.stability_metrics(histograms, settings, reference)["traffic_lights"]
    for feature in job.features:
        # Its lights for the day before and for trends answer another question, and would count against it.
        against_baseline = lights[feature].filter(regex="^(?!prev1_|.*_trend)")
        for noon, flagged in against_baseline.eq(RED).any(axis=1).items():
            yield Verdict(str(noon.date()), feature, flagged)


if __name__ == "__main__":
    write_verdicts(verdicts(Job.load()))
