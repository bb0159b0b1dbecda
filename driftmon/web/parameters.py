"""Reading a request's parameters, with a sentence for each that is wrong."""

from datetime import datetime

from flask import request

from driftmon.config import parse_moment
from driftmon.errors import DriftmonError


def required(name: str) -> str:
    """Return a parameter that must be there."""
    if not (text := request.args.get(name)):
        raise DriftmonError(f"The parameter `{name}` is missing. Add {name}=NAME to the address.")
    return text


def moment(name: str, *, end: bool = False) -> datetime | None:
    """Return a parameter as a date and time, or None if it is absent. With `end`, a date is its last second."""
    try:
        return parse_moment(text, end=end) if (text := request.args.get(name)) else None
    except DriftmonError as error:
        raise DriftmonError(f"The parameter `{name}` is wrong: {error}") from None


def number(name: str, default: int, least: int, most: int) -> int:
    """Return a parameter as a whole number from `least` to `most`."""
    value = request.args.get(name, type=int) if request.args.get(name) else default
    if value is None or not least <= value <= most:
        raise DriftmonError(f"The parameter `{name}` must be a whole number from {least} to {most}.")
    return value
