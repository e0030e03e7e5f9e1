"""The one clock, and how people write times."""

import re
import time

from crewboard.domain.errors import Invalid
from crewboard.domain.text import phrase

DAY = 86400
_SECONDS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": DAY}
_LATEST = 253402214400  # the last day that `datetime` can show


def now() -> float:
    return time.time()


def day(at: float) -> int:
    """Return the number of the UTC day, counted from 1970."""
    return int(at // DAY)


def seconds(duration: str | float) -> float:
    """Read 90, "90s", "30m", "2h" or "1d"."""
    match = re.fullmatch(r"\+?(\d{1,9}(?:\.\d+)?)\s*([smhd]?)", str(duration).strip().lower())
    if not match:
        raise Invalid(
            phrase('"{duration}" is not a duration. Write it like 90, 90s, 30m, 2h or 1d.', duration=duration)
        )
    return float(match[1]) * _SECONDS[match[2]]


def moment(when: str | float, start: float, zone: str | None = None) -> float:
    """Read a delay from `start` ("30m"), Unix seconds, or an ISO date and time (in `zone` if it has no offset)."""
    from datetime import datetime

    from crewboard.domain import zones

    text = str(when).strip()
    try:
        if re.fullmatch(r"\d{10,}(\.\d+)?", text):
            at = float(text)
        elif re.fullmatch(r"\+?[\d.]+\s*[smhdSMHD]?", text):
            at = start + seconds(text)
        else:
            written = datetime.fromisoformat(text)
            at = written.replace(tzinfo=written.tzinfo or zones.load(zone)).timestamp()
    except (ValueError, OverflowError):
        at = _LATEST
    if at >= _LATEST:
        raise Invalid(phrase('"{when}" is not a time. Write it like 30m, 2h or 2030-01-31T09:00.', when=when))
    return at


def span(duration: float) -> str:
    """Return a duration in its largest whole unit, such as "45s" or "3h"."""
    unit = next((u for u in "dhm" if duration >= _SECONDS[u]), "s")
    return f"{int(max(duration, 0) // _SECONDS[unit])}{unit}"


def local(at: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(at))
