"""What the loader says of configurations that are wrong."""

import random
import re
from pathlib import Path

import pytest

from driftmon.config import load
from driftmon.errors import ConfigError

BAD = Path(__file__).parent / "bad"
SAMPLES = sorted(BAD.glob("*.yaml"))


def faults_of(path, content):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    with pytest.raises(ConfigError) as raised:
        load(path)
    return str(raised.value)


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.stem)
def test_each_bad_configuration_gets_its_messages_and_no_secret(sample, monkeypatch):
    monkeypatch.chdir(BAD)
    monkeypatch.setenv("TEST_SECRET", "hunter2")
    monkeypatch.delenv("TEST_UNSET", raising=False)
    with pytest.raises(ConfigError) as raised:
        load(Path(sample.name))
    assert f"{raised.value}\n" == sample.with_suffix(".txt").read_text(encoding="utf-8")
    assert "hunter2" not in str(raised.value)


def test_a_missing_file_points_to_init(tmp_path):
    with pytest.raises(ConfigError, match="driftmon init"):
        load(tmp_path / "driftmon.yaml")


def test_a_folder_is_refused(tmp_path):
    with pytest.raises(ConfigError, match="cannot be read"):
        load(tmp_path)


def test_another_encoding_is_named_with_its_line(tmp_path):
    assert ":2: This line is not plain UTF-8" in faults_of(
        tmp_path / "c.yaml", "monitors:\n- name: café\n".encode("cp1252")
    )


def doubling(first, pattern):
    return f"x-0: &a0 {first}\n" + "".join(f"x-{i + 1}: &a{i + 1} {pattern % (i, i)}\n" for i in range(60))


@pytest.mark.parametrize(
    ("content", "limit"),
    [
        (lambda: "#" * 4_000_001, "is over 4 MB"),
        (lambda: "monitors: " + "[" * 500 + "]" * 500, "nested more than 20 deep"),
        (lambda: doubling("[a]", "[*a%d, *a%d]"), "passes 8 MB"),
        (lambda: doubling("{a: b}", "{<<: [*a%d, *a%d]}"), "passes 8 MB"),
        (lambda: f"defaults: {{exclude: [{'a' * 100_000}]}}\nmonitors: [{'{},' * 100}]", "passes 8 MB"),
        (
            lambda: f"monitors: [{{name: a, source: a, features: {{name: x, edges: {list(range(251))}}}}}]",
            "at most 250",
        ),
        (lambda: "".join(f"key{i}: 1\n" for i in range(500)), "more faults after these"),
    ],
)
def test_limits_are_refused_by_name(tmp_path, content, limit):
    assert limit in faults_of(tmp_path / "c.yaml", content())


PIECES = [
    *"[]{}:,-&*!|>'\"#?%@\t\n\0",
    "null",
    "~",
    "",
    "<<: ",
    "${X}",
    "1e999",
    "nan",
    "-1",
    "[[a]]",
    "{a: b}",
    "9" * 5000,
]


def mangled(text, rng):
    tokens = re.findall(r"\w+|\W", text)
    for _ in range(rng.randint(1, 4)):
        tokens[rng.randrange(len(tokens))] = rng.choice(rng.choice([PIECES, tokens]))
    return "".join(tokens)


def test_a_mangled_file_loads_or_gets_faults_with_lines(tmp_path):
    rng, path = random.Random(1), tmp_path / "c.yaml"
    texts = [sample.read_text(encoding="utf-8") for sample in SAMPLES]
    for _ in range(600):
        path.write_text(mangled(rng.choice(texts), rng), encoding="utf-8")
        try:
            load(path, unset=[])
        except ConfigError as error:
            assert all(re.match(rf"{re.escape(str(path))}:\d+: \S", line) for line in str(error).split("\n"))
