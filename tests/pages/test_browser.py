import pytest
from playwright.sync_api import sync_playwright

from driftmon.web import Server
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
            for _ in range(30):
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
