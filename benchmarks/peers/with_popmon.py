"""popmon: daily histograms against an external reference, as metrics with no report. A red light is a flag."""

import popmon
from peers.job import Job, Verdict, write_verdicts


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
    alerts = popmon.stability_metrics(histograms, settings, reference)["alerts"]
    for feature in job.features:
        for noon, red_lights in alerts[feature]["n_red"].items():
            yield Verdict(str(noon.date()), feature, red_lights > 0)


if __name__ == "__main__":
    write_verdicts(verdicts(Job.load()))
