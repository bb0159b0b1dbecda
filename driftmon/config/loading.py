"""The one loader: from a file to a `Config`, or to all that is wrong with it."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from driftmon.config.checks import NEED_TIME, Breach, check_feature, check_monitor, check_receiver
from driftmon.config.document import Document, Fault, Section, Unreadable
from driftmon.config.features import Feature, as_feature
from driftmon.config.locations import sqlite_url
from driftmon.config.messages import Place, tell_breach, tell_error
from driftmon.config.monitors import Monitor
from driftmon.config.receivers import Receiver
from driftmon.config.root import Config
from driftmon.config.values import Model, UnknownKey, as_list, nearest
from driftmon.errors import ConfigError

M = TypeVar("M", bound=Model)
MOST_FAULTS = 100
# They take the place of required values that are wrong, so that the rest of their mapping can still be checked.
_STAND_INS = {"name": "(no name)", "source": "?", "store": "sqlite:///unknown", "monitors": ()}


def load(path: Path, *, unset: list[str] | None = None) -> Config:
    """Raises ConfigError with a line for each fault.

    Given a list as `unset`, variables that are not set become warnings in it instead. A secret that needs one, such as
    the store's URL, then raises ConfigError when it is used.
    """
    try:
        document = Document(path)
        builder = _Builder(document, path.absolute())
        config = builder.config()
    except Unreadable as error:
        raise ConfigError(_report(path, [error.fault])) from None
    if faults := [*document.faults, *builder.faults, *(document.unset if unset is None else ())]:
        raise ConfigError(_report(path, faults))
    if unset is not None:
        unset.extend(_report(path, document.unset).splitlines())
    return config


def _report(path: Path, faults: list[Fault]) -> str:
    # A fault in `defaults` or behind an alias is found once for each use.
    lines = [f"{path}:{fault.line}: {fault.sentence}" for fault in sorted(set(faults))]
    return "\n".join(lines[:MOST_FAULTS] + ["There are more faults after these."] * (len(lines) > MOST_FAULTS))


class _Builder:
    """Builds models from the inside out, each from those of its keys that are right, so that no fault hides another."""

    def __init__(self, document: Document, path: Path) -> None:
        self.document, self.path = document, path
        self.faults: list[Fault] = []

    def config(self) -> Config:
        root = Place(self.document.root, 1)
        receivers = self._each(root, "receivers", lambda place: self._build(Receiver, place, check_receiver))
        names = [receiver.name for receiver in receivers]
        defaults = self._defaults(root)
        monitors = self._each(root, "monitors", lambda place: self._monitor(place, defaults, names))
        given = {key: value for key, value in root.value.items() if not key.startswith("x-")}
        given.pop("defaults", None)
        given["receivers"] = receivers
        if given.get("monitors") is not None:
            given["monitors"] = monitors
        if given.get("store") is None:
            given["store"] = sqlite_url(self.path.with_suffix(".db"))
        return self._validate(Config, root, given, set())

    def _defaults(self, root: Place) -> Section:
        defaults = root.value.get("defaults")
        if isinstance(defaults, Section):
            return defaults
        if defaults is not None:
            self.faults.append(Fault(root.value.lines["defaults"], "`defaults` must be a mapping of monitor keys."))
        return Section(1)

    def _monitor(self, place: Place, defaults: Section, receivers: list[str]) -> Monitor:
        if isinstance(place.value, Section):
            self.document.grow(self.document.sizes.get("defaults", 0), place.line)
            place = replace(place, value=_with_defaults(place.value, defaults))
        before = len(self.faults)
        features = self._each(place, "features", lambda place: self._build(Feature, place, check_feature))
        wrong = {"features"} if len(self.faults) > before else set()
        given = {**place.value, "features": features} if features else place.value
        return self._build(Monitor, place, lambda monitor: check_monitor(monitor, receivers), given, wrong)

    def _each(self, parent: Place, key: str, build: Callable[[Place], M]) -> list[M]:
        """The named models listed under a key."""
        if not isinstance(parent.value, Section) or parent.value.get(key) is None:
            return []
        models = []
        lines: dict[str, int] = {}
        for index in range(len(as_list(parent.value[key]))):
            place = parent.at((key, index))
            models.append(model := build(place))
            name = getattr(model, "name")  # noqa: B009
            if name in lines and name != _STAND_INS["name"]:
                sentence = f"Two {key} are named {{value}}; the first is on line {lines[name]}."
                self.faults.append(tell_breach(Breach(("name",), sentence), place))
            lines.setdefault(name, place.line)
        return models

    def _build(
        self,
        model: type[M],
        place: Place,
        check: Callable[[M], Iterable[Breach]],
        given: Any = None,
        wrong: Iterable[str] = (),
    ) -> M:
        wrong_keys = set(wrong)
        given = given or (as_feature(place.value) if model is Feature else place.value)
        built = self._validate(model, place, given, wrong_keys)
        for breach in check(built):
            if wrong_keys.isdisjoint([*breach.at[:1], *breach.given]) and not place.at(breach.at).awaits_variable:
                self.faults.append(tell_breach(breach, place))
        return built

    def _validate(self, model: type[M], place: Place, given: Any, wrong_keys: set[str]) -> M:
        """The model without the keys that are wrong, which are added to `wrong_keys`."""
        try:
            return model.model_validate(given, context=self.path.parent)
        except ValidationError as failure:
            errors = failure.errors()
        misspelt = {
            (*error["loc"][:-1], meant)
            for error in errors
            if isinstance(error["input"], UnknownKey)
            and (meant := nearest(str(error["loc"][-1]), error["input"].known))
        }
        for error in errors:
            is_echo = error["type"] == "missing" and error["loc"] in misspelt
            if not is_echo and (error["type"] == "extra_forbidden" or not place.at(error["loc"]).awaits_variable):
                self.faults.append(tell_error(error, place))
        locations = [error["loc"] or model.key_names() for error in errors]
        failed = {str(location[0]) for location in locations} if isinstance(given, dict) else set(model.key_names())
        wrong_keys.update(failed, (str(location[0]) for location in misspelt))
        right = {key: value for key, value in given.items() if key not in failed} if isinstance(given, dict) else {}
        stand_ins = {key: value for key, value in _STAND_INS.items() if key in model.model_fields}
        return model.model_validate(stand_ins | right, context=self.path.parent)


def _with_defaults(monitor: Section, defaults: Section) -> Section:
    merged = _overlaid(monitor, defaults)
    if merged.get("time") is None:
        for key in NEED_TIME:
            if key not in monitor:
                merged.pop(key, None)
    return merged


def _overlaid(own: Section, shared: Section) -> Section:
    merged = own.over(shared)
    for key in ("alert", "labels", "source", "where"):
        inner, under = own.get(key), shared.get(key)
        if isinstance(inner, Section) and isinstance(under, Section) and not _is_elsewhere(inner, under):
            merged[key] = _overlaid(inner, under)
    return merged


def _is_elsewhere(source: Section, shared: Section) -> bool:
    """A source that names its own place takes nothing from another place, least of all its password."""
    return bool(source.keys() & {"path", "url"} and shared.keys() & {"path", "url"})
