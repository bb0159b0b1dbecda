"""What an alert asks of scoring while it holds a moving baseline still. Light to import."""

from typing import NamedTuple


class Hold(NamedTuple):
    """Asks for one segment's result in `window`, against the baseline and the usual that stood at `as_of`."""

    window: int
    segment: int
    as_of: int
