"""A Word file as Markdown, with its headers, notes, comments and tracked changes."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from crewboard.documents.readers import drawings, notation
from crewboard.documents.readers.package import Part, attribute, below, child, is_true, setting, tag
from crewboard.documents.readers.word_numbering import Numbering

_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_CHANGES = {"ins": "Inserted", "del": "Deleted", "moveTo": "Moved here", "moveFrom": "Moved away"}
_NOTE_MARKS = {"footnote": "", "endnote": "end"}
_WINGDINGS = {"F0FC": "✓", "F0FB": "✗", "F0FE": "☑", "F0FD": "☒", "F0A8": "☐", "F06F": "☐"}
_WINGDINGS_2 = {"0052": "☑", "F052": "☑", "00A3": "☐", "F0A3": "☐"}
_SYMBOLS = {"Wingdings": _WINGDINGS, "Wingdings 2": _WINGDINGS_2}
_FORMULA_PARTS = {"num": "({})/", "den": "({})", "sup": "^({})", "sub": "_({})", "rad": "√({})", "d": "({})"}
_RUN_STYLES = {"strike": "~~{}~~", "dstrike": "~~{}~~", "vanish": "[Hidden: {}]"}
_RAISED = {"superscript": "<sup>{}</sup>", "subscript": "<sub>{}</sub>"}
_LINK_FIELD = re.compile(r'\s*HYPERLINK\s+"([^"]+)"')
_BODY_TEXT_LEVEL = 9


def lines(document: Part) -> Iterator[str]:
    reader = _Reader(document)
    for kind in ("header", "footer"):
        texts = (reader.text(part, part.xml) for part in document.related(kind))
        yield from (f"[Page {kind}: {text}]" for text in dict.fromkeys(texts) if text)
    for block in reader.blocks(document, document.xml):
        yield block
        yield ""
    for kind, mark in _NOTE_MARKS.items():
        for part in document.related(f"{kind}s"):
            for note in part.xml:
                if text := reader.text(part, note):
                    yield f"[^{mark}{attribute(note, 'id')}]: {text}"


class _Reader:
    def __init__(self, document: Part) -> None:
        self._styles = {attribute(style, "styleId"): style for style in document.elements("styles", "style")}
        self._numbering = Numbering(document)
        self._comments: dict[str, str] = {}
        for part in document.related("comments"):
            for comment in part.xml:
                text = notation.comment(attribute(comment, "author"), self.text(part, comment))
                self._comments[attribute(comment, "id")] = text

    def text(self, part: Part, element: Element) -> str:
        return "\n".join(self.blocks(part, element))

    def blocks(self, part: Part, element: Element) -> Iterator[str]:
        for inner in element:
            match tag(inner):
                case "p":
                    if text := self._paragraph(part, inner):
                        yield text
                case "tbl":
                    yield "\n".join(notation.table(self._rows(part, inner)))
                case "altChunk":
                    yield "[An embedded document, which is not read. Saving the file in Word makes it readable.]"
                case "AlternateContent":
                    yield from self.blocks(part, inner[0])
                case _:
                    yield from self.blocks(part, inner)

    def _paragraph(self, part: Part, paragraph: Element) -> str:
        label = ""
        if list_id := self._inherited(paragraph, "pPr/numPr/numId"):
            label = self._numbering.next_label(list_id, int(self._inherited(paragraph, "pPr/numPr/ilvl") or 0))
        text = self._inside(part, paragraph).strip()
        if not text:
            return ""
        level = int(self._inherited(paragraph, "pPr/outlineLvl") or _BODY_TEXT_LEVEL)
        heading = "#" * (level + 1) if level < _BODY_TEXT_LEVEL else ""
        return " ".join(filter(None, [heading, label, text]))

    def _inherited(self, paragraph: Element, path: str) -> str:
        """Return a setting of the paragraph, or else of its style and those that it is based on."""
        value = setting(paragraph, path)
        name = setting(paragraph, "pPr/pStyle")
        seen = set()
        while not value and name in self._styles and name not in seen:
            seen.add(name)
            value = setting(self._styles[name], path)
            name = setting(self._styles[name], "basedOn")
        return value

    def _inside(self, part: Part, element: Element) -> str:
        return "".join(self._inline(part, inner) for inner in element if not tag(inner).endswith("Pr"))

    def _inline(self, part: Part, element: Element) -> str:
        name = tag(element)
        if name in _CHARACTERS:
            return _CHARACTERS[name]
        if name in _CHANGES:
            return _changed(element, self._inside(part, element))
        if name in _FORMULA_PARTS:
            text = self._inside(part, element)
            return text and _FORMULA_PARTS[name].format(text)
        match name:
            case "t" | "delText":
                return element.text or ""
            case "r":
                return _styled(element, self._inside(part, element))
            case "hyperlink" if part.target(element):
                return f"[{self._inside(part, element)}]({part.target(element)})"
            case "instrText":
                link = _LINK_FIELD.match(element.text or "")
                return f"<{link[1]}> " if link else ""
            case "footnoteReference" | "endnoteReference":
                return f"[^{_NOTE_MARKS[name.removesuffix('Reference')]}{attribute(element, 'id')}]"
            case "commentReference":
                return f" {self._comments.get(attribute(element, 'id'), '')}"
            case "sym":
                return _symbol(element)
            case "checkBox":
                return "☒" if _is_on(element, "checked") or _is_ticked_by_default(element) else "☐"
            case "nary":
                return (setting(element, "naryPr/chr") or "∫") + self._inside(part, element)
            case "rt":
                return f"({self._inside(part, element)})"
        return self._drawn(part, element)

    def _drawn(self, part: Part, element: Element) -> str:
        match tag(element):
            case "txbxContent":
                return f" [Text box: {self.text(part, element)}] "
            case "textpath" if element.get("string"):
                return f"[Watermark or word art: {element.get('string')}]"
            case "inline" | "anchor" if child(element, "graphic/graphicData/pic") is not None:
                description = attribute(child(element, "docPr"), "descr")
                return "".join(drawings.picture(part, blip, description) for blip in below(element, "blip"))
            case "imagedata" if part.target(element):
                return drawings.picture(part, element)
            case "pic" | "blip" | "chart" | "relIds" | "OLEObject":
                return "\n" + "\n".join(drawings.lines(part, element)) + "\n"
            case "AlternateContent":
                return self._inside(part, element[0])
        return self._inside(part, element)

    def _rows(self, part: Part, table: Element) -> list[list[str]]:
        rows = []
        above: dict[int, str] = {}
        for row in _nearest(table, "tr"):
            cells = [""] * int(setting(row, "trPr/gridBefore") or 0)
            for cell in _nearest(row, "tc"):
                text = self.text(part, cell)
                if _continues(cell, "vMerge"):
                    text = notation.merged_with_above(above.get(len(cells), ""))
                elif _continues(cell, "hMerge"):
                    text = notation.MERGED_WITH_LEFT
                else:
                    above[len(cells)] = text
                span = int(setting(cell, "tcPr/gridSpan") or 1)
                cells += [text, *[notation.MERGED_WITH_LEFT] * (span - 1)]
            rows.append(cells)
        return rows


def _nearest(element: Element, name: str) -> Iterator[Element]:
    """Yield the elements of this name, also where a form control wraps them, but not those nested in them."""
    for inner in element:
        if tag(inner) == name:
            yield inner
        else:
            yield from _nearest(inner, name)


def _continues(cell: Element, merge: str) -> bool:
    mark = child(cell, f"tcPr/{merge}")
    return mark is not None and attribute(mark, "val") != "restart"


def _changed(change: Element, text: str) -> str:
    return text and f"[{_CHANGES[tag(change)]} by {attribute(change, 'author') or 'someone'}: {text}]"


def _styled(run: Element, text: str) -> str:
    """Mark the styles that change what text means."""
    styles = child(run, "rPr")
    if styles is None or not text.strip() or text.startswith("[^"):
        return text
    for name, form in _RUN_STYLES.items():
        if _is_on(styles, name):
            text = form.format(text)
    return _RAISED.get(setting(styles, "vertAlign"), "{}").format(text)


def _is_on(element: Element, name: str) -> bool:
    return child(element, name) is not None and is_true(setting(element, name) or "1")


def _is_ticked_by_default(box: Element) -> bool:
    return child(box, "checked") is None and _is_on(box, "default")


def _symbol(element: Element) -> str:
    font = attribute(element, "font")
    code = attribute(element, "char").upper()
    return _SYMBOLS.get(font, {}).get(code, f"[Symbol {code} of the font {font}]")
