"""A PowerPoint file as text, slide by slide."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from crewboard.documents.readers import drawings, notation
from crewboard.documents.readers.package import Part, attribute, below, child, is_true


def lines(deck: Part) -> Iterator[str]:
    listed = deck.xml.findall("{*}sldIdLst/{*}sldId")
    people = [*deck.elements("commentAuthors", "cmAuthor"), *deck.elements("authors", "author")]
    authors = {person.get("id"): person.get("name") for person in people}
    for number, entry in enumerate(listed, start=1):
        slide = deck.linked(entry)
        hidden = "" if is_true(slide.xml.get("show", "1")) else ", hidden"
        yield f"[Slide {number} of {len(listed)}{hidden}]"
        yield from _shapes(slide)
        if notes := list(_notes(slide)):
            yield "[Speaker notes]"
            yield from notes
        for comment in slide.elements("comments", "cm"):
            for remark in [comment, *below(comment, "reply")]:
                yield notation.comment(authors.get(remark.get("authorId")), _remark(slide, remark))
        yield ""


def _shapes(slide: Part) -> Iterator[str]:
    """Yield the title, then the other shapes in the order in which a screen reader takes them."""
    shapes = slide.xml.findall("{*}cSld/{*}spTree/*")
    for shape in sorted(shapes, key=lambda shape: not _is_title(shape)):
        shown = list(drawings.lines(slide, shape))
        if shown and _is_title(shape):
            yield "# " + " ".join(" ".join(shown).split())
        elif shown:
            yield from shown
            yield ""


def _notes(slide: Part) -> Iterator[str]:
    for notes in slide.related("notesSlide"):
        for shape in below(notes.xml, "sp"):
            if _placeholder(shape) != "sldNum":
                yield from drawings.lines(notes, shape)


def _remark(slide: Part, remark: Element) -> str:
    body = child(remark, "txBody")
    if body is None:
        return remark.findtext("{*}text", "")
    return " ".join(drawings.lines(slide, body))


def _is_title(shape: Element) -> bool:
    return _placeholder(shape) in ("title", "ctrTitle")


def _placeholder(shape: Element) -> str:
    return attribute(child(shape, "nvSpPr/nvPr/ph"), "type")
