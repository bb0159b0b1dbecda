"""The one loader: from a file to a `Config`, or to all that is wrong with it."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from driftmon.config.checks import NEED_TIME, Location, Violation, check_feature, check_monitor, check_receiver
from driftmon.config.document import ConfigFault, Document, UnreadableDocument, YamlMapping
from driftmon.config.features import Feature, as_feature
from driftmon.config.locations import sqlite_url
from driftmon.config.messages import LocatedValue, describe_error, describe_violation
from driftmon.config.monitors import Monitor
from driftmon.config.receivers import Receiver
from driftmon.config.root import Config
from driftmon.config.values import Model, UnknownKey, as_list, nearest
from driftmon.errors import ConfigError

M = TypeVar("M", bound=Model)
MOST_FAULTS = 100
# They take the place of required values that are wrong, so that the rest of their mapping can still be checked.
_PLACEHOLDERS = {"name": "(no name)", "source": "?", "store": "sqlite:///unknown", "monitors": ()}


def load(path: Path, *, unset: list[str] | None = None) -> Config:
    """Return the configuration in a file, or raise ConfigError with a line for each fault.

    Given a list as `unset`, variables that are not set become warnings in it instead. A secret that needs one, such as
    the store's URL, then raises ConfigError when it is used.
    """
    try:
        document = Document(path)
        builder = _ConfigBuilder(document, path.absolute())
        config = builder.config()
    except UnreadableDocument as error:
        raise ConfigError(_report(path, [error.fault])) from None
    faults = [*document.faults, *builder.faults]
    if unset is None:
        faults += document.unset
    if faults:
        raise ConfigError(_report(path, faults))
    if unset is not None:
        unset.extend(_report(path, document.unset).splitlines())
    return config


def _report(path: Path, faults: list[ConfigFault]) -> str:
    """Return the faults as `file:line: sentence`, in the file's order."""
    # A fault in `defaults` or behind an alias is found once for each use.
    lines = [f"{path}:{fault.line}: {fault.sentence}" for fault in sorted(set(faults))]
    if len(lines) > MOST_FAULTS:
        lines[MOST_FAULTS:] = ["There are more faults after these."]
    return "\n".join(lines)


class _ConfigBuilder:
    """Builds models from the inside out, each from those of its keys that are right, so that no fault hides another."""

    def __init__(self, document: Document, path: Path) -> None:
        self.document = document
        self.path = path
        self.faults: list[ConfigFault] = []

    def config(self) -> Config:
        """Return the configuration, which is only of use if `faults` is then empty."""
        root = LocatedValue(self.document.root, 1)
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

    def _defaults(self, root: LocatedValue) -> YamlMapping:
        defaults = root.value.get("defaults")
        if isinstance(defaults, YamlMapping):
            return defaults
        if defaults is not None:
            self.faults.append(
                ConfigFault(root.value.lines["defaults"], "`defaults` must be a mapping of monitor keys.")
            )
        return YamlMapping(1)

    def _monitor(self, place: LocatedValue, defaults: YamlMapping, receivers: list[str]) -> Monitor:
        if isinstance(place.value, YamlMapping):
            self.document.grow(self.document.sizes.get("defaults", 0), place.line)
            place = replace(place, value=_with_defaults(place.value, defaults))
        before = len(self.faults)
        features = self._each(place, "features", lambda place: self._build(Feature, place, check_feature))
        wrong = {"features"} if len(self.faults) > before else set()
        given = {**place.value, "features": features} if features else place.value
        return self._build(Monitor, place, lambda monitor: check_monitor(monitor, receivers), given, wrong)

    def _each(self, parent: LocatedValue, key: str, build: Callable[[LocatedValue], M]) -> list[M]:
        """Build the models listed under a key, and note names that are used twice."""
        if not isinstance(parent.value, YamlMapping) or parent.value.get(key) is None:
            return []
        models = []
        lines: dict[str, int] = {}
        for index in range(len(as_list(parent.value[key]))):
            place = parent.at((key, index))
            model = build(place)
            models.append(model)
            name = getattr(model, "name")  # noqa: B009
            if name in lines and name != _PLACEHOLDERS["name"]:
                sentence = f"Two {key} are named {{value}}; the first is on line {lines[name]}."
                self.faults.append(describe_violation(Violation(("name",), sentence), place))
            lines.setdefault(name, place.line)
        return models

    def _build(
        self,
        model: type[M],
        place: LocatedValue,
        check: Callable[[M], Iterable[Violation]],
        given: Any = None,
        wrong: Iterable[str] = (),
    ) -> M:
        """Validate a model, then check the rules that span its keys. `wrong` are keys known to be faulty."""
        wrong_keys = set(wrong)
        if not given:
            given = as_feature(place.value) if model is Feature else place.value
        built = self._validate(model, place, given, wrong_keys)
        for violation in check(built):
            keys_read = [*violation.at[:1], *violation.depends_on]
            if wrong_keys.isdisjoint(keys_read) and not place.at(violation.at).has_unset_variable:
                self.faults.append(describe_violation(violation, place))
        return built

    def _validate(self, model: type[M], place: LocatedValue, given: Any, wrong_keys: set[str]) -> M:
        """Return the model without the keys that are wrong. Note their faults, and add them to `wrong_keys`."""
        try:
            return model.model_validate(given, context=self.path.parent)
        except ValidationError as failure:
            errors = failure.errors()
        misspelt = _misspelt_keys(errors)
        for error in errors:
            if error["type"] == "missing" and error["loc"] in misspelt:
                continue
            if error["type"] == "extra_forbidden" or not place.at(error["loc"]).has_unset_variable:
                self.faults.append(describe_error(error, place))
        wrong_keys.update(str(location[0]) for location in misspelt)
        if isinstance(given, dict):
            failed = {str((error["loc"] or model.key_names())[0]) for error in errors}
            right = {key: value for key, value in given.items() if key not in failed}
        else:
            failed = set(model.key_names())
            right = {}
        wrong_keys.update(failed)
        placeholders = {key: value for key, value in _PLACEHOLDERS.items() if key in model.model_fields}
        return model.model_validate(placeholders | right, context=self.path.parent)


def _misspelt_keys(errors: Iterable[ErrorDetails]) -> set[Location]:
    """Return the locations of the known keys that unknown ones were probably meant to be."""
    locations = set()
    for error in errors:
        if isinstance(error["input"], UnknownKey):
            *parents, typed = error["loc"]
            if meant := nearest(str(typed), error["input"].known):
                locations.add((*parents, meant))
    return locations


def _with_defaults(monitor: YamlMapping, defaults: YamlMapping) -> YamlMapping:
    """Return the monitor's keys over the defaults. One without `time` takes no default that needs it."""
    merged = _overlaid(monitor, defaults)
    if merged.get("time") is None:
        for key in NEED_TIME:
            if key not in monitor:
                merged.pop(key, None)
    return merged


def _overlaid(own: YamlMapping, shared: YamlMapping) -> YamlMapping:
    """Return `own` over `shared`, with some nested mappings merged key by key."""
    merged = own.over(shared)
    for key in ("alert", "labels", "annotations", "source", "where"):
        inner = own.get(key)
        under = shared.get(key)
        if isinstance(inner, YamlMapping) and isinstance(under, YamlMapping) and not _is_elsewhere(inner, under):
            merged[key] = _overlaid(inner, under)
    return merged


def _is_elsewhere(source: YamlMapping, shared: YamlMapping) -> bool:
    """Return whether both name a place. One place takes nothing from another, least of all its password."""
    return bool(source.keys() & {"path", "url"} and shared.keys() & {"path", "url"})
