"""The small records that say what a monitor has counted: its history, windows, segments and features."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from driftmon.results import Segment, Window
from driftmon.store import tables
from driftmon.store.records import Records
from driftmon.windows import Calendar, event_in

# Stamps that no source gives: of a window to count again whatever it holds, and of one whose rows have all aged out.
RECOUNT = ""
GONE = "gone"
# Comes before the source's stamp of a window that some rows have aged out of.
SHRANK = "shrank "


@dataclass
class Health:
    """How a monitor's runs have gone."""

    name: str
    runs: int = 0
    failures: int = 0
    failures_in_a_row: int = 0
    last_success: float | None = None
    # Of the last run: how long it took, and why it failed.
    seconds: float = 0
    error: str | None = None
    # Who is to be told if the monitor is removed.
    receivers: list[str] = field(default_factory=list)
    # Rises when the newest results that may alert change, so that readers need not look after every run.
    judgements: int = 0
    # When the first of the failures in a row was, and the last failure of all.
    failing_since: float | None = None
    last_failure: float | None = None
    # By receiver, the fingerprints of the firing alerts that a mute, or `notify`, has kept from it.
    withheld: dict[str, list[str]] = field(default_factory=dict)
    # The end of the latest mute whose alerts have been sent again.
    unmuted: float = 0


@dataclass
class History:
    """What a monitor has counted under one set of settings. Other settings start another, and this one stays."""

    id: int
    monitor: str
    # A fingerprint of the settings that decide what is counted.
    identity: str
    # Of a monitor's histories, the one that it last ran on.
    shown: bool
    calendar: list[Any]
    created: int
    # Where no features are named: each column looked at so far, with why it was left out, or None.
    columns: dict[str, str | None] = field(default_factory=dict)
    # An encoded `ReferenceStamp`, for a `{source: …}` baseline.
    reference_stamp: str = ""
    # The newest window that alerts have taken in, and their settings' fingerprint, which new results empty.
    judged: int | None = None
    judged_under: str = ""
    # After a run that ran out of time: its features' windows left to count or score, and the most to count at once.
    windows_left: int | None = None
    piece_windows: int | None = None
    # For each of `columns`, how many values the decision rests on.
    values_seen: dict[str, int] | None = None
    # The planned events that it last ran under, each as its name and its first and last instants.
    events: list[list[Any]] | None = None

    def window(self, start: int, end: int, provisional: bool) -> Window:
        """Return a stored window as readers see it, with its name and its planned event."""
        return Window(start, end, self.window_name(start), provisional, event_in(self.events or (), start, end))

    def window_name(self, start: int) -> str:
        """Return what people would call the window that starts then."""
        return Calendar(*self.calendar).name(start)


@dataclass
class StoredWindow:
    """A window that has been counted, and what the source held for it then."""

    history_id: int
    window_start: int
    window_end: int
    provisional: bool
    # Rows as counted, and as the source stores them; these differ under `count`.
    rows: int
    source_rows: int
    # What the source held when the window was counted, and a fingerprint of the features counted.
    stamp: str
    files: bytes
    features: str
    # A byte for the number of each segment with rows.
    segments: bytes
    # When its number of rows last changed, if that is known.
    grew: int | None = None


@dataclass
class StoredSegment:
    """A segment, with the number that its snapshots and results go by."""

    history_id: int
    segment: int
    label: str
    labels: dict[str, str]

    @property
    def public(self) -> Segment:
        """The segment as results name it."""
        return Segment(self.segment, self.labels, self.label)


@dataclass
class StoredFeature:
    """A feature or one of its options, and how far it has been scored."""

    id: int
    history_id: int
    name: str
    # A fingerprint of the settings that decide how it is counted.
    identity: str
    columns: list[list[str]]
    # As stated or inferred; None while its column has been all missing.
    type: str | None = None
    # An option of a multiple-choice feature has results of its own, from its parent's snapshots.
    parent_id: int | None = None
    option: str | None = None
    position: int = 0
    # Of the features of one name, the one last in use; and whether it still is.
    shown: bool = True
    watched: bool = True
    # A fingerprint of the settings that its newest window was scored under.
    scored_under: str = ""
    # Later windows are yet to be scored.
    scored_through: int | None = None
    # Why it could not be counted in the newest window.
    error: str | None = None
    # Its entry in the newest codebook: a "title", and "answers" in the order of their codes.
    question: dict[str, Any] | None = None
    # Windows whose counts changed after they were scored, each with the segments that changed, or None for all.
    unscored: dict[str, list[int] | None] = field(default_factory=dict)
    # For a `first` baseline, by "N/segment": its windows.
    pins: dict[str, list[int]] = field(default_factory=dict)
    # For options and `expect: uniform`, by label: the window it was first seen in.
    seen: dict[str, int] = field(default_factory=dict)
    # Under "labels", the window in which each possible step of a scale was first seen. Under "renaming", a fingerprint
    # of the `map` and `labels` that they were seen through.
    steps_seen: dict[str, Any] | None = None

    @property
    def title(self) -> str | None:
        """The text of its question, if a file's codebook has given one."""
        return self.question["title"] if self.question else None

    def is_behind(self, newest: int) -> bool:
        """Return whether it has windows to score, up to the `newest`."""
        return bool(self.unscored) or self.scored_through is None or self.scored_through < newest

    def windows_behind(self, windows: Collection[int]) -> int:
        """Return how many of a monitor's windows it has yet to score."""
        through = self.scored_through
        return len(self.unscored) + sum(through is None or window > through for window in windows)

    def awaits_scoring(self, window: int) -> bool:
        """Return whether a window is new to it, or has changed since it was scored."""
        return self.scored_through is None or window > self.scored_through or str(window) in self.unscored

    def score_again_from(self, window: int) -> None:
        """Mark a window and all after it as yet to be scored."""
        if self.scored_through is not None:
            self.scored_through = min(self.scored_through, window - 1)

    def note_changes(self, changes: Mapping[int, list[int] | None]) -> None:
        """Mark, by window, the segments whose counts changed after they were scored; None for all of them."""
        self._unpin(changes)
        for window, segments in changes.items():
            if self.scored_through is not None and window <= self.scored_through:
                earlier = self.unscored.get(str(window), [])
                merged = None if segments is None or earlier is None else sorted({*earlier, *segments})
                self.unscored[str(window)] = merged

    def note_error(self, error: str | None, newest: int) -> None:
        """Set its error, and mark the window that showed the old one and the window that shows the new."""
        shown_in = self.scored_through
        if (error or self.error) and shown_in is not None and (error, newest) != (self.error, shown_in):
            self.note_changes({newest: None} | ({shown_in: None} if self.error else {}))
        self.error = error

    def option_feature(self, option: str) -> "StoredFeature":
        """Return a new record for one of its options."""
        feature = StoredFeature(0, self.history_id, f"{self.name}[{option}]", identity="", columns=[])
        return replace(feature, parent_id=self.id, option=option, position=self.position, question=self.question)

    def matches_name(self, name: str) -> bool:
        """Return whether a name stands for it. An option goes by its parent's name too."""
        return self.name == name or (self.option is not None and self.name == f"{name}[{self.option}]")

    def _unpin(self, changes: Mapping[int, list[int] | None]) -> None:
        """Drop the pins on windows that changed, which may no longer be their segment's first."""
        for key, pinned in list(self.pins.items()):
            segment = int(key.partition("/")[2])
            if any(window in changes and segment in (changes[window] or [segment]) for window in pinned):
                del self.pins[key]
                self.score_again_from(pinned[0])


@dataclass
class Acceptance:
    """A user's word that a window is a feature's new normal."""

    id: int
    history_id: int
    feature: str
    window_start: int
    # A fingerprint of the baseline that it overrules.
    baseline: str
    who: str
    note: str
    accepted: int
    undone: int | None = None


@dataclass
class Request:
    """For the monitor's next run: "recount" or "rescore" from an instant on, "undo" made then, "judge" or "forget"."""

    id: int
    monitor: str
    action: str
    since: int = 0


healths = Records(tables.monitors, Health)
histories = Records(tables.histories, History)
windows = Records(tables.windows, StoredWindow)
segments = Records(tables.segments, StoredSegment)
features = Records(tables.features, StoredFeature)
# For reading results only: what scoring remembers of a feature is most of its size.
feature_outlines = Records(tables.features, StoredFeature, before="unscored")
acceptances = Records(tables.acceptances, Acceptance)
requests = Records(tables.requests, Request)
