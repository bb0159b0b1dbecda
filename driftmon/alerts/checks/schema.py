"""The schema alert: the newest window lost or gained columns, or holds one in another type."""

from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, field
from itertools import pairwise
from typing import Literal, NamedTuple

from driftmon.alerts.alert import AlertKind
from driftmon.alerts.changes import AlertChanges, AlertKey
from driftmon.alerts.checks.base import CompletedRun
from driftmon.alerts.following import NEWS_FOR
from driftmon.sources.base import Schema
from driftmon.sources.names import find_column, match_columns
from driftmon.state.reader import MonitorReader

SCHEMA = AlertKind(
    "DriftmonSchemaChanged",
    state="schema",
    badge="Columns changed",
    rank=4,
    words="its columns changed",
    gauge=("driftmon_schema_changed", "1 while the newest window's columns differ from those before."),
    can_be_accepted=True,
)

_KEY = AlertKey(SCHEMA)
_MOST_NAMES = 8


class _Difference(NamedTuple):
    # A column was `lacked` by a window that came and went between two runs.
    how: Literal["lost", "gained", "retyped", "lacked"]
    column: str


@dataclass
class _Memory:
    """What the check knows of a monitor's columns. Stores hold these names."""

    # What the newest window is compared with, and what it held when it was last seen.
    expected: Schema
    newest: Schema
    # The differences that have been told and still keep the alert firing.
    told: list[list[str]] = field(default_factory=list)
    # Columns that went and that the monitor does not read. They may come and go, as rare keys of JSON do.
    optional: list[str] = field(default_factory=list)
    # The latest acceptance that has been acted on, and what was expected before it, to which its undoing returns.
    accepted: list[int] = field(default_factory=list)
    before_accepting: Schema | None = None
    # The start of the newest window whose columns were seen.
    through: int | None = None


class SchemaCheck:
    """Tells of each change of columns once. It goes on firing only while the change harms what the monitor reads."""

    kind = SCHEMA

    def evaluate(self, run: CompletedRun, changes: AlertChanges) -> None:
        """Compare the newest window's columns with those expected, and fire or resolve the monitor's schema alert."""
        state = run.state
        if not state.monitor.alert.schema_:
            changes.clear(_KEY, "the alert is turned off")
            return
        stored = changes.memory(_KEY)
        if not stored and not state.schema:
            return
        memory = _Memory(**stored) if stored else _first_memory(state)
        lacked = _lacked_meanwhile(memory, state)
        memory.newest = state.schema or memory.newest
        memory.through = max(state.recent_schemas, default=memory.through)
        was_accepted = _apply_acceptance(memory, state)

        differences = _differences(memory, lacked, state)
        news = [each for each in differences if list(each) not in memory.told]
        lasts = any(_lasts(each, memory, state) for each in differences)
        if news or lasts:
            summary = _summary(differences, memory)
            is_further_change = news and changes.firing(_KEY)
            changes.fire(changes.about_monitor(SCHEMA, state.monitor, summary))
            if is_further_change:
                changes.tell_again(_KEY, summary)
        elif was_accepted:
            changes.resolve(_KEY, "its columns were accepted as they are")
        elif memory.told:
            changes.resolve(_KEY, "the columns that the monitor reads are as expected again")
        else:
            changes.resolve(_KEY, "this kind of change is told once, and does not stay firing")

        memory.told = [list(each) for each in differences] if lasts else []
        memory.optional = sorted({*memory.optional, *lacked})
        if not lasts:
            _expect_newest(memory)
        changes.remember(_KEY, asdict(memory))


def _first_memory(state: MonitorReader) -> _Memory:
    """Return what to expect in a first run: the newest columns, but for a recent change that still does harm."""
    starts = list(state.recent_schemas)
    recent = [start for start, following in pairwise(starts) if following > starts[-1] - NEWS_FOR]
    earlier: Schema = {}
    for start in reversed(recent):
        earlier |= {name: kind or earlier.get(name, "") for name, kind in state.recent_schemas[start].items()}
    past = _Memory(earlier, state.schema)
    harmed = [each.column for each in _differences(past, (), state) if _lasts(each, past, state)]
    expected = state.schema | {name: earlier[name] for name in harmed}
    return _Memory(expected, state.schema, accepted=state.latest_acceptance(SCHEMA.alertname))


def _lacked_meanwhile(memory: _Memory, state: MonitorReader) -> list[str]:
    """Return the columns that the newest window has, as it had in the last run, but that one in between lacks."""
    if memory.through is None:
        return []
    unseen = [schema for start, schema in state.recent_schemas.items() if start > memory.through]
    kept = (name for name in memory.newest if name in state.schema)
    return [name for name in kept if any(name not in schema for schema in unseen)]


def _apply_acceptance(memory: _Memory, state: MonitorReader) -> bool:
    """Act on an acceptance that is new or has just been undone, and return whether one is new."""
    latest = state.latest_acceptance(SCHEMA.alertname)
    is_new = latest > memory.accepted
    if is_new:
        memory.before_accepting = memory.expected
        _expect_newest(memory)
        memory.accepted = latest
    elif memory.before_accepting and state.reopened(SCHEMA.alertname) is not None:
        memory.expected = memory.before_accepting
        memory.accepted = latest
    return is_new


def _expect_newest(memory: _Memory) -> None:
    memory.optional = sorted({*memory.optional, *(memory.expected.keys() - memory.newest.keys())})
    # A file that declares no types, such as a CSV among Parquet files, says nothing against those known.
    memory.expected = {name: kind or memory.expected.get(name, "") for name, kind in memory.newest.items()}


def _differences(memory: _Memory, lacked: Collection[str], state: MonitorReader) -> list[_Difference]:
    """Return how the newest columns differ from those expected, but for those that are excluded or optional."""
    expected = memory.expected
    newest = memory.newest
    if expected == newest and not lacked:
        return []
    found = [_Difference("lost", name) for name in expected if name not in newest]
    found += [_Difference("gained", name) for name in newest if name not in expected]
    found += [
        _Difference("retyped", name)
        for name, kind in newest.items()
        if kind and expected.get(name) not in (None, "", kind)
    ]
    found += [_Difference("lacked", name) for name in lacked]
    columns = {*expected, *newest}
    excluded = {find_column([name], columns) for name in state.monitor.exclude}
    ignored = excluded | (set(memory.optional) - _columns_read(state, columns))
    if state.monitor.window == "year":
        # A question that only got another number or other markup has neither come nor gone.
        respelt = {old: new for old, new in match_columns(expected, newest).items() if old != new}
        ignored |= {*respelt, *respelt.values()}
    return [each for each in found if each.column not in ignored]


def _lasts(difference: _Difference, memory: _Memory, state: MonitorReader) -> bool:
    """Return whether a difference takes a column from the monitor, or changes the type of one that it reads."""
    # Questions come and go between the waves of a survey, by design.
    if difference.how in ("gained", "lacked") or state.monitor.window == "year":
        return False
    for names in _names_read(state):
        if find_column(names, memory.expected) == difference.column:
            return difference.how == "retyped" or find_column(names, memory.newest) is None
    return False


def _names_read(state: MonitorReader) -> list[Sequence[str]]:
    """Return the names, present and former, of each column that is a feature or a segment."""
    of_features = [names for watched in state.watched for names in watched.config.reads]
    return [*of_features, *((name,) for name in state.monitor.segment_by)]


def _columns_read(state: MonitorReader, columns: Collection[str]) -> set[str | None]:
    return {find_column(names, columns) for names in _names_read(state)}


def _summary(differences: Sequence[_Difference], memory: _Memory) -> str:
    """Return a sentence such as "the newest window lost x; gained y; holds z as text (was numbers)"."""
    by_way: dict[str, list[str]] = {}
    for how, name in differences:
        if how == "retyped":
            by_way.setdefault("holds", []).append(f"{name} as {memory.newest[name]} (was {memory.expected[name]})")
        else:
            by_way.setdefault(how, []).append(name)
    lacked = by_way.pop("lacked", None)
    clauses = [f"{way} {_first_few(names)}" for way, names in by_way.items()]
    if clauses:
        clauses[0] = f"the newest window {clauses[0]}"
    if lacked:
        clauses.append(f"a window since the last run lacks {_first_few(lacked)}")
    return "; ".join(clauses)


def _first_few(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MOST_NAMES:,} more" if len(names) > _MOST_NAMES else ""
    return ", ".join(names[:_MOST_NAMES]) + more
