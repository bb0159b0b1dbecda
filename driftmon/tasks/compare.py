"""`compare`: one table against another, with no configuration and no store."""

import logging
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import TYPE_CHECKING

from driftmon.config import Auto, Feature, FileSource, Measure, Monitor, Threshold
from driftmon.deadline import Deadline
from driftmon.errors import SourceError
from driftmon.histograms.grid_types import has_known_type
from driftmon.histograms.grids import Choices, Grid
from driftmon.histograms.inference import TOO_EMPTY
from driftmon.histograms.samples import COLUMNS_A_SAMPLE
from driftmon.histograms.snapshots import ALL_ROWS, Snapshot
from driftmon.results import Result, Scored, Segment
from driftmon.run.choosing import candidate_columns, exclusion_reasons, first_grid, log_left_out
from driftmon.scoring.baselines import REFERENCE_SHIFT, Chooser, FeatureWindows, ReferenceBaseline, Timeline
from driftmon.scoring.details import describe
from driftmon.scoring.relabelling import labels_seen, option_of
from driftmon.scoring.scorer import Scorer
from driftmon.scoring.settings import rules_for
from driftmon.sources import open_source
from driftmon.sources.base import WHOLE, CountRequest, Scope, Source
from driftmon.sources.names import find_column, no_such_column

if TYPE_CHECKING:
    import pandas as pd

log = logging.getLogger(__name__)

_NAME = "compare"
_BASELINE = WHOLE - REFERENCE_SHIFT


@dataclass(frozen=True)
class _Side:
    name: str
    source: Source
    columns: list[str]

    def close(self) -> None:
        self.source.close()

    def count(self, grids: Mapping[str, Grid]) -> dict[str, Snapshot]:
        tallies = [CountRequest(name, ((name,),), grid, frozenset([WHOLE])) for name, grid in grids.items()]
        counts = self.source.count(tallies, ())
        for sentence in counts.set_aside:
            log.warning("%s: %s", self.name, sentence)
        if counts.errors:
            raise SourceError(" ".join(counts.errors.values()))
        return {name: snapshot for (name, _), snapshot in counts.snapshots.items()}


def compare(
    baseline: "FileSource | pd.DataFrame",
    current: "FileSource | pd.DataFrame",
    *,
    features: Sequence[str] = (),
    threshold: Threshold | None = None,
    measure: Measure = "kl",
    weight: str | None = None,
    deadline: Deadline | None = None,
) -> list[Result]:
    """Types and edges come from the baseline. Without `features`, every usable column of it is compared."""
    monitor = Monitor.model_construct(
        name=_NAME,
        source=FileSource(path=_NAME),
        measure=measure,
        weight=weight,
        threshold=Auto() if threshold is None else threshold,
    )
    scope = Scope(weight=weight)
    with (
        closing(_open(baseline, "The baseline", scope, deadline)) as before,
        closing(_open(current, "The current data", scope, deadline)) as now,
    ):
        grids = _place_grids(monitor, before, now, list(dict.fromkeys(features)))
        sides = {_BASELINE: before.count(grids), WHOLE: now.count(grids)}
    parts: dict[str, dict[int, Snapshot]] = {}
    for name, grid in grids.items():
        snapshots = {window: counted[name] for window, counted in sides.items() if name in counted}
        if isinstance(grid, Choices):
            for option in sorted(labels_seen({}, snapshots, Feature(name=name))):
                parts[f"{name}[{option}]"] = {window: option_of(each, option) for window, each in snapshots.items()}
        else:
            parts[name] = snapshots
    scored = [_score(monitor, name, snapshots, len(parts)) for name, snapshots in parts.items()]
    details = describe([(each.score, each.basis) for each in scored])
    return [
        Result(_NAME, name, Segment(ALL_ROWS, {}), None, each.score, detail)
        for name, each, detail in zip(parts, scored, details, strict=True)
    ]


def _open(table: "FileSource | pd.DataFrame", role: str, scope: Scope, deadline: Deadline | None) -> _Side:
    source: Source
    if isinstance(table, FileSource):
        role, source = table.path, open_source(table, scope, deadline=deadline)
    else:
        from driftmon.sources.frames import Frame

        source = Frame(table, scope)
    if not source.index().windows:
        raise SourceError(f"{role} has no rows, so there is nothing to compare.")
    return _Side(role, source, source.columns())


def _place_grids(monitor: Monitor, before: _Side, now: _Side, named: Sequence[str]) -> dict[str, Grid]:
    for name in named:
        for side in (before, now):
            if not find_column([name], side.columns):
                raise SourceError(no_such_column(name, side.columns, side.name))
    names, grids = named or candidate_columns(monitor, before.columns), dict[str, Grid]()
    reasons: dict[str, str | None] = {
        name: "the baseline lacks it" for name in now.columns if not (named or find_column([name], before.columns))
    }
    for at in range(0, len(names), COLUMNS_A_SAMPLE):
        waiting = names[at : at + COLUMNS_A_SAMPLE]
        # A column that the baseline leaves empty takes its type from the other side.
        for side in (before, now):
            sample = side.source.sample([(name,) for name in waiting])
            reasons |= dict.fromkeys(waiting) if named else exclusion_reasons(waiting, sample)
            grids |= {name: first_grid(Feature(name=name), [sample]) for name in waiting if reasons[name] is None}
            if not (
                waiting := [
                    name
                    for name in waiting
                    if reasons[name] == TOO_EMPTY or (name in grids and not has_known_type(grids[name]))
                ]
            ):
                break
    log_left_out(_NAME, reasons.items())
    if not grids:
        raise SourceError("No column is fit to be compared unasked. Name the columns to compare as features.")
    return {name: grids[name] for name in names if name in grids}


def _score(monitor: Monitor, name: str, snapshots: Mapping[int, Snapshot], features: int) -> Scored:
    feature = Feature(name=name)
    timeline = Timeline(monitor.calendar, {WHOLE: 1}, {WHOLE: [ALL_ROWS]})
    chooser = Chooser(ReferenceBaseline(None, monitor.calendar), timeline, stored=FeatureWindows(reference=[_BASELINE]))
    scorer = Scorer(feature, rules_for(monitor, feature), chooser, lambda _: snapshots, lambda _: features)
    ((results,),) = scorer.score([WHOLE])
    return results.scored[0]
