"""Making files, and sources over them."""

import json

import pandas as pd

from driftmon.config import FileSource
from driftmon.sources import open_source
from driftmon.sources.base import CountRequest, Scope
from driftmon.windows import Calendar

DAILY = Scope(time="at", calendar=Calendar("day"))


class StoredNotes:
    """Notes that go through JSON, as a store's do."""

    def __init__(self):
        self.texts, self.writes = {}, 0

    def read(self):
        return {key: json.loads(text) for key, text in self.texts.items()}

    def write(self, changes):
        self.writes += 1
        texts = self.texts | {key: json.dumps(value, allow_nan=False) for key, value in changes.items()}
        self.texts = {key: text for key, text in texts.items() if text != "null"}


def day(number):
    """The start of a day of January 2024."""
    return int(pd.Timestamp(2024, 1, number, tz="UTC").timestamp())


def on_days(*numbers, **columns):
    return pd.DataFrame({"at": [pd.Timestamp(2024, 1, number) for number in numbers], **columns})


def save(path, frame, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".parquet":
        pd.DataFrame(frame).to_parquet(path, index=False, **options)
    else:
        pd.DataFrame(frame).to_csv(path, index=False, **options)
    return path


def files(path, scope=DAILY, notes=None, deadline=None, **options):
    return open_source(FileSource(path=str(path), **options), scope, notes, deadline)


def rows_by_window(census):
    return {start: holding.rows for start, holding in census.windows.items()}


def counted(source, column, grid):
    """One feature's snapshots, by window."""
    census = source.index()
    counts = source.count([CountRequest("it", ((column,),), grid, frozenset(census.windows))], census.segments)
    assert not counts.errors
    return {start: snapshot for (_, start), snapshot in counts.snapshots.items()}


def by_label(snapshot, segment=0):
    names = [*snapshot.labels, "unnamed", "missing"]
    return {name: count for name, count in zip(names, snapshot.counts[segment].tolist(), strict=True) if count}
