"""Labels that mean the same as another, such as true and 1 among numbers. It imports no library."""

from collections.abc import Mapping, Sequence

# As MySQL and Hive write it.
_EXPORTED_NULL = "\\N"
_NO_BREAK_SPACE = "\u00a0"
# In lower case. The point is how SAS and Stata write a missing number.
MISSING_WORDS = ("", ".", "na", "n/a", "#n/a", "<na>", "nan", "-nan", "null", "none", _EXPORTED_NULL.lower())
_MISSING = dict.fromkeys(MISSING_WORDS, "")
_BY_KIND = {
    "number": {**_MISSING, "true": "1", "false": "0"},
    "boolean": {**_MISSING, "true": "true", "false": "false", "1": "true", "0": "false", "t": "true", "f": "false"},
    "text": {},
}
# Each label of a boolean, and the other label that it may have.
TWINS = {"true": "1", "1": "true", "false": "0", "0": "false"}


def usual_spelling(label: str, kind: str) -> str:
    """Return a label as a column of this kind spells it, or empty text if it stands for a missing value there."""
    if label == _EXPORTED_NULL:
        return ""
    return _BY_KIND[kind].get(label.lower(), label).replace(_NO_BREAK_SPACE, " ")


def are_usual(labels: Sequence[str], kind: str) -> bool:
    """Return True if a quick look shows that `usual_spelling` would change none of these labels."""
    return kind == "text" and _EXPORTED_NULL not in labels and _NO_BREAK_SPACE not in "".join(labels)


def with_twins(codes: Mapping[str, int]) -> dict[str, int]:
    """Return labels' codes, with that of true for 1 and the like, unless both have their own.

    >>> with_twins({"true": 5, "maybe": 6})
    {'1': 5, 'true': 5, 'maybe': 6}
    """
    return {**{TWINS[label]: code for label, code in codes.items() if label in TWINS}, **codes}
