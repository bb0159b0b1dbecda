"""Incidents: the drift alerts of a monitor that have one cause, or are about one feature."""

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace

from driftmon.alerts.alert import Alert
from driftmon.results import Cause


def with_incidents(alerts: Sequence[Alert], causes: Mapping[tuple[str, str], Cause]) -> list[Alert]:
    """Return drift alerts with their causes in words, and the names of their incidents.

    `causes` go by feature and segment. Two features are one incident if their causes share a value, or if the cause of
    one names the other. An incident is named for the value that most of its alerts name, or else for its first feature.
    """
    features = {alert.feature for alert in alerts}
    known = [(alert, cause) for alert in alerts if (cause := causes.get((alert.feature, alert.segment)))]
    groups = _Groups()
    for alert, cause in known:
        for link in (*_values(cause), *features.intersection([*cause.where, *cause.moved_with])):
            groups.join(alert.feature, link)
    votes = Counter((alert.feature, value) for alert, cause in known for value in _values(cause))
    by_group: dict[Hashable, Counter[str]] = {}
    for (feature, (_, column, value)), count in sorted(votes.items()):
        by_group.setdefault(groups.find(feature), Counter())[f"{column}={value}"] += count
    names = {group: counted.most_common(1)[0][0] for group, counted in by_group.items()}
    for feature in sorted(features):
        names.setdefault(groups.find(feature), feature)
    sentences = {(alert.feature, alert.segment): cause.sentence for alert, cause in known if cause.where}
    return [
        replace(
            alert,
            cause=sentences.get((alert.feature, alert.segment), ""),
            incident=f"{alert.monitor}: {names[groups.find(alert.feature)]}",
        )
        for alert in alerts
    ]


def _values(cause: Cause) -> Iterator[tuple[str, str, str]]:
    return ((cause.kind, column, value) for column, values in cause.where.items() for value in values)


class _Groups:
    """Things that have been joined, directly or through others."""

    def __init__(self) -> None:
        self._parents: dict[Hashable, Hashable] = {}

    def find(self, member: Hashable) -> Hashable:
        """Return the one that stands for a member's group."""
        while (parent := self._parents.get(member, member)) != member:
            self._parents[member] = self._parents.get(parent, parent)
            member = parent
        return member

    def join(self, one: Hashable, other: Hashable) -> None:
        """Make two members' groups one."""
        self._parents[self.find(one)] = self.find(other)
