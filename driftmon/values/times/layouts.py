"""Where a date's fields stand in its text.

A column has millions of times but few shapes, a shape being a text in lower case with every digit a 9. Each shape is
worked out once, here, so that the digits of all rows can be picked out by position.
"""

import re
from dataclasses import dataclass, field
from functools import lru_cache

_MONTH_NAMES = (
    "january januar jänner janvier enero gennaio januari janeiro",
    "february februar février fevrier febrero febbraio februari fevereiro",
    "march märz mrz mars marzo maart mrt março",
    "april avril abril aprile",
    "may mai mayo maggio mei maio",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august août aout agosto augustus",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember décembre decembre diciembre dicembre dezembro",
)
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday"
# Weekdays in other languages are listed whole, since `mar` of mardi is March too.
_FILLERS = (
    "st nd rd th er of de at um à t 年 月 日 년 월 일 lundi mardi mercredi jeudi vendredi samedi dimanche "
    "montag dienstag mittwoch donnerstag freitag samstag sonntag mo di mi do fr sa so"
)
_ZONE = r"(?P<zone>[a-z]{1,4})? ?(?:(?P<sign>[-+])(?P<zone_hour>99?)(?::?(?P<zone_minute>99))?)?"
_HALF = r"(?P<half>[ap])\.? ?m\b\.?"
_FRACTION = r"(?:[.,]9+)?"
# A zone's name may follow its offset, as JavaScript, Java and Go write it.
_CLOCKS = (
    re.compile(
        rf"(?<!9)(?P<hour>99?)(?::(?P<minute>99)(?::(?P<second>99){_FRACTION})?|(?= ?[ap]m\b))(?![9:])"
        rf" *(?:{_HALF})? *{_ZONE}(?![9a-z])(?(sign) ?(?:\(.*\)|\[.*\]|[a-z]+$)?)"
    ),
    re.compile(rf"(?<=^9{{8}})[t_ -]?(?P<hour>99)(?P<minute>99)(?:(?P<second>99){_FRACTION})?{_ZONE}$"),
    re.compile(r"(?<=^9999-99-99)[t _-](?P<hour>99)(?:[-.](?P<minute>99)[-.](?P<second>99))?(?P<zone>z)?$"),
)
# By the date's tokens: Y is four digits, n one or two, M a month's name, and Q and W the letters of a quarter and week.
# `first` and `middle` are a day and a month, in an order that only the whole column can tell.
_DATES = {
    "Ynn": "year month day",
    "nnY": "first middle year",
    "nnn": "first middle short_year",
    "nMY": "day - year",
    "nMn": "day - short_year",
    "MnY": "- day year",
    "Mnn": "- day short_year",
    "YMn": "year - day",
    "Yn": "year month",
    "nY": "month year",
    "MY": "- year",
    "YM": "year -",
    "YQn": "year - quarter",
    "QnY": "- quarter year",
    "YWn": "year - week",
}
_DIRECTIVES = {
    "Y": "(?P<year>9999)",
    "y": "(?P<short_year>99)",
    "m": "(?P<month>99?)",
    "d": "(?P<day>99?)",
    "H": "(?P<hour>99?)",
    "I": "(?P<hour>99?)",
    "M": "(?P<minute>99?)",
    "S": "(?P<second>99?)",
    "f": "9+",
    "p": _HALF,
    "z": _ZONE,
    "Z": _ZONE,
    "%": "%",
    **dict.fromkeys("bB", r"(?P<month_name>[^\W\d]+)"),
    **dict.fromkeys("aA", r"[^\W\d]+"),
}
# 14h05, 14:05 Uhr, and T3 for the third quarter. Each edit keeps the length, and so the places of the digits.
_LOCAL_WAYS = ((r"(?<=9)h(?=99$)", ":"), (r"(?<=9) uhr$", "    "), (r"^t(?=9\W9999$)|(?<=^9999\W)t(?=9$)", "q"))
_WORDS = ("half", "zone", "sign", "month_name")
LONGEST = 96


@dataclass
class DateLayout:
    """Where the fields stand in the dates of one shape."""

    # Where each field's digits begin and end, in bytes.
    spans: dict[str, tuple[int, int]] = field(default_factory=dict)
    # What the shape itself says: `half` (a or p), `zone`, `sign` and `month_name`.
    words: dict[str, str] = field(default_factory=dict)

    def take(self, match: re.Match[str]) -> None:
        """Add the fields that a pattern matched."""
        for name, text in match.groupdict().items():
            if text and name in _WORDS:
                self.words[name] = text
            elif text:
                self.spans[name] = match.span(name)


@lru_cache(maxsize=8192)
def layout_of(shape: str, pattern: str | None) -> DateLayout | None:
    """Return a shape's layout: by the `strptime` pattern where that fits, as not all dates may be written alike."""
    if len(shape) > LONGEST:
        return None
    text = re.sub(r"\s", " ", shape.lower())
    layout = (_by_pattern(text, pattern) if pattern else None) or _by_convention(text)
    if layout is None or len(text) != len(shape):
        return None
    for name, (start, end) in layout.spans.items():
        offset = len(shape[:start].encode())
        layout.spans[name] = (offset, offset + end - start)
    return layout


@lru_cache(maxsize=64)
def compile_pattern(pattern: str) -> re.Pattern[str] | None:
    """Return a `strptime` pattern as one that matches shapes; None if it has a rare directive, or one twice."""
    pieces = re.split("%-?(.)", pattern.strip())
    if not set(pieces[1::2]) <= set(_DIRECTIVES):
        return None
    pieces[1::2] = [_DIRECTIVES[letter] for letter in pieces[1::2]]
    pieces[::2] = [re.escape(re.sub(r"\d", "9", text.lower())).replace("\\ ", " +") for text in pieces[::2]]
    try:
        return re.compile("".join(pieces))
    except re.error:
        return None


@lru_cache(maxsize=512)
def month_of(word: str) -> int:
    """Return the month that a name or its first three or more letters mean, or 0."""
    months = [month for month, names in enumerate(_MONTH_NAMES, 1) if _abbreviates(word, names)]
    return months[0] if len(months) == 1 else 0


def _abbreviates(word: str, names: str) -> bool:
    return len(word) >= 3 and any(name.startswith(word) for name in names.split())


def _by_pattern(text: str, pattern: str) -> DateLayout | None:
    compiled = compile_pattern(pattern)
    match = compiled.fullmatch(text) if compiled else None
    if not match:
        return None
    layout = DateLayout()
    layout.take(match)
    return layout


def _by_convention(text: str) -> DateLayout | None:
    """Return the layout of a shape that follows one of the usual ways to write a time."""
    layout = DateLayout()
    for pattern, usual in _LOCAL_WAYS:
        text = re.sub(pattern, usual, text)
    if clock := next(filter(None, (each.search(text) for each in _CLOCKS)), None):
        layout.take(clock)
        text = text[: clock.start()] + " " * len(clock[0]) + text[clock.end() :]
    if clock and text.rstrip() == "9" * 8:
        layout.spans |= {"year": (0, 4), "month": (4, 6), "day": (6, 8)}
        return layout
    # Three small numbers are a date only between like marks, and two that end in a year's digits may be a decimal.
    if re.search(r"[^\w .,/:-]|^-|^9+,9+$|^9999\.9$|^99?\.9999$", text) or re.fullmatch(r"9+(?:[, :]+9+){2}", text):
        return None
    tokens = [(kind, token) for token in re.finditer(r"9+|[^\W\d_]+", text) if (kind := _kind_of(token[0]))]
    if not (names := _DATES.get("".join(kind for kind, _ in tokens))):
        return None
    for name, (kind, token) in zip(names.split(), tokens, strict=True):
        if kind == "M":
            layout.words["month_name"] = token[0]
        elif name != "-":
            layout.spans[name] = token.span()
    return layout


def _kind_of(token: str) -> str:
    """Return a token's letter in `_DATES`, or nothing for one that is passed over."""
    if token in _FILLERS.split() or _abbreviates(token, _WEEKDAYS):
        return ""
    if month_of(token):
        return "M"
    return {"9999": "Y", "99": "n", "9": "n", "q": "Q", "w": "W"}.get(token, "?")
