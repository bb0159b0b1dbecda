from urllib.parse import urljoin

import pytest

from tests.project import FRUIT

RESULTS = "/api/v1/results?monitor=shop"


@pytest.mark.parametrize("limit", [7, 15, 1000])
def test_the_pages_of_results_add_up_to_the_history(shop, visit, limit):
    client, address, found = visit(shop), f"{RESULTS}&limit={limit}", []
    while address:
        page = client.get(address).json
        assert 0 < len(page["results"]) <= limit
        found += page["results"]
        address = page["next"] and urljoin(address, page["next"])
    assert found == shop.results("history")


def test_filters_hold_from_page_to_page(shop, visit):
    client = visit(shop)
    first = client.get(f"{RESULTS}&feature=price&segment=region%3Dnorth&since=2024-03-06&until=2024-03-09&limit=2").json
    second = client.get("/api/v1/" + first["next"]).json
    assert second["next"] is None
    assert [
        (each["feature"], each["segment"], each["window_start"]) for each in first["results"] + second["results"]
    ] == [("price", {"region": "north"}, f"2024-03-0{day}T00:00:00Z") for day in (6, 7, 8)]


@pytest.mark.parametrize(
    ("query", "status", "told"),
    [
        ("", 400, "`monitor` is missing"),
        ("monitor=shoq", 404, "Did you mean 'shop'"),
        ("monitor=shop&feature=prize", 404, "Did you mean 'price'"),
        ("monitor=shop&segment=north", 404, "no segment 'north'"),
        ("monitor=shop&since=yesterday", 400, "`since`"),
        ("monitor=shop&until=2024-02-30", 400, "`until`"),
        ("monitor=shop&limit=0", 400, "from 1 to 1000"),
        ("monitor=shop&limit=many", 400, "`limit`"),
        ("monitor=shop&skip=-1", 400, "`skip`"),
        ("monitor=shop&features=price", 400, "no parameter 'features'"),
    ],
)
def test_a_bad_request_is_told_what_is_wrong(shop, visit, query, status, told):
    response = visit(shop).get(f"/api/v1/results?{query}")
    assert response.status_code == status and told in response.json["error"]


def test_a_monitor_that_has_not_run_has_no_results(project, visit):
    project.configure(FRUIT)
    assert visit(project).get("/api/v1/results?monitor=fruit").json == {"results": [], "next": None}


def test_the_alerts_are_those_that_fire(shop, visit):
    alerts = visit(shop).get("/api/v1/alerts").json["alerts"]
    assert {each["labels"]["segment"] for each in alerts if each["labels"]["feature"] == "price"} == {
        "all",
        "region=north",
    }
