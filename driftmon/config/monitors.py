"""A monitor: one source, its features, a baseline, a schedule and receivers."""

from typing import Annotated, Literal

from pydantic import Field

from driftmon.config.baselines import TypedBaseline
from driftmon.config.events import Event
from driftmon.config.features import Feature, TypedFeature
from driftmon.config.sources import Source
from driftmon.config.times import Duration, Interval, Schedule, Seconds, Start, TimeFormat, Window, Zone
from driftmon.config.values import Many, Model, Name, Text
from driftmon.config.verdicts import AlertPolicy, Auto, Base, Measure, TypedSmoothing, TypedThreshold
from driftmon.windows import DAY, HOUR, Calendar


class Monitor(Model):
    """One source, and how to watch it."""

    name: Name = Field(description="Its name in results, metrics and alerts. History is kept under it.")
    source: Source = Field(description="Files or a database. A path alone is short for `{path: …}`.")
    time: Text | None = Field(
        default=None,
        description="The column that dates each row: timestamps, dates, date text, years or Unix times. "
        "Without it, each run takes a snapshot of the whole source.",
    )
    time_format: TimeFormat | None = Field(
        default=None, description="A `strptime` pattern, for text that leaves day and month in doubt: `'%d/%m/%Y'`."
    )
    window: Window | None = Field(
        default=None,
        description="`year`, `quarter`, `month`, `week` (from Monday), `day`, `hour`, "
        "or a part of a day such as `15m`. Required with `time`.",
    )
    timezone: Zone = Field(default="UTC", description="The zone of windows, of cron, and of times that name none.")
    schedule: Schedule | None = Field(
        default=None,
        description="An interval such as `5m`, or five-field cron. By default the window's length, at most `1h`.",
    )
    start: Start | None = Field(
        default=None, description="Ignores rows before this date, or this long before the first run."
    )
    baseline: TypedBaseline | None = Field(
        default=None, description="`previous`, `first` or a mapping. Required, unless every feature has `expect`."
    )
    features: Annotated[Many[TypedFeature], Field(min_length=1)] | None = Field(
        default=None,
        description="Column names or mappings. By default every column but identifiers, free text and times.",
    )
    exclude: Many[Text] = Field(default=(), description="Columns to leave out when `features` is not given.")
    hide_private: bool | None = Field(
        default=None,
        description="Whether labels that look like secrets or personal data are counted as `(hidden)`. "
        "By default they are, unless `features` is given.",
    )
    segment_by: Many[Text] = Field(
        default=(),
        description="Columns whose values are also scored apart: the first 100 combinations, and the rest pooled.",
    )
    weight: Text | None = Field(default=None, description="A column of survey weights.")
    count: Text | None = Field(default=None, description="A column that says how many rows each row stands for.")
    base: Base = Field(default="all", description="Whom shares are of: `all` rows, or those that `answered`.")
    threshold: TypedThreshold = Field(
        default=Auto.model_construct(),
        description="A score above it is drift: a number, `auto`, or a mapping that tunes `auto`.",
    )
    measure: Measure = Field(default="kl", description="What the score is.")
    smoothing: TypedSmoothing = Field(default="auto", description="How empty bins are treated: `auto` or a mapping.")
    delay: Duration = Field(default=0, description="How long after its end a window closes.")
    lookback: Duration | None = Field(
        default=None,
        description="How far before its newest rows a database is read again for late ones. "
        "By default three windows, and at least a day.",
    )
    open_window: Literal["show", "alert"] | None = Field(
        default=None, description="Whether the unfinished window may alert. By default it is only shown, but for years."
    )
    alert: AlertPolicy = Field(default=AlertPolicy.model_construct(), description="When results become an alert.")
    events: Many[Event] = Field(
        default=(), description="Planned events, such as a sale, which raise no drift alert and enter no baseline."
    )
    timeout: Interval = Field(default=1800, description="When a run is given up.")
    retention: Interval | None = Field(
        default=None, description="How far back from the newest window history is kept. By default nothing is deleted."
    )
    notify: Many[Text] | None = Field(
        default=None, description="The receivers to tell. By default all of them; `[]` for none."
    )

    @property
    def calendar(self) -> Calendar:
        """Return the calendar of its windows. Without `time`, a window is the second in which its run began."""
        return Calendar(self.window or 1, self.timezone)

    @property
    def runs_every(self) -> Seconds | str:
        """Return `schedule`, or its default: an interval, or a cron expression."""
        if self.schedule:
            return self.schedule
        return min(self.calendar.length, HOUR) if self.window else HOUR

    @property
    def looks_back(self) -> Seconds:
        """Return `lookback`, or its default."""
        return max(3 * self.calendar.length, DAY) if self.lookback is None else self.lookback

    @property
    def alerts_on_open_window(self) -> bool:
        """Return whether the unfinished window may raise alerts."""
        return self.open_window == "alert" if self.open_window else self.window == "year"

    @property
    def hides_private(self) -> bool:
        """Return `hide_private`, or its default."""
        return not self.features if self.hide_private is None else self.hide_private

    def base_for(self, feature: Feature) -> Base:
        """Return the feature's `base`, or else the monitor's."""
        return feature.base or self.base

    def alert_for(self, feature: Feature | None) -> AlertPolicy:
        """Return the monitor's `alert` under the feature's own, with `after` and `resolve_after` filled in."""
        in_a_row = 2 if isinstance(self.window, int) else 1
        own = (feature and feature.alert) or AlertPolicy()
        stated = {**self.alert.model_dump(exclude_unset=True), **own.model_dump(exclude_unset=True)}
        stated["labels"] = {**self.alert.labels, **own.labels}
        stated["annotations"] = {**self.alert.annotations, **own.annotations}
        stated.setdefault("after", in_a_row)
        stated.setdefault("resolve_after", in_a_row)
        return AlertPolicy.model_construct(**stated)
