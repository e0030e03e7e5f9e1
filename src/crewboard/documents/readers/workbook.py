"""An Excel workbook as tables. Rows are written as they are parsed, so a long sheet's start comes at once."""

import re
from collections.abc import Iterator
from io import BytesIO
from string import digits
from xml.etree.ElementTree import Element, fromstring, iterparse

from crewboard.documents.readers import drawings, notation, number_formats, sheets
from crewboard.documents.readers.package import Part, attribute, below, child, is_true
from crewboard.documents.readers.sheets import Row, Sheet

_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")
_HEADER_CODE = re.compile(r'&(?:"[^"]*"|K\w{6}|\d+|[A-Z])')
_LAST_COLUMN = 16_384


def lines(book: Part) -> Iterator[str]:
    values = _Values(book)
    listed = book.xml.findall("{*}sheets/{*}sheet")
    names = [(entry.get("name", ""), entry.get("state", "visible") != "visible") for entry in listed]
    for entry, heading in zip(listed, sheets.headings(names), strict=True):
        yield heading
        if book.target(entry):  # a sheet of macros has no part
            yield from _sheet(book.linked(entry), values)
        yield ""


def _sheet(part: Part, values: "_Values") -> Iterator[str]:
    data = part.package.read(part.name)
    frame = _without_rows(data)
    sheet = Sheet(_rows(data, values))
    for columns in below(frame, "col"):
        if is_true(columns.get("hidden")):
            last = min(int(columns.attrib["max"]), _LAST_COLUMN)
            sheet.hidden_columns.update(range(int(columns.attrib["min"]), last + 1))
    _add_notes(sheet, part, frame)
    for margin in frame.iterfind("{*}headerFooter/*"):
        if text := _HEADER_CODE.sub(" ", margin.text or "").strip():
            yield f"[Page header or footer: {' '.join(text.split())}]"
    for drawing in part.related("drawing"):
        yield from drawings.lines(drawing, drawing.xml)
        yield ""
    yield from sheets.lines(sheet)


def _without_rows(data: bytes) -> Element:
    """Parse all that surrounds the rows. Merges and links are stored after them, and are needed before."""
    start = data.find(b"sheetData>")
    end = data.rfind(b"sheetData>")
    if start == end:
        return fromstring(data)
    return fromstring(data[:start] + b"sheetData/" + data[end + len(b"sheetData") :])


def _add_notes(sheet: Sheet, part: Part, frame: Element) -> None:
    for merge in below(frame, "mergeCell"):
        first, _, last = merge.attrib["ref"].partition(":")
        sheet.merge(*_place(first), *_place(last or first))
    for link in below(frame, "hyperlink"):
        if address := part.target(link):
            sheet.note(*_place(link.attrib["ref"]), f"<{address}>")
    authors = {str(number): author.text for number, author in enumerate(part.elements("comments", "author"))}
    for comment in part.elements("comments", "comment"):
        text = "".join(map(_string, comment))
        sheet.note(*_place(comment.attrib["ref"]), notation.comment(authors.get(comment.get("authorId", "")), text))


def _place(reference: str) -> tuple[int, int]:
    """Return the row and column of a cell such as B7, or of a range's first."""
    cell = reference.partition(":")[0].replace("$", "")
    name = cell.rstrip(digits)
    return int(cell[len(name) :] or 1), sheets.column_number(name or "A")


def _rows(data: bytes, values: "_Values") -> Iterator[Row]:
    number = 0
    for row in _streamed(data, "row"):
        number = int(row.get("r", number + 1))
        namespace = row.tag.removesuffix("row")
        cells = {}
        column = 0
        for cell in row:
            column = sheets.column_number(cell.get("r", "").rstrip(digits)) or column + 1
            if text := values.shown(cell, namespace):
                cells[column] = text
        yield Row(number, cells, is_true(row.get("hidden")))


def _streamed(data: bytes, name: str) -> Iterator[Element]:
    """Yield the elements of this name, and free each after its turn."""
    ending = "}" + name
    for _, element in iterparse(BytesIO(data)):
        if element.tag.endswith(ending):
            yield element
            element.clear()


def _string(element: Element) -> str:
    """Return plain or styled text, without the pronunciation that Japanese Excel stores beside it."""
    pieces = []
    for inner in element:
        if inner.tag.endswith("}t"):
            pieces.append(_unescaped(inner.text or ""))
        elif inner.tag.endswith("}r"):
            pieces.append(_string(inner))
    return "".join(pieces)


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda found: chr(int(found[1], 16)), text)


class _Values:
    """What a workbook's cells share: its strings, number formats and calendar."""

    def __init__(self, book: Part) -> None:
        self._strings = [
            _string(entry)
            for part in book.related("sharedStrings")
            for entry in _streamed(part.package.read(part.name), "si")
        ]
        self._formats: dict[str, str] = {}
        for styles in book.related("styles"):
            own = styles.xml.iterfind("{*}numFmts/*")
            codes = number_formats.BUILT_IN | {int(one.attrib["numFmtId"]): one.get("formatCode", "") for one in own}
            for number, style in enumerate(styles.xml.iterfind("{*}cellXfs/*")):
                self._formats[str(number)] = codes.get(int(style.get("numFmtId", 0)), "")
        self._is_1904 = is_true(attribute(child(book.xml, "workbookPr"), "date1904"))
        # Programs that cannot calculate store 0 for every formula, and ask Excel to calculate on opening.
        is_uncalculated = is_true(attribute(child(book.xml, "calcPr"), "fullCalcOnLoad"))
        self._placeholder = "0" if is_uncalculated else None

    def shown(self, cell: Element, namespace: str) -> str:
        kind = cell.get("t", "n")
        if kind == "inlineStr":
            return "".join(map(_string, cell))
        stored = cell.findtext(namespace + "v", "")
        if stored == self._placeholder or not (stored or kind == "str"):
            formula = cell.findtext(namespace + "f")
            if formula is not None:
                return f"={formula or '(a formula filled from another cell)'} [not calculated]"
        if not stored:
            return ""
        if kind == "n":
            return number_formats.shown(stored, self._formats.get(cell.get("s", "0"), ""), self._is_1904)
        if kind == "s":
            return self._strings[int(stored)]
        if kind == "b":
            return "TRUE" if is_true(stored) else "FALSE"
        return _unescaped(stored)
