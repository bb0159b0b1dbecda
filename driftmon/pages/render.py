"""Filling in templates, and the policy that keeps a page from loading or running anything."""

import re
from base64 import b64encode
from hashlib import sha256
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from driftmon import formatting
from driftmon.pages import wording
from driftmon.pages.charts.time_axis import Target
from driftmon.pages.links import Links, window_parameter

_STYLE = Path(__file__).with_name("style.css").read_text(encoding="utf-8")
_STYLE_DIGEST = b64encode(sha256(_STYLE.encode()).digest()).decode()
POLICY = f"default-src 'none'; style-src 'sha256-{_STYLE_DIGEST}'; img-src data:; form-action 'self'; base-uri 'none'"

# The letters of scripts that run from right to left, and the controls that turn text round.
_TURNS = (
    "\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\u200f\u202a-\u202e\u2066-\u2069\U00010800-\U00010fff\U0001e800-\U0001efff"
)
# A name in such a script ends where one of our words or signs begins.
_RIGHT_TO_LEFT = re.compile(rf"([{_TURNS}](?:[^A-Za-z<>≤≥=;:\[\]()`]*[{_TURNS}\d])?)")


def isolated(text: str) -> Markup:
    """Return text in which right-to-left names keep to themselves, so that "29 ≤ גיל < 38" keeps its order."""
    parts = enumerate(_RIGHT_TO_LEFT.split(text))
    return Markup().join(Markup("<bdi>{}</bdi>").format(part) if at % 2 else escape(part) for at, part in parts)


def prose(message: str) -> Markup:
    """Return one of driftmon's messages, with what it has between backticks as code."""
    parts = enumerate(map(isolated, message.split("`")))
    return Markup().join(Markup("<code>{}</code>").format(part) if at % 2 else part for at, part in parts)


def target(place: Target, href: str, title: str) -> Markup:
    """Return a link over a part of a chart. The keyboard passes over it, and gets there by Earlier, Later and the date.

    It is no template's macro, since a page has a thousand of them.
    """
    zones = [("fine", place.fine), *([("coarse", place.coarse)] if place.coarse else [])]
    boxes = "".join(f'<rect class="{look}" x="{x}%" width="{width}%" height="100%"/>' for look, (x, width) in zones)
    return Markup(f'<a href="{escape(href)}" tabindex="-1"><title>{escape(title)}</title>{boxes}</a>')


_templates = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.globals.update(style=Markup(_STYLE), policy=POLICY, home=None, health=None, wording=wording, target=target)
_templates.filters.update(
    ago=formatting.ago,
    clock=formatting.clock,
    counted=formatting.counted,
    duration=formatting.duration,
    percent=formatting.percent,
    nats=wording.nats,
    points=formatting.points,
    number=wording.number,
    times=wording.times,
    isolated=isolated,
    prose=prose,
    parameter=window_parameter,
)


def render(template: str, links: Links | None = None, **views: object) -> str:
    """Return a page as HTML."""
    return _templates.get_template(f"{template}.html").render(links=links or Links(), **views)
