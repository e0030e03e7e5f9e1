"""A reason as data: a code and its values. `str()` words it in English."""

import json
from collections.abc import Callable, Mapping
from typing import Any

from crewboard.domain import clock
from crewboard.domain.lazy_dataclasses import dataclass
from crewboard.domain.reason_sentences import ENGLISH, Code
from crewboard.domain.spend import dollars
from crewboard.domain.text import cleaned, clip, one_line

Texts = Mapping[Code, str | tuple[str, str]]

_FORMATS: dict[str, Callable[[Any], str]] = {
    "time": clock.local,
    "span": clock.span,
    "dollars": dollars,
    "line": lambda text: one_line(text, 500),
    "short": lambda text: one_line(text, 300),
    "list": ", ".join,
    "statuses": lambda pairs: ", ".join(f"{name} ({status})" for name, status in pairs),
    "states": lambda pairs: ", ".join(f"{name} is {state}" for name, state in pairs),
}


@dataclass
class Reason:
    """Why a task waits or has stopped, a board is paused, or a schedule started nothing.

    A value is text, a number, a list of those, or another reason.
    """

    code: Code
    values: dict[str, Any]

    def __init__(self, code: Code, /, **values: Any) -> None:
        self.code = code
        self.values = values

    def __str__(self) -> str:
        return self.worded(ENGLISH)

    def worded(self, texts: Texts) -> str:
        """Return the reason in the language of `texts`."""
        text = texts[self.code]
        if isinstance(text, tuple):
            singular, plural = text
            text = singular if self.values["count"] == 1 else plural
        values = {
            name: _Formatted(value.worded(texts) if isinstance(value, Reason) else value)
            for name, value in self.values.items()
        }
        return text.format_map(values)

    def with_values(self, change: Callable[[Any], Any]) -> "Reason":
        """Return a copy with `change` applied to each value, those of inner reasons too."""
        values = {
            name: value.with_values(change) if isinstance(value, Reason) else change(value)
            for name, value in self.values.items()
        }
        return Reason(self.code, **values)

    def masked(self, mask: Callable[[str], str]) -> "Reason":
        """Return a copy that is safe to store: see `text.cleaned`."""
        return self.with_values(lambda value: cleaned(value, mask))

    def clipped(self, limit: int) -> "Reason":
        """Return a copy with each text cut to about `limit` characters."""
        return self.with_values(lambda value: clip(value, limit) if isinstance(value, str) else value)


class _Formatted:
    """A value that takes our formats as well as Python's."""

    def __init__(self, value: Any) -> None:
        self._value = value

    def __format__(self, name: str) -> str:
        if name in _FORMATS:
            return _FORMATS[name](self._value)
        return format(self._value, name)


def words(text: str) -> Reason:
    """Return somebody's own words as a reason."""
    return Reason(Code.WORDS, text=text)


def of(reason: Reason | str) -> Reason:
    """Return a reason as it is, and text as somebody's own words."""
    return reason if isinstance(reason, Reason) else words(reason)


def of_error(error: Exception, otherwise: Code) -> Reason:
    """Return the reason that the error was raised with. One that has only a message gets the code `otherwise`."""
    given = error.args[0] if error.args else None
    return given if isinstance(given, Reason) else Reason(otherwise, error=str(error))


def from_json(data: Mapping[str, Any]) -> Reason:
    """Rebuild a reason from what `plain` made of it."""
    values = {name: from_json(value) if isinstance(value, dict) else value for name, value in data["values"].items()}
    return Reason(Code(data["code"]), **values)


def load(stored: str) -> Reason:
    """Rebuild a reason from its column."""
    return from_json(json.loads(stored))
