"""Who is told when an alert changes."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, SecretStr

from driftmon.config.locations import AppriseUrl, WebUrl
from driftmon.config.values import Many, Model, Name, secret

Severity = Literal["warning", "critical"]


def _header_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9!#$%&'*+.^_`|~-]+", name):
        raise ValueError("is not the name of an HTTP header.")
    return name


def _header_value(text: str, _: object) -> str:
    # A secret that was kept in a file often ends in a line break.
    if not re.fullmatch(r"[ -~]+", text.strip()):
        raise ValueError("must be one line of ASCII text, and not empty.")
    return text.strip()


HeaderValue = Annotated[SecretStr, secret(_header_value)]


class Receiver(Model):
    """A place to send alerts. It takes one of `webhook`, `alertmanager` and `apprise`."""

    name: Name = Field(description="Its name in `notify`, logs and metrics.")
    webhook: WebUrl | None = Field(default=None, description="A URL that is posted Alertmanager's version 4 payload.")
    alertmanager: Many[WebUrl] = Field(default=(), description="The URL of each member of an Alertmanager cluster.")
    apprise: Many[AppriseUrl] = Field(default=(), description="Apprise URLs, for Slack, mail, PagerDuty and the like.")
    headers: dict[Annotated[str, AfterValidator(_header_name)], HeaderValue] = Field(
        default={}, description="HTTP headers for `webhook` or `alertmanager`, such as `Authorization`."
    )
    min_severity: Severity = Field(default="warning", description="The lowest severity that it is told of.")
