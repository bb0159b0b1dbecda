"""A monitor for each table of a database that has a time column."""

from collections.abc import Callable, Collection, Mapping
from contextlib import closing
from dataclasses import replace
from itertools import count

from driftmon.config import SqlSource, parse_source
from driftmon.deadline import Deadline
from driftmon.errors import DriftmonError, SourceError, TimedOut
from driftmon.sources.base import MemoryNotes, Scope
from driftmon.tasks.init.writing import Draft, FirstConfig

_MOST_TABLES = 500
_SECONDS_A_TABLE = 60
_REASONS_IN_AN_ERROR = 5
# The tables of driftmon's own store begin so.
_STORE_PREFIX = "driftmon_"
_ADVICE = "Name one with --table, or give --query."

SourceKeys = Mapping[str, str | int]


def draft_database(keys: SourceKeys, draft_table: Callable[[SourceKeys, Deadline], Draft]) -> FirstConfig:
    """Return a draft for each table that is fit for a monitor, and why each other one is not."""
    drafts: dict[str, Draft] = {}
    passed_over = {}
    for table in _table_names(keys):
        try:
            draft = draft_table({**keys, "table": table}, Deadline(_SECONDS_A_TABLE))
        except TimedOut:
            passed_over[table] = f"Sampling it took over {_SECONDS_A_TABLE} seconds."
        except SourceError as error:
            passed_over[table] = str(error)
        else:
            if draft.timing is None:
                passed_over[table] = "No column dates its rows."
            else:
                name = _unused_name(draft.name, drafts)
                drafts[name] = replace(draft, name=name)
    if not drafts:
        reasons = [f"{table}: {reason}" for table, reason in passed_over.items()][:_REASONS_IN_AN_ERROR]
        raise DriftmonError(" ".join([f"No table is fit to be watched unasked. {_ADVICE}", *reasons]))
    return FirstConfig(list(drafts.values()), passed_over)


def _table_names(keys: SourceKeys) -> list[str]:
    from driftmon.sources.sql import SqlTableSource

    config = parse_source({**keys, "query": "SELECT 1"})
    assert isinstance(config, SqlSource)
    with closing(SqlTableSource(config, Scope(), MemoryNotes(), Deadline())) as source:
        names = [name for name in source.table_names() if not name.startswith(_STORE_PREFIX)]
    if not names:
        raise DriftmonError(f"The database shows this user no table. {_ADVICE}")
    if len(names) > _MOST_TABLES:
        raise DriftmonError(f"The database has {len(names):,} tables, and `init` takes up to {_MOST_TABLES}. {_ADVICE}")
    return names


def _unused_name(name: str, used: Collection[str]) -> str:
    if name not in used:
        return name
    return next(numbered for number in count(2) if (numbered := f"{name}_{number}") not in used)
