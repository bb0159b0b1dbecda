from driftmon import queries
from driftmon.config import load
from driftmon.queries.worst import ResultSpan
from driftmon.store import Store


def test_the_store_picks_the_result_that_reading_them_all_would(shop):
    def urgency(result):
        score = result.score
        return score.status == "drift", not result.segment.values, score.score / score.threshold

    selection = queries.Selection(["shop"])
    with Store(load(shop.config).store.get_secret_value()) as store:
        results = list(queries.results(store, selection))
        span = ResultSpan(store, list({each.feature_id for each in results}), queries.windows(store, selection))
        found = span.worst_by_feature()
        troubles = span.troubles()
    for feature_id, cells in found.items():
        own = [each for each in results if each.feature_id == feature_id]
        for start, cell in cells.items():
            worst = max((each for each in own if each.window.start == start), key=urgency)
            assert (cell.status, cell.segment) == (worst.score.status, worst.segment.number)
            assert abs(cell.multiple - urgency(worst)[2]) <= 0.005
        drifted = {each.window for each in own if each.score.status == "drift"}
        assert (troubles[feature_id].drifts if feature_id in troubles else 0) == len(drifted)
    assert len(found) == 5 and len(troubles) == 3
