"""Preparing to count: choosing the features where none are named, and placing each feature's first grid."""

from collections.abc import Callable, Collection, Mapping, Sequence

from driftmon.config.unnamed import TOO_EMPTY, MissingValues
from driftmon.errors import SourceError
from driftmon.histograms.samples import COLUMNS_A_SAMPLE, Sample
from driftmon.privacy import names_a_secret
from driftmon.run.choosing import candidate_columns, exclusion_reasons, first_grid, log_left_out, needs_sample
from driftmon.sources.base import Column, Source
from driftmon.sources.names import match_columns
from driftmon.state.monitor_state import MonitorState

# Draws a sample of some columns.
Sampler = Callable[[Sequence[Column]], Sample]


def choose_features(state: MonitorState, source: Source, due: Collection[int]) -> dict[str, Sample]:
    """Decide which new columns a monitor without `features` watches. Return the sample drawn for each."""
    known = state.history.columns
    columns = source.columns()
    known_as = match_columns(columns, known)
    # A question that was renumbered stays the feature that it was.
    candidates = dict.fromkeys(known_as.get(name, name) for name in candidate_columns(state.monitor, columns))
    undecided = [name for name in candidates if _is_undecided(name, known)]
    samples: dict[str, Sample] = {}
    reasons: dict[str, str | None] = {}
    for at in range(0, len(undecided), COLUMNS_A_SAMPLE):
        names = undecided[at : at + COLUMNS_A_SAMPLE]
        sample = source.sample([(name,) for name in names], due if state.windows else None)
        reasons |= exclusion_reasons(names, sample)
        samples |= dict.fromkeys(names, sample)
    changed = {name: reason for name, reason in reasons.items() if name not in known or known[name] != reason}
    if changed:
        log_left_out(state.monitor.name, changed.items())
        state.record_columns(changed)
        state.activate()
    if all(isinstance(config, MissingValues) for config, _ in state.watched):
        raise SourceError("No column is fit to be watched unasked. Name the columns to watch under `features`.")
    return samples


def place_first_grids(state: MonitorState, samplers: Sequence[Sampler], drawn: Mapping[str, Sample]) -> None:
    """Give each feature that has no grid its first.

    It comes from the sample already `drawn` for the feature, or else from the first sampler with values for it.
    """
    lacking = [each for each in state.watched if not state.grids_of(each.stored)]
    for at in range(0, len(lacking), COLUMNS_A_SAMPLE):
        features = lacking[at : at + COLUMNS_A_SAMPLE]
        unsampled = [config for config, _ in features if needs_sample(config) and config.name not in drawn]
        columns = list(dict.fromkeys(column for config in unsampled for column in config.reads))
        samples = [sample(columns) for sample in samplers] if columns else []
        placed = []
        for config, stored in features:
            own_samples = [drawn[config.name]] if config.name in drawn else samples
            placed.append((stored, first_grid(config, own_samples)))
        state.record_grids(placed)


def _is_undecided(name: str, known: Mapping[str, str | None]) -> bool:
    if name not in known or known[name] == TOO_EMPTY:
        return True
    # Secrets are kept out whenever they were let in, as by a release that did not know them.
    return known[name] is None and names_a_secret(name)
