"""The generated schema and reference, held against the models and the examples."""

import re
from pathlib import Path

import pytest
import yaml
from jsonschema import Draft202012Validator

from driftmon.config import load
from driftmon.config.reference import generated_files, json_schema

ROOT = Path(__file__).parents[2]


def examples():
    for path in sorted((ROOT / "config").rglob("*.yaml")):
        yield pytest.param(path.read_text(encoding="utf-8"), id=path.relative_to(ROOT).as_posix())
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]:
        blocks = re.findall(r"^```yaml\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)
        yield from (
            pytest.param(block, id=page.name) for block in blocks if re.search("^monitors:", block, re.MULTILINE)
        )


@pytest.fixture(scope="module")
def validator():
    Draft202012Validator.check_schema(json_schema())
    return Draft202012Validator(json_schema())


def as_editors_read(text):
    class Loader(yaml.SafeLoader):
        """YAML 1.2 has no dates."""

    Loader.add_constructor("tag:yaml.org,2002:timestamp", Loader.construct_scalar)
    return yaml.load(text, Loader)


def test_the_generated_files_are_up_to_date():
    for path, text in generated_files(ROOT / "docs").items():
        assert path.read_text(encoding="utf-8") == text, "Run: python -m driftmon.config.reference docs"


@pytest.mark.parametrize("text", list(examples()))
def test_every_example_loads_and_fits_the_schema(text, validator, tmp_path):
    (tmp_path / "driftmon.yaml").write_text(text, encoding="utf-8")
    assert load(tmp_path / "driftmon.yaml", unset=[]).monitors
    validator.validate(as_editors_read(text))


@pytest.mark.parametrize(
    ("keys", "fits"),
    [
        ("baseline: {from: 2013, to: 2014-01-31}, start: 30d, window: 15m, delay: 0", True),
        ("features: [1.10, {name: x, bins: '${BINS}', expect: {poisson: 3}}], segment_by: shop", True),
        ("features: {name: x, expect: {shares: {a: 1/2, b: 0.5}}}, threshold: {usual: no}", True),
        ("source: {path: a.csv, where: {a: [NO, 1, null], b: 2}}, smoothing: {epsilon: 0.001}", True),
        ("treshold: 0.1", False),
        ("threshold: -1", False),
        ("measure: hellinger", False),
        ("baseline: {rolling: 0}", False),
        ("baseline: {from: 2013}", False),
        ("features: [{name: x, bins: 1}]", False),
        ("source: {path: a.csv, table: t}", False),
    ],
)
def test_the_schema_takes_short_forms_and_catches_mistakes(validator, keys, fits):
    assert validator.is_valid(as_editors_read(f"monitors: [{{name: m, {keys}}}]")) == fits
