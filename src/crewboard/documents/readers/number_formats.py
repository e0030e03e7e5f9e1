"""A spreadsheet's number as text. Its format says what it is, such as a date, but never rounds it."""

import re
from collections.abc import Callable
from datetime import datetime, timedelta
from decimal import Decimal
from functools import cache, partial

# The formats that a file names only by number. Those from 27 on are the dates and times of East Asian editions.
BUILT_IN = {
    **dict.fromkeys([9, 10], "0%"),
    **dict.fromkeys([14, 15, 16, 17, 22, 27, 28, 29, 30, 31, 36, 50, 51, 52, 53, 54, 57, 58], "yyyy-mm-dd"),
    **dict.fromkeys([18, 19, 20, 21, 32, 33, 34, 35, 45, 47, 55, 56], "h:mm"),
    46: "[h]:mm",
}
_DIGITS = 15  # what a spreadsheet keeps; any more are the noise of binary fractions
_DAY = 86_400
_WORDS = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]|general|e[+-]', re.IGNORECASE)
_ELAPSED = re.compile(r"\[(h+|m+|s+)\]", re.IGNORECASE)
_LITERAL = re.compile(r'"([^"]*)"|\\(.)|\[\$([^\]-]*)[^\]]*\]|\[[^\]]*\]|[_*].|([$€£¥￥₹₩])')
_PLACES = re.compile(r'("[^"]*"|[\\_*].|\[[^\]]*\])|[0#?][0#?,.]*|General')
_PADDED = re.compile(r"0[0 -]*0")

Show = Callable[[Decimal], str]


def shown(stored: str, code: str, is_1904: bool) -> str:
    """Return the number that a cell stores as `stored`, whose format is `code`."""
    try:
        number = Decimal(stored)
        if len(stored) > _DIGITS and not stored.lstrip("-").isdecimal():
            number = Decimal(f"{number:.{_DIGITS}g}")
        return _style(code, is_1904)(number)
    except (ArithmeticError, ValueError):  # such as a date beyond the calendar
        return stored


@cache
def _style(code: str, is_1904: bool) -> Show:
    section = code.split(";")[0]
    bare = _WORDS.sub("", section).lower()
    if _ELAPSED.search(section):
        return _duration
    if re.search("[hs]", bare) and not re.search("[yd]", bare):
        return partial(_time, is_1904)
    if re.search("[ymd]|aaa", bare):
        return partial(_date, is_1904)
    if "%" in bare:
        return lambda number: f"{_plain(number * 100)}%"
    pattern = section.replace("\\", "").replace('"', "")
    if _PADDED.fullmatch(pattern):
        return partial(_padded, pattern)
    places = [found for found in _PLACES.finditer(section) if not found[1]]
    # A format that shows thousands, or moves the point, has a unit that is not the stored number's.
    if len(places) != 1 or places[0][0].endswith(","):
        return _plain
    before = _literals(section[: places[0].start()])
    after = _literals(section[places[0].end() :])
    return lambda number: f"{before}{_plain(number)}{after}".strip()


def _literals(code: str) -> str:
    return "".join("".join(groups) for groups in _LITERAL.findall(code))


def _plain(number: Decimal) -> str:
    if abs(number.adjusted()) > 30:
        return str(number)
    text = f"{number:f}"
    if "." in text:
        return text.rstrip("0").rstrip(".")
    if number.adjusted() >= _DIGITS and not text.lstrip("-")[_DIGITS:].strip("0"):
        return f"{text} [a spreadsheet keeps only the first {_DIGITS} digits]"
    return text


def _padded(pattern: str, number: Decimal) -> str:
    """Fill a pattern such as 00000 or 000-0000."""
    digits = _plain(number).zfill(pattern.count("0"))
    if not digits.isdecimal() or len(digits) > pattern.count("0"):
        return _plain(number)
    return pattern.replace("0", "{}").format(*digits)


def _date(is_1904: bool, days: Decimal) -> str:
    if days < 0:
        return _plain(days)
    if is_1904:
        start = datetime(1904, 1, 1)
    elif days < 60:  # Excel counts a 29 February 1900, which never was
        start = datetime(1899, 12, 31)
    else:
        start = datetime(1899, 12, 30)
    moment = start + timedelta(milliseconds=round(days * _DAY * 1000))
    return moment.isoformat(" ", "milliseconds").removesuffix(".000").removesuffix(" 00:00:00")


def _time(is_1904: bool, days: Decimal) -> str:
    return _duration(days) if days < 2 else _date(is_1904, days)


def _duration(days: Decimal) -> str:
    minutes, milliseconds = divmod(round(abs(days) * _DAY * 1000), 60_000)
    hours, minutes = divmod(minutes, 60)
    sign = "-" if days < 0 else ""
    return f"{sign}{hours:02}:{minutes:02}:{milliseconds / 1000:06.3f}".removesuffix(".000")
