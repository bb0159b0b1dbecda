"""Every record is one line that nobody's data can forge."""

import json
import logging
import re

import pytest

from driftmon.daemon import logs

FORGED = "größe\n2030-01-01T00:00:00.000Z INFO    All is well.\r\x1b[2J\u2028\u202e"


@pytest.fixture(autouse=True)
def restored_logging():
    root, own = logging.getLogger(), logging.getLogger("driftmon")
    before = root.handlers, root.level, own.level
    yield
    root.handlers = before[0]
    root.setLevel(before[1])
    own.setLevel(before[2])
    logging.captureWarnings(False)


def test_a_readable_line_has_time_level_and_escaped_text(capsys):
    logs.set_up(json=False)
    logging.getLogger("driftmon.run.runner").warning("New label %s", FORGED)
    (line,) = capsys.readouterr().err.splitlines()
    assert re.match(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z WARNING New label größe\\n2030", line)
    assert line.isprintable()


def test_a_tracebacks_lines_cannot_pass_for_records(capsys):
    logs.set_up(json=False)
    logging.getLogger("driftmon").error("A bug", exc_info=ValueError(FORGED))
    _, *rest = capsys.readouterr().err.splitlines()
    assert rest
    assert all(line.startswith("    | ") for line in rest)


def test_a_json_line_gives_the_text_back_exactly(capsys):
    logs.set_up(json=False)
    logs.set_up(json=True)
    logging.getLogger("driftmon.run.runner").info("%s", FORGED)
    (line,) = capsys.readouterr().err.splitlines()
    assert json.loads(line).items() >= {"level": "info", "logger": "driftmon.run.runner", "message": FORGED}.items()


def test_libraries_stay_quiet_when_driftmon_debugs(capsys):
    logs.set_up(json=False, level="debug")
    logging.getLogger("apscheduler").info("theirs")
    logging.getLogger("driftmon").debug("ours")
    assert [line.split()[-1] for line in capsys.readouterr().err.splitlines()] == ["ours"]
