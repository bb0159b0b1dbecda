"""The records in a file that is one JSON value: an array of them, or one of the layouts that pandas writes."""

import re
from collections.abc import Collection
from typing import Any

from driftmon.errors import SourceError

# A row's number, or its time.
_INDEX_LABEL = re.compile(r"-?\d[\d.:TZ+ -]*")
_KEYS_OF_RECORDS = ("data", "records", "rows", "results")


def records_of(document: Any, path: str) -> list[Any]:
    """Return a document's records. An object that is no table is one record."""
    if not isinstance(document, dict):
        return list(document)
    if {"columns", "data"} <= document.keys() <= {"columns", "data", "index"} and _all_lists(document.values()):
        return _from_rows(document["columns"], document["data"], document.get("index"), path)
    for records in map(document.get, _KEYS_OF_RECORDS):
        if isinstance(records, list) and _all_objects(records):
            return records
    values = list(document.values())
    if _all_lists(values):
        return _from_columns(document, None, path)
    if not _all_objects(values) or any(value.keys() != values[0].keys() for value in values):
        return [document]
    inner = list(values[0])
    outer_is_index = _is_index(document)
    if outer_is_index == _is_index(inner) and min(len(inner), len(values)) > 1:
        advice = 'Save it as records, as `to_json(orient="records")` does.'
        raise SourceError(f"{path} is a JSON object of objects, which may be its rows or its columns. {advice}")
    if outer_is_index:
        return _from_rows(inner, [[row[name] for name in inner] for row in values], list(document), path)
    columns = {name: [column[label] for label in inner] for name, column in document.items()}
    return _from_columns(columns, inner, path)


def _all_lists(values: Collection[Any]) -> bool:
    return bool(values) and all(isinstance(value, list) for value in values)


def _all_objects(values: Collection[Any]) -> bool:
    return bool(values) and all(isinstance(value, dict) for value in values)


def _is_index(labels: Collection[str]) -> bool:
    return all(map(_INDEX_LABEL.fullmatch, labels))


def _from_columns(columns: dict[str, list[Any]], index: list[Any] | None, path: str) -> list[Any]:
    if len(set(map(len, columns.values()))) > 1:
        raise SourceError(f"{path} holds columns of different lengths. Save it as records, one object for each row.")
    return _from_rows(list(columns), list(map(list, zip(*columns.values(), strict=True))), index, path)


def _from_rows(names: list[Any], rows: list[Any], index: list[Any] | None, path: str) -> list[Any]:
    """Return rows as records. An index that is no row number, such as their times, is the field `index`."""
    if not all(isinstance(row, list) and len(row) == len(names) for row in rows):
        raise SourceError(f"{path} has a row in `data` that does not fit `columns`. Export it again.")
    records = [dict(zip(map(str, names), row, strict=True)) for row in rows]
    if index and not all(re.fullmatch(r"\d{1,9}", str(label)) for label in index):
        for record, label in zip(records, index, strict=False):
            record.setdefault("index", label)
    return records
