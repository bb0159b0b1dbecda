"""The schema alert: the newest window lost or gained columns, or holds one in another type."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from driftmon.alerts.alert import AlertKind
from driftmon.alerts.changes import AlertChanges, AlertKey
from driftmon.alerts.checks.base import CompletedRun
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
    how: Literal["lost", "gained", "retyped"]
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

    def encode(self) -> dict[str, Any]:
        names = ("expected", "newest", "told", "optional", "accepted", "before_accepting")
        return {name: getattr(self, name) for name in names}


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
        memory = (
            _Memory(**stored)
            if stored
            else _Memory(state.schema, state.schema, accepted=state.latest_acceptance(SCHEMA.alertname))
        )
        memory.newest = state.schema or memory.newest
        was_accepted = _apply_acceptance(memory, state)

        differences = _differences(memory, state)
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
        else:
            changes.resolve(_KEY, "its columns are back" if memory.told else "a change that does no harm is told once")

        memory.told = [list(each) for each in differences] if lasts else []
        if not lasts:
            _expect_newest(memory)
        changes.remember(_KEY, memory.encode())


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


def _differences(memory: _Memory, state: MonitorReader) -> list[_Difference]:
    """Return how the newest columns differ from those expected, but for those that are excluded or optional."""
    expected = memory.expected
    newest = memory.newest
    if expected == newest:
        return []
    found = [_Difference("lost", name) for name in expected if name not in newest]
    found += [_Difference("gained", name) for name in newest if name not in expected]
    found += [
        _Difference("retyped", name)
        for name, kind in newest.items()
        if kind and expected.get(name) not in (None, "", kind)
    ]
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
    if difference.how == "gained" or state.monitor.window == "year":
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
    return "the newest window " + "; ".join(f"{way} {_first_few(names)}" for way, names in by_way.items())


def _first_few(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MOST_NAMES:,} more" if len(names) > _MOST_NAMES else ""
    return ", ".join(names[:_MOST_NAMES]) + more
