"""Small rules about text that several layers share."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from crewboard.domain.errors import Invalid
from crewboard.domain.errors import Phrase as Phrase
from crewboard.domain.errors import joined as joined
from crewboard.domain.errors import phrase as phrase


def slug(name: str, what: str) -> str:
    """Check and lower a board's or profile's name, which is also a folder's."""
    lowered = name.strip().lower()
    if not re.fullmatch(r"[^\W_][\w-]*", lowered) or len(lowered.encode()) > 50:
        raise Invalid(
            phrase(
                '"{name}" cannot name a {what}. Use letters, digits, "-" and "_", up to 50 bytes.',
                name=name[:60],
                what=what,
            )
        )
    return lowered


def clip(text: str, limit: int) -> str:
    """Fit `text` into about `limit` characters, keeping its start and end and saying what was cut."""
    if len(text) <= limit:
        return text
    head = limit * 3 // 4
    return f"{text[:head]}\n[… {len(text) - limit} characters cut …]\n{text[len(text) - (limit - head) :]}"


def one_line(text: str, limit: int = 200) -> str:
    line = " ".join(text[: limit * 4].split())
    return line if len(line) <= limit else line[: limit - 1] + "…"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def count_files(number: int) -> str:
    return phrase("1 file") if number == 1 else phrase("{count:,} files", count=number)


def either(options: Sequence[str]) -> str:
    """Join a few options with "or"."""
    first, *rest = options
    return phrase("{first} or {rest}", first=first, rest=either(rest)) if rest else first


def some(names: Sequence[str], limit: int = 20) -> str:
    """Join the first `limit` names, and say how many more there are."""
    first = ", ".join(names[:limit])
    if len(names) <= limit:
        return first
    return phrase("{names} and {more:,} more", names=first, more=len(names) - limit)


_UNSTORABLE = "[\0\ud800-\udfff]"


def cleaned(value: Any, mask: Callable[[str], str], within: tuple[int, ...] = ()) -> Any:
    """Mask secrets, and replace the characters that a database or UTF-8 cannot hold."""
    if type(value) in (str, Phrase):
        return mask(str(value) if value.isprintable() else re.sub(_UNSTORABLE, "\ufffd", value))
    if len(within) > 100:  # far past any limit, so the verb refuses it
        return value
    if id(value) in within:
        raise Invalid("A value contains itself, so it cannot be stored. Give plain JSON data.")
    within = (*within, id(value))
    if isinstance(value, dict):
        return {cleaned(key, mask): cleaned(item, mask, within) for key, item in value.items()}
    if isinstance(value, list | tuple | Iterator):
        return [cleaned(item, mask, within) for item in value]
    return value
