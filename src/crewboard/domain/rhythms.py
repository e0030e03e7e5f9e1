"""The common cron expressions in words: reading them in English or Chinese, and taking them apart to be said."""

import re
from typing import NamedTuple

WEEK = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_DIGITS = "零一二三四五六七八九"
_INTERVAL = r"(?:every|每隔?) ?(\d*) ?(?:(minutes?|mins?|分钟)|hours?|个?小时)"
_TIME = re.compile(
    r"(?P<at>at )?(?P<part>凌晨|早上|上午|中午|下午|晚上)? ?(?<!\d)(?P<hour>\d{1,2})"
    r"(?: ?[:点] ?(?P<minute>\d{1,2}|半)?分?|(?(at)|(?= ?[ap]m)))(?: ?(?P<half>[ap]m))?"
)
_MONTHLY = r"(?:(?:every month|monthly) on (?:the |day )?|每个?月 ?)(\d{1,2}) ?(?:st|nd|rd|th|号|日)?"
_DAY_NAMES = {
    "day|daily|天|日": "*",
    "weekdays?|工作日": "mon-fri",
    "weekends?|周末": "sat,sun",
    "mon(?:days?)?|周1": "mon",
    "tue(?:sdays?)?|周2": "tue",
    "wed(?:nesdays?)?|周3": "wed",
    "thu(?:rsdays?)?|周4": "thu",
    "fri(?:days?)?|周5": "fri",
    "sat(?:urdays?)?|周6": "sat",
    "sun(?:days?)?|周[日天]": "sun",
}


class Rhythm(NamedTuple):
    """Either an interval, or a time on some weekdays or on a day of the month."""

    minutes: int = 0
    hours: int = 0
    time: str = ""
    weekdays: tuple[str, ...] = ()
    day: int = 0


def as_cron(words: str) -> str | None:
    """Return the expression for such lower-case words as "every weekday at 9am", or None unless all are understood."""
    words = re.sub(f"[{_DIGITS}两十]+", _number, re.sub("星期|礼拜", "周", _apart(words)))
    if interval := re.fullmatch(_INTERVAL, words):
        step = int(interval[1] or 1)
        whole, form = (60, "*/{} * * * *") if interval[2] else (24, "0 */{} * * *")
        return form.format(step) if 0 < step < whole and whole % step == 0 else None
    time = _TIME.search(words)
    if not time:
        return None
    clock = _clock(time)
    days = _days(f"{words[: time.start()]} {words[time.end() :]}".strip())
    return f"{clock} {days}" if clock and days else None


def _apart(words: str) -> str:
    """Keep a Chinese weekday's numeral apart from the hour after it."""
    return re.sub("(周|星期|礼拜)([一二三四五六])", r"\1\2 ", words)


def _number(found: re.Match[str]) -> str:
    digits = found[0].replace("两", "二").translate(str.maketrans(_DIGITS, "0123456789"))
    tens, ten, ones = digits.partition("十")
    return f"{tens or 1}{ones or 0}" if ten else digits


def _clock(time: re.Match[str]) -> str | None:
    """Return the fields of the minute and the hour."""
    hour = int(time["hour"])
    minute = 30 if time["minute"] == "半" else int(time["minute"] or 0)
    part = time["half"] or time["part"]
    if part == "晚上" and hour % 12 < 5:  # midnight or after, which could be on either of two days
        return None
    if hour == 12 and part in ("am", "凌晨"):
        hour = 0
    elif (hour < 11 and part == "中午") or (hour < 12 and part in ("pm", "下午", "晚上")):
        hour += 12
    return f"{minute} {hour}"


def _days(words: str) -> str | None:
    """Return the fields of the day, the month and the weekday."""
    if monthly := re.fullmatch(_MONTHLY, words):
        return f"{int(monthly[1])} * *"
    names = re.sub(r"\b(?:every|on|and)\b|每个?|[,、和]", " ", words).split()
    days = [next((day for form, day in _DAY_NAMES.items() if re.fullmatch(form, name)), "") for name in names]
    return f"* * {','.join(days)}" if days and all(days) else None


def of(fields: str) -> Rhythm | None:
    """Take five cron fields apart. Return None if they have no short wording."""
    if (found := re.fullmatch(r"\*(?:/(\d+))? \* \* \* \*", fields)) and 60 % int(found[1] or 1) == 0:
        return Rhythm(minutes=int(found[1] or 1))
    if (found := re.fullmatch(r"0 \*(?:/(\d+))? \* \* \*", fields)) and 24 % int(found[1] or 1) == 0:
        return Rhythm(hours=int(found[1] or 1))
    found = re.fullmatch(r"(\d+) (\d+) (?:(\d+) \* \*|\* \* (\S+))", fields)
    if not found:
        return None
    time = f"{int(found[2]):02}:{int(found[1]):02}"
    if found[3]:
        return Rhythm(time=time, day=int(found[3]))
    weekdays = _weekdays(found[4])
    return Rhythm(time=time, weekdays=weekdays) if weekdays else None


def _weekdays(field: str) -> tuple[str, ...]:
    names = ("sun", *WEEK)
    numbers = {name: number for number, day in enumerate(names[:7]) for name in (day, str(number))} | {"7": 7}
    chosen: set[str] = set()
    for part in field.replace("*", "1-7").split(","):
        first, _, last = part.partition("-")
        if not {first, last or first} <= numbers.keys():
            return ()
        chosen.update(names[numbers[first] : numbers[last or first] + 1])
    return tuple(day for day in WEEK if day in chosen)
