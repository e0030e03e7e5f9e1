"""Dates as pages, servers and search engines write them."""

import re
from datetime import date
from email.utils import parsedate_to_datetime

_YEAR_FIRST = re.compile(r"(\d{4})[-/.年](\d\d?)[-/.月](\d\d?)")


def day_in(text: str) -> str | None:
    """Return the day as YYYY-MM-DD, from a date that starts with its year or is in HTTP's form."""
    try:
        if found := _YEAR_FIRST.search(text):
            return date(*map(int, found.groups())).isoformat()
        return parsedate_to_datetime(text).date().isoformat()
    except (ValueError, OverflowError):
        return None
