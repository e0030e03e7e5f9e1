"""A PDF as Markdown, page by page, and a page as an image."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

from liteparse import LiteParse, ParseError
from liteparse.types import ParsedPage
from pypdfium2 import PdfiumError

from crewboard.documents import photos
from crewboard.documents.readers import notation, pdf_pages
from crewboard.documents.reading import PDF_START
from crewboard.domain.errors import Invalid
from crewboard.domain.text import count

_SMALL_PICTURES = 0.03  # of a page: logos and icons
_PICTURE = re.compile(r"!\[\]\(img_p\w+\.\w+\)")
_BULLETS = "●○◦■▪➢►"
_UNDERLINE = re.compile(r"</?u>")
_LEFT_OUT = "[Some text is missing above, as it is overprinted, clipped or off the page. Its lines follow, as stored."


def lines(file: BinaryIO) -> Iterator[str]:
    with _refusing_locked():
        for page in pdf_pages.pages(_content(file)):
            yield f"[Page {page.number} of {page.total}]"
            if page.parsed:
                yield from _page(page.number, page.parsed, page.stored_text)
            else:
                yield "[This page is damaged, and could not be read.]"
            yield ""


def page_image(file: BinaryIO, number: int) -> bytes:
    data = _content(file)
    with _refusing_locked():
        total = LiteParse(ocr_enabled=False, quiet=True, max_pages=1).parse(data).total_pages
    if not 1 <= number <= total:
        raise Invalid(f"has no page {number}: it has {count(total, 'page')}.")
    page = LiteParse(ocr_enabled=False, quiet=True, target_pages=str(number)).parse(data).pages[0]
    by_side = photos.LONGEST_SIDE / max(page.width, page.height)
    by_area = (photos.MOST_PIXELS / page.width / page.height) ** 0.5
    parser = LiteParse(
        ocr_enabled=False,
        quiet=True,
        target_pages=str(number),
        dpi=72 * min(by_side, by_area),
        extract_screenshots=True,
        render_form_fields=True,
    )
    return bytes(parser.parse(data).screenshots[0].image_bytes)


def _content(file: BinaryIO) -> bytes:
    """Return the PDF's bytes. Given any others, the library would look for a program to convert them."""
    data = file.read()
    if PDF_START not in data:
        raise Invalid("is damaged, or is not a PDF. Ask for a new copy.")
    return data[data.index(PDF_START) :]


@contextmanager
def _refusing_locked() -> Iterator[None]:
    try:
        yield
    except (ParseError, PdfiumError) as error:
        if "password" in str(error):
            raise Invalid(notation.LOCKED) from None
        raise


def _page(number: int, page: ParsedPage, stored_text: str) -> Iterator[str]:
    if unread := _not_in_text(page):
        yield notation.image(number, unread)
    if page.text.strip():
        yield _text(page)
    if left_out := _left_out(stored_text, page.text):
        yield f"{_LEFT_OUT} To see what shows, look at image {number}.]"
        yield from (f"> {line}" for line in left_out)
    for field in page.form_fields or ():
        if field.value and field.checked is not False:
            yield f"[Form field {field.alternate_name or field.name}: {field.value}]"
        elif field.checked:
            yield f"[Form field {field.alternate_name or field.name}: ticked]"
    for note in page.annotations or ():
        if note.subtype.lower() == "strikeout":
            yield "[A reviewer has struck out some of this page's text.]"
        if note.contents and note.subtype.lower() != "popup":  # a popup repeats its note
            yield notation.comment(note.title, note.contents)


def _text(page: ParsedPage) -> str:
    """Return the page's Markdown, or its text as it is laid out if finding its tables and columns lost any of it."""
    markdown = _UNDERLINE.sub("", _PICTURE.sub("[Picture]", page.markdown))
    lost = Counter(page.text) - Counter(markdown)
    if any(map(_has_meaning, lost)):
        return page.text
    return markdown.strip()


def _left_out(stored_text: str, text: str) -> list[str]:
    """Return the stored lines of which the text lacks some part."""
    lost = Counter(_plain(stored_text)) - Counter(_plain(text))
    if not any(map(_has_meaning, lost)):
        return []
    stored = _meaning(stored_text)
    kept = _meaning(text)
    lines = {_meaning(line): line.strip() for line in stored_text.splitlines()}
    return [
        line
        for meaning, line in lines.items()
        if not lost.keys().isdisjoint(meaning) and stored.count(meaning) > kept.count(meaning)
    ]


def _plain(text: str) -> str:
    """Return the text with its ligatures and accented letters taken apart, and minus signs as liteparse has them."""
    return unicodedata.normalize("NFKD", text).replace("\N{MINUS SIGN}", "-")


def _meaning(text: str) -> str:
    return "".join(filter(_has_meaning, _plain(text)))


def _has_meaning(character: str) -> bool:
    """Say whether it is a letter, a digit or a sign. An empty tick box is one, though it looks like a bullet."""
    return unicodedata.category(character)[0] in "LNS" and character not in _BULLETS


def _not_in_text(page: ParsedPage) -> str | None:
    """Say what the page shows that its text does not."""
    facts = page.complexity
    assert facts
    if facts.is_garbled:
        return "this page, whose fonts do not say which letters they draw, so its text may be wrong"
    if not page.text.strip():
        return "this page, which has no text: it is scanned, drawn or blank"
    if facts.full_page_image:
        return "this page, which is scanned or has a picture behind it, so its text may be wrong or incomplete"
    if facts.image_coverage > _SMALL_PICTURES or "vector-text" in facts.reasons:
        return "this page, which has pictures or drawings"
    return None
