"""Axes of numbers, and the shapes that charts are drawn in."""

from math import floor, log10
from typing import NamedTuple


class Tick(NamedTuple):
    """A label on an axis, at a percentage of its length."""

    place: float
    label: str


class Layer(NamedTuple):
    """All of a chart's marks of one look, as an SVG path. The look is the stylesheet's classes."""

    look: str
    path: str


def round_step(span: float, most: int) -> float:
    """Return the least of 1, 2, 5, 10, 20 and so on that covers `span` in at most so many steps."""
    unit = 10.0 ** floor(log10(span / most))
    return next(unit * factor for factor in (1, 2, 5, 10, 20) if unit * factor * most >= span)


def round_levels(highest: float, most: int = 5) -> list[float]:
    """Return round numbers from zero to at least `highest`, in at most so many steps."""
    step = round_step(highest, most)
    return [step * place for place in range(most + 1) if step * (place - 1) < highest * (1 - 1e-9)]
