"""Setting up the scoring of stored snapshots: for a run, for an alert's hold, and for a backtest."""

from bisect import bisect_right
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property

from driftmon.config import Threshold
from driftmon.histograms.grids import Choices
from driftmon.histograms.snapshots import Snapshot
from driftmon.scoring.baselines import RECENT, REFERENCE_SHIFT, Chooser, FeatureWindows, baseline_of, skip_sparse_start
from driftmon.scoring.relabelling import labels_seen, option_of, relabelled, renamer
from driftmon.scoring.rules import FEWEST_ROWS
from driftmon.scoring.scorer import Scorer
from driftmon.scoring.settings import rules_for
from driftmon.state.monitor_state import MonitorState
from driftmon.state.watching import Watched
from driftmon.store.catalog import StoredFeature
from driftmon.store.snapshots import read_grid_ids, read_grids, read_snapshots

_WINDOWS_A_READ = 256


class Scorers:
    """Makes a run's scorers, which share one view of the monitor's windows."""

    def __init__(self, state: MonitorState) -> None:
        self.state, self.timeline = state, state.timeline()

    def of(self, watched: Watched) -> "StoredSnapshots":
        return StoredSnapshots(self, watched)

    def features_in(self, window: int) -> int:
        return max(1, bisect_right(self._arrivals, window))

    @cached_property
    def _arrivals(self) -> list[int]:
        """When each scored feature began: an option in the window that first had it, any other at the very start."""
        state = self.state
        return sorted(
            -REFERENCE_SHIFT if part.option is None else watched.stored.seen[part.option]
            for watched in state.watched
            for part in state.scored_features(watched)
        )


class StoredSnapshots:
    """One feature's snapshots, as scoring sees them. Those last read are kept, since the next read wants most again."""

    def __init__(self, scorers: Scorers, watched: Watched) -> None:
        self._scorers, self._state = scorers, scorers.state
        self._config, self._stored = watched
        self._baseline = baseline_of(self._state.monitor, self._config)
        self._last: dict[int, Snapshot | None] = {}
        with self._state.store.read() as db:
            self._grids = read_grids(db, [self._stored.id])[self._stored.id]
            reference = read_grid_ids(db, self._stored.id, reference=True) if self._baseline.source else {}
        self._reference = [window - REFERENCE_SHIFT for window in reference]

    @property
    def has_options(self) -> bool:
        return any(isinstance(grid, Choices) for grid in self._grids)

    def load(self, windows: Collection[int]) -> Mapping[int, Snapshot]:
        found = {window: self._last.get(window) for window in sorted(windows)}
        if unread := [window for window in found if window not in self._last]:
            with self._state.store.read() as db:
                for shift in (0, REFERENCE_SHIFT):
                    some = [window + shift for window in unread if (window < -REFERENCE_SHIFT / 2) == bool(shift)]
                    for window, snapshot in read_snapshots(db, self._stored.id, self._grids, some, bool(shift)).items():
                        found[window - shift] = relabelled(snapshot, self._config)
        self._last = found
        return {window: snapshot for window, snapshot in found.items() if snapshot and snapshot.rows[0]}

    def note_labels(self, fresh: Sequence[int]) -> None:
        """Notes the window in which each option, or each category of a `uniform` model, first appeared."""
        if self.has_options or (self._config.expect and self._config.expect.uniform):
            seen, rename = self._stored.seen, renamer(self._config)
            stands = seen and all(rename(label) == label for label in seen)
            windows = [*self._reference, *(fresh if stands else self._scorers.timeline.windows)]
            for at in range(0, len(windows), _WINDOWS_A_READ):
                self._stored.seen = labels_seen(
                    self._stored.seen, self.load(windows[at : at + _WINDOWS_A_READ]), self._config
                )

    def scorer(self, part: StoredFeature, threshold: Threshold | None = None) -> Scorer:
        def load(windows: Collection[int]) -> Mapping[int, Snapshot]:
            snapshots = self.load(windows)
            return (
                snapshots
                if part.option is None
                else {at: option_of(each, part.option) for at, each in snapshots.items()}
            )

        config, scorers = self._config, self._scorers
        stored = FeatureWindows(self._pins, self._reference)
        chooser = Chooser(self._baseline, scorers.timeline, self._state.accepted(config, part.name), stored)
        rules = rules_for(self._state.monitor, config, threshold)
        return Scorer(config, rules, chooser, load, scorers.features_in, self._stored.seen)

    @cached_property
    def _pins(self) -> dict[int, list[int]]:
        """Each segment's first windows, which are pinned for good once a later window has closed."""
        if not self._baseline.pinned_count:
            return {}
        count, timeline, stored = self._baseline.pinned_count, self._scorers.timeline, self._stored
        keys = {each.segment: f"{count}/{each.segment}" for each in self._state.segments}
        pins = {
            segment: stored.pins[key]
            for segment, key in keys.items()
            if key in stored.pins and stored.pins[key][0] in timeline.rows
        }
        if len(pins) == len(keys):
            return pins
        with self._state.store.read() as db:
            counted = read_grid_ids(db, stored.id)
        windows = [window for window in timeline.established if window in counted]
        for segment in sorted(keys.keys() - pins.keys()):
            early = [window for window in windows if segment in timeline.segments[window]][: count + RECENT]
            sizes = {
                window: snapshot.rows[snapshot.segments == segment].sum()
                for window, snapshot in self.load(early).items()
            }
            filled = skip_sparse_start({window: size for window, size in sizes.items() if size})
            if len(filled) >= count:
                pins[segment] = filled[:count]
            # First windows too small to judge by may yet turn out to be strays.
            wait = 1 if all(sizes[window] >= FEWEST_ROWS for window in filled[:count]) else RECENT
            if sum(window not in timeline.provisional for window in filled[count:]) >= wait:
                stored.pins = {**stored.pins, keys[segment]: filled[:count]}
        return pins
