"""The dashboard's words in the viewer's language. Each template and script has its own catalogue in `locale/`."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

from jinja2.ext import Extension
from jinja2.lexer import Token, TokenStream
from markupsafe import Markup, escape

from crewboard.domain.translations import read_catalogue, translated
from crewboard.web import viewer

FOLDER = Path(__file__).with_name("locale")
MARKS = ("_", "_n")


class NamingTemplates(Extension):
    """Gives each call of `_` and `_n` the name of the template that it is written in."""

    def filter_stream(self, stream: TokenStream) -> Iterator[Token]:
        is_mark = False
        for token in stream:
            yield token
            if is_mark and token.type == "lparen":
                yield Token(token.lineno, "string", stream.name or "")
                yield Token(token.lineno, "comma", ",")
            is_mark = token.type == "name" and token.value in MARKS


def say(template: str, english: str, /, **values: object) -> str:
    """Translate a template's text and fill its placeholders. It stays plain text unless a value is markup."""
    text = read_catalogue(FOLDER / viewer.language() / f"{template}.po").get(english, english)
    if any(isinstance(value, Markup) for value in values.values()):
        text = escape(text)
    return text.format(**{name: _value(value) for name, value in values.items()})


def say_counted(template: str, one: str, many: str, count: int, /, **values: object) -> str:
    """Say `one` or `many`, with the number as {count}."""
    return say(template, one if count == 1 else many, count=f"{count:,}", **values)


def said(words: object) -> str:
    """Translate the board's own phrase, reason, status or refusal."""
    return translated(words, viewer.language())


def _value(value: object) -> object:
    return value if isinstance(value, Markup | int | float) else said(value)


@cache
def of_scripts(language: str) -> dict[str, str]:
    """Return the translations that `words.js` needs."""
    paths = sorted((FOLDER / language).rglob("*.js.po"))
    return {english: text for path in paths for english, text in read_catalogue(path).items()}
