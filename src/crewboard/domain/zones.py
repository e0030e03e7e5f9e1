"""Time zones. No name, or None, means this machine's."""

import time
import unicodedata
from datetime import date, datetime, timedelta, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError, available_timezones

from crewboard.domain.errors import Invalid, phrase

HOW_TO_SET = "kanban config set timezone Asia/Shanghai"


def name(typed: str | None) -> str:
    """Return the IANA name of a zone as a person typed it, or of this machine's."""
    typed = typed or _own_name()
    wanted = "_".join(unicodedata.normalize("NFKC", typed).lower().replace("\ufeff", "").split())
    known = {one.lower(): one for one in available_timezones() if one != "localtime"}
    if wanted in known:
        return known[wanted]
    from difflib import get_close_matches

    spellings = {lowered.rpartition("/")[2]: one for lowered, one in sorted(known.items()) if "gmt" not in lowered}
    close = get_close_matches(wanted[:60].rpartition("/")[2], spellings, n=1, cutoff=0.8)
    hint = f' Did you mean "{spellings[close[0]]}"?' if close else ""
    raise Invalid(
        phrase(
            '"{zone}" is not a time zone.{hint} Give an IANA name, such as Asia/Shanghai.', zone=typed[:60], hint=hint
        )
    )


def _own_name() -> str:
    from tzlocal import get_localzone_name

    try:
        own = get_localzone_name()
    except (LookupError, ValueError):
        own = None
    if not own and not _machine_is_on_utc():
        raise Invalid(f"This machine's time zone has no name. Set yours, like this: {HOW_TO_SET}")
    return own or "UTC"


def _machine_is_on_utc() -> bool:
    return not (time.timezone or time.daylight)


def is_unknown(setting: str | None) -> bool:
    """Return whether nothing tells the person's zone. A server keeps UTC wherever its owner lives."""
    return not setting and _machine_is_on_utc()


def load(typed: str | None) -> ZoneInfo | None:
    """Return the zone, or None, which `datetime` takes for this machine's."""
    if not typed:
        return None
    return exact(typed) or ZoneInfo(name(typed))  # an exact name needs no search through every zone's file


def exact(key: str) -> ZoneInfo | None:
    """Return the zone that has exactly this name, if there is one."""
    try:
        return ZoneInfo(key)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        return None


def last_days(now: float, count: int, zone: tzinfo | None) -> dict[date, tuple[float, float]]:
    """Return the zone's last days, which end with today, each with when it starts and ends."""
    today = datetime.fromtimestamp(now, zone).replace(hour=0, minute=0, second=0, microsecond=0, fold=0)
    midnights = [today - timedelta(days=ago) for ago in reversed(range(count))]
    return {start.date(): (start.timestamp(), (start + timedelta(days=1)).timestamp()) for start in midnights}


def start_of_last_days(now: float, count: int, zone: tzinfo | None) -> float:
    return min(start for start, _ in last_days(now, count, zone).values())


def stamp(at: float, zone: str | None) -> str:
    """Return the date and time on the zone's clocks, such as "2030-01-31 09:00"."""
    return f"{datetime.fromtimestamp(at, load(zone)):%Y-%m-%d %H:%M}"


def in_full(at: float, zone: str | None) -> str:
    """Return the time with its weekday and zone, such as "Thu 2030-01-31 09:00, Asia/Shanghai (+0800)".

    The weekday is short, so that a script which searches its hand-off for a day's name does not find today's.
    """
    loaded = load(zone)
    moment = datetime.fromtimestamp(at, loaded).astimezone(loaded)
    return f"{moment:%a %Y-%m-%d %H:%M}, {loaded or moment.tzname()} ({moment:%z})"
