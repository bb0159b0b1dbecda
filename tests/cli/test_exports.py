import json

from tests.project import FRUIT, answers

ODD = ["æble ≥ 1", "🍎\u2028pie", 'back\\slash "é"', "\x7f\x1b[0m\x85"]


def test_any_label_is_stored_whole_and_exported_as_printable_ascii(project):
    project.write("fruit.parquet", answers({year: {f"a{label}z": 20 for label in ODD} for year in (2022, 2023)}))
    project.configure({**FRUIT, "source": "fruit.parquet"})
    project.run()
    printed = project.cli("history", "--json").out
    assert printed.isascii() and printed.replace("\n", "").isprintable()
    assert {each["label"][1:-1] for each in json.loads(printed)["results"][0]["bins"]} == set(ODD)
