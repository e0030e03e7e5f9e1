"""A whole page: its title, dates and text."""

from contextlib import suppress
from typing import NamedTuple
from urllib.parse import urljoin

from crewboard.documents import limits

_MOSTLY_HIDDEN = "[Most of this page's text is hidden until its scripts run, and is left out. It may need a browser.]"


class Page(NamedTuple):
    text: str
    title: str = ""  # empty if the text has it as a heading
    published: str | None = None
    modified: str | None = None


def read(html: str, address: str) -> Page:
    """Parse a page as a browser would. Nothing here limits the cost, so call it in a `ParserProcess`."""
    from selectolax.lexbor import LexborHTMLParser

    from crewboard.documents.html import dates
    from crewboard.documents.html.styles import Styles
    from crewboard.documents.html.writer import Writer

    tree = LexborHTMLParser(html)
    base = address
    if element := tree.css_first("base[href]"):
        with suppress(ValueError):
            base = urljoin(address, element.attributes["href"])
    writer = Writer(address, base, Styles(tree))
    text = writer.write(tree.body) if tree.body else ""
    if text and writer.hidden_chars > max(len(text), 200):
        text = f"{_MOSTLY_HIDDEN}\n\n{text}"
    element = tree.css_first("title:not(svg title)")
    title = " ".join(element.text().split())[:300] if element else ""
    return Page(
        text=text[: limits.FETCHED_CHARS + 1],
        title="" if _opens_with(text, title) else title,
        published=dates.declared(tree, dates.PUBLISHED),
        modified=dates.declared(tree, dates.MODIFIED),
    )


def _opens_with(text: str, title: str) -> bool:
    """Say whether the first heading is the title, or is the title less the site's name."""
    headings = (line.lstrip("# ") for line in text[:3000].splitlines() if line.startswith("#"))
    heading = next(headings, "")
    if not heading or not title.startswith(heading):
        return False
    rest = title.removeprefix(heading).strip()
    return not rest or rest[0] in "|-–—·_"
