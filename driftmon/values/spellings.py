"""Words that mean the same as another value in a column of numbers or of booleans. It imports nothing."""

# In lower case. \N is how MySQL and Hive export a null.
MISSING_WORDS = ("", "na", "n/a", "#n/a", "<na>", "nan", "-nan", "null", "none", "\\n")
_MISSING = dict.fromkeys(MISSING_WORDS, "")
_BY_KIND = {
    "number": {**_MISSING, "true": "1", "false": "0"},
    "boolean": {**_MISSING, "true": "true", "false": "false", "1": "true", "0": "false"},
    "text": {},
}


def usual_spelling(label: str, kind: str) -> str:
    """Return a label as a column of this kind spells it, or empty text if it stands for a missing value there."""
    return _BY_KIND[kind].get(label.lower(), label)
