"""Checks on the size and shape of input. Each refusal names the limit and its setting."""

import json
from collections.abc import Sequence
from typing import Any, get_args

from crewboard.domain.errors import Invalid, TooLarge
from crewboard.domain.kinds import Access
from crewboard.domain.records import Json
from crewboard.domain.text import one_line, phrase
from crewboard.settings.config import Settings

_NAME_CHARS = 500
_HEADLINE_CHARS = 120
_COMMAND_CHARS = 20_000
_LARGEST = 2**31 - 1
_NOUNS = {
    str(noun): noun
    for noun in (
        phrase("title"),
        phrase("body"),
        phrase("comment"),
        phrase("goal"),
        phrase("answer"),
        phrase("message"),
    )
}


def title(settings: Settings, text: str) -> str:
    if len(text) > settings.title_chars:
        raise TooLarge(
            phrase(
                "The title has {count:,} characters; the limit is {title_chars:,} (setting title_chars). Put the rest"
                " in the body.",
                count=len(text),
                title_chars=settings.title_chars,
            )
        )
    return required("title", text).strip()


def headline(settings: Settings, text: str) -> str:
    """Return a title made from longer text."""
    return one_line(text, min(_HEADLINE_CHARS, settings.title_chars))


def typed(what: str, value: str) -> str:
    """Return text that must be given, without the marks that Windows leaves in it."""
    return required(what, value.removeprefix("\ufeff")).replace("\r\n", "\n").strip()


def text(settings: Settings, what: str, value: str | None) -> None:
    if value and (len(value) > settings.text_bytes or len(value.encode()) > settings.text_bytes):
        raise TooLarge(
            phrase(
                "The {what} is over the limit of {limit:,} bytes (setting text_bytes). Put it in a file.",
                what=_NOUNS.get(what, what),
                limit=settings.text_bytes,
            )
        )


def required(what: str, value: str) -> str:
    if not value.strip():
        raise Invalid(phrase("The {what} is empty.", what=_NOUNS.get(what, what)))
    return value


def listed(values: Sequence[str]) -> list[str]:
    """Return the values without repeats. From Python, a single one may be given by itself."""
    return [values] if isinstance(values, str) else list(dict.fromkeys(values))


def cards(typed: Sequence[str]) -> list[str]:
    """Return the ids without repeats. At least one must be given."""
    ids = listed(typed)
    if not ids:
        raise Invalid(phrase("Name at least one card."))
    return ids


def access(level: str | None) -> None:
    if level not in (None, *get_args(Access)):
        raise Invalid(f"The access is one of: {', '.join(get_args(Access))}.")


def command(value: str) -> str:
    """Return a shell command, without the marks that Windows leaves in it."""
    if len(required("check command", value)) > _COMMAND_CHARS:
        raise TooLarge(
            phrase(
                "The check command is over the limit of {limit:,} characters. Put it in a script.", limit=_COMMAND_CHARS
            )
        )
    return value.removeprefix("\ufeff").replace("\r\n", "\n")


def names(**values: str | None) -> None:
    for what, value in values.items():
        if value and len(value) > _NAME_CHARS:
            raise TooLarge(
                phrase(
                    "The {what} is over the limit of {limit} characters.",
                    what=_NOUNS.get(what, what.replace("_", " ")),
                    limit=_NAME_CHARS,
                )
            )


def number(what: str, value: int | None, least: int = -_LARGEST) -> None:
    if value is not None and not (isinstance(value, int) and least <= value <= _LARGEST):
        raise Invalid(
            phrase("{what} must be a whole number from {least:,} to {most:,}.", what=what, least=least, most=_LARGEST)
        )


def metadata(settings: Settings, value: Json | None) -> None:
    if value is None:
        return
    if not isinstance(value, dict):
        raise Invalid('Metadata must be a JSON object, such as {"tests": 12}.')
    level: list[Any] = [value]
    for _ in range(settings.metadata_depth):
        inner = (item for one in level for item in (one.values() if isinstance(one, dict) else one))
        level = [item for item in inner if isinstance(item, dict | list)]
        if not level:
            break
    else:
        raise TooLarge(f"The metadata is nested deeper than {settings.metadata_depth} (setting metadata_depth).")
    try:
        size = len(json.dumps(value, ensure_ascii=False, allow_nan=False).encode())
    except (TypeError, ValueError) as error:
        raise Invalid(f"The metadata is not JSON: {error}.") from None
    if size > settings.metadata_bytes:
        raise TooLarge(
            f"The metadata has {size:,} bytes; the limit is {settings.metadata_bytes:,} (setting metadata_bytes)."
        )
