"""Planted causes, as `compare` names them."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import driftmon
from driftmon.causes import finder


def orders(rng, rows=4000, north=0.2):
    region = rng.choice(["north", "south", "west"], rows, p=[north, 0.7 - north, 0.3])
    return pd.DataFrame(
        {
            "amount": rng.lognormal(3, size=rows),
            "parcel": np.where(rng.random(rows) < np.where(region == "north", 0.9, 0.1), "heavy", "light"),
            "version": rng.choice(["a", "b", "c"], rows, p=[0.5, 0.3, 0.2]),
            "region": region,
            "distance": rng.uniform(0, 1000, rows),
        }
    )


def spoilt(rows, where, **values):
    return rows.assign(**{name: rows[name].mask(where, value) for name, value in values.items()})


@pytest.fixture
def sides(rng):
    return orders(rng), orders(rng)


def test_a_fault_in_one_version_is_a_slice(sides):
    before, after = sides
    result = driftmon.compare(before, spoilt(after, after.version == "c", amount=after.amount * 100))["amount"]
    assert result.cause == {"kind": "slice", "where": {"version": ["c"]}, "explains": approx(1, abs=0.1)}
    assert result.summary.endswith(f"; all of it is where version is c ({(after.version == 'c').mean():.0%} of rows)")


def test_a_result_that_does_not_drift_has_no_cause(sides):
    assert [each.cause for each in driftmon.compare(*sides)] == [None] * 5


def test_a_new_label_can_be_the_slice(sides, rng):
    before, after = sides
    hit = rng.random(len(after)) < 0.15
    assert driftmon.compare(before, spoilt(after, hit, version="d", amount=None))["amount"].cause.where == {
        "version": ["d"]
    }


def test_a_range_of_numbers_can_be_the_slice(sides):
    before, after = sides
    result = driftmon.compare(before, spoilt(after, after.distance >= 800, amount=None))["amount"]
    assert list(result.cause.where) == ["distance"] and "where distance is 810 or more" in result.summary


def test_more_of_one_region_is_a_mix(rng):
    results = driftmon.compare(orders(rng), orders(rng, north=0.6))
    assert results["parcel"].cause == {"kind": "mix", "where": {"region": ["north"]}, "explains": approx(1, abs=0.1)}
    assert "only the mix of region changed" in results["parcel"].summary
    assert results["region"].cause.kind == "everywhere"


def test_a_mix_that_only_the_weights_make_is_found_and_one_that_they_undo_is_no_drift(rng):
    before, after = orders(rng).assign(w=1.0), orders(rng)
    weighted = driftmon.compare(before, after.assign(w=np.where(after.region == "north", 6, 1)), weight="w")
    assert (weighted["parcel"].cause.kind, weighted["parcel"].cause.where) == ("mix", {"region": ["north"]})
    after = orders(rng, north=0.6)
    undone = after.assign(w=after.region.map({"north": 1 / 3, "south": 5, "west": 1}))
    assert not driftmon.compare(before, undone, weight="w").drift


def test_a_fault_in_random_rows_has_no_cause_though_another_label_is_new(sides, rng):
    before, after = sides
    after = spoilt(spoilt(after, rng.random(len(after)) < 0.2, amount=0.0), rng.random(len(after)) < 0.2, version="d")
    assert driftmon.compare(before, after)["amount"].cause == {"kind": "everywhere", "where": {}, "explains": 0}


@pytest.mark.parametrize(("where", "expected"), [("version == 'c'", {"version": ["c"]}), ("index % 5 == 0", {})])
def test_a_column_that_derives_from_the_feature_is_not_its_cause(sides, where, expected):
    before, after = sides
    after = spoilt(after, after.eval(where), amount=after.amount * 8)
    results = driftmon.compare(*(each.assign(tax=each.amount / 5) for each in (before, after)))
    assert results["amount"].cause.where == results["tax"].cause.where == expected


def test_a_segment_has_a_cause_of_its_own_and_its_column_explains_all_rows(sides):
    before, after = sides
    after = spoilt(after, (after.region == "west") & (after.version == "b"), amount=None)
    results = driftmon.compare(before, after, segment_by=["region"], features=["amount", "version"])
    causes = {each.segment.get("region"): each.cause.where for each in results if each.status == "drift"}
    assert causes["west"] == {"version": ["b"]} and set(causes) == {None, "west"}
    alone = driftmon.compare(before, after, segment_by=["region"], features=["amount"])
    assert alone["amount"].cause.where == {"region": ["west"]}


def test_an_option_and_an_identifier_that_went_missing_have_causes(sides, rng):
    before, after = (
        each.assign(extras=[["gift"], ["gift", "card"]] * 2000, order_id=[rng.bytes(8).hex() for _ in range(4000)])
        for each in sides
    )
    after["extras"] = [
        ["gift"] if version == "b" else extras for version, extras in zip(after.version, after.extras, strict=False)
    ]
    results = driftmon.compare(before, spoilt(after, after.version == "c", order_id=None))
    assert results["extras[card]"].cause.where == {"version": ["b"]}
    assert results["order_id[(missing)]"].cause.where == {"version": ["c"]}


def test_with_no_other_column_the_cause_is_null(sides):
    before, after = sides
    assert driftmon.compare(before, after.assign(amount=1.0), features=["amount"])[0].cause is None


def test_a_wide_table_gets_its_causes_from_a_bounded_number_of_crosstabs(rng, monkeypatch):
    counted, count_pairs = [], finder.count_pairs
    monkeypatch.setattr(finder, "_MOST_CROSSTABS", 100)
    monkeypatch.setattr(
        finder, "count_pairs", lambda pairs, *rest: counted.append(len(pairs)) or count_pairs(pairs, *rest)
    )
    before, after = (
        pd.DataFrame(rng.normal(size=(1000, 40))).add_prefix("x").assign(version=list("aaabc") * 200) for _ in range(2)
    )
    after.loc[after.version == "c", "x0":"x39"] += 10
    results = driftmon.compare(before, after)
    assert [each.cause.where for each in results[:40]] == [{"version": ["c"]}] * 40
    assert len(counted) == 2 and max(counted) <= 100


def test_labels_that_break_together_in_one_region_do_not_blame_each_other(sides):
    before, after = sides
    after = spoilt(after.assign(carrier="post"), after.region == "west", parcel="unknown", amount=np.nan, carrier="?")
    results = driftmon.compare(before.assign(carrier="post"), after)
    assert [results[name].cause["where"] for name in ("amount", "parcel", "carrier")] == [{"region": ["west"]}] * 3


@pytest.mark.parametrize(("old", "new"), [(["a", "b"], "c"), ([4.1, 4.2], 4.3), (["4.1", "4.2"], "4.3")])
def test_a_new_release_is_the_cause_of_what_it_breaks_and_not_the_effect(sides, rng, old, new):
    before, after = (side.assign(version=rng.choice(old, len(side))) for side in sides)
    after = spoilt(after, rng.random(len(after)) < 0.2, version=new, parcel="unknown", amount=np.nan)
    results = driftmon.compare(before, after)
    assert results["amount"].cause["where"] == results["parcel"].cause["where"] == {"version": [str(new)]}
    assert results["version"].cause["kind"] == "everywhere"
    assert f"{new} is new" in results["version"].summary


def test_a_slice_names_no_range_that_has_emptied(sides, rng):
    before, after = (side.assign(version=rng.integers(0, 30, len(side)) + 0.5) for side in sides)
    after = spoilt(after, after.version > 24, version=40.5, amount=after.amount * 100)
    assert len(driftmon.compare(before, after)["amount"].cause["where"]["version"]) == 1
