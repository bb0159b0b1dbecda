"""The example in config/models."""

import shutil
from pathlib import Path

EXAMPLES = Path(__file__).parents[2] / "config"


def test_the_example_of_models_drifts_only_where_it_was_made_to(project):
    shutil.copytree(EXAMPLES / "models", project.folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("*.db*"))
    drifts = {(each["window_start"][:7], each["feature"]) for each in project.run() if each["status"] == "drift"}
    assert drifts == {("2024-04", name) for name in ("shelf", "sprouted", "climate", "climate_map")}
