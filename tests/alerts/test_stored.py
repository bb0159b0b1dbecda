from dataclasses import replace

import pytest

from driftmon.alerts.checks.drift import DRIFT
from driftmon.alerts.stored import decode_alert

# As 0.1.0 stored them.
STORED_DRIFT = {
    "labels": {
        "team": "data",
        "alertname": "DistributionDrift",
        "monitor": "fruit",
        "feature": "size",
        "segment": "shop=north",
        "severity": "critical",
    },
    "annotations": {
        "summary": "size (shop=north): large rose from 10% to 40%",
        "window": "2024",
        "measure": "kl",
        "score": "0.415888",
        "threshold": "0.1",
        "kl": "0.415888",
        "link": "http://localhost:9400/feature?monitor=fruit",
        "reason": "back within its threshold in 2025",
    },
    "starts_at": 100.5,
    "ends_at": 200.0,
}
STORED_STALE = {
    "labels": {"alertname": "DriftmonDataStale", "monitor": "fruit", "severity": "warning"},
    "annotations": {"summary": "fruit: no new rows since 2024", "link": "http://localhost:9400/monitor?monitor=fruit"},
    "starts_at": 100.5,
    "ends_at": None,
}


@pytest.mark.parametrize("stored", [STORED_DRIFT, STORED_STALE])
def test_an_alert_is_stored_as_the_first_release_stored_it(stored):
    assert decode_alert(stored).encode() == stored


def test_a_stored_alert_comes_back_typed():
    alert = decode_alert(STORED_DRIFT)
    assert (alert.kind, alert.feature, alert.segment, alert.state) == (DRIFT, "size", "shop=north", "critical")
    assert (alert.summary, alert.score, alert.extra_labels) == (
        "large rose from 10% to 40%",
        0.415888,
        {"team": "data"},
    )


def test_further_annotations_are_kept_and_are_no_part_of_an_alerts_identity():
    plain = decode_alert(STORED_STALE)
    annotated = replace(plain, extra_annotations={"runbook": "https://wiki.example.com"})
    assert decode_alert(annotated.encode()) == annotated
    assert annotated.identity == plain.identity
