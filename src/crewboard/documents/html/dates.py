"""When a page says that it was published and modified."""

import re

from selectolax.lexbor import LexborHTMLParser

from crewboard.domain.dates import day_in

# The names of Open Graph, schema.org, Dublin Core, scholarly journals and Chinese government sites.
PUBLISHED = (
    "article:published_time",
    "datePublished",
    "dcterms.issued",
    "dc.date",
    "citation_publication_date",
    "citation_date",
    "pubdate",
    "date",
)
MODIFIED = ("article:modified_time", "dateModified", "dcterms.modified", "og:updated_time", "last-modified")


def declared(tree: LexborHTMLParser, names: tuple[str, ...]) -> str | None:
    """Return the day that the page gives under the first of these names that it uses. None is guessed from its text."""
    for name in names:
        for value in _values(tree, name):
            if day := day_in(value):
                return day
    return None


def _values(tree: LexborHTMLParser, name: str) -> list[str]:
    elements = tree.css(f'meta[property="{name}" i], meta[name="{name}" i], [itemprop="{name}" i]')
    values = [one.attributes.get("content") or one.attributes.get("datetime") or one.text() for one in elements]
    for script in tree.css('script[type="application/ld+json"]'):
        values += re.findall(rf'"{re.escape(name)}"\s*:\s*"([^"]*)"', script.text())
    return values
