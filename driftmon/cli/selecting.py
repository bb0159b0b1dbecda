"""What `status` and `history` share: choosing stored results, exporting them, and saying why there are none."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from driftmon.cli.options import suggested
from driftmon.errors import DriftmonError, UnknownName

if TYPE_CHECKING:
    from driftmon.cli.exports import Fields
    from driftmon.config import Config
    from driftmon.queries import Selection
    from driftmon.store import Store

AnyMonitor = Annotated[
    str | None, typer.Argument(metavar="[MONITOR]", help="By default, every one.", show_default=False)
]
Since = Annotated[str | None, typer.Option(metavar="DATE", help="From the window that holds this date.")]
Csv = Annotated[bool, typer.Option("--csv", help="Print every result as a row of CSV.")]
Bins = Annotated[bool, typer.Option("--bins", help="Print CSV with a row for each bin.")]
Format = Literal["json", "csv", "bins"]


def export_format(json: bool, csv: bool, bins: bool) -> Format | None:
    if json and csv:
        raise DriftmonError("Choose one of --json and --csv.")
    return "json" if json else "bins" if bins else "csv" if csv else None


def export(results: Iterable[Fields], form: Format, more: Sequence[str] = ()) -> None:
    from driftmon.cli.exports import print_csv, print_json

    if form == "json":
        print_json(results)
    else:
        print_csv(results, form == "bins", more)


def select(
    store: Store, config: Config, monitor: str | None, feature: str | None, segment: str | None, since: str | None
) -> Selection:
    """Keeps the monitors that have the feature and segment, and refuses names that none has, before any output."""
    from driftmon import queries
    from driftmon.config import parse_moment

    names = [each.name for each in config.monitors] if monitor is None else [monitor]
    held = {name: found for name in names if (found := queries.contents(store, name))}
    if monitor is not None and not held:
        # A monitor that was removed from the configuration still has its history.
        config.monitor(monitor)
    if held and feature is not None:
        names = [name for name in held if any(each.goes_by(feature) for each in held[name].features)]
        if not names:
            raise UnknownName("feature", feature, {each.name: 0 for found in held.values() for each in found.features})
    if held and segment is not None:
        labels = {name: [each.label for each in held[name].segments] for name in names if name in held}
        if not (names := [name for name in labels if segment in labels[name]]):
            raise UnknownName("segment", segment, {label: 0 for each in labels.values() for label in each})
    return queries.Selection(names, feature, segment, parse_moment(since) if since else None)


def why_none(store: Store, monitor: str, path: Path) -> str:
    """Why a monitor has no results to show."""
    from driftmon import queries

    health = queries.health(store).get(monitor)
    if health is None:
        return f"it has not run yet. Start with {suggested(path, 'run', '--once')}."
    if queries.newest(store, [monitor]):
        return "no result matches."
    if health.error:
        return "no results yet."
    if windows := queries.windows(store, queries.Selection([monitor], last=1)):
        return f"no results yet. Windows up to {windows[0].name} are counted, but none has a baseline to compare with."
    return "no results yet, since its source has had no rows."
