"""The page /metrics, from the store, so that it is right after a restart and on every replica."""

import logging
import math
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from prometheus_client import Metric, ProcessCollector, generate_latest

from driftmon import queries
from driftmon.alerts.alert import AlertKind
from driftmon.alerts.checks import KINDS
from driftmon.alerts.checks.failing import FAILING
from driftmon.config import Config
from driftmon.daemon.series import CurrentResults, Series, alert_series, held_scores, limit_series, read_current
from driftmon.errors import StoreError
from driftmon.notify.receivers import routes_of
from driftmon.queries import ProcessStatus
from driftmon.store import Store, catalog, outbox
from driftmon.store.catalog import Health

log = logging.getLogger(__name__)

# A scrape waits this long for a fresh reading of the store, and then makes do with the last, if that is recent.
PATIENCE_SECONDS = 0.15
RECENT_SECONDS = 90
# Prometheus gives up on a scrape after ten seconds.
_LONGEST_WAIT_SECONDS = 8

HELP = {
    "driftmon_kl_divergence_nats": "KL(current || baseline) in the newest window that may alert.",
    "driftmon_score_nats": "The value of the feature's measure, which is held against its threshold.",
    "driftmon_threshold_nats": "The score above which the result is drift.",
    "driftmon_drift": "1 if the result is drift.",
    "driftmon_alert_firing": "1 while the drift alert fires.",
    "driftmon_alert_score_nats": "The score of a firing alert, against the baseline that it holds.",
    "driftmon_rows": "Rows in the window.",
    "driftmon_missing_ratio": "The share of the window's values that are missing.",
    "driftmon_bin_ratio": "A bin's share of all rows, on the current or the baseline side.",
    "driftmon_bin_position": "A bin's place among its feature's, from 1.",
    "driftmon_alert_info": "1 for each of the most urgent alerts, with its summary, cause and link as labels.",
    **dict(kind.gauge for kind in KINDS if kind.gauge),
    "driftmon_window_end_timestamp_seconds": "The end of the window that the scores are from.",
    "driftmon_window_rows": "Rows in the newest closed window.",
    "driftmon_expected_rows": "The rows that were forecast for the newest closed window.",
    "driftmon_last_success_timestamp_seconds": "When a run last succeeded.",
    "driftmon_run_duration_seconds": "How long the last run took.",
    "driftmon_runs_total": "Runs, over the life of the store.",
    "driftmon_run_failures_total": "Failed runs, over the life of the store.",
    "driftmon_notifications_total": "Messages that this process delivered.",
    "driftmon_notification_failures_total": "Tries at delivery that failed in this process.",
    "driftmon_notifications_pending": "Messages that wait in the outbox.",
    "driftmon_notifications_set_aside": "Messages that were refused for good.",
    "driftmon_config_last_reload_successful": "0 if the last reload was refused.",
    "driftmon_series_omitted": "Series left out beyond max_series.",
    "driftmon_leader": "1 if this process holds the store's lock.",
    "driftmon_store_up": "0 if the store could not be read for this scrape.",
    "driftmon_store_errors_total": "Reads and writes of the store that failed in this process.",
    "driftmon_clock_jumps_total": "Jumps of the clock that this process noticed.",
}


class Metrics:
    """Renders /metrics. A scrape never waits long for the store, whose reading competes with a backfill."""

    def __init__(self, store: Store, config: Callable[[], Config], status: Callable[[], ProcessStatus]) -> None:
        self._store = store
        self._config = config
        self._status = status
        self._process = ProcessCollector(registry=None)
        self._turn = threading.Lock()
        self._reader: threading.Thread | None = None
        # The last reading of the store, which is empty if it failed.
        self._reading = b""
        self._read_at = -math.inf
        # By monitor: its current results, and the version of its history that they are of.
        self._current: dict[str, tuple[object, CurrentResults]] = {}
        self._features: tuple[object, bytes, int] = (None, b"", 0)

    def render(self) -> bytes:
        """Return the page, in Prometheus's text format."""
        self.refresh().join(PATIENCE_SECONDS if self._is_recent() else _LONGEST_WAIT_SECONDS)
        reading = self._reading if self._is_recent() else b""
        return reading + _text(self._own_series(self._config(), bool(reading))) + generate_latest(self._process)

    def refresh(self) -> threading.Thread:
        """Begin a reading of the store, unless one is under way, and return its thread."""
        with self._turn:
            if not (self._reader and self._reader.is_alive()):
                self._reader = threading.Thread(target=self._read, name="metrics", daemon=True)
                self._reader.start()
            return self._reader

    def _is_recent(self) -> bool:
        return time.monotonic() - self._read_at < RECENT_SECONDS

    def _own_series(self, config: Config, store_up: bool) -> Iterator[Series]:
        status = self._status()
        yield Series("driftmon_leader", {}, status.leader)
        yield Series("driftmon_config_last_reload_successful", {}, status.reload_error is None)
        yield Series("driftmon_clock_jumps_total", {}, status.clock_jumps)
        yield Series("driftmon_store_up", {}, store_up)
        yield Series("driftmon_store_errors_total", {}, self._store.failures["read"] + self._store.failures["write"])
        for name in (receiver.name for receiver in config.receivers):
            yield Series("driftmon_notifications_total", {"receiver": name}, status.deliveries.delivered[name])
            yield Series("driftmon_notification_failures_total", {"receiver": name}, status.deliveries.failed[name])

    def _read(self) -> None:
        try:
            self._reading = self._from_store(self._config())
        except Exception as error:
            if self._reading or not self._is_recent():
                unforeseen = None if isinstance(error, StoreError) else error
                log.error("The metrics leave out what the store holds. %s", error, exc_info=unforeseen)
            self._reading = b""
        self._read_at = time.monotonic()

    def _from_store(self, config: Config) -> bytes:
        every = queries.health(self._store)
        healths = {monitor.name: every[monitor.name] for monitor in config.monitors if monitor.name in every}
        firing = [alert for alert in queries.firing(self._store) if alert.monitor in healths]
        current = self._current_results(healths.values())
        firing_kinds = {(alert.monitor, alert.kind) for alert in firing}
        firing_kinds |= {(name, FAILING) for name, failures in self._status().failures.items() if failures.runs > 1}
        fixed = [
            *_of_monitors(healths.values(), current, firing_kinds),
            *alert_series(firing),
            *self._of_receivers(config),
        ]
        others = 1 + len([*self._own_series(config, True), *self._process.collect()])
        wanted = (config.max_series - len(fixed) - others, list(current.values()), held_scores(firing))
        if wanted != self._features[0]:
            series, omitted = limit_series(*wanted)
            self._features = (wanted, _text(series), omitted)
        _, features, omitted = self._features
        return features + _text([*fixed, Series("driftmon_series_omitted", {}, omitted)])

    def _current_results(self, healths: Iterable[Health]) -> dict[str, CurrentResults]:
        """Return each monitor's current results, reading only those that may have changed."""
        with self._store.read() as db:
            # A monitor that was forgotten counts its judgements from 0 again.
            created = {history.monitor: history.created for history in catalog.histories.find(db, shown=True)}
        found: dict[str, tuple[object, CurrentResults]] = {}
        for health in healths:
            version = (created.get(health.name), health.judgements)
            known_version, results = self._current.get(health.name, (None, None))
            if results is None or version != known_version:
                results = read_current(self._store, health.name, results)
            found[health.name] = (version, results)
        self._current = found
        return {name: results for name, (_, results) in found.items()}

    def _of_receivers(self, config: Config) -> Iterator[Series]:
        with self._store.read() as db:
            backlogs = outbox.backlogs(db)
        for receiver in config.receivers:
            own = [backlogs.get(route.name, outbox.Backlog()) for route in routes_of(receiver)]
            labels = {"receiver": receiver.name}
            yield Series("driftmon_notifications_pending", labels, sum(each.pending for each in own))
            yield Series("driftmon_notifications_set_aside", labels, sum(each.set_aside for each in own))


def _of_monitors(
    healths: Iterable[Health], current: dict[str, CurrentResults], firing_kinds: set[tuple[str, AlertKind]]
) -> Iterator[Series]:
    for health in healths:
        window = next((result.window for result in current[health.name].results), None)
        volume = current[health.name].volume
        values = {
            **{kind.gauge[0]: (health.name, kind) in firing_kinds for kind in KINDS if kind.gauge},
            "driftmon_window_end_timestamp_seconds": window.end if window else None,
            "driftmon_window_rows": volume.rows if volume else None,
            "driftmon_expected_rows": volume.expected_rows if volume else None,
            "driftmon_last_success_timestamp_seconds": health.last_success,
            "driftmon_run_duration_seconds": health.seconds,
            "driftmon_runs_total": health.runs,
            "driftmon_run_failures_total": health.failures,
        }
        yield from (
            Series(name, {"monitor": health.name}, value) for name, value in values.items() if value is not None
        )


@dataclass
class _Families:
    families: Iterable[Metric]

    def collect(self) -> Iterable[Metric]:
        return self.families


def _text(every: Iterable[Series]) -> bytes:
    families: dict[str, Metric] = {}
    for name, labels, value in every:
        if name not in families:
            kind = "counter" if name.endswith("_total") else "gauge"
            families[name] = Metric(name.removesuffix("_total"), HELP[name], kind)
        families[name].add_sample(name, labels, value)
    return generate_latest(_Families(families.values()))
