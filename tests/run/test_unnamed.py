"""Monitors without `features`: what is left out, what is hidden, and what is still watched of those columns."""

import numpy as np
import pandas as pd
import pytest

import driftmon
from driftmon.store import grids, snapshots, tables
from tests.daily import BROKEN, CALM, drifting, statuses

GAPS = "request_id[(missing)]"


def requests(rng, missing=0):
    ids = [rng.bytes(12).hex() for _ in CALM[missing:]]
    return {"x": CALM, "request_id": [None] * missing + ids}


def stored(daily):
    with daily.store() as store, store.read() as db:
        ids = [row.id for row in db.execute(tables.features.select())]
        known = grids.read_grids(db, ids)
        found = [snapshots.read_snapshots(db, each, known[each], snapshots.read_grid_ids(db, each)) for each in ids]
    return {label for by_window in found for snapshot in by_window.values() for label in snapshot.labels}


def test_a_left_out_column_has_results_from_its_first_gap_on(daily, rng):
    daily.configure(features=None, baseline="first")
    days = [requests(rng) for _ in range(3)]
    assert {each["feature"] for each in daily.run(days)} == {"x"}
    assert GAPS not in daily.project.cli("status").out
    days.append(requests(rng, missing=300))
    assert daily.told(days) == [True]
    days.append(requests(rng))
    assert daily.told(days) == [False]
    assert statuses(daily.results(), GAPS) == {3: "drift", 4: "ok"}
    assert stored(daily) == {"a", "b", "c", "yes", "no"}


def test_a_segment_column_cannot_go_null_unseen(daily):
    daily.configure(features=None, segment_by=["Shop"])
    days = [{"x": CALM, "shop": ["north", "south"] * 500}] * 3
    assert {each["feature"] for each in daily.run(days)} == {"x"}
    daily.run([*days, {"x": CALM, "shop": ["north", "south", "north", None] * 250}])
    assert [(alert.feature, alert.segment) for alert in daily.firing()] == [("Shop[(missing)]", "all")]


def test_exclude_drops_it(daily, rng):
    daily.configure(features=None, exclude=["request_id"])
    assert {each["feature"] for each in daily.run([requests(rng), requests(rng, missing=500)])} == {"x"}


def test_compare_sees_it_go_missing_or_go_altogether(rng):
    before = pd.DataFrame(requests(rng))
    assert [each.feature for each in driftmon.compare(before, pd.DataFrame(requests(rng)))] == ["x"]
    assert driftmon.compare(before, pd.DataFrame(requests(rng, missing=300)))[GAPS].status == "drift"
    assert driftmon.compare(before, before[["x"]])[GAPS].status == "no_data"


@pytest.mark.parametrize(
    ("column", "values"),
    [
        ("db_password", ["hunter", "swordfish"]),
        ("pin code secret", ["1234", "9999"]),
        ("caller", ["a1b2c3d4e5f6a7b8c9d0", "0d9c8b7a6f5e4d3c2b1a"]),
        ("from", ["Ann <ann@example.com>", "shop"]),
    ],
)
def test_secrets_are_left_out_however_few_they_are(daily, column, values):
    daily.configure(features=None)
    daily.run([{"x": CALM, column: np.repeat(values, 500)}, {"x": BROKEN, column: np.repeat(values, [900, 100])}])
    assert stored(daily) == {"a", "b", "c", "no"}


def test_addresses_that_come_to_a_watched_column_later_are_hidden(daily):
    daily.configure(features=None)
    daily.run([CALM, CALM])
    results = daily.run([CALM, CALM, np.where(CALM == "b", "ann@example.com", CALM)])
    assert drifting(results) == [2] and "(hidden)" in results[-1]["summary"]
    assert stored(daily) == {"a", "b", "c", "(hidden)"}


def test_a_feature_that_is_named_keeps_its_labels(daily):
    daily.run([["ann@example.com"] * 50] * 2)
    assert stored(daily) == {"ann@example.com"}


def test_addresses_that_are_the_keys_of_a_map_name_no_column(project):
    frame = pd.DataFrame({"year": [2023, 2024] * 50, "quota": [{"ann@example.com": 1, "team": 2}] * 100})
    project.write("log.jsonl", frame.to_json(orient="records", lines=True))
    project.configure({"name": "m", "source": "log.jsonl", "time": "year", "window": "year", "baseline": "first"})
    assert {each["feature"] for each in project.run()} == {"quota.team"}
    assert not any(b"ann@" in path.read_bytes() for path in project.folder.glob("driftmon.db*"))
    assert [each.feature for each in driftmon.compare(frame, frame)] == ["quota.team"]
