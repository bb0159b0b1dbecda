"""`compare`: one table against another, with no configuration and no store."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

from driftmon.causes.finder import CauseFinder, Drift
from driftmon.causes.variables import ScoredFeature
from driftmon.config import Auto, Base, Feature, FileSource, Measure, Monitor, Threshold, parse_source, source_keys
from driftmon.config.unnamed import TOO_EMPTY, MissingValues, unnamed_feature
from driftmon.deadline import Deadline
from driftmon.errors import DriftmonError, SourceError
from driftmon.histograms.codebook import Question
from driftmon.histograms.grid_types import has_known_type
from driftmon.histograms.grids import OTHER_LABEL, Choices, Grid
from driftmon.histograms.multiple_choice import multiple_choice
from driftmon.histograms.samples import sampled_together
from driftmon.histograms.snapshots import ALL_ROWS, FIRST_NAMED, POOLED, Snapshot
from driftmon.results import YES, Comparison, Result, Scored, Segment
from driftmon.run.choosing import candidate_columns, exclusion_reasons, first_grid, log_left_out
from driftmon.scoring.baselines import REFERENCE_SHIFT, Chooser, FeatureWindows, ReferenceBaseline, Timeline
from driftmon.scoring.details import describe
from driftmon.scoring.fine_counts import FineCounts, sides_of
from driftmon.scoring.planner import Planner
from driftmon.scoring.relabelling import labels_seen, option_of, relabelled, without_private
from driftmon.scoring.scales import Answers, steps_seen
from driftmon.scoring.scorer import Scorer
from driftmon.scoring.settings import rules_for
from driftmon.sources import open_source
from driftmon.sources.arrivals import new_segments
from driftmon.sources.base import WHOLE, CountRequest, Scope, SegmentKey, Source, SourceIndex, SourceWindows
from driftmon.sources.formats import TableFile
from driftmon.sources.frames import Frame
from driftmon.sources.matched import MatchedSource, own_segment_by
from driftmon.sources.names import find_questions, no_such_column, numbers_by_text

log = logging.getLogger(__name__)

_NAME = "compare"
_BASELINE = WHOLE - REFERENCE_SHIFT


class _Column(NamedTuple):
    """A feature to compare, with its grid."""

    feature: Feature
    grid: Grid


@dataclass(frozen=True)
class ComparedTables:
    """The results of a comparison, and the columns that only one side has."""

    results: list[Result]
    gone: list[str]
    new: list[str]
    # The cells behind the results that a report may draw, by the feature's name and the segment's number.
    fine_counts: Mapping[tuple[str, int], FineCounts | None]


@dataclass(frozen=True)
class _Side:
    """The baseline or the current data, open and indexed."""

    name: str
    source: MatchedSource
    index: SourceIndex

    @property
    def rows(self) -> SourceWindows:
        """All of it, as the search for causes takes it."""
        return SourceWindows(self.source, frozenset([WHOLE]), has_segments=bool(self.index.segments))

    def count(
        self, grids: Mapping[str, _Column], segments: Sequence[SegmentKey], *, hide_private: bool
    ) -> dict[str, Snapshot]:
        """Return a snapshot for each of these features whose column it has."""
        requests = [
            CountRequest(name, each.feature.reads, each.grid, frozenset([WHOLE])) for name, each in grids.items()
        ]
        counts = self.source.count(requests, segments if self.index.segments else ())
        for sentence in counts.set_aside:
            log.warning("%s: %s", self.name, sentence)
        if counts.errors:
            raise SourceError(" ".join(counts.errors.values()))
        return {
            name: without_private(each, name) if hide_private else each for (name, _), each in counts.snapshots.items()
        }


def compare(
    baseline: FileSource | TableFile,
    current: FileSource | TableFile,
    *,
    features: Sequence[str] = (),
    segment_by: Sequence[str] = (),
    threshold: Threshold | None = None,
    measure: Measure = "kl",
    weight: str | None = None,
    base: Base = "all",
    deadline: Deadline | None = None,
) -> ComparedTables:
    """Score each feature of `current` against `baseline`, in all rows and in each segment.

    Types and edges come from the baseline. Without `features`, every usable column of it is compared.
    """
    monitor = Monitor.model_construct(
        name=_NAME,
        source=FileSource(path=_NAME),
        segment_by=tuple(dict.fromkeys(segment_by)),
        measure=measure,
        weight=weight,
        base=base,
        threshold=Auto() if threshold is None else threshold,
    )
    old_by, new_by = _segment_columns(baseline, current, monitor.segment_by)
    # Neither side's name for such a column is a feature.
    monitor = monitor.model_copy(update={"exclude": (*old_by, *new_by)})
    with ExitStack() as sources:
        new = sources.enter_context(closing(_source_of(current, Scope(weight=weight, segment_by=new_by), deadline)))
        # The baseline is opened second, since it takes its questions' numbers from the current data.
        now = _indexed(current, "The current data", MatchedSource(new, lambda: old.columns()))
        baseline = _numbered_like(now, baseline)
        old = sources.enter_context(closing(_source_of(baseline, Scope(weight=weight, segment_by=old_by), deadline)))
        before = _indexed(baseline, "The baseline", MatchedSource(old, new.columns))
        gone = [] if features else _only_in(monitor, before, now)
        gained = [] if features else _only_in(monitor, now, before)
        grids = _place_grids(monitor, before, now, list(dict.fromkeys(features)), gained)
        keys = new_segments([], [*now.index.segments, *before.index.segments])
        sides = {
            WHOLE: now.count(grids, keys, hide_private=not features),
            _BASELINE: before.count(grids, keys, hide_private=not features),
        }
        columns = {name: each.feature.reads[0] for name, each in grids.items()}
        questions = find_questions(columns, [*now.index.codebooks, *before.index.codebooks])
        parts = list(_parts(grids, sides))
        scorers = _scorers(monitor, parts, questions)
        compared = [_scored(part, scorers[part.name]) for part in parts]
        scored = _with_causes(CauseFinder(now.rows, before.rows, compared, monitor.segment_by, keys))
    details = describe([(each.score, each.basis) for _, each in scored])
    titles = {part.name: questions.get(part.config.name, Question()).title for part in compared}
    segments = _segments(monitor.segment_by, keys)
    results = [
        Result(_NAME, name, segments[each.segment], None, each.score, detail, title=titles[name])
        for (name, each), detail in zip(scored, details, strict=True)
    ]
    return ComparedTables(results, gone, gained, _fine_counts(results, scorers))


def _fine_counts(results: Sequence[Result], scorers: Mapping[str, Scorer]) -> dict[tuple[str, int], FineCounts | None]:
    """Return the cells behind the results on numbers: of all rows, and of each segment that drifts."""
    found = {}
    for result in results:
        if result.detail and result.detail.edges and (result.score.status == "drift" or not result.segment.values):
            sides = sides_of(scorers[result.feature], WHOLE, result.segment.number)
            found[result.feature, result.segment.number] = sides.counts if sides else None
    return found


def file_source(path: str, **options: str | int | None) -> FileSource:
    """Return the files at a path, with the options that say how to read them."""
    keys = source_keys(path, **options)
    source = parse_source(keys) if "path" in keys else None
    if not isinstance(source, FileSource):
        raise DriftmonError("`compare` takes files. To watch a database, start with `driftmon init`.")
    return source


def _source_of(table: FileSource | TableFile, scope: Scope, deadline: Deadline | None = None) -> Source:
    if isinstance(table, FileSource):
        return open_source(table, scope, deadline=deadline)
    return Frame(table, scope)


def _numbered_like(side: _Side, table: FileSource | TableFile) -> FileSource | TableFile:
    """Return the files with their questions under the numbers that a side gives to the same texts."""
    if not side.index.codebooks or not isinstance(table, FileSource):
        return table
    return table.model_copy(update={"rename": numbers_by_text(side.index.codebooks[0]) | table.rename})


def _segment_columns(
    baseline: FileSource | TableFile, current: FileSource | TableFile, segment_by: tuple[str, ...]
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Return each side's names for the `segment_by` columns. A baseline that lacks them stands for every segment."""
    if not segment_by:
        return (), ()
    with closing(_source_of(baseline, Scope())) as old, closing(_source_of(current, Scope())) as new:
        before = old.columns()
        now = new.columns()
    return own_segment_by(segment_by, before, now), own_segment_by(segment_by, now, before) or segment_by


def _indexed(table: FileSource | TableFile, role: str, source: MatchedSource) -> _Side:
    name = table.path if isinstance(table, FileSource) else role
    index = source.index()
    if not index.windows:
        raise SourceError(f"{name} has no rows, so there is nothing to compare.")
    for sentence in index.set_aside:
        log.warning("%s: %s", name, sentence)
    return _Side(name, source, index)


def _only_in(monitor: Monitor, side: _Side, other: _Side) -> list[str]:
    """Return the columns of one side that the other lacks."""
    return [name for name in candidate_columns(monitor, side.source.columns()) if not other.source.has(name)]


def _place_grids(
    monitor: Monitor, before: _Side, now: _Side, named: Sequence[str], gained: Sequence[str]
) -> dict[str, _Column]:
    """Return the grid of each named feature or, if none is, of each usable column."""
    for name, side in product(named, (before, now)):
        if not side.source.has(name):
            raise SourceError(no_such_column(name, side.source.columns(), side.name))
    names = named or candidate_columns(monitor, before.source.columns())
    grids: dict[str, Grid] = {}
    reasons: dict[str, str | None] = dict.fromkeys(gained, "the baseline lacks it")
    rows = max(window.rows for side in (before, now) for window in side.index.windows.values())
    for waiting in sampled_together(names, rows):
        # A column that the baseline leaves empty takes its type from the other side.
        for side in (before, now):
            sample = side.source.sample([(name,) for name in waiting])
            reasons |= dict.fromkeys(waiting) if named else exclusion_reasons(waiting, sample)
            grids |= {name: first_grid(Feature(name=name), [sample]) for name in waiting if reasons[name] is None}
            split = {name: grid for name, column in sample.columns.items() if (grid := multiple_choice(name, column))}
            grids |= split
            reasons |= dict.fromkeys(split)
            untyped = {name for name in waiting if name in grids and not has_known_type(grids[name])}
            waiting = [name for name in waiting if reasons[name] == TOO_EMPTY or name in untyped]
            if not waiting:
                break
    log_left_out(_NAME, reasons.items())
    if not grids:
        raise SourceError("No column is fit to be compared unasked. Name the columns to compare as features.")
    features = [Feature(name=name) if named else unnamed_feature(name, reasons[name]) for name in names]
    return {each.name: _Column(each, grids.get(each.name) or first_grid(each, [])) for each in features if each}


def _parts(grids: Mapping[str, _Column], sides: Mapping[int, Mapping[str, Snapshot]]) -> Iterator[ScoredFeature]:
    """Yield what is to be scored: each feature, or each option of a multiple choice."""
    for name, (feature, grid) in grids.items():
        snapshots = {window: relabelled(counted[name], feature) for window, counted in sides.items() if name in counted}
        if isinstance(grid, Choices):
            for option in sorted(labels_seen({}, snapshots, feature)):
                yield ScoredFeature(f"{name}[{option}]", feature, option, snapshots)
        elif not isinstance(feature, MissingValues) or _has_gaps(snapshots, feature):
            yield ScoredFeature(name, feature, None, snapshots)


def _has_gaps(snapshots: Mapping[int, Snapshot], feature: Feature) -> bool:
    """Tell whether a column that was left out lacks a value on either side, or is gone altogether."""
    return WHOLE not in snapshots or YES in labels_seen({}, snapshots, feature)


def _scorers(monitor: Monitor, parts: Sequence[ScoredFeature], questions: Mapping[str, Question]) -> dict[str, Scorer]:
    """Return a scorer for each part, by its name."""
    current = [part.snapshots[WHOLE] for part in parts if WHOLE in part.snapshots]
    segments = {ALL_ROWS}.union(*(snapshot.segments.tolist() for snapshot in current))
    timeline = Timeline(monitor.calendar, {WHOLE: 1}, {WHOLE: segments})
    chooser = Chooser(ReferenceBaseline(None, monitor.calendar), timeline, stored=FeatureWindows(reference=[_BASELINE]))

    def scorer(part: ScoredFeature) -> Scorer:
        snapshots = part.snapshots
        if part.option is not None:
            snapshots = {window: option_of(each, part.option) for window, each in snapshots.items()}
        feature = Feature(name=part.name)
        rules = rules_for(monitor, feature)
        answers = Answers(questions.get(part.name, Question()).answers, steps_seen({}, snapshots))
        planner = Planner(chooser, rules.learns_usual, lambda _: len(parts))
        return Scorer(feature, rules, planner, lambda _: snapshots, answers=answers)

    return {part.name: scorer(part) for part in parts}


def _scored(part: ScoredFeature, scorer: Scorer) -> ScoredFeature:
    """Return a part with its results."""
    ((results,),) = scorer.score([WHOLE])
    return part._replace(results=sorted(results.scored, key=lambda each: each.segment))


def _with_causes(finder: CauseFinder) -> list[tuple[str, Scored]]:
    """Return each result by its feature's name, with its cause if it drifts."""
    scored = {Drift(feature.name, each.segment): each for feature in finder.features for each in feature.results}
    for drift, cause in finder.find({drift for drift, each in scored.items() if each.score.status == "drift"}):
        basis = scored[drift].basis
        assert isinstance(basis, Comparison)
        scored[drift] = scored[drift]._replace(basis=basis._replace(cause=cause))
    return [(drift.feature, each) for drift, each in scored.items()]


def _segments(columns: Sequence[str], keys: Sequence[SegmentKey]) -> dict[int, Segment]:
    """Return each segment by its number."""
    numbered = {POOLED: (OTHER_LABEL,) * len(columns), **dict(enumerate(keys, FIRST_NAMED))}
    segments = {number: Segment(number, dict(zip(columns, key, strict=True))) for number, key in numbered.items()}
    return {ALL_ROWS: Segment(ALL_ROWS, {}), **segments}
