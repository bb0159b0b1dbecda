"""A project's pages without a socket, and what a reader finds on them."""

import re
from contextlib import ExitStack, contextmanager
from html import unescape
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest

from driftmon.config import load
from driftmon.store import Store
from driftmon.web import create_app
from tests.project import Project

MARKUP = "</title></svg><img src=x onerror=\"alert('&1')\">"
SHOP = {
    "name": "shop",
    "source": {"path": "shop.parquet"},
    "time": "day",
    "window": "day",
    "baseline": {"first": 3},
    "segment_by": ["region"],
    "features": [
        "price",
        "payment",
        {"name": "extras", "split": ";"},
        {"name": "spot", "columns": ["x", "y"], "smoothing": "kernel"},
    ],
}


def shop_rows(days=12, rows=600):
    """On the last two days, prices double in the north, a way to pay appears, and x and y swap their relation."""
    random, count = np.random.default_rng(7), days * rows
    day = pd.date_range("2024-03-01", periods=days).repeat(rows)
    late, region = day >= day[-1] - pd.Timedelta(days=1), random.choice(["north", MARKUP], count)
    x = random.normal(size=count)
    return {
        "day": day,
        "region": region,
        "price": random.normal(50, 10, count) * np.where(late & (region == "north"), 2, 1),
        "payment": np.where(late & (random.random(count) < 0.4), MARKUP, random.choice(["card", "cash"], count)),
        "extras": random.choice(["bag", "bag;wrap", "wrap"], count),
        "x": x,
        "y": np.where(late, -x, x) + random.normal(0, 0.5, count),
    }


@contextmanager
def application(project, ready=lambda: True):
    config = load(project.config)
    with Store(config.store.get_secret_value()) as store:
        yield create_app(store, lambda: config, lambda: b"driftmon_leader 1\n", ready)


class Reading(HTMLParser):
    """A page's text, without its stylesheet, and each of its elements with their attributes."""

    def __init__(self, html):
        super().__init__()
        self.html = html
        self.elements, self._pieces = [], []
        self.feed(html)
        self.text = " ".join("".join(self._pieces).split())

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))

    def handle_data(self, data):
        if self.lasttag != "style":
            self._pieces.append(data)

    def link(self, text):
        """The address of the first link with this text, or None."""
        found = re.search(rf'<a [^>]*?href="([^"]*)"[^>]*>{re.escape(text)}</a>', self.html)
        return found and unescape(found[1])

    @property
    def targets(self):
        """The address and the tooltip of each place to click on a chart."""
        found = re.findall(r'<a href="([^"]*)" tabindex="-1"><title>(.*?)</title>', self.html)
        return [(unescape(address), unescape(title)) for address, title in found]

    def values(self, attribute, tag=None):
        return [found[attribute] for name, found in self.elements if attribute in found and tag in (None, name)]


def read(client, address, status=200):
    response = client.get(address, headers={"Accept": "text/html"})
    assert response.status_code == status, f"{address}: {response.text[-400:]}"
    return Reading(response.text)


@pytest.fixture(scope="session")
def shop(tmp_path_factory):
    """A project that has run. Tests share it, so none may change it."""
    project = Project(tmp_path_factory.mktemp("shop"))
    project.write("shop.parquet", shop_rows())
    project.configure(SHOP)
    project.cli("run", "--once")
    return project


@pytest.fixture
def visit():
    """Gives a client of a project's pages."""
    with ExitStack() as stack:
        yield lambda project, **options: stack.enter_context(application(project, **options)).test_client()
