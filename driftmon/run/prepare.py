"""Preparing to count: choosing the features where none are named, and placing each feature's first grid."""

import logging
from collections.abc import Callable, Collection, Mapping, Sequence

from driftmon.config.unnamed import TOO_EMPTY, MissingValues
from driftmon.errors import SourceError
from driftmon.histograms.codebook import Codebook
from driftmon.histograms.grid_types import has_known_type
from driftmon.histograms.grids import Joint
from driftmon.histograms.inference import FREE_TEXT, IDENTIFIER
from driftmon.histograms.regions import DEFAULT_REGIONS
from driftmon.histograms.samples import SAMPLE_ROWS, Sample, sampled_together
from driftmon.privacy import names_a_secret
from driftmon.run.choosing import candidate_columns, exclusion_reasons, first_grid, log_left_out, needs_sample
from driftmon.sources.base import Column, Source
from driftmon.sources.names import find_questions, is_question_number, match_columns, wording_of
from driftmon.state.monitor_state import MonitorState
from driftmon.store.catalog import History

log = logging.getLogger(__name__)

# Draws a sample of some columns.
Sampler = Callable[[Sequence[Column]], Sample]

# So many values settle a decision. Among few, every town looks like an identifier. A column that is watched is settled
# sooner, since a fault that fills it with identifiers must raise an alert and not end the watch.
_VALUES_TO_SETTLE = {None: 50, IDENTIFIER: 5000, FREE_TEXT: 5000}
# 0.1.0 did not store how many it saw.
_VALUES_IF_UNKNOWN = 100
_ROWS_OF_A_SMALL_SOURCE = 10_000
_GAIN_IN_REGIONS = 4
_SEGMENTS = "it divides the rows into segments"


def choose_features(state: MonitorState, source: Source, due: Collection[int], rows: int) -> dict[str, Sample]:
    """Decide which columns a monitor without `features` watches, and return the sample drawn for each.

    The source has so many `rows`. A decision that rests on few values is made again once there are twice as many.
    """
    history = state.history
    columns = source.columns()
    known_as = match_columns(columns, history.columns)
    # A question that was renumbered stays the feature that it was.
    candidates = (known_as.get(name, name) for name in candidate_columns(state.monitor, columns))
    undecided = {name: values for name in candidates if (values := _values_to_decide(name, history)) is not None}
    is_small = sum(window.source_rows for window in state.windows.values()) < _ROWS_OF_A_SMALL_SOURCE
    samples: dict[str, Sample] = {}
    reasons: dict[str, str | None] = {}
    values_seen: dict[str, int] = {}
    for names in sampled_together(list(undecided), rows):
        sample = source.sample([(name,) for name in names], None if is_small else due)
        samples |= dict.fromkeys(names, sample)
        found = {name: sample.columns[name].present if name in sample.columns else 0 for name in names}
        enough = {name: values for name, values in found.items() if values >= undecided[name]}
        reasons |= exclusion_reasons(enough, sample)
        values_seen |= enough
    # As a column that is left out, it is still watched for missing values, which no segment's results would show.
    reasons |= {name: _SEGMENTS for name in state.monitor.segment_by if name not in history.columns}
    changed = {name: reason for name, reason in reasons.items() if history.columns.get(name, "") != reason}
    log_left_out(state.monitor.name, changed.items())
    if reasons:
        state.record_columns(changed, values_seen)
        state.activate()
    if all(isinstance(config, MissingValues) for config, _ in state.watched):
        raise SourceError("No column is fit to be watched unasked. Name the columns to watch under `features`.")
    return samples


def note_questions(state: MonitorState, codebooks: Sequence[Codebook]) -> None:
    """Store each feature's title and the order of its answers, from the newest codebook that has its column."""
    columns = {config.name: config.reads[0] for config, _ in state.watched if not config.columns}
    state.record_questions(find_questions(columns, codebooks))
    for name, *_ in columns.values():
        if is_question_number(name) and len(texts := _texts_of(name, codebooks)) > 1:
            log.warning(
                "%s: %s is %r, and was %r. They count as one question. If it has moved, `rename` it by its text.",
                state.monitor.name,
                name,
                *texts[:2],
            )


def place_first_grids(
    state: MonitorState, samplers: Sequence[Sampler], drawn: Mapping[str, Sample], rows: int = SAMPLE_ROWS
) -> None:
    """Give each feature that has no grid its first.

    It comes from the sample already `drawn` for the feature, or else from the first sampler with values for it.
    No sampler has more than so many `rows`.
    """
    lacking = [each for each in state.watched if not state.grids_of(each.stored)]
    for features in sampled_together(lacking, rows):
        unsampled = [config for config, _ in features if needs_sample(config) and config.name not in drawn]
        columns = list(dict.fromkeys(column for config in unsampled for column in config.reads))
        samples = [sample(columns) for sample in samplers] if columns else []
        placed = []
        for config, stored in features:
            own_samples = [drawn[config.name]] if config.name in drawn else samples
            placed.append((stored, first_grid(config, own_samples)))
        state.record_grids(placed)


def refine_joint_grids(state: MonitorState, source: Source, due: Collection[int]) -> None:
    """Place a joint feature's regions anew if they are few, as after a tiny first run, and could be many more."""
    for config, stored in state.watched:
        grid = next(reversed(list(state.grids_of(stored))), None)
        if not isinstance(grid, Joint) or not has_known_type(grid):
            continue
        worthwhile = _GAIN_IN_REGIONS * grid.cells
        if worthwhile <= (config.bins or DEFAULT_REGIONS):
            finer = first_grid(config, [source.sample(config.reads, due)])
            if isinstance(finer, Joint) and finer.cells >= worthwhile:
                state.replace_grid(stored, finer)


def _texts_of(column: str, codebooks: Sequence[Codebook]) -> list[str]:
    """Return the differently worded texts that a column has had, in the order of the codebooks."""
    titles = (codebook[column].title for codebook in codebooks if column in codebook)
    return list({wording_of(title): title for title in titles if title}.values())


def _values_to_decide(column: str, history: History) -> int | None:
    """Return how many values it takes to decide whether a column is watched, or None if that is settled."""
    reason = history.columns.get(column, TOO_EMPTY)
    # Secrets are kept out whenever they were let in, as by a release that did not know them.
    if reason == TOO_EMPTY or (reason is None and names_a_secret(column)):
        return 0
    seen = (history.values_seen or {}).get(column, _VALUES_IF_UNKNOWN)
    return 2 * seen if seen < _VALUES_TO_SETTLE.get(reason, 0) else None
