"""A configuration is swapped whole, once its file has settled, or not at all."""

import pytest

from driftmon.daemon.reloading import LiveConfig
from driftmon.errors import DriftmonError
from tests.project import FRUIT

OTHER = {**FRUIT, "name": "other"}


@pytest.fixture
def live(project):
    project.configure(FRUIT)
    return LiveConfig(project.config)


def names(live):
    return [monitor.name for monitor in live.monitors]


def test_a_changed_file_is_loaded_once_it_has_stopped_changing(project, live):
    assert not live.reload_if_due()
    project.configure(OTHER)
    assert not live.reload_if_due()
    project.configure(OTHER, FRUIT)
    assert [live.reload_if_due() for _ in range(3)] == [False, True, False]
    assert names(live) == ["other", "fruit"]


def test_asking_reloads_at_once(project, live):
    project.configure(OTHER)
    live.ask_for_reload()
    assert [live.reload_if_due() for _ in range(3)] == [True, False, False]


@pytest.mark.parametrize(
    ("spoil", "said"),
    [
        (lambda project: project.configure(OTHER, {**FRUIT, "treshold": 1}), "threshold"),
        (lambda project: project.configure(OTHER, store="sqlite:///other.db"), "`store` cannot change"),
        (lambda project: project.configure(OTHER, listen="127.0.0.1:1"), "`listen` cannot change"),
        (lambda project: project.config.unlink(), "driftmon.yaml"),
    ],
)
def test_a_bad_file_changes_nothing_and_is_reported_once(project, live, caplog, spoil, said):
    spoil(project)
    assert not any(live.reload_if_due() for _ in range(4))
    assert (names(live), bool(live.error)) == (["fruit"], True)
    assert caplog.text.count("was not reloaded") == 1
    assert said in caplog.messages[1]
    project.configure(OTHER)
    assert any(live.reload_if_due() for _ in range(2))
    assert (names(live), live.error) == (["other"], None)


def test_a_daemon_can_be_kept_to_some_monitors_which_must_exist(project):
    project.configure(FRUIT, OTHER)
    assert names(LiveConfig(project.config, ["other"])) == ["other"]
    with pytest.raises(DriftmonError, match="other"):
        LiveConfig(project.config, ["otter"])
