"""Long lists, a page at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from typing import Generic, TypeVar

Item = TypeVar("Item")


@dataclass(frozen=True)
class Page(Generic[Item]):
    """One page of a list."""

    items: Sequence[Item]
    number: int
    pages: int
    total: int


def page_of(items: Sequence[Item], number: int, size: int) -> Page[Item]:
    """Return a page of so many items. A list that has shrunk since a link was made gives its last."""
    pages = max(1, ceil(len(items) / size))
    number = min(number, pages)
    return Page(items[(number - 1) * size : number * size], number, pages, len(items))


def matches(find: str, name: str) -> bool:
    """Return whether a name holds what was searched for, in any letter case."""
    return find.strip().casefold() in name.casefold()
