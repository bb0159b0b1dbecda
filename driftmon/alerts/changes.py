"""Gathering a run's changes of alert state, to be stored and sent as one message."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from typing import Any

import sqlalchemy as sa

from driftmon.alerts.alert import Alert
from driftmon.config import Receiver
from driftmon.store.alerts import StoredAlert, alerts, save_alerts

_Key = tuple[str, str, str]


class AlertChanges:
    """One monitor's alerts. Nothing is stored until `commit`, so a run that fails leaves them as they were."""

    def __init__(
        self, db: sa.Connection, monitor: str, base_url: str, now: float, decode: Callable[[Mapping[str, Any]], Alert]
    ) -> None:
        self._decode = decode
        self.monitor, self.base_url, self.now = monitor, base_url, now
        self._stored = {(each.name, each.feature, each.segment): each for each in alerts.find(db, monitor=monitor)}
        self._alerts = {key: replace(each) for key, each in self._stored.items()}
        # Alerts that ended in this run, even if they also began in it.
        self._ended: dict[_Key, list[Alert]] = {}

    def find(self, name: str, feature: str = "", segment: str = "") -> StoredAlert:
        return self._alerts.setdefault((name, feature, segment), StoredAlert(self.monitor, name, feature, segment))

    def of_kind(self, name: str | None = None) -> list[StoredAlert]:
        return [alert for alert in self._alerts.values() if name in (None, alert.name)]

    def fire(self, alert: StoredAlert, notice: Alert) -> None:
        """While its labels stay the same, an alert's words are kept fresh without telling anyone."""
        if alert.notice and alert.notice["labels"] != notice.labels():
            severity = notice.severity
            same = alert.notice["labels"]["severity"] == severity
            self.resolve(alert, "it goes on under new labels" if same else f"it goes on as {severity}")
        alert.notice = (replace(notice, since=alert.notice["starts_at"]) if alert.notice else notice).encode()

    def resolve(self, alert: StoredAlert, reason: str) -> None:
        if alert.notice:
            ended = self._decode(alert.notice).resolved(reason, self.now)
            self._ended.setdefault((alert.name, alert.feature, alert.segment), []).append(ended)
        alert.notice = None

    def clear(self, alert: StoredAlert, reason: str) -> None:
        self.resolve(alert, reason)
        alert.state = None

    def commit(
        self, db: sa.Connection, receivers: tuple[Receiver, ...], told: Collection[str], enqueue: Callable[..., None]
    ) -> list[Alert]:
        """A receiver that is not among those `told` of earlier changes hears of all that fires."""
        changed = {
            key: alert
            for key, alert in self._alerts.items()
            if alert != self._stored.get(key, StoredAlert(self.monitor, *key))
        }
        news = [notice for key in {**changed, **self._ended} for notice in self._news(key)]
        # What fires comes first, since that is what a person must read.
        news.sort(key=lambda notice: (not notice.firing, not notice.critical))
        save_alerts(db, changed.values())
        enqueue(db, [each for each in receivers if each.name in told], self.monitor, news, self.now)
        if newcomers := [each for each in receivers if each.name not in told]:
            firing = [self._decode(alert.notice) for alert in self._alerts.values() if alert.notice]
            enqueue(db, newcomers, self.monitor, _latest([*news, *firing]), self.now)
        return news

    def _news(self, key: _Key) -> list[Alert]:
        """Receivers know an alert by its labels, so each set of labels is told of once, as it now stands."""
        told, standing = self._stored[key].notice if key in self._stored else None, self._alerts[key].notice
        ended = self._ended.get(key, [])
        firing = [self._decode(standing)] if standing and (ended or not told) else []
        return _latest([*ended, *firing])


def _latest(notices: list[Alert]) -> list[Alert]:
    return list({notice.identity: notice for notice in notices}.values())
