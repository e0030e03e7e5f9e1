"""What is at an address, as text: a web page, a document, a table or an image."""

import asyncio
import json
import re
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from datetime import date
from enum import Enum, auto
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from urllib.parse import urlsplit

from w3lib.encoding import html_to_unicode

from crewboard.agent.internet.downloads import Download, download
from crewboard.documents import limits, photos, reading, text_pages
from crewboard.documents.html.page import Page
from crewboard.documents.parser_process import ParserProcess
from crewboard.domain import encodings
from crewboard.domain.dates import day_in
from crewboard.domain.errors import Invalid, TooLarge

PARSING_SECONDS = 60.0
TEXT_CHARS = limits.FETCHED_CHARS
_NO_TEXT = "[No text: the page may need a browser.]"
_HTML_START = re.compile(rb"\W*(<\?xml[^>]*>\s*)?<(!doctype html|html)", re.IGNORECASE)
_HEADER_CHARS = 2000
_PARSED_BYTES = 16 * TEXT_CHARS  # JSON takes up to 12 bytes for a character


class Kind(Enum):
    TEXT = auto()
    TABLE = auto()
    DOCUMENT = auto()
    IMAGE = auto()


class Fetched(NamedTuple):
    url: str  # after any redirects
    kind: Kind
    page: Page
    data: bytes = b""  # of a document or an image

    @property
    def is_empty(self) -> bool:
        return not self.page.text.strip()

    @property
    def first_line(self) -> str:
        return self.page.text[:_HEADER_CHARS].partition("\n")[0]

    @property
    def text(self) -> str:
        """The address, title and dates, and then the content."""
        days = {"Published": self.page.published, "Modified": self.page.modified, "Fetched": date.today()}
        dates = " ".join(f"{name} {day}." for name, day in days.items() if day)
        heading = "\n".join(filter(None, [self.url, self.page.title, dates]))
        return f"{heading}\n\n{_NO_TEXT if self.is_empty else self.page.text}"


async def read(url: str, allowed: list[str], variables: Mapping[str, str]) -> Fetched:
    found = await download(url, allowed, variables)
    try:
        async with asyncio.timeout(PARSING_SECONDS):
            fetched = await _parse(found)
    except TimeoutError:
        limit = f"{PARSING_SECONDS:g} seconds"
        raise TooLarge(f"{found.url} is too large or tangled to read in {limit}. Try another source.") from None
    page = fetched.page
    if len(page.text) > TEXT_CHARS:
        page = page._replace(text=f"{page.text[:TEXT_CHARS]}\n[Only the first {TEXT_CHARS:,} characters are read.]")
    return fetched._replace(page=page._replace(modified=page.modified or _last_modified(found)))


@contextmanager
def as_file(data: bytes) -> Iterator[Path]:
    with TemporaryDirectory() as folder:
        path = Path(folder, "download")
        path.write_bytes(data)
        yield path


async def _parse(found: Download) -> Fetched:
    """Tell what it is by its content first, since servers often mislabel a file."""
    with as_file(found.body) as path:
        if reading.is_document(path):
            with closing(reading.Documents()) as documents:
                text = await asyncio.to_thread(documents.open(path, found.url).read, TEXT_CHARS + 1)
            return Fetched(found.url, Kind.DOCUMENT, Page(text), found.body)
    suffix = Path(urlsplit(found.url).path).suffix.lower()
    is_binary = b"\0" in found.body[:4096] and not encodings.marked(found.body[:4])
    if is_binary and (found.kind.startswith("image/") or suffix in photos.SUFFIXES):
        return Fetched(found.url, Kind.IMAGE, Page("It is an image."), found.body)
    if is_binary:
        raise Invalid(
            f"{found.url} is a binary file ({found.kind or 'no type'}). Look for a page with the same content."
        )
    if "html" in found.kind or (not found.kind and _HTML_START.match(found.body[:1000])):
        return Fetched(found.url, Kind.TEXT, await _web_page(found))
    is_table = found.kind in ("text/csv", "text/tab-separated-values") or suffix in text_pages.TABLES
    return Fetched(found.url, Kind.TABLE if is_table else Kind.TEXT, Page(await asyncio.to_thread(_plain_text, found)))


async def _web_page(found: Download) -> Page:
    html = await asyncio.to_thread(_as_a_browser_decodes, found)
    with as_file(html.encode()) as path, closing(ParserProcess(path, "page", found.url)) as parser:
        while parser.is_running:
            await asyncio.sleep(0.01)
        if failure := parser.failure():
            raise Invalid(f"{found.url} {failure}")
        return Page(*json.loads(parser.read(0, _PARSED_BYTES)))


def _as_a_browser_decodes(found: Download) -> str:
    _, text = html_to_unicode(found.response.headers.get("content-type"), found.body, url=found.url)
    return text


def _plain_text(found: Download) -> str:
    if found.response.charset_encoding or "xml" in found.kind:
        return _as_a_browser_decodes(found).replace("\r\n", "\n")
    text, encoding = encodings.decode(found.body)
    if encoding.is_guess:
        return f"{text}\n[{encoding.warning('This file')}]"
    return text


def _last_modified(found: Download) -> str | None:
    """Return the server's date for it, unless that is today's: a page made on request always has that."""
    headers = found.response.headers
    modified = day_in(headers.get("last-modified", ""))
    return None if modified == day_in(headers.get("date", "")) else modified
