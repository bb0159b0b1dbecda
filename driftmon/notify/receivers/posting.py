"""Posting alerts as JSON, and telling what the reply means."""

from collections.abc import Callable, Mapping, Sequence
from http import HTTPStatus
from typing import Any

import requests

from driftmon.alerts.alert import Alert
from driftmon.notify.receivers import DeliveryError, RefusedError, Route
from driftmon.windows import to_iso

CONNECT_SECONDS = 5.0
REPLY_SECONDS = 20.0

# These answers may find fault with one message. Any other is about the receiver or its settings.
_REFUSALS = (HTTPStatus.BAD_REQUEST, HTTPStatus.REQUEST_ENTITY_TOO_LARGE, HTTPStatus.UNPROCESSABLE_ENTITY)


def as_alert(alert: Alert, ends_if_firing: str) -> dict[str, Any]:
    """Return the fields that Alertmanager's API and its webhook have in common."""
    return {
        "labels": alert.labels(),
        "annotations": alert.annotations(),
        "startsAt": to_iso(alert.since),
        "endsAt": ends_if_firing if alert.ended is None else to_iso(alert.ended),
        "generatorURL": alert.link,
    }


def post(route: Route, url: str, alerts: Sequence[Alert], render: Callable[[Sequence[Alert]], Any]) -> None:
    """Post alerts as `render` shapes them. A message that is too large for the receiver goes in halves."""
    headers = {name: value.get_secret_value().strip() for name, value in route.receiver.headers.items()}
    status = status_of_post(url, headers, render(alerts))
    if status == HTTPStatus.REQUEST_ENTITY_TOO_LARGE and (half := len(alerts) // 2):
        post(route, url, alerts[:half], render)
        post(route, url, alerts[half:], render)
    else:
        raise_for_status(status)


def raise_for_status(status: int) -> None:
    """Raise the `DeliveryError` that an HTTP status calls for, if any."""
    if status in _REFUSALS:
        raise RefusedError(_explain(status))
    if not 200 <= status < 300:
        raise DeliveryError(_explain(status))


def _explain(status: int) -> str:
    if 300 <= status < 400:
        return f"It answered {status}, a redirect, which is not followed. Give it the final URL."
    if status in (401, 403, 407):
        return f"It answered {status}. Check its token or password."
    if status in (404, 405, 410):
        return f"It answered {status}. Check its URL."
    return f"It answered {status}. Its own log may say why."


def status_of_post(url: str, headers: Mapping[str, str], payload: Any) -> int:
    """Post JSON, and return the answer's status."""
    authorized = any(name.lower() == "authorization" for name in headers)
    try:
        with requests.post(
            url,
            json=payload,
            headers={"User-Agent": "driftmon", **headers},
            # Without an `auth` of our own, an entry in ~/.netrc would replace the header.
            auth=(lambda request: request) if authorized else None,
            timeout=(CONNECT_SECONDS, REPLY_SECONDS),
            # Following one turns the POST into an empty GET that succeeds, and shows the headers to another host.
            allow_redirects=False,
            # The body, which may have no end, is never read.
            stream=True,
            hooks={"response": lambda reply, **_: reply.close()},
        ) as reply:
            return reply.status_code
    except requests.Timeout:
        raise DeliveryError("It did not answer in time. Check that it is up and not overloaded.") from None
    except requests.exceptions.SSLError:
        raise DeliveryError(
            "TLS failed. Check its certificate, or name your authority in REQUESTS_CA_BUNDLE."
        ) from None
    except requests.ConnectionError as error:
        raise DeliveryError(f"{_root_cause(error)}. Check that it is up, and its URL.") from None


def _root_cause(error: BaseException) -> str:
    while deeper := error.__cause__ or error.__context__:
        error = deeper
    if isinstance(error, OSError):
        return f"It cannot be reached ({error.strerror or 'the connection was dropped'})"
    return "Its answer is not HTTP"
