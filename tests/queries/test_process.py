"""What the pages learn of the daemon's own health."""

from driftmon import queries
from driftmon.config import load
from driftmon.store import Store
from tests.notify.kit import deliver_once, drift, post
from tests.project import FRUIT


def test_messages_that_wait_are_listed_with_the_reason_until_they_arrive(project, sink):
    project.configure(FRUIT, receivers=[sink.receiver])
    config = load(project.config)
    process = queries.ProcessStatus()
    with Store(config.store.get_secret_value()) as store:
        post(store, config, drift("a"), drift("b"))
        sink.status = 403
        deliver_once(store, config, process.deliveries)
        (waiting,) = queries.undelivered(store, process)
        assert (waiting.receiver, waiting.pending, "403" in waiting.error) == ("hook", 2, True)
        sink.status = 200
        deliver_once(store, config, process.deliveries)
        assert queries.undelivered(store, process) == []
