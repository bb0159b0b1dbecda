"""docs/commands.md says what the command does."""

import re
from pathlib import Path

import pytest
import typer

from driftmon.cli.app import app
from tests.project import AFTER, BEFORE, FRUIT, answers

MANUAL = (Path(__file__).parents[2] / "docs" / "commands.md").read_text("utf-8")
SECTIONS = dict(re.findall(r"^## (.+)\n((?:(?!## ).*\n)*)", MANUAL, re.MULTILINE))
COMMANDS = typer.main.get_command(app).commands


def first_column(section):
    return re.findall(r"`([-\w]+)", " ".join(re.findall(r"^\| (.*?) \|", section, re.MULTILINE)))


def test_every_command_has_a_section_in_the_order_of_the_help():
    assert [title for title in SECTIONS if title.islower()] == list(COMMANDS)


@pytest.mark.parametrize("name", COMMANDS)
def test_a_section_lists_exactly_its_commands_options(name):
    options = {option for parameter in COMMANDS[name].params for option in parameter.opts if option.startswith("-")}
    assert set(first_column(SECTIONS[name])) == options - {"-c", "--config"}


def test_the_fields_and_the_explanation_are_the_real_ones(project):
    project.write("fruit.csv", answers({2023: BEFORE, 2024: AFTER}))
    project.configure(FRUIT)
    (result,) = project.run()
    assert first_column(SECTIONS["JSON and CSV"]) == list(result)
    example = re.search(r"\$ driftmon explain fruit fruit\n(.*?)```", MANUAL, re.DOTALL)[1]
    undated = [re.sub(r"firing since .*", "", text) for text in (example, project.cli("explain", "fruit", "fruit").out)]
    assert undated[0] == undated[1]


def test_the_python_example_runs():
    found = {}
    exec(re.search(r"```python\n(.*?)```", MANUAL, re.DOTALL)[1], found)
    assert found["results"].drift
