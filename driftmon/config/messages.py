"""Errors as sentences with a line, which quote what was typed unless it may be a secret."""

import re
from dataclasses import dataclass
from typing import Any

from pydantic_core import ErrorDetails

from driftmon.config.checks import Location, Violation
from driftmon.config.document import ConfigFault, YamlList, YamlMapping, may_show, quote_key
from driftmon.config.values import UnknownKey, join_names, suggest, suggest_or_list

_SECRET_KEYS = {"store", "url", "password", "query", "auth", "token", "webhook", "alertmanager", "apprise", "headers"}
_MAPPING = "must be a mapping, with a space after each colon: `key: value`."
_COMPLAINTS = {
    "bool_parsing": "must be `true` or `false`.",
    "bool_type": "must be `true` or `false`.",
    "dict_type": _MAPPING,
    "model_type": _MAPPING,
    "float_parsing": "must be a number, such as 0.25.",
    "float_type": "must be a number, such as 0.25.",
    "finite_number": "must be a finite number.",
    "int_parsing": "must be a whole number.",
    "int_parsing_size": "is too large.",
    "int_type": "must be a whole number.",
    "greater_than": "must be above {gt:g}.",
    "greater_than_equal": "must be at least {ge:g}.",
    "less_than": "must be below {lt:g}.",
    "less_than_equal": "must be at most {le:g}.",
    "string_type": "must be text. Put quotes around it.",
    "string_unicode": "is not valid Unicode.",
    "string_too_short": "must not be empty.",
    "string_too_long": "must have at most {max_length} characters.",
    "string_pattern_mismatch": "must be one line of text.",
    "too_short": "must not be empty.",
    "too_long": "takes at most {max_length} items.",
    "value_error": "{error}",
}


@dataclass(frozen=True)
class LocatedValue:
    """A value in the document, with its line and the keys that lead to it."""

    value: Any
    line: int
    keys: tuple[str, ...] = ()

    def at(self, location: Location) -> "LocatedValue":
        """Return the value at a location, or the last on the way: a short form has fewer steps than its model."""
        place = self
        for step in location:
            value = place.value
            if isinstance(value, YamlMapping) and isinstance(step, str) and step in value:
                place = LocatedValue(value[step], value.lines[step], (*place.keys, step))
            elif isinstance(value, YamlList) and isinstance(step, int):
                place = LocatedValue(value[step], value.lines[step], place.keys)
        return place

    @property
    def quoted(self) -> str | None:
        """Return what was typed, in quotes, unless it is no text or may be a secret."""
        text = getattr(self.value, "typed", self.value)
        if isinstance(text, str) and may_show(text) and _SECRET_KEYS.isdisjoint(self.keys):
            return repr(text)
        return None

    @property
    def has_unset_variable(self) -> bool:
        """Return whether it names an environment variable that is not set."""
        return bool(getattr(self.value, "unset", ()))


def describe_violation(violation: Violation, within: LocatedValue) -> ConfigFault:
    """Return a broken rule as a fault with a line."""
    place = within.at(violation.at)
    return ConfigFault(place.line, violation.sentence.replace("{value}", place.quoted or "(not shown)"))


def describe_error(error: ErrorDetails, within: LocatedValue) -> ConfigFault:
    """Return one of pydantic's errors as a fault with a line."""
    location = error["loc"]
    place = within.at(location)
    if error["type"] == "missing":
        return ConfigFault(place.line, f"`{location[-1]}` is required.")
    key = quote_key(place.keys[-1]) if place.keys else "This"
    if isinstance(error["input"], UnknownKey):
        return ConfigFault(
            place.line, f"{key} is not a known key here.{suggest_or_list(place.keys[-1], error['input'].known)}"
        )
    is_about_value = location[-1:] != ("[key]",)
    if place.value is None and is_about_value:
        return ConfigFault(place.line, f"{key} lacks a value. For the word null, put quotes around it.")
    subject = f"{key}: {place.quoted}" if place.quoted and is_about_value else key
    return ConfigFault(place.line, f"{subject} {complaint_about(error)}")


def complaint_about(error: ErrorDetails) -> str:
    """Return the end of a sentence about the wrong value, such as "must be a whole number"."""
    details = error.get("ctx", {})
    if error["type"] == "literal_error":
        choices = re.findall("'(.+?)'", details["expected"])
        return f"must be {join_names(choices)}.{suggest(error['input'], choices)}"
    return _COMPLAINTS.get(error["type"], "is not valid here.").format(**details)
