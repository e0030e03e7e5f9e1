"""When a cron expression comes round, in a time zone. Its libraries are imported on use, for a quick start."""

import re
import unicodedata
from collections.abc import Iterator

from crewboard.domain.errors import Invalid, phrase, suggestion

_SHORT = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
_WEEK = ("sun", "mon", "tue", "wed", "thu", "fri", "sat")
_DAYS = {name: number for number, day in enumerate(_WEEK) for name in (day, str(number))}
_SHAPE = phrase(
    'Give five fields in quotes (minute, hour, day, month, weekday), such as "0 9 * * mon-fri", or @daily, '
    'or words such as "every weekday at 9:00".'
)


def _plain(typed: str) -> str:
    """Return the text without the capitals, full-width forms and long dashes that a phone types."""
    text = unicodedata.normalize("NFKC", typed).lower().replace("\ufeff", "")
    return " ".join(re.sub("[‐-―−]+", "-", text).split())


def fields(cron: str) -> str:
    """Return the expression as cronsim takes it: no short name, and no range of weekdays over the week's end."""

    def unwrapped(days: str) -> str:
        first, _, last = days.partition("-")
        return f"{first}-7,0-{last}" if _DAYS.get(first, 0) > _DAYS.get(last, 7) else days

    rest, _, weekdays = _SHORT.get(cron, cron).rpartition(" ")
    return f"{rest} {','.join(map(unwrapped, weekdays.split(',')))}"


def expression(typed: str) -> str:
    """Return the expression as it is stored. It may be typed in words."""
    from datetime import datetime

    from cronsim import CronSim, CronSimError

    from crewboard.domain import rhythms

    text = _plain(typed[:300])
    text = rhythms.as_cron(text) or text
    refusal = phrase('"{text}" is not a cron expression', text=text[:80])
    if len(typed) > 300 or (text not in _SHORT and text.count(" ") != 4):
        raise Invalid(phrase("{refusal}.{hint} {shape}", refusal=refusal, hint=suggestion(text, _SHORT), shape=_SHAPE))
    try:
        CronSim(fields(text), datetime.now())
    except CronSimError as error:
        raise Invalid(
            phrase("{refusal}: {fault}. {shape}", refusal=refusal, fault=str(error).lower(), shape=_SHAPE)
        ) from None
    return text


def times(cron: str, zone_name: str, after: float) -> Iterator[float]:
    from datetime import datetime
    from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

    from cronsim import CronSim

    try:
        start = datetime.fromtimestamp(after, ZoneInfo(zone_name))
    except ZoneInfoNotFoundError:
        raise Invalid(
            phrase("This machine does not know the time zone {zone}. Update its tzdata package.", zone=zone_name)
        ) from None
    # In the hour that a clock change repeats, cronsim may offer a time from the first pass.
    offered = (one.timestamp() for one in CronSim(fields(cron), start))
    return (at for at in offered if at > after)


def following(cron: str, zone_name: str, after: float) -> float:
    at = next(times(cron, zone_name, after), None)
    if at is None:
        raise Invalid(phrase('"{cron}" names a day that never comes. Check its day, month and weekday.', cron=cron))
    return at


def shown(at: float, zone_name: str) -> str:
    from datetime import datetime
    from zoneinfo import ZoneInfo

    return datetime.fromtimestamp(at, ZoneInfo(zone_name)).strftime("%a %Y-%m-%d %H:%M")
