import re
from urllib.parse import urljoin, urlsplit

import pandas as pd
import pytest

from tests.pages.shop import FEATURE, MONITOR
from tests.project import AFTER, BEFORE, FRUIT, answers, eventually, get
from tests.web.site import MARKUP, Reading, read


def test_every_link_is_relative_leads_to_a_page_and_keeps_text_as_text(shop, visit):
    client, waiting, seen, texts = visit(shop), ["/"], {"/"}, ""
    while waiting:
        page = read(client, address := waiting.pop())
        assert not {"img", "script"} & {tag for tag, _ in page.elements}
        texts += page.text
        for href in page.values("href", "a"):
            assert not href.startswith("/") and not urlsplit(href).netloc
            linked = urljoin(address, href).partition("#")[0]
            if (
                linked not in seen
                and "/api/" not in linked
                and ("window=" not in linked or "03-12" in linked)
                and "range=" not in linked
            ):
                seen.add(linked)
                waiting.append(linked)
    assert len(seen) > 30 and f"region={MARKUP}" in texts


@pytest.mark.parametrize(
    ("address", "status", "told"),
    [
        ("/monitor", 400, "monitor is missing"),
        ("/monitor?monitor=<b>", 404, "no monitor '<b>'"),
        ("/monitor?monitor=shop&segment=south", 404, "no segment 'south'"),
        ("/monitor?monitor=shop&page=0", 400, "page must be"),
        ("/feature?monitor=shop", 400, "feature is missing"),
        ("/feature?monitor=shop&feature=prize", 404, "Did you mean 'price'"),
        ("/feature?monitor=shop&feature=price&window=soon", 400, "window is wrong"),
        ("/monitor?monitor=shop&range=many", 400, "range must be"),
        ("/?to=soon", 400, "to is wrong"),
    ],
)
def test_a_bad_address_is_told_what_is_wrong(shop, visit, address, status, told):
    assert told in read(visit(shop), address, status).text


def test_the_link_in_a_delivered_alert_opens_its_result_on_the_daemon(project, sink):
    before = {**answers({2023: BEFORE}), "shop": ["north & south", MARKUP] * 50}
    rows = pd.concat([pd.DataFrame(before), pd.DataFrame({**answers({2024: AFTER}), "shop": MARKUP})])
    project.write("fruit.csv", rows.rename(columns={"fruit": "fruit & nut?"}))
    monitor = {**FRUIT, "features": ["fruit & nut?"], "segment_by": ["shop"], "threshold": 0.1}
    project.configure(monitor, receivers=[sink.receiver])
    with project.daemon():
        alerts = eventually(lambda: sink.alerts("firing"))
        assert {alert["labels"]["segment"] for alert in alerts} == {"all", f"shop={MARKUP}"}
        for alert in alerts:
            segment = alert["labels"]["segment"]
            text = Reading(get(alert["annotations"]["link"]).text).text
            assert f"fruit & nut?{'' if segment == 'all' else f' for {segment}'} in 2024" in text
            assert "Drifting since 2024 (1 window), 4.2 times its threshold" in text
            assert "cantaloupe 10.0% 40.0% +30.0" in text and "0.555" in text


@pytest.mark.parametrize("address", ["/?range=all", f"{MONITOR}&until=2024", f"{FEATURE}&window=2023"])
def test_a_store_in_postgresql_gives_the_same_pages(project, visit, postgres, address):
    rows = answers({2021: BEFORE, 2022: BEFORE, 2023: AFTER, 2024: AFTER})
    project.write("fruit.csv", {**rows, "shop": ["a", "b"] * 200})
    pages = []
    for store in ("sqlite:///driftmon.db", postgres):
        project.configure({**FRUIT, "segment_by": ["shop"]}, store=store)
        project.cli("run", "--once")
        main = read(visit(project), address).html.partition("<main")[2]
        pages.append(re.sub(r"\d\d:\d\d UTC", "", main))
    assert "cantaloupe rose" in pages[0]
    assert pages[0] == pages[1]
