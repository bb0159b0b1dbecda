"""The abbreviations of zones that exports write after a time."""

from datetime import datetime
from functools import lru_cache
from zoneinfo import ZoneInfo

from driftmon.windows import HOUR

# IST is left out, since India, Ireland and Israel share it.
_BY_HOURS = {
    -10: "hst",
    -9: "akst",
    -8: "pst akdt",
    -7: "mst pdt",
    -6: "cst mdt",
    -5: "est cdt",
    -4: "ast edt",
    -3.5: "nst",
    -3: "adt brt art",
    -2.5: "ndt",
    0: "z ut utc gmt wet",
    1: "cet mez bst west wat",
    2: "eet cest mesz sast cat",
    3: "eest msk eat",
    5: "pkt",
    7: "wib ict",
    8: "awst hkt sgt pht",
    9: "jst kst",
    9.5: "acst",
    10: "aest",
    10.5: "acdt",
    11: "aedt",
    12: "nzst",
    13: "nzdt",
}
_OFFSETS = {name: int(hours * HOUR) for hours, names in _BY_HOURS.items() for name in names.split()}


@lru_cache(maxsize=256)
def offset_of(abbreviation: str, zone: str) -> int | None:
    """Return seconds ahead of UTC. The monitor's zone has the first say, so that CST in Shanghai is not Chicago's."""
    for month in (1, 7):
        moment = datetime(2024, month, 1, tzinfo=ZoneInfo(zone))
        if (moment.tzname() or "").lower() == abbreviation and (offset := moment.utcoffset()) is not None:
            return int(offset.total_seconds())
    return _OFFSETS.get(abbreviation)
