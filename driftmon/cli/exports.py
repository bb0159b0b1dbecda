"""Results for programs and spreadsheets, printed as they are read."""

import codecs
import csv
import io
import json
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from operator import itemgetter
from typing import Any, Literal

import orjson

from driftmon.cli.terminal import printable
from driftmon.errors import DriftmonError

# A result as `Result.to_json` gives it.
Fields = dict[str, Any]
Form = Literal["json", "csv", "bins"]

_PLACE = ["monitor", "feature", "segment", "window_start", "window_end", "provisional", "status"]
_OF_RESULT = ["kl", "measure", "score", "threshold", "threshold_from", "rows", "baseline_rows", "summary", "signal"]
_OF_SURVEY = ["title", "missing_ratio", "mean", "baseline_mean", "top_two", "baseline_top_two"]
# Some spreadsheets split at semicolons and tabs whatever the quotes say, so a cell may begin after one.
_FORMULA_START = re.compile(r"(^\s*|[;\t\r\n])(?=[=+\-@＝＋－＠])")
_NOT_ASCII = re.compile(rb"[\x80-\xff]+")
_JSON_ESCAPES = "driftmon.json"
_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?(e[-+]?\d+)?")


def choose(json: bool, csv: bool, bins: bool) -> Form | None:
    """Return the form that the options ask for, or None for a table."""
    if json and csv:
        raise DriftmonError("Choose one of --json and --csv.")
    if json:
        return "json"
    if bins:
        return "bins"
    return "csv" if csv else None


def export(results: Iterable[Fields], form: Form, more_columns: Sequence[str] = ()) -> None:
    """Print results in a form. CSV also gets `more_columns`."""
    if form == "json":
        print_json(results)
    else:
        _print_csv(results, form == "bins", more_columns)


def print_json(results: Iterable[Fields], **more: Any) -> None:
    """Print one object, with a result a line. It is ASCII, so that no console's encoding can spoil it."""
    sys.stdout.write('{"results": [')
    for place, result in enumerate(results):
        sys.stdout.write((",\n" if place else "\n") + _as_json(result))
    sys.stdout.write("\n]" + "".join(f', "{name}": {_as_json(value)}' for name, value in more.items()) + "}\n")


def _as_json(value: object) -> str:
    """Return JSON in printable ASCII. orjson writes numbers many times faster than `json`, but only UTF-8."""
    encoded = orjson.dumps(value, default=tuple, option=orjson.OPT_SERIALIZE_NUMPY)
    text = encoded.decode("ascii", _JSON_ESCAPES)
    # Looking for a character is many times quicker than replacing none.
    return text.replace("\x7f", "\\u007f") if "\x7f" in text else text


def _escape(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    found = _NOT_ASCII.match(error.object, error.start)
    assert found
    return _escaped(found[0]), found.end()


@lru_cache(maxsize=4096)
def _escaped(text: bytes) -> str:
    return json.dumps(text.decode()).strip('"')


codecs.register_error(_JSON_ESCAPES, _escape)


def _print_csv(results: Iterable[Fields], bins: bool, more: Sequence[str]) -> None:
    """Print UTF-8, with a row a result or a row a bin."""
    from driftmon.results import Bin

    on_terminal = sys.stdout.isatty()
    if isinstance(sys.stdout, io.TextIOWrapper) and not on_terminal:
        sys.stdout.reconfigure(encoding="utf-8", newline="")
    own = [*Bin._fields, "title"] if bins else [*_OF_RESULT, *_OF_SURVEY]
    columns = [*_PLACE, *own, *more]
    writer = csv.writer(sys.stdout)
    writer.writerow(columns)
    for row in map(itemgetter(*columns), _rows(results, bins)):
        writer.writerow([_cell(value, on_terminal) if isinstance(value, (str, bool)) else value for value in row])


def _rows(results: Iterable[Fields], bins: bool) -> Iterator[Fields]:
    from driftmon.results import Segment

    label_of = cache(lambda *values: Segment(0, dict(values)).label)
    for result in results:
        row = {**result, "segment": label_of(*result["segment"].items())}
        if bins:
            yield from ({**row, **each} for each in result["bins"])
        else:
            yield row


@lru_cache(maxsize=4096)
def _cell(value: str | bool, on_terminal: bool) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return _as_text(printable(value) if on_terminal else value)


def _as_text(text: str) -> str:
    """Put an apostrophe before what a spreadsheet would take for a formula."""
    return text if _NUMBER.fullmatch(text) else _FORMULA_START.sub(r"\1'", text)
