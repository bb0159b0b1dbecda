"""The on-call guide shows what its commands really print, and the message that a receiver really gets."""

import re
import runpy
import shlex
import sys
from contextlib import chdir
from pathlib import Path

GUIDES = Path(__file__).parents[1] / "docs/guides"
TEXT = (GUIDES / "on-call.md").read_text(encoding="utf-8")


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", TEXT, re.DOTALL | re.MULTILINE)


def undated(text):
    return re.sub(r"\d{4}-\d\d-\d\d( \d\d:\d\d)?", "DATE", text).strip()


def test_the_guide_shows_real_output(project, sink, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["sample_data.py", "orders"])
    with chdir(project.folder):
        runpy.run_path(str(GUIDES / "sample_data.py"), run_name="__main__")
    project.write("driftmon.yaml", f"{blocks('yaml')[0]}receivers: [{{name: hook, webhook: '{sink.url}'}}]")
    project.cli("run", "--once")
    (message,) = sink.messages
    assert undated(blocks("text")[0]) == undated(f"{message['title']}\n\n{message['message']}")
    for block in blocks("console"):
        command, _, shown = block.partition("\n")
        printed = undated(project.cli(*shlex.split(command)[2:]).out)
        assert printed.startswith(undated(shown).removesuffix("\n…")), printed
    assert sink.statuses == ["firing", "resolved"]
