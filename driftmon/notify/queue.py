"""One route's waiting messages: sent at least once and in order, but for those that the receiver refuses.

A refusal may be of one message, of one recipient, or of a wrong key, and the answer does not say which. So a refused
message is neither dropped nor waited for. Later ones pass it, and it is tried again with whatever they left untold.
"""

import logging
import time
from collections.abc import Callable, Iterator, Sequence

from driftmon.alerts.stored import decode_alert, firing_alerts
from driftmon.notify.receivers import RefusedError
from driftmon.store import Store, outbox
from driftmon.store.outbox import StoredMessage
from driftmon.windows import DAY

log = logging.getLogger(__name__)

# A refused message that tells of nothing which still fires is given up at this age, if the receiver takes others.
GIVE_UP_SECONDS = DAY


class RouteQueue:
    """Sends a route's messages through `send`, which returns whether it called the receiver."""

    def __init__(self, store: Store, route: str, send: Callable[[StoredMessage], bool]) -> None:
        self._store = store
        self._route = route
        self._send = send
        # By message, why it was refused.
        self._refusals: dict[int, str] = {}
        # Delivered, but not yet removed: a full disk must not make a receiver hear the same thing again and again.
        self._arrived: set[int] = set()

    @property
    def refusal(self) -> str | None:
        """Why the oldest refused message that still waits was refused."""
        return next(iter(self._refusals.copy().values()), None)

    def deliver(self, is_stopped: Callable[[], bool], *, retry_refused: bool) -> None:
        """Send what waits, oldest first. Raise `DeliveryError` if the receiver is down or wrongly set."""
        passed: list[StoredMessage] = []
        for message in self._waiting():
            if is_stopped():
                return
            if passed and not retry_refused and message.id not in self._refusals:
                # It may replace what they tell of, so they get one more chance first.
                self.deliver(is_stopped, retry_refused=True)
                return
            if retry_refused or message.id not in self._refusals:
                self._try(message, [each for each in passed if each.id in self._refusals])
            if message.id in self._refusals:
                passed.append(message)
        self._refusals = {each.id: self._refusals[each.id] for each in passed if each.id in self._refusals}

    def _waiting(self) -> Iterator[StoredMessage]:
        after = 0
        while True:
            with self._store.read() as db:
                messages = outbox.waiting_after(db, self._route, after)
            if not messages:
                return
            yield from messages
            after = messages[-1].id

    def _try(self, message: StoredMessage, passed: Sequence[StoredMessage]) -> None:
        try:
            was_called = message.id in self._arrived or self._send(message)
        except RefusedError as refusal:
            self._refusals[message.id] = str(refusal)
            if refusal.reached.difference(message.reached):
                message.reached = sorted(refusal.reached)
                self._supersede(passed, message, receiver_works=True)
                with self._store.write() as db:
                    outbox.messages.save(db, [message])
        else:
            self._arrived.add(message.id)
            self._supersede(passed, message, receiver_works=was_called)
            self._remove(message)

    def _supersede(self, refused: Sequence[StoredMessage], later: StoredMessage, *, receiver_works: bool) -> None:
        """Take out of refused messages the alerts that a later one has told of, so that old news never follows new."""
        told = [alert["labels"] for alert in later.notices]
        for message in refused:
            message.notices = [alert for alert in message.notices if alert["labels"] not in told]
            if not message.notices:
                self._remove(message)
                continue
            if receiver_works and self._is_outdated(message):
                message.refusal = self._refusals.pop(message.id)
                log.error("Gave up a message about %s for %s. %s", message.monitor, self._route, message.refusal)
            with self._store.write() as db:
                outbox.messages.save(db, [message])

    def _is_outdated(self, message: StoredMessage) -> bool:
        if time.time() - message.created < GIVE_UP_SECONDS:
            return False
        with self._store.read() as db:
            firing = {alert.identity for alert in firing_alerts(db, monitor=message.monitor)}
        return firing.isdisjoint(decode_alert(alert).identity for alert in message.notices)

    def _remove(self, message: StoredMessage) -> None:
        with self._store.write() as db:
            outbox.remove(db, message)
        self._arrived.discard(message.id)
        self._refusals.pop(message.id, None)
