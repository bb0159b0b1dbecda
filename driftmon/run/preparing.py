"""What must be settled before counting: the segments, the features where none are named, and their grids."""

from collections.abc import Callable, Collection, Sequence

import sqlalchemy as sa

from driftmon.errors import SourceError
from driftmon.histograms.grids import OTHER_LABEL, Edges, Grid, Joint
from driftmon.histograms.inference import TOO_EMPTY
from driftmon.histograms.samples import COLUMNS_A_SAMPLE, Sample
from driftmon.histograms.snapshots import FIRST_NAMED, POOLED
from driftmon.results import Segment
from driftmon.run.choosing import (
    candidate_columns,
    exclusion_reasons,
    first_grid,
    has_known_type,
    needs_sample,
    tell_left_out,
)
from driftmon.sources.arrivals import MOST_SEGMENTS
from driftmon.sources.base import Column, SegmentKey, Source
from driftmon.sources.names import find_column
from driftmon.state.monitor_state import MonitorState
from driftmon.store import catalog
from driftmon.store.catalog import StoredFeature, StoredSegment
from driftmon.store.snapshots import add_grid, read_grids

# By feature id: its grids, oldest first, with their ids.
Grids = dict[int, dict[Grid, int]]


def segment_keys(state: MonitorState) -> list[SegmentKey]:
    named = (each.labels for each in state.segments if each.segment >= FIRST_NAMED)
    return [tuple(labels[column] for column in state.monitor.segment_by) for labels in named]


def admit_segments(state: MonitorState, arrived: Sequence[SegmentKey]) -> None:
    known = segment_keys(state)
    if admitted := [key for key in arrived if key not in known][: MOST_SEGMENTS - len(known)]:
        with state.store.write() as db:
            for number, key in enumerate(admitted, FIRST_NAMED + len(known)):
                _add_segment(db, state, number, key)


def note_pooled(db: sa.Connection, state: MonitorState, segments: Collection[int]) -> None:
    if POOLED in segments and not any(each.segment == POOLED for each in state.segments):
        _add_segment(db, state, POOLED, (OTHER_LABEL,) * len(state.monitor.segment_by))


def choose_features(state: MonitorState, source: Source, due: Collection[int]) -> dict[str, Sample]:
    """Vets the columns that are new to a monitor without `features`. Returns each one's sample, to place its grid."""
    known, samples = state.history.columns, dict[str, Sample]()
    candidates = candidate_columns(state.monitor, source.columns())
    waiting = [name for name in candidates if known.get(find_column([name], known) or name, TOO_EMPTY) == TOO_EMPTY]
    reasons: dict[str, str | None] = {}
    for at in range(0, len(waiting), COLUMNS_A_SAMPLE):
        names = waiting[at : at + COLUMNS_A_SAMPLE]
        sample = source.sample([(name,) for name in names], due if state.windows else None)
        reasons |= exclusion_reasons(names, sample)
        samples |= dict.fromkeys(names, sample)
    if news := {name: reason for name, reason in reasons.items() if known.get(name, "") != reason}:
        tell_left_out(state.monitor.name, news.items())
        state.history.columns = known | news
        with state.store.write() as db:
            catalog.histories.save(db, [state.history])
        state.activate()
    if not state.watched:
        raise SourceError("No column is fit to be watched unasked. Name the columns to watch under `features`.")
    return samples


def prepare_grids(
    state: MonitorState, samplers: Sequence[Callable[[Sequence[Column]], Sample]], at_hand: dict[str, Sample]
) -> Grids:
    """Each feature's grids; one without any gets its first from the first sample with values for it."""
    with state.store.read() as db:
        grids = read_grids(db, [stored.id for _, stored in state.watched])
    lacking = [each for each in state.watched if not grids[each.stored.id]]
    for at in range(0, len(lacking), COLUMNS_A_SAMPLE):
        some = lacking[at : at + COLUMNS_A_SAMPLE]
        columns: list[Column] = list(
            dict.fromkeys(
                column
                for config, _ in some
                if needs_sample(config) and config.name not in at_hand
                for column in config.reads
            )
        )
        samples = [sample(columns) for sample in samplers if columns]
        placed = [
            first_grid(config, [at_hand[config.name]] if config.name in at_hand else samples) for config, _ in some
        ]
        with state.write() as db:
            for (_, stored), grid in zip(some, placed, strict=True):
                store_grids(db, stored, grids[stored.id], [grid])
    return grids


def store_grids(db: sa.Connection, feature: StoredFeature, stored: dict[Grid, int], grids: Sequence[Grid]) -> None:
    """Adds those that are new. The first settled one fixes the feature's type."""
    for grid in grids:
        if grid not in stored:
            stored[grid] = add_grid(db, feature.id, grid)
        if feature.type is None and has_known_type(grid) and not isinstance(grid, Joint):
            feature.type = "continuous" if isinstance(grid, Edges) else "categorical"
            catalog.features.save(db, [feature])


def _add_segment(db: sa.Connection, state: MonitorState, number: int, key: SegmentKey) -> None:
    segment = Segment(number, dict(zip(state.monitor.segment_by, key, strict=True)))
    # A label is a series and an alert, so no two segments may share one, whatever their values hold.
    label = segment.label + (f" #{number}" if any(each.label == segment.label for each in state.segments) else "")
    state.segments.append(StoredSegment(state.history.id, number, label, segment.values))
    catalog.segments.save(db, state.segments[-1:])
