"""The same rows, as different programs hold and save them, never drift."""

import numpy as np
import pandas as pd
import pytest

import driftmon
from tests.daily import CALM, statuses

PAID = np.arange(1000) % 3 == 0
# Its amounts tell which rows were paid.
ORDERS = pd.DataFrame({"paid": PAID, "x": np.linspace(0, 1, 1000) + PAID})
IN_BITS = ORDERS.astype({"paid": int})


def assert_equal_either_way(one, other, **options):
    for baseline, current in [(one, other), (other, one)]:
        results = driftmon.compare(baseline, current, **options)
        assert {(each.status, each.kl) for each in results} == {("ok", 0)}


def test_segments_of_booleans_are_those_of_ones_and_zeros():
    assert_equal_either_way(ORDERS, IN_BITS, segment_by="paid")
    assert len(driftmon.compare(ORDERS, IN_BITS, segment_by="paid")) == 3


def test_a_monitor_keeps_its_segments_and_joint_features_when_booleans_become_bits(daily):
    daily.configure(segment_by=["paid"], features=["x", {"name": "both", "columns": ["paid", "x"]}])
    daily.write([dict(ORDERS)], name="first")
    daily.run()
    daily.write([dict(IN_BITS)], start=1, name="second")
    results = daily.run()
    assert {(each["status"], each["kl"]) for each in results} == {("ok", 0)}
    assert statuses(results, "both", paid="true") == {1: "ok"}


@pytest.mark.parametrize(("values", "wanted"), [(PAID, 1), (PAID.astype(int), True)])
def test_where_takes_true_for_one(daily, values, wanted):
    daily.configure(source={"path": "rows", "where": {"paid": wanted}})
    assert [each["rows"] for each in daily.run([{"x": CALM, "paid": values}] * 2)] == [PAID.sum()]


def test_booleans_as_postgresql_exports_them(project):
    assert_equal_either_way(ORDERS, project.write("a.csv", ORDERS.assign(paid=np.where(PAID, "t", "f"))))


@pytest.mark.parametrize("name", ["wide.parquet", "wide.csv"])
def test_scores_that_passed_through_32_bits(project, rng, name):
    scores = pd.DataFrame({"score": rng.beta(2, 3, 3000).round(2)})
    assert_equal_either_way(scores, project.write(name, scores.astype("float32").astype("float64")))


@pytest.mark.parametrize("holder", [list, np.array])
def test_lists_that_were_saved_as_text(project, holder):
    answers = [["red"], ["red", "blue, dark"], [], ["it's green", "red"]] * 50
    saved = project.write("a.csv", {"tags": list(map(holder, answers))})
    assert_equal_either_way(pd.DataFrame({"tags": answers}), saved)


def test_where_r_quotes_all_text_a_bare_na_is_missing(project):
    clean = pd.DataFrame({"country": ["NA", None, "NO", 'a "NA"'] * 50, "n": [1, None, 2, 3] * 50})
    rows = '"NA",1\nNA,NA\n"NO",2\n"a ""NA""",3\n' * 50
    assert_equal_either_way(clean, project.write("r.csv", '"country","n"\n' + rows))


def test_where_other_text_is_bare_too_it_is_namibia(project):
    clean = pd.DataFrame({"country": ["NA", "NO", "a, b"] * 50, "n": 1})
    assert_equal_either_way(clean, project.write("a.csv", '"country","n"\n' + 'NA,1\nNO,1\n"a, b",1\n' * 50))


def test_a_point_among_numbers_is_missing_as_sas_writes_it(project):
    clean = pd.DataFrame({"rating": [1, 2, None, 3] * 50, "x": [None, *np.linspace(0, 1, 199)]})
    assert_equal_either_way(clean, project.write("sas.csv", clean.to_csv(index=False, na_rep=".")))


def test_a_named_index_is_a_column_as_it_is_once_saved(project):
    indexed = ORDERS.set_index("paid")
    indexed.to_parquet(project.folder / "a.parquet")
    assert_equal_either_way(indexed, project.folder / "a.parquet")


NESTED = pd.DataFrame({"input": ORDERS.to_dict("records")})


@pytest.mark.parametrize("column", ["paid", "input.paid"])
def test_segments_of_nested_logs_meet_those_of_a_flat_training_set(column):
    assert_equal_either_way(ORDERS, NESTED, segment_by=column)


def test_so_they_do_in_a_monitor(daily):
    daily.project.write("training.csv", ORDERS)
    daily.configure(features=None, segment_by=["input.paid"], baseline={"source": "training.csv"})
    assert [each["kl"] for each in daily.run([dict(NESTED)])] == [0, 0, 0]
