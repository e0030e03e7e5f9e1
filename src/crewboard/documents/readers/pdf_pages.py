"""Parsing a PDF a few pages at a time, so that a page costs no more in a long file than in a short one."""

import io
from collections.abc import Iterator
from contextlib import closing, suppress
from functools import partial
from typing import NamedTuple

from liteparse import LiteParse
from liteparse.types import ParsedPage
from pypdfium2 import PdfDocument, PdfiumError

_AT_A_TIME = 25
_LONG = 100  # pages
_LINE_END_HYPHEN = "\ufffe"  # as PDFium marks one

_parser = partial(
    LiteParse,
    ocr_enabled=False,
    quiet=True,
    output_format="markdown",
    keep_headers_footers=True,
    preserve_very_small_text=True,
    extract_annotations=True,
    extract_form_fields=True,
    include_complexity=True,
    continue_on_page_error=True,
)


class Page(NamedTuple):
    number: int
    total: int
    parsed: ParsedPage | None  # None if it is damaged
    stored_text: str  # all that the file holds for it, in sight or not


def pages(data: bytes) -> Iterator[Page]:
    with closing(PdfDocument(data)) as document:
        total = len(document)
        for start in range(0, total, _AT_A_TIME):
            indexes = range(total)[start : start + _AT_A_TIME]
            parsed = _parse(data, document, indexes)
            for index in indexes:
                try:
                    yield Page(index + 1, total, parsed[index], _stored_text(document, index))
                except (KeyError, PdfiumError):
                    yield Page(index + 1, total, None, "")


def _parse(data: bytes, document: PdfDocument, indexes: range) -> dict[int, ParsedPage]:
    """Return those of the pages that can be read, by index.

    For each page, liteparse does work that grows with the whole file, so a long file's pages are copied out first.
    A copy has no bookmarks or tags, which help to rank headings, and no form, so a file with a form is never copied.
    """
    if len(document) > _LONG and not document.get_formtype():
        with suppress(PdfiumError):  # a damaged page cannot be copied, and the others are then read in place
            return {indexes[page.page_num - 1]: page for page in _parser().parse(_copy(document, indexes)).pages}
    in_place = _parser(target_pages=f"{indexes.start + 1}-{indexes.stop}")
    return {page.page_num - 1: page for page in in_place.parse(data).pages}


def _copy(document: PdfDocument, indexes: range) -> bytes:
    saved = io.BytesIO()
    with closing(PdfDocument.new()) as copy:
        copy.import_pages(document, list(indexes))
        copy.save(saved)
    return saved.getvalue()


def _stored_text(document: PdfDocument, index: int) -> str:
    with closing(document[index]) as page:
        return str(page.get_textpage().get_text_range()).replace(_LINE_END_HYPHEN, "-")
