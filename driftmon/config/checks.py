"""The rules that span several keys. They hold for files; code that builds a model itself may need less."""

from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from driftmon.config.baselines import Reference, Seasonal, Span
from driftmon.config.features import MOST_EDGES, Feature
from driftmon.config.monitors import Monitor
from driftmon.config.receivers import Receiver
from driftmon.config.sources import FileSource, SqlSource
from driftmon.config.values import suggest_or_list
from driftmon.windows import LENGTHS, to_instant

# The keys and list places that lead from a mapping to a value.
Location = tuple[str | int, ...]
NEED_TIME = ("window", "time_format", "start")
_NOT_FOR_JOINT = ("type", "column", "edges", "special", "labels", "map", "order", "split", "options", "expect")
_ONLY_FOR_MONITORS = {"stale_after", "rows", "schema_"}
_KERNEL = "`smoothing: kernel` suits only a joint feature of two continuous columns."


class Violation(NamedTuple):
    """A broken rule: where it is broken, and the sentence that says so."""

    at: Location
    # May hold `{value}`, which stands for what was typed at that location.
    sentence: str
    # Other keys that the rule read. If one of them is wrong in itself, the violation may only follow from that.
    depends_on: tuple[str, ...] = ()


def check_feature(feature: Feature) -> Iterator[Violation]:
    """Yield the rules that a feature's keys break together."""
    if feature.columns:
        yield from _check_joint(feature)
    else:
        yield from _check_type(feature)
    if feature.smoothing == "kernel" and len(feature.columns) != 2:
        yield Violation(("smoothing",), _KERNEL, ("columns",))
    if len(feature.edges) + len(feature.special) > MOST_EDGES:
        key = "edges" if feature.edges else "special"
        yield Violation((key,), f"A feature takes at most {MOST_EDGES} edges and special codes.")
    for name in sorted(feature.alert.model_fields_set & _ONLY_FOR_MONITORS) if feature.alert else ():
        key = name.removesuffix("_")
        yield Violation(("alert", key), f"`{key}` belongs in the monitor's `alert`, not a feature's.")


def _check_joint(feature: Feature) -> Iterator[Violation]:
    if not 2 <= len(feature.columns) <= 8:
        yield Violation(("columns",), "A joint feature takes 2 to 8 `columns`. For a single one, use `column`.")
    yield from _check_no_repeats("columns", feature.columns)
    for key in _NOT_FOR_JOINT:
        if getattr(feature, key):
            yield Violation((key,), f"`{key}` does not apply to a joint feature.")


def _check_type(feature: Feature) -> Iterator[Violation]:
    """Yield the keys that belong to another type of feature, or that exclude each other."""

    def named(key: str) -> str:
        return feature.expect.family if feature.expect and key == "expect" else key

    types = feature.types_by_key
    for key, kind in types.items():
        if kind != feature.stated_type:
            reason = f"`{named(next(iter(types)))}` makes this one {feature.stated_type}"
            yield Violation((key,), f"`{named(key)}` is for {kind} features, but {reason}.")
    if feature.bins and feature.edges:
        yield Violation(("bins",), "`edges` fixes the bins already. Remove `bins` or `edges`.")
    for key in ("expect", "order"):
        if getattr(feature, key) and (feature.split or feature.options):
            yield Violation((key,), f"`{key}` does not apply to a multiple-choice feature.")
    if len(feature.order) == 1:
        yield Violation(("order",), "`order` takes a list of two or more answers, such as [Low, Medium, High].")
    yield from _check_no_repeats("order", feature.order)


def check_monitor(monitor: Monitor, receivers: Collection[str]) -> Iterator[Violation]:
    """Yield the rules that a monitor's keys break together. `receivers` are the names that it may notify."""
    yield from _check_source(monitor.source, ("source",))
    yield from _check_time(monitor)
    yield from _check_baseline(monitor)
    yield from _check_events(monitor)
    yield from _check_no_repeats("segment_by", monitor.segment_by)
    if monitor.smoothing == "kernel" and not _suits_kernel(monitor.features):
        yield Violation(("smoothing",), f"{_KERNEL} Set it on that feature.", ("features",))
    if monitor.weight and monitor.weight == monitor.count:
        yield Violation(("count",), "`weight` and `count` name the same column. Keep the one that it is.")
    for place, name in enumerate(monitor.notify or ()):
        if name not in receivers:
            hint = suggest_or_list(name, receivers) or " Add it under `receivers`."
            yield Violation(("notify", place), f"There is no receiver {{value}}.{hint}")


def _suits_kernel(features: Sequence[Feature] | None) -> bool:
    """Return whether each feature is a pair of columns, or has a smoothing of its own."""
    if not features:
        return False
    return all(feature.smoothing or len(feature.columns) == 2 for feature in features)


def _check_source(source: FileSource | SqlSource, at: Location) -> Iterator[Violation]:
    if isinstance(source, SqlSource) and bool(source.table) == bool(source.query):
        yield Violation(at, "A source with `url` takes either `table` or `query`.")


def _check_time(monitor: Monitor) -> Iterator[Violation]:
    if monitor.time and not monitor.window:
        yield Violation(("time",), "`time` needs a `window`, such as `window: day`.", ("window",))
    for key in NEED_TIME:
        if not monitor.time and getattr(monitor, key) is not None:
            yield Violation((key,), f"`{key}` needs `time`, the column that dates each row.", ("time",))


def _check_baseline(monitor: Monitor) -> Iterator[Violation]:
    at = ("baseline",)
    baseline = monitor.baseline
    all_have_expect = monitor.features and all(feature.expect for feature in monitor.features)
    if baseline is None and not all_have_expect:
        sentence = (
            "The monitor needs a `baseline`, such as `first` or {rolling: 28}, unless every feature has `expect`."
        )
        yield Violation(at, sentence, ("features",))
    elif isinstance(baseline, Reference):
        yield from _check_source(baseline.source, (*at, "source"))
    elif isinstance(baseline, Seasonal):
        if not monitor.window or monitor.calendar.length > LENGTHS[baseline.seasonal]:
            season = baseline.seasonal
            yield Violation(
                at, f"`seasonal: {season}` needs `time`, and a `window` of at most a {season}.", ("window",)
            )
    elif isinstance(baseline, Span):
        end = to_instant(baseline.to, monitor.timezone)
        if end < to_instant(baseline.from_, monitor.timezone):
            yield Violation((*at, "to"), "`to` is before `from`.")
        elif isinstance(monitor.start, datetime) and end < to_instant(monitor.start, monitor.timezone):
            yield Violation((*at, "to"), "The baseline ends before `start`, so it can never be filled.")


def _check_events(monitor: Monitor) -> Iterator[Violation]:
    for place, event in enumerate(monitor.events):
        if to_instant(event.to, monitor.timezone) < to_instant(event.from_, monitor.timezone):
            yield Violation(("events", place, "to"), "`to` is before `from`.")


def check_receiver(receiver: Receiver) -> Iterator[Violation]:
    """Yield the rules that a receiver's keys break together."""
    kinds = ("webhook", "alertmanager", "apprise")
    given = [kind for kind in kinds if getattr(receiver, kind) not in (None, ())]
    if len(given) != 1:
        yield Violation((), "A receiver takes exactly one of `webhook`, `alertmanager` and `apprise`.", kinds)
    elif receiver.headers and receiver.apprise:
        yield Violation(("headers",), "`headers` does not apply to `apprise`, which takes its options in the URL.")


def _check_no_repeats(key: str, names: Sequence[str]) -> Iterator[Violation]:
    seen = set()
    for place, name in enumerate(names):
        if name in seen:
            yield Violation((key, place), f"`{key}` lists {{value}} twice.")
        seen.add(name)
