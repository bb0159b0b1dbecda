"""Choosing stored results, and saying why there are none."""

from collections.abc import Iterable, Iterator
from datetime import timedelta
from itertools import islice
from pathlib import Path

from driftmon import queries
from driftmon.cli.options import suggested
from driftmon.cli.terminal import Styled, say
from driftmon.config import Config, parse_moment
from driftmon.errors import UnknownName
from driftmon.queries import Selection
from driftmon.results import Result
from driftmon.store import Store


def select(
    store: Store,
    config: Config,
    monitor: str | None,
    feature: str | None,
    segment: str | None,
    since: str | None = None,
    until: str | None = None,
) -> Selection:
    """Return the selection that the options ask for, of the monitors that have the feature and segment.

    A name that no monitor has is refused before any output.
    """
    names = [each.name for each in config.monitors] if monitor is None else [monitor]
    asked = names if (monitor, feature, segment) != (None, None, None) else []
    contents = {name: found for name in asked if (found := queries.contents(store, name))}
    if monitor is not None and not contents:
        # Not asked sooner, since a monitor that was removed from the configuration still has its history.
        config.monitor(monitor)
    if contents and feature is not None:
        known = dict.fromkeys(each.name for found in contents.values() for each in found.features)
        contents = {
            name: found
            for name, found in contents.items()
            if any(each.matches_name(feature) for each in found.features)
        }
        names = list(contents)
        if not names:
            raise UnknownName("feature", feature, known)
    if contents and segment is not None:
        known = dict.fromkeys(each.label for found in contents.values() for each in found.segments)
        names = [name for name in contents if any(each.label == segment for each in contents[name].segments)]
        if not names:
            raise UnknownName("segment", segment, known)
    first = None if since is None else parse_moment(since)
    after_last = None if until is None else parse_moment(until, end=True) + timedelta(seconds=1)
    return Selection(names, feature, segment, first, after_last)


def with_summaries(store: Store, results: Iterable[Result]) -> Iterator[Result]:
    """Yield the results, with detail only for those whose summary a table shows, since detail is costly."""

    def place(result: Result) -> tuple[object, ...]:
        return result.feature_id, result.segment.number, result.window

    remaining = iter(results)
    while batch := list(islice(remaining, 2000)):
        notable = [result for result in batch if result.score.status != "ok"]
        found = {place(result): result for result in queries.detailed(store, notable)} if notable else {}
        yield from (found.get(place(result), result) for result in batch)


def say_why_none(store: Store, monitor: str, path: Path) -> None:
    """Print why a monitor has no results to show."""
    say(Styled(monitor, "bold"), ": ", why_none(store, monitor, path))


def why_none(store: Store, monitor: str, path: Path) -> str:
    """Return why a monitor has no results to show, in words that can follow its name."""
    health = queries.health(store).get(monitor)
    if health is None:
        return f"it has not run yet. Start with {suggested(path, 'run', '--once')}."
    if queries.newest(store, Selection([monitor])):
        return "no result matches."
    if health.error:
        return "no results yet."
    if windows := queries.windows(store, Selection([monitor], last=1)):
        return f"no results yet. Windows up to {windows[0].name} are counted, but none has a baseline to compare with."
    return "no results yet, since its source has had no rows."
