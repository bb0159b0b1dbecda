"""Filling in templates, and the policy that keeps a page from loading or running anything."""

from base64 import b64encode
from hashlib import sha256
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from driftmon.formatting import clock, counted, percent
from driftmon.pages import wording
from driftmon.pages.links import Links

_STYLE = Path(__file__).with_name("style.css").read_text(encoding="utf-8")
_STYLE_DIGEST = b64encode(sha256(_STYLE.encode()).digest()).decode()
POLICY = f"default-src 'none'; style-src 'sha256-{_STYLE_DIGEST}'; img-src data:; form-action 'self'; base-uri 'none'"

_templates = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.globals.update(style=Markup(_STYLE), policy=POLICY, home="./", wording=wording)
_templates.filters.update(nats=wording.nats, percent=percent, counted=counted, clock=clock)


def render(template: str, links: Links | None = None, **views: object) -> str:
    return _templates.get_template(f"{template}.html").render(links=links or Links(), **views)
