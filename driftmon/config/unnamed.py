"""The features of a monitor that names none, which driftmon makes from the columns that it finds."""

from driftmon.config.features import Feature

# Unlike the other reasons to leave a column out, this one may pass.
TOO_EMPTY = "too few values so far to tell what it holds"


class MissingValues(Feature):
    """Whether a column that was left out has a value. It has results from the first window in which one lacks."""


def unnamed_feature(column: str, why_left_out: str | None) -> Feature | None:
    """Return what is watched of a column: its values if it is not left out, or else only whether it has any."""
    if why_left_out is None:
        return Feature(name=column)
    return None if why_left_out == TOO_EMPTY else MissingValues(name=f"{column}[(missing)]", column=(column,))
