"""Errors as sentences with a line, which quote what was typed unless it may be a secret."""

import re
from dataclasses import dataclass
from typing import Any

from pydantic_core import ErrorDetails

from driftmon.config.checks import Breach, Location
from driftmon.config.document import Fault, Items, Section, may_show, name_key
from driftmon.config.values import UnknownKey, listing, offer, suggest

_SECRET_KEYS = {"store", "url", "password", "query", "auth", "token", "webhook", "alertmanager", "apprise", "headers"}
_MAPPING = "must be a mapping, with a space after each colon: `key: value`."
_PREDICATES = {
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
class Place:
    """A value in the document, with its line and the keys that lead to it."""

    value: Any
    line: int
    keys: tuple[str, ...] = ()

    def at(self, location: Location) -> "Place":
        """As far along as the document goes: a short form, or a missing key, has fewer steps than its model."""
        place = self
        for step in location:
            value = place.value
            if isinstance(value, Section) and isinstance(step, str) and step in value:
                place = Place(value[step], value.lines[step], (*place.keys, step))
            elif isinstance(value, Items) and isinstance(step, int):
                place = Place(value[step], value.lines[step], place.keys)
        return place

    @property
    def quoted(self) -> str | None:
        text = getattr(self.value, "typed", self.value)
        return repr(text) if isinstance(text, str) and may_show(text) and _SECRET_KEYS.isdisjoint(self.keys) else None

    @property
    def awaits_variable(self) -> bool:
        return bool(getattr(self.value, "unset", ()))


def tell_breach(breach: Breach, within: Place) -> Fault:
    place = within.at(breach.at)
    return Fault(place.line, breach.sentence.replace("{value}", place.quoted or "(not shown)"))


def tell_error(error: ErrorDetails, within: Place) -> Fault:
    location = error["loc"]
    place = within.at(location)
    if error["type"] == "missing":
        return Fault(place.line, f"`{location[-1]}` is required.")
    key = name_key(place.keys[-1]) if place.keys else "This"
    if isinstance(error["input"], UnknownKey):
        return Fault(place.line, f"{key} is not a known key here.{offer(place.keys[-1], error['input'].known)}")
    if place.value is None and location[-1:] != ("[key]",):
        return Fault(place.line, f"{key} lacks a value. For the word null, put quotes around it.")
    subject = f"{key}: {place.quoted}" if place.quoted and location[-1:] != ("[key]",) else key
    return Fault(place.line, f"{subject} {predicate(error)}")


def predicate(error: ErrorDetails) -> str:
    details = error.get("ctx", {})
    if error["type"] == "literal_error":
        choices = re.findall("'(.+?)'", details["expected"])
        return f"must be {listing(choices)}.{suggest(error['input'], choices)}"
    return _PREDICATES.get(error["type"], "is not valid here.").format(**details)
