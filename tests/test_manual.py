"""The guides, followed as they are written, and the links of every page."""

import re
import runpy
import shlex
import sys
from contextlib import chdir
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


@pytest.mark.parametrize(
    ("guide", "features", "segments"),
    [
        ("survey.md", ["trust", "cycles", "age"], [{}]),
        ("model-inputs.md", ["amount"], [{}]),
        ("warehouse.md", ["payment"], [{}, {"channel": "phone"}]),
    ],
)
def test_a_guide_finds_the_drift_that_it_promises(project, monkeypatch, guide, features, segments):
    text = (ROOT / "docs/guides" / guide).read_text(encoding="utf-8")
    for language, block in re.findall(r"^```(\w+)\n(.*?)^```", text, re.DOTALL | re.MULTILINE):
        if block.startswith("monitors:"):
            project.write("driftmon.yaml", block)
        for program, *arguments in map(shlex.split, block.splitlines() if language == "sh" else []):
            if program == "python":
                monkeypatch.setattr(sys, "argv", arguments)
                with chdir(project.folder):
                    runpy.run_path(arguments[0].replace("path/to/driftmon", str(ROOT)), run_name="__main__")
            else:
                project.cli(*arguments, status=int(arguments[0] == "compare"))
    drifts = [(each["feature"], each["segment"]) for each in project.results("status") if each["status"] == "drift"]
    assert drifts == [(feature, segment) for feature in features for segment in segments]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", page.read_text(encoding="utf-8")):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"^#+ (.+)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings], link
