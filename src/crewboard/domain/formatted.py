"""A chat message as a row of spans, which each platform shows in its own way. A span's text is never markup."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple, Protocol, runtime_checkable
from urllib.parse import unquote

from crewboard.domain.chat import Address, Button


class Span(NamedTuple):
    """A stretch of text that has one formatting."""

    text: str
    bold: bool = False
    italic: bool = False
    struck: bool = False
    code: bool = False
    link: str = ""  # an http or https address
    quoted: bool = False
    listing: bool = False  # a block of code, on lines of its own
    language: str = ""  # of a listing

    @property
    def formatting(self) -> "Span":
        return self._replace(text="")


@runtime_checkable
class Formatting(Protocol):
    """What a connection adds if its platform can show formatting. Any other is sent plain text."""

    def fits(self, spans: Sequence[Span]) -> bool:
        """Say whether these can be sent as one message. It may be called from any thread."""

    async def send_formatted(self, to: Address, spans: Sequence[Span], key: str, buttons: Sequence[Button] = ()) -> str:
        """Do as `send` does, with formatting. After `Undeliverable`, `send` is given the same as plain text."""


def joined(spans: Sequence[Span]) -> list[Span]:
    """Return the spans without empty ones, and with neighbours of the same formatting made one."""
    runs = groupby((span for span in spans if span.text), lambda span: span.formatting)
    return [formatting._replace(text="".join(span.text for span in run)) for formatting, run in runs]


def is_formatted(spans: Sequence[Span]) -> bool:
    return any(span != Span(span.text) for span in spans)


def prefixed(text: str, prefix: str) -> str:
    return "\n".join(prefix + line for line in text.split("\n"))


def unformatted(spans: Sequence[Span]) -> str:
    """Return the message as plain text that loses no meaning: it spells out links, quotations and struck words."""
    pieces = []
    for is_quoted, run in groupby(spans, lambda span: span.quoted):
        text = "".join(_spelled_out(link, list(words)) for link, words in groupby(run, lambda span: span.link))
        pieces.append(prefixed(text, "> ") if is_quoted else text)
    return "".join(pieces)


def _spelled_out(link: str, spans: Sequence[Span]) -> str:
    text = "".join(f"~{span.text}~" if span.struck else span.text for span in spans)
    return f"{text} ({link})" if link and not is_same_address(text, link) else text


def is_same_address(label: str, address: str) -> bool:
    """Say whether a link's label is its address, with or without percent escapes."""
    return unquote(label) == unquote(address)


def utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le", "replace")) // 2
