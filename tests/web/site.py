"""A project's pages without a socket, and what a reader finds on them."""

from contextlib import contextmanager
from html.parser import HTMLParser

import numpy as np
import pandas as pd

from driftmon.config import load
from driftmon.store import Store
from driftmon.web import create_app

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
        self.elements, self._pieces = [], []
        self.feed(html)
        self.text = " ".join("".join(self._pieces).split())

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))

    def handle_data(self, data):
        if self.lasttag != "style":
            self._pieces.append(data)

    def values(self, attribute, tag=None):
        return [found[attribute] for name, found in self.elements if attribute in found and tag in (None, name)]


def read(client, address, status=200):
    response = client.get(address, headers={"Accept": "text/html"})
    assert response.status_code == status, f"{address}: {response.text[-400:]}"
    return Reading(response.text)
