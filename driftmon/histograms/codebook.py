"""What a survey's file says of its columns, beside their values."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple


class Question(NamedTuple):
    """A column's entry in a codebook."""

    # Its variable label, or Qualtrics's question text.
    title: str | None = None
    # Its value labels, in the order of their codes.
    answers: tuple[str, ...] = ()


# By column. A file of SPSS, Stata or Qualtrics has an entry for each, and any other file has none.
Codebook = Mapping[str, Question]
NO_CODEBOOK: Codebook = MappingProxyType({})
