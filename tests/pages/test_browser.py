import re

import pytest
from playwright.sync_api import sync_playwright

from driftmon.web import Server
from tests.pages.shop import LONG_ANSWER, wide_days
from tests.project import FRUIT
from tests.servers import free_port, require
from tests.web.site import application

PAGES = ["/", "/monitor?monitor=shop", "/feature?monitor=shop&feature=payment", "/feature?monitor=shop&feature=spot"]


@pytest.fixture(scope="module")
def browser():
    program = require("chromium")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program) as browser:
        yield browser


@pytest.fixture(scope="module")
def url(shop):
    port = free_port()
    with application(shop) as app, Server(app, ("127.0.0.1", port)):
        yield f"http://127.0.0.1:{port}"


def luminance(colour):
    red, green, blue = (int(part) / 255 for part in colour.removeprefix("rgb(").removesuffix(")").split(","))
    linear = [part / 12.92 if part <= 0.04045 else ((part + 0.055) / 1.055) ** 2.4 for part in (red, green, blue)]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 360)])
def test_pages_and_reports_load_nothing_fit_the_screen_and_can_be_read(browser, url, shop, tmp_path, scheme, width):
    shop.cli("report", "-o", tmp_path / "report.html")
    addresses = [*(url + path for path in PAGES), (tmp_path / "report.html").as_uri()]
    with browser.new_page(color_scheme=scheme, viewport={"width": width, "height": 700}) as page:
        requested, complaints = [], []
        page.on("request", lambda request: requested.append(request.url))
        page.on("console", lambda message: complaints.append(message.text))
        for address in addresses:
            page.goto(address)
            assert page.evaluate("document.documentElement.scrollWidth") <= width, address
        paper = luminance(page.evaluate("getComputedStyle(document.body).backgroundColor"))
        inks = page.evaluate("[...document.querySelectorAll('p, a, .badge')].map(each => getComputedStyle(each).color)")
    assert requested == addresses and not complaints
    assert (paper < 0.1) == (scheme == "dark")
    for ink in map(luminance, set(inks)):
        assert (max(ink, paper) + 0.05) / (min(ink, paper) + 0.05) >= 4.5


def test_the_keyboard_gets_from_the_overview_to_an_earlier_window_without_scripts(browser, url):
    with browser.new_page(java_script_enabled=False) as page:
        page.goto(url)
        for wanted in ("shop", "price", "← Earlier"):
            for _ in range(50):
                page.keyboard.press("Tab")
                if page.locator(":focus").text_content().strip() == wanted:
                    break
            with page.expect_navigation():
                page.keyboard.press("Enter")
        assert page.locator("h1").inner_text() == "price in 2024-03-11"


def test_a_click_on_the_heat_map_opens_that_window(browser, url):
    with browser.new_page() as page:
        page.goto(f"{url}/monitor?monitor=shop")
        page.locator(".heat", has_text="payment").locator("a .fine").first.click()
        assert page.locator("h1").inner_text() == "payment in 2024-03-04"


def test_the_date_field_opens_that_window_for_all_features_and_keeps_the_range(browser, url):
    with browser.new_page(java_script_enabled=False) as page:
        page.goto(f"{url}/monitor?monitor=shop&range=90")
        page.get_by_label("Date of the window").fill("2024-03-08")
        with page.expect_navigation():
            page.keyboard.press("Enter")
        assert "Results in 2024-03-08" in page.inner_text("main") and "range=90" in page.url


def test_every_target_is_large_enough_for_a_finger(browser, daily, visit):
    daily.configure(baseline="first", features=None)
    daily.run(wide_days(2, 100, lambda number, day: day > 90))
    client = visit(daily.project)
    small = """[...document.querySelectorAll('a[href]:not(.skip), button, summary, input')]
        .filter(each => each.checkVisibility())
        .map(each => [each.getBoundingClientRect(), each.textContent])
        .filter(([box]) => box.width && Math.min(box.width, box.height) < 23.5).map(([, text]) => text)"""
    with browser.new_page() as page:
        for address in ("/?", "/monitor?monitor=m&", "/feature?monitor=m&feature=f0&"):
            for windows in ("30", "all"):
                page.set_content(client.get(f"{address}range={windows}").text)
                for width in (360, 900, 1140, 1280):
                    page.set_viewport_size({"width": width, "height": 700})
                    assert page.evaluate(small) == [], (address, width)


def test_on_a_phone_long_names_and_labels_are_whole_and_get_the_width(browser, project, visit):
    name = "warehouse_production_eu_west_orders_and_returns_daily_norway"
    project.write("fruit.csv", {"year": [2023, 2024] * 50, "fruit": [LONG_ANSWER + "good", LONG_ANSWER + "bad"] * 50})
    project.configure({**FRUIT, "name": name})
    project.cli("run", "--once")
    with browser.new_page(viewport={"width": 360, "height": 700}) as page:
        for address, selector in (("/", ".monitors .name"), (f"/feature?monitor={name}&feature=fruit", ".bins .name")):
            page.set_content(visit(project).get(address).text)
            label = page.locator(selector).first
            assert label.bounding_box()["width"] > 250 and label.inner_text().endswith(("norway", "bad"))
            assert label.evaluate("each => each.scrollWidth <= each.clientWidth")
            assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_a_printed_report_has_a_first_page_and_one_for_each_feature_that_drifted(browser, shop, tmp_path):
    shop.cli("report", "-o", tmp_path / "report.html")
    with browser.new_page() as page:
        page.goto((tmp_path / "report.html").as_uri())
        assert page.locator("details").count() == 0
        page.evaluate("document.querySelectorAll('.chapter').forEach(each => each.remove())")
        assert len(re.findall(rb"/Type /Page\b", page.pdf(format="A4"))) == 1 + 3
