"""Gathering what a run changes in one monitor's alerts, so that it is stored and told as one."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from driftmon.alerts.alert import Alert, AlertKind, monitor_link
from driftmon.config import Monitor
from driftmon.results import ALL_ROWS_LABEL
from driftmon.store.alerts import CheckRecord, StoredAlert


class AlertKey(NamedTuple):
    """Names one of a monitor's alerts, whatever its severity and the user's labels."""

    kind: AlertKind
    feature: str = ""
    segment: str = ALL_ROWS_LABEL

    @classmethod
    def of(cls, alert: Alert) -> "AlertKey":
        """Return an alert's key."""
        return cls(alert.kind, alert.feature, alert.segment)


class AlertChanges:
    """One monitor's alerts as a run's checks change them. It does no I/O, so a run that fails changes none."""

    def __init__(
        self, monitor: str, stored: Iterable[StoredAlert], kinds: Sequence[AlertKind], base_url: str, now: float
    ) -> None:
        self.monitor = monitor
        self.base_url = base_url
        self.now = now
        by_name = {kind.alertname: kind for kind in kinds}
        self._before = {AlertKey(by_name[row.name], row.feature, row.segment or ALL_ROWS_LABEL): row for row in stored}
        self._rows = dict(self._before)
        # What receivers are to hear. They know an alert by its labels, so each set of labels is told once.
        self._news: dict[tuple[tuple[str, str], ...], Alert] = {}
        self.records: list[CheckRecord] = []

    def known(self, kind: AlertKind | None = None) -> list[AlertKey]:
        """Return the alerts, of one kind or of all, that fire or have something to remember."""
        return [key for key in self._rows if kind in (None, key.kind)]

    def firing(self, key: AlertKey) -> Alert | None:
        """Return this alert, if it fires."""
        encoded = self._row(key).notice
        return Alert.decode(key.kind, encoded) if encoded else None

    def memory(self, key: AlertKey) -> Mapping[str, Any]:
        """Return what a check last asked to remember under this key."""
        return self._row(key).state or {}

    def remember(self, key: AlertKey, memory: dict[str, Any] | None) -> None:
        """Keep something for the next run, as JSON; with None, forget it."""
        if memory or key in self._rows:
            self._rows[key] = replace(self._row(key), state=memory)

    def keep(self, record: CheckRecord) -> None:
        """Have something else that a check worked out stored with the alerts."""
        self.records.append(record)

    def were_interrupted(self, kind: AlertKind) -> bool:
        """Return whether an alert remembers a fault but does not fire, as after its monitor was removed for a time."""
        return any(row.state and not row.notice for key, row in self._rows.items() if key.kind == kind)

    def about_monitor(self, kind: AlertKind, monitor: Monitor, summary: str, **fields: Any) -> Alert:
        """Return a new alert that concerns no one feature, with the monitor's labels and a link to its page."""
        link = monitor_link(self.base_url, monitor.name)
        return Alert(kind, monitor.name, summary, self.now, link, extra_labels=monitor.alert.labels, **fields)

    def fire(self, alert: Alert) -> None:
        """Start an alert. If it fires already with the same labels, refresh its words and tell nobody."""
        key = AlertKey.of(alert)
        standing = self.firing(key)
        if standing and standing.identity == alert.identity:
            alert = replace(alert, since=standing.since)
            if news := self._news.get(alert.identity):
                is_told_again = news.since != standing.since
                self._news[alert.identity] = (
                    replace(alert, summary=news.summary, since=news.since) if is_told_again else alert
                )
        else:
            if standing:
                how = "under new labels" if standing.severity == alert.severity else f"as {alert.severity}"
                self.resolve(key, f"it goes on {how}")
            self._news[alert.identity] = alert
        self._rows[key] = replace(self._row(key), notice=alert.encode())

    def tell_again(self, key: AlertKey, summary: str) -> None:
        """Tell receivers of a further fault under an alert that fires. Its new start shows that it is no repeat."""
        if standing := self.firing(key):
            self._news[standing.identity] = replace(standing, summary=summary, since=self.now)

    def resolve(self, key: AlertKey, reason: str) -> None:
        """End an alert, if it fires."""
        if standing := self.firing(key):
            self._news[standing.identity] = standing.resolved(reason, self.now)
            self._rows[key] = replace(self._rows[key], notice=None)

    def clear(self, key: AlertKey, reason: str) -> None:
        """End an alert, and forget what was remembered of it."""
        self.resolve(key, reason)
        self.remember(key, None)

    def changed_rows(self) -> list[StoredAlert]:
        """Return the rows that the store must take."""
        return [row for key, row in self._rows.items() if row != self._before.get(key)]

    def news(self) -> list[Alert]:
        """Return the alerts that began or ended. Those that fire come first, since a person must read them."""
        return sorted(self._news.values(), key=lambda alert: (not alert.firing, not alert.critical))

    def all_firing(self) -> list[Alert]:
        """Return every alert that fires now."""
        return [alert for key in self._rows if (alert := self.firing(key))]

    def fired_before(self) -> list[Alert]:
        """Return every alert that fired before these changes."""
        return [Alert.decode(key.kind, row.notice) for key, row in self._before.items() if row.notice]

    def _row(self, key: AlertKey) -> StoredAlert:
        is_whole_monitor = not key.feature and key.segment == ALL_ROWS_LABEL
        blank = StoredAlert(self.monitor, key.kind.alertname, key.feature, "" if is_whole_monitor else key.segment)
        return self._rows.get(key, blank)
