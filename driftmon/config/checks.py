"""The rules that span several keys. They hold for files; code that builds a model itself may need less."""

from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from driftmon.config.baselines import Reference, Seasonal, Span
from driftmon.config.features import MOST_EDGES, Feature
from driftmon.config.monitors import Monitor
from driftmon.config.receivers import Receiver
from driftmon.config.sources import FileSource, SqlSource
from driftmon.config.values import offer
from driftmon.windows import LENGTHS, to_instant

# The keys and list places that lead from a mapping to a value.
Location = tuple[str | int, ...]
NEED_TIME = ("window", "time_format", "start")
_NOT_FOR_JOINT = ("type", "column", "edges", "special", "labels", "map", "split", "options", "expect")
_KERNEL = "`smoothing: kernel` suits only a joint feature of two continuous columns."


class Breach(NamedTuple):
    at: Location
    sentence: str
    # Other keys that the rule read. If one of them is wrong in itself, the breach may be a mere echo of that.
    given: tuple[str, ...] = ()


def check_feature(feature: Feature) -> Iterator[Breach]:
    yield from _check_joint(feature) if feature.columns else _check_type(feature)
    if feature.smoothing == "kernel" and len(feature.columns) != 2:
        yield Breach(("smoothing",), _KERNEL, ("columns",))
    if len(feature.edges) + len(feature.special) > MOST_EDGES:
        yield Breach(
            ("edges" if feature.edges else "special",), f"A feature takes at most {MOST_EDGES} edges and special codes."
        )
    if feature.alert and feature.alert.stale_after:
        yield Breach(("alert", "stale_after"), "`stale_after` belongs in the monitor's `alert`, not a feature's.")


def _check_joint(feature: Feature) -> Iterator[Breach]:
    if not 2 <= len(feature.columns) <= 8:
        yield Breach(("columns",), "A joint feature takes 2 to 8 `columns`. For a single one, use `column`.")
    yield from _repeats("columns", feature.columns)
    for key in _NOT_FOR_JOINT:
        if getattr(feature, key):
            yield Breach((key,), f"`{key}` does not apply to a joint feature.")


def _check_type(feature: Feature) -> Iterator[Breach]:
    def named(key: str) -> str:
        return feature.expect.family if feature.expect and key == "expect" else key

    types = feature.types_by_key
    for key, kind in types.items():
        if kind != feature.stated_type:
            reason = f"`{named(next(iter(types)))}` makes this one {feature.stated_type}"
            yield Breach((key,), f"`{named(key)}` is for {kind} features, but {reason}.")
    if feature.bins and feature.edges:
        yield Breach(("bins",), "`edges` fixes the bins already. Remove `bins` or `edges`.")
    if feature.expect and (feature.split or feature.options):
        yield Breach(("expect",), "`expect` does not apply to a multiple-choice feature.")


def check_monitor(monitor: Monitor, receivers: Collection[str]) -> Iterator[Breach]:
    features = monitor.features or ()
    yield from _check_source(monitor.source, ("source",))
    yield from _check_time(monitor)
    yield from _check_baseline(monitor)
    yield from _repeats("segment_by", monitor.segment_by)
    if monitor.smoothing == "kernel" and not (features and all(f.smoothing or len(f.columns) == 2 for f in features)):
        yield Breach(("smoothing",), f"{_KERNEL} Set it on that feature.", ("features",))
    if monitor.weight and monitor.weight == monitor.count:
        yield Breach(("count",), "`weight` and `count` name the same column. Keep the one that it is.")
    for place, name in enumerate(monitor.notify or ()):
        if name not in receivers:
            hint = offer(name, receivers) or " Add it under `receivers`."
            yield Breach(("notify", place), f"There is no receiver {{value}}.{hint}")


def _check_source(source: FileSource | SqlSource, at: Location) -> Iterator[Breach]:
    if isinstance(source, SqlSource) and bool(source.table) == bool(source.query):
        yield Breach(at, "A source with `url` takes either `table` or `query`.")


def _check_time(monitor: Monitor) -> Iterator[Breach]:
    if monitor.time and not monitor.window:
        yield Breach(("time",), "`time` needs a `window`, such as `window: day`.", ("window",))
    for key in NEED_TIME:
        if not monitor.time and getattr(monitor, key) is not None:
            yield Breach((key,), f"`{key}` needs `time`, the column that dates each row.", ("time",))


def _check_baseline(monitor: Monitor) -> Iterator[Breach]:
    at, baseline = ("baseline",), monitor.baseline
    if baseline is None and not (monitor.features and all(feature.expect for feature in monitor.features)):
        sentence = (
            "The monitor needs a `baseline`, such as `first` or {rolling: 28}, unless every feature has `expect`."
        )
        yield Breach(at, sentence, ("features",))
    elif isinstance(baseline, Reference):
        yield from _check_source(baseline.source, (*at, "source"))
    elif isinstance(baseline, Seasonal):
        if not monitor.window or monitor.calendar.length > LENGTHS[baseline.seasonal]:
            season = baseline.seasonal
            yield Breach(at, f"`seasonal: {season}` needs `time`, and a `window` of at most a {season}.", ("window",))
    elif isinstance(baseline, Span):
        end = to_instant(baseline.to, monitor.timezone)
        if end < to_instant(baseline.from_, monitor.timezone):
            yield Breach((*at, "to"), "`to` is before `from`.")
        elif isinstance(monitor.start, datetime) and end < to_instant(monitor.start, monitor.timezone):
            yield Breach((*at, "to"), "The baseline ends before `start`, so it can never be filled.")


def check_receiver(receiver: Receiver) -> Iterator[Breach]:
    kinds = ("webhook", "alertmanager", "apprise")
    if sum(getattr(receiver, kind) not in (None, ()) for kind in kinds) != 1:
        yield Breach((), "A receiver takes exactly one of `webhook`, `alertmanager` and `apprise`.", kinds)
    elif receiver.headers and receiver.apprise:
        yield Breach(("headers",), "`headers` does not apply to `apprise`, which takes its options in the URL.")


def _repeats(key: str, names: Sequence[str]) -> Iterator[Breach]:
    seen = set()
    for place, name in enumerate(names):
        if name in seen:
            yield Breach((key, place), f"`{key}` lists {{value}} twice.")
        seen.add(name)
