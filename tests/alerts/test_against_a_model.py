"""Results, failures, kills and restarts in any order: the receiver hears what a plain model says that it should."""

import itertools
import tempfile
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from driftmon import queries
from driftmon.alerts.changes import AlertChanges
from driftmon.alerts.checks.drift import DRIFT
from driftmon.alerts.checks.failing import FAILING
from driftmon.config import load
from driftmon.deadline import Deadline
from driftmon.errors import Stopped
from driftmon.run import runner
from driftmon.store import Store, outbox
from tests.notify.kit import deliver_once, listener
from tests.project import AFTER, BEFORE, FRUIT, Project, answers

# A year's answers, by the severity that they deserve against the usual ones.
YEARS = {None: BEFORE, "warning": AFTER, "critical": {"apple": 5, "banana": 5, "cantaloupe": 90}}
SEVERITIES = st.sampled_from(list(YEARS))


class Model:
    """Knows nothing of baselines: a held alert must follow the years alone, whichever baseline is configured."""

    def __init__(self, after, resolve_after):
        self.after, self.resolve_after = after, resolve_after
        self.judged, self.unjudged, self.severity, self.failures = [], [], None, 0
        # For each message that waits, what fires once it has been taken in.
        self.waiting = []

    @property
    def firing(self):
        drift = {(DRIFT.alertname, self.severity)} if self.severity else set()
        return drift | ({(FAILING.alertname, "warning")} if self.failures >= 2 else set())

    def run(self, source_works):
        before, drifted = self.firing, {bool(self.severity)}
        self.failures = 0 if source_works else self.failures + 1
        while source_works and self.unjudged:
            self.judge(self.unjudged.pop(0))
            drifted.add(bool(self.severity))
        if self.firing != before or drifted == {True, False}:
            self.waiting.append(self.firing)

    def judge(self, year):
        self.judged.append(year)
        if year and (self.severity or all([None, *self.judged][-self.after :])):
            self.severity = year
        elif not any(self.judged[-self.resolve_after :]):
            self.severity = None


def killed_at(write):
    """Like a kill, this guard lets no write through from that one on."""
    writes = itertools.count()

    def guard(db):
        if next(writes) >= write:
            guard.struck = True
            raise Stopped("Killed.")

    guard.struck = False
    return guard


class Alerting(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.closing = ExitStack()
        # The model knows of one fault at a time.
        self.closing.enter_context(patch.object(AlertChanges, "tell_again"))
        self.project = Project(Path(self.closing.enter_context(tempfile.TemporaryDirectory())))
        self.receiver = self.closing.enter_context(listener(self.answer))
        self.years, self.source_works, self.status = {1900: BEFORE, 1901: BEFORE}, True, 200
        self.believed, self.heard, self.expected = set(), [], []

    def answer(self, call):
        if self.status != 503:
            for alert in call.body["alerts"]:
                change = self.believed.add if alert["status"] == "firing" else self.believed.discard
                change((alert["labels"]["alertname"], alert["labels"]["severity"]))
            self.heard.append(set(self.believed))
        return self.status

    @initialize(baseline=st.sampled_from(["first", "previous"]), after=st.integers(1, 3), back=st.integers(1, 3))
    def begin(self, baseline, after, back):
        alert = {"after": after, "resolve_after": back, "critical": 1}
        monitor = {**FRUIT, "baseline": baseline, "threshold": 0.1, "alert": alert}
        self.project.configure(monitor, receivers=[{"name": "hook", "webhook": self.receiver.url}])
        self.config, self.model = load(self.project.config), Model(after, back)
        self.store = Store(self.config.store.get_secret_value())
        self.closing.callback(lambda: self.store.close())
        self.run(years=[], source_works=True, kill=None)

    @rule(
        years=st.lists(SEVERITIES, max_size=3),
        source_works=st.sampled_from([True, True, False]),
        kill=st.none() | st.integers(0, 8),
    )
    def run(self, years, source_works, kill):
        self.model.unjudged += years
        self.years |= {max(self.years) + number: YEARS[year] for number, year in enumerate(years, 1)}
        path = self.project.write("fruit.csv", answers(self.years))
        if not source_works:
            path.unlink()
        guard = killed_at(1000 if kill is None else kill)
        runner.run_monitor(self.store.guarded(guard), self.config, self.config.monitors[0], Deadline())
        if not guard.struck:
            self.model.run(source_works)

    @rule(status=st.sampled_from([200, 200, 503]))
    def deliver(self, status):
        self.status = status
        deliver_once(self.store, self.config)
        if status != 503:
            self.expected += self.model.waiting
            self.model.waiting = []

    @rule()
    def be_killed_between_delivering_and_noting_it(self):
        self.status = 200
        deliver_once(self.store.guarded(killed_at(0)), self.config)
        self.expected += self.model.waiting[:1]

    @rule()
    def restart(self):
        self.store.close()
        self.store = Store(self.config.store.get_secret_value())

    @invariant()
    def the_store_and_the_receiver_agree_with_the_model(self):
        firing = {(alert.kind.alertname, alert.severity) for alert in queries.firing(self.store)}
        with self.store.read() as db:
            backlog = outbox.backlogs(db).get("hook", outbox.Backlog())
        assert (firing, backlog) == (self.model.firing, (len(self.model.waiting), 0))
        assert self.heard == self.expected

    def teardown(self):
        self.closing.close()


TestAlerting = Alerting.TestCase
TestAlerting.settings = settings(
    max_examples=20,
    stateful_step_count=30,
    derandomize=True,
    deadline=None,
    suppress_health_check=list(HealthCheck),
    # Shrinking takes minutes, and thirty steps can be read as they are.
    phases=[Phase.generate],
)
