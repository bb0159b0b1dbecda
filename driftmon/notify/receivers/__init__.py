"""Receivers: a module for each kind, named as its key in the configuration, with a function `send`.

A kind that can find fault with a URL beforehand also has `prepare`.
A module is imported only when it is needed, since HTTP libraries are slow to load.
"""

import logging
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from types import ModuleType

from pydantic import SecretStr

from driftmon.alerts.alert import Alert
from driftmon.config import Receiver
from driftmon.errors import DriftmonError
from driftmon.notify.message import Message

KINDS = ("webhook", "alertmanager", "apprise")

# These libraries write whole URLs, tokens included, into their log records, and not only when debugging.
for _library in ("apprise", "urllib3", "requests_oauthlib", "oauthlib"):
    logging.getLogger(_library).propagate = False
    logging.getLogger(_library).addHandler(logging.NullHandler())


class DeliveryError(DriftmonError):
    """A message did not arrive, and may on another try. The text quotes neither the URL nor the reply."""


class RefusedError(DeliveryError):
    """The receiver is up, but did not take this message, or not for every recipient. It may take others."""

    def __init__(self, sentence: str, reached: Collection[str] = ()) -> None:
        super().__init__(sentence)
        # Digests of the recipients that have the message.
        self.reached = set(reached)


@dataclass(frozen=True)
class Route:
    """One of a receiver's URLs. Each has a queue of its own, so that one which is down holds up no other."""

    receiver: Receiver
    kind: str
    url: SecretStr
    # The receiver's name and, from its second URL on, the URL's number.
    name: str

    def wants(self, alert: Alert) -> bool:
        """Return whether an alert is severe enough for this receiver."""
        return alert.critical or self.receiver.min_severity == "warning"

    def prepare(self) -> None:
        """Load what sending needs, and send nothing. Raise `DeliveryError` if the URL can never work."""
        with self._module() as module:
            if hasattr(module, "prepare"):
                module.prepare(self)

    def send(self, message: Message) -> bool:
        """Send a message, or raise `DeliveryError`. Return False if it held nothing for such a receiver."""
        with self._module() as module:
            return bool(module.send(self, message))

    @contextmanager
    def _module(self) -> Iterator[ModuleType]:
        try:
            yield import_module(f"{__name__}.{self.kind}")
        except DriftmonError:
            raise
        except Exception as error:
            # A library's own words can quote the URL or a header.
            raise DeliveryError(f"Sending failed with {type(error).__name__}. Check its URL and headers.") from None


def routes_of(receiver: Receiver) -> list[Route]:
    """Return a route for each of a receiver's URLs."""
    kind = next(kind for kind in KINDS if getattr(receiver, kind))
    urls = getattr(receiver, kind)
    return [
        Route(receiver, kind, url, receiver.name if number == 1 else f"{receiver.name} (URL {number})")
        for number, url in enumerate(urls if isinstance(urls, tuple) else [urls], 1)
    ]
