import pytest
import sqlalchemy as sa

from driftmon.alerts.checks.schema import SCHEMA
from driftmon.errors import ConfigError
from driftmon.tasks.backtest import backtest
from tests.daily import CALM, by_day, date

USUAL = {"x": CALM, "price": 1.5, "note": "none"}


def without(*names):
    return {name: values for name, values in USUAL.items() if name not in names}


@pytest.fixture
def arrive(daily):
    """Adds a day's file, runs, and gives what is told of the schema."""
    days = []

    def add(columns):
        daily.write([columns], start=len(days), name=str(len(days)))
        days.append(columns)
        return told(daily)

    daily.configure(features=["x", "price"])
    assert add(USUAL) == add(USUAL) == []
    return add


def told(daily):
    alerts = [alert for alert in daily.outcome().alerts if alert.kind == SCHEMA]
    return [alert.summary.removeprefix("the newest window ") if alert.firing else "resolved" for alert in alerts]


@pytest.mark.parametrize(
    ("changed", "words"),
    [
        (without("price"), "lost price"),
        ({**without("price"), "cost": 1.5}, "lost price; gained cost"),
        ({**USUAL, "price": "1.5"}, "holds price as text (was numbers)"),
    ],
)
def test_a_change_to_a_watched_column_fires_until_the_column_is_back(arrive, changed, words):
    assert [arrive(changed), arrive(changed), arrive(USUAL)] == [[words], [], ["resolved"]]


@pytest.mark.parametrize(("changed", "words"), [({**USUAL, "tax": 1}, "gained tax"), (without("note"), "lost note")])
def test_a_change_that_does_no_harm_is_told_once(daily, arrive, changed, words):
    assert [arrive(changed), told(daily), arrive(changed)] == [[words], ["resolved"], []]


def test_a_column_that_is_not_read_may_come_and_go(arrive):
    assert [arrive(each) for each in (without("note"), USUAL, without("note"))] == [["lost note"], ["resolved"], []]


@pytest.mark.parametrize("price", [2, True, None])
def test_other_kinds_of_number_and_an_empty_column_are_no_change(arrive, price):
    assert arrive({**USUAL, "price": price}) == []


def test_a_second_loss_is_told_while_the_first_fires(arrive):
    assert [arrive(without("price")), arrive(without("price", "note"))] == [["lost price"], ["lost price, note"]]


def test_naming_the_former_name_resolves_it(daily, arrive):
    arrive({**without("price"), "cost": 1.5})
    daily.configure(features=["x", {"name": "price", "column": ["cost", "price"]}])
    assert told(daily) == ["resolved"]


def test_accepting_ends_it_and_undoing_brings_it_back(daily, arrive):
    arrive({**USUAL, "price": "1.5"})
    daily.project.cli("accept", "m")
    assert daily.firing() == [] and arrive({**USUAL, "price": "1.5"}) == []
    daily.project.cli("accept", "m", "--undo")
    assert [alert.kind for alert in daily.firing()] == [SCHEMA]


def test_an_excluded_column_is_never_named(daily, arrive):
    daily.configure(features=None, exclude=["note"])
    assert arrive(without("note")) == []


def test_it_can_be_turned_off_for_a_monitor_but_not_for_a_feature(daily, arrive):
    daily.configure(features=["x"], alert={"schema": False})
    assert arrive(without("note")) == []
    with pytest.raises(ConfigError, match="`schema` belongs in the monitor's"):
        daily.configure(features=[{"name": "x", "alert": {"schema": False}}])


def test_a_question_that_goes_from_a_yearly_survey_is_told_once(daily):
    daily.configure(window="year", features=None)
    daily.write([USUAL], name="2020")
    daily.run()
    daily.write([without("note")], start=366, name="2021")
    assert [told(daily), told(daily)] == [["lost note"], ["resolved"]]


def test_a_column_dropped_from_a_table_is_told_without_new_rows(daily):
    url = f"sqlite:///{daily.project.folder / 'source.db'}"
    engine = sa.create_engine(url, poolclass=sa.NullPool)
    by_day([USUAL] * 2).to_sql("sales", engine, index=False)
    daily.configure(source={"url": url, "table": "sales"})
    daily.run()
    with engine.begin() as db:
        db.exec_driver_sql("ALTER TABLE sales DROP COLUMN note")
    assert told(daily) == ["lost note"]


def test_a_backtest_finds_the_windows_that_lack_a_features_column(daily, arrive):
    for columns in (without("price"), without("price"), USUAL):
        arrive(columns)
    with daily.store() as store:
        (episode,) = backtest(store, daily.config.monitors[0]).episodes
    assert (episode.summary, episode.fired.name, episode.resolved.name) == ("lost price", date(2), date(4))


def test_a_new_history_neither_undoes_an_acceptance_nor_makes_one(daily, arrive):
    arrive({**USUAL, "price": "1.5"})
    daily.project.cli("accept", "m")
    daily.configure(features=["x", "price"], timezone="Europe/Oslo")
    assert told(daily) == [] and arrive(without("price")) == ["lost price"]
    daily.configure(features=["x", "price"], timezone="Asia/Tokyo")
    assert told(daily) == []


def write_days(daily, days, start=0):
    for place, columns in enumerate(days, start):
        daily.write([columns], start=place, name=str(place))


@pytest.mark.parametrize(
    ("changed", "words"),
    [(without("price"), "lost price"), ({**USUAL, "price": "1.5"}, "holds price as text (was numbers)")],
)
def test_a_recent_change_to_a_watched_column_fires_in_a_first_run(daily, changed, words):
    daily.configure(features=None)
    write_days(daily, [USUAL, USUAL, changed, changed])
    assert [told(daily), told(daily)] == [[words], []]
    write_days(daily, [USUAL], start=4)
    assert told(daily) == ["resolved"]


def test_a_first_run_tells_of_no_change_that_is_old_or_that_would_not_last(daily):
    daily.configure(features=["x", "price"])
    write_days(daily, [{**USUAL, "price": "1.5"}, USUAL])
    write_days(daily, [USUAL, {**without("note"), "tax": 1}], start=40)
    assert told(daily) == []


def test_a_column_that_went_and_came_back_between_two_runs_is_told_once(daily, arrive):
    write_days(daily, [without("price"), USUAL], start=2)
    assert [told(daily), told(daily)] == [["a window since the last run lacks price"], ["resolved"]]


def test_a_loss_that_was_told_is_not_told_again_as_the_column_returns(daily, arrive):
    arrive(without("price"))
    write_days(daily, [without("price"), USUAL], start=3)
    assert told(daily) == ["resolved"]
