import pickle

import numpy as np
import pytest

from driftmon.tasks import backtest as task
from tests.daily import BROKEN, CALM, Daily, date


@pytest.mark.parametrize("store", ["sqlite", "postgres"])
def test_a_helper_process_is_given_all_that_a_backtest_needs(project, request, monkeypatch, rng, store):
    daily = Daily(project, **({"store": request.getfixturevalue("postgres")} if store == "postgres" else {}))
    daily.configure(
        features=["x", {"name": "y", "expect": {"normal": {"mean": 0, "sd": 1}}}, {"name": "z", "split": ";"}],
        segment_by=["shop"],
        events=[{"name": "sale", "from": date(1), "to": date(1)}],
    )
    others = {"y": rng.normal(size=1000), "z": rng.choice(["p;q", "q"], 1000), "shop": np.arange(1000) % 2}
    results = daily.run([{"x": x, **others} for x in (CALM, CALM, CALM, BROKEN, CALM)])

    def as_if_sent(work, items, helpers):
        sent = pickle.loads(pickle.dumps(work))
        outcomes = [pickle.loads(pickle.dumps(sent(item))) for item in items]
        sent.__self__._state.store.close()
        return outcomes

    with daily.store() as opened:
        alone = task.backtest(opened, daily.config.monitors[0], keep_results=True)
        monkeypatch.setattr(task, "map_with_helpers", as_if_sent)
        helped = task.backtest(opened, daily.config.monitors[0], keep_results=True)
    assert helped == alone
    assert {episode.feature for episode in helped.episodes} == {"x"}
    assert sum(statuses.total() for statuses in helped.statuses.values()) == len(results)
