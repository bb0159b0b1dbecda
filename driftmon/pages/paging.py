"""Long lists, a page at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from typing import Generic, TypeVar

Item = TypeVar("Item")
ROWS_A_PAGE = 50


@dataclass(frozen=True)
class Wanted:
    """Which part of a list to show: a page of the rows whose names contain `find`. Page 0 is all of them."""

    find: str = ""
    page: int = 1

    def matches(self, name: str) -> bool:
        return self.find.strip().casefold() in name.casefold()


@dataclass(frozen=True)
class Page(Generic[Item]):
    items: Sequence[Item]
    find: str
    number: int
    pages: int


def page_of(items: Sequence[Item], wanted: Wanted) -> Page[Item]:
    """A list that has shrunk since a link was made shows its last page."""
    size = ROWS_A_PAGE if wanted.page else max(1, len(items))
    pages = max(1, ceil(len(items) / size))
    number = min(wanted.page or 1, pages)
    return Page(items[(number - 1) * size : number * size], wanted.find, number, pages)
