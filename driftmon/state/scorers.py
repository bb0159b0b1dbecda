"""Setting up the scoring of stored snapshots: for a run, for an alert's hold, and for a backtest. It writes nothing."""

from bisect import bisect_right
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from driftmon.config import Threshold
from driftmon.config.unnamed import MissingValues
from driftmon.histograms.grid_types import is_superseded
from driftmon.histograms.grids import Choices, Edges, Grid
from driftmon.histograms.retyping import as_ranges
from driftmon.histograms.snapshots import Snapshot
from driftmon.scoring.answered import among_answered
from driftmon.scoring.baselines import REFERENCE_SHIFT, Chooser, FeatureWindows, baseline_of
from driftmon.scoring.planner import Planner
from driftmon.scoring.relabelling import labels_seen, option_of, relabelled, renamer
from driftmon.scoring.scales import Answers, steps_seen
from driftmon.scoring.scorer import Scorer
from driftmon.scoring.settings import rules_for
from driftmon.state.fingerprints import digest
from driftmon.state.pins import Pins, find_pins
from driftmon.state.reader import MonitorReader
from driftmon.state.watching import Watched
from driftmon.store.catalog import StoredFeature
from driftmon.store.snapshots import read_grid_ids, read_snapshots

_WINDOWS_A_READ = 256


class ScoringProgress(NamedTuple):
    """How far a feature has been scored. The fields are those of `StoredFeature`."""

    feature: StoredFeature
    scored_through: int | None
    unscored: dict[str, list[int] | None]
    pins: dict[str, list[int]]
    steps_seen: dict[str, Any] | None


class Scorers:
    """Makes a run's scorers, which share one timeline."""

    def __init__(self, state: MonitorReader) -> None:
        self.state = state
        self.timeline = state.timeline()
        self._planner: Planner | None = None

    def of(self, watched: Watched) -> "StoredSnapshots":
        """Return a feature's snapshots, from which its scorers are made."""
        return StoredSnapshots(self, watched)

    def planner(self, chooser: Chooser, learns_usual: bool) -> Planner:
        """Return a feature's planner: if it will do, that of the feature before, with the plans that it has made."""
        planner = Planner(chooser, learns_usual, self._features_in)
        if self._planner is None or planner != self._planner:
            self._planner = planner
        return self._planner

    def _features_in(self, window: int) -> int:
        """Return how many features and options share the rate of false alarms in a window."""
        return max(1, bisect_right(self._beginnings, window))

    @cached_property
    def _beginnings(self) -> list[float]:
        """The window in which each scored feature began."""
        return sorted(
            watched.first_window(feature)
            for watched in self.state.watched
            for feature in self.state.scored_features(watched)
        )


class StoredSnapshots:
    """One feature's snapshots, as scoring sees them. Those last read are kept, since the next read wants most again."""

    def __init__(self, scorers: Scorers, watched: Watched) -> None:
        self._scorers = scorers
        self._state = scorers.state
        self._config = watched.config
        self._stored = watched.stored
        self._baseline = baseline_of(self._state.monitor, self._config)
        self._grids = self._state.grids_of(self._stored)
        self._ranges = next((grid for grid in self._grids if isinstance(grid, Edges)), None)
        self._last_read: dict[int, Snapshot | None] = {}

    @property
    def has_options(self) -> bool:
        """Whether it is a multiple-choice feature."""
        return any(isinstance(grid, Choices) for grid in self._grids)

    @property
    def lasting_pins(self) -> dict[str, list[int]]:
        """The first windows that can no longer change, in the form that the store keeps."""
        return self._pins.lasting

    @cached_property
    def steps_seen(self) -> dict[str, Any] | None:
        """The possible steps of a scale, in the form that the store keeps, with those of windows yet to be scored."""
        stored = self._stored
        if stored.type != "categorical" or self.has_options:
            return None
        renaming = digest(self._config.map, self._config.labels)
        seen = {}
        windows = list(self._scorers.timeline.windows)
        if stored.steps_seen and stored.steps_seen["renaming"] == renaming:
            seen = stored.steps_seen["labels"]
            windows = [window for window in windows if stored.awaits_scoring(window)]
        windows = [*self._reference, *windows] if windows else []
        for at in range(0, len(windows), _WINDOWS_A_READ):
            seen = steps_seen(seen, self.load(windows[at : at + _WINDOWS_A_READ]))
        return {"renaming": renaming, "labels": seen}

    def load(self, windows: Collection[int]) -> Mapping[int, Snapshot]:
        """Return the snapshots of those of these windows that have rows, under the feature's present labels."""
        found = {window: self._last_read.get(window) for window in sorted(windows)}
        unread = [window for window in found if window not in self._last_read]
        if unread:
            found |= {window: self._as_scored(each) for window, each in self.as_counted(unread).items()}
        self._last_read = found
        return {window: snapshot for window, snapshot in found.items() if snapshot and snapshot.rows[0]}

    def labels_seen(self, fresh: Sequence[int]) -> dict[str, int]:
        """Return the window in which each option, each category of a `uniform` model, or a gap first appeared.

        What is stored is added to from the `fresh` windows, unless a change of `map` or `labels` has outdated it.
        """
        seen = self._stored.seen
        is_uniform = self._config.expect and self._config.expect.uniform
        if not (self.has_options or is_uniform or isinstance(self._config, MissingValues)):
            return seen
        rename = renamer(self._config)
        still_holds = seen and all(rename(label) == label for label in seen)
        windows = [*self._reference, *(fresh if still_holds else self._scorers.timeline.windows)]
        for at in range(0, len(windows), _WINDOWS_A_READ):
            seen = labels_seen(seen, self.load(windows[at : at + _WINDOWS_A_READ]), self._config)
        return seen

    def scorer(self, feature: StoredFeature, threshold: Threshold | None = None) -> Scorer:
        """Return a scorer for the feature or for one of its options, under its own threshold unless one is given."""

        def load(windows: Collection[int]) -> Mapping[int, Snapshot]:
            snapshots = self.load(windows)
            if feature.option is None:
                return snapshots
            return {window: option_of(each, feature.option) for window, each in snapshots.items()}

        stored = FeatureWindows(self._pins.by_segment, self._reference)
        accepted = self._state.accepted(self._config, feature.name)
        chooser = Chooser(self._baseline, self._scorers.timeline, accepted, stored)
        rules = rules_for(self._state.monitor, self._config, threshold)
        planner = self._scorers.planner(chooser, rules.learns_usual)
        return Scorer(self._config, rules, planner, load, self._stored.seen, self._answers())

    def _answers(self) -> Answers:
        if self.steps_seen is None:
            return Answers()
        question = self._stored.question
        return Answers(question["answers"] if question else (), self.steps_seen["labels"])

    @cached_property
    def _latest_grid(self) -> Grid:
        return list(self._grids)[-1]

    def _as_scored(self, snapshot: Snapshot) -> Snapshot | None:
        """Return a snapshot in the feature's present terms: its labels, or ranges if it has turned out continuous."""
        if is_superseded(snapshot.grid, self._latest_grid):
            return None
        return relabelled(snapshot, self._config) if self._ranges is None else as_ranges(snapshot, self._ranges)

    def as_counted(self, windows: Collection[int]) -> dict[int, Snapshot]:
        """Return the snapshots of these windows as they are stored, with no label renamed."""
        fresh = self._state.just_counted.get(self._stored.id, {})
        found = {window: fresh[window] for window in windows if window in fresh}
        if len(found) == len(windows):
            return found
        own = [window for window in windows if window >= -REFERENCE_SHIFT / 2 and window not in found]
        shifted = [window + REFERENCE_SHIFT for window in windows if window < -REFERENCE_SHIFT / 2]
        with self._state.store.read() as db:
            found |= read_snapshots(db, self._stored.id, self._grids, own)
            reference = read_snapshots(db, self._stored.id, self._grids, shifted, reference=True) if shifted else {}
        return found | {window - REFERENCE_SHIFT: snapshot for window, snapshot in reference.items()}

    def counted(self, *, reference: bool = False) -> Collection[int]:
        """Return the windows that have a snapshot: the monitor's own, or those of its baseline source."""
        with self._state.store.read() as db:
            return read_grid_ids(db, self._stored.id, reference)

    @cached_property
    def _reference(self) -> list[int]:
        """A baseline source's windows, shifted clear of the monitor's."""
        if self._baseline.source is None:
            return []
        return [window - REFERENCE_SHIFT for window in self.counted(reference=True)]

    @cached_property
    def _pins(self) -> Pins:
        count = self._baseline.pinned_count
        segments = [each.segment for each in self._state.segments] if count else []
        return find_pins(count, segments, self._stored.pins, self._scorers.timeline, self.counted, self._load_base)

    def _load_base(self, windows: Collection[int]) -> Mapping[int, Snapshot]:
        """Return the snapshots of the rows in the feature's base. A year in which nobody answered is no baseline."""
        snapshots = self.load(windows)
        return among_answered(snapshots) if self._state.monitor.base_for(self._config) == "answered" else snapshots
