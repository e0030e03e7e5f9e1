"""An OpenDocument spreadsheet (.ods) as tables."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from crewboard.documents.readers import notation, number_formats, sheets
from crewboard.documents.readers.package import Package, Part, attribute, below, child, children, tag
from crewboard.documents.readers.sheets import Row, Sheet
from crewboard.domain.errors import Invalid

_SPACES = {"s": " ", "tab": "\t", "line-break": "\n"}
_DRAWING = "[A picture, chart or shape, which is not read]"


def lines(package: Package) -> Iterator[str]:
    if b"encryption-data" in package.read("META-INF/manifest.xml"):
        raise Invalid(notation.LOCKED)
    content = Part(package, "content.xml").xml
    hidden = {
        attribute(style, "name")
        for style in below(content, "style")
        if attribute(child(style, "table-properties"), "display") == "false"
    }
    tables = content.findall("{*}body/{*}spreadsheet/{*}table")
    names = [(attribute(table, "name"), attribute(table, "style-name") in hidden) for table in tables]
    for table, heading in zip(tables, sheets.headings(names), strict=True):
        yield heading
        if children(table, "shapes"):
            yield _DRAWING
        sheet = Sheet(hidden_columns=_hidden_columns(table))
        sheet.rows = _rows(table, sheet)
        yield from sheets.lines(sheet)
        yield ""


def _hidden_columns(table: Element) -> set[int]:
    hidden: set[int] = set()
    start = 1
    for column in below(table, "table-column"):
        end = start + _count(column, "number-columns-repeated")
        if _is_hidden(column):
            hidden.update(range(start, end))
        start = end
    return hidden


def _rows(table: Element, sheet: Sheet) -> Iterator[Row]:
    start = 1
    for row in below(table, "table-row"):
        end = start + _count(row, "number-rows-repeated")
        if cells := _cells(row, start, sheet):
            yield from (Row(number, dict(cells), _is_hidden(row)) for number in range(start, end))
        start = end


def _cells(row: Element, number: int, sheet: Sheet) -> dict[int, str]:
    cells: dict[int, str] = {}
    start = 1
    for cell in row:
        end = start + _count(cell, "number-columns-repeated")
        if text := " ".join(filter(None, [_value(cell), *_extras(cell)])):
            cells.update(dict.fromkeys(range(start, end), text))
            bottom = number + _count(cell, "number-rows-spanned") - 1
            right = start + _count(cell, "number-columns-spanned") - 1
            if (bottom, right) != (number, start):
                sheet.merge(number, start, bottom, right)
        start = end
    return cells


def _value(cell: Element) -> str:
    displayed = "\n".join(map(_text, children(cell, "p")))
    stored = attribute(cell, "value")
    match attribute(cell, "value-type"):
        case "date":
            return attribute(cell, "date-value").replace("T", " ").removesuffix(" 00:00:00")
        case "percentage":
            return number_formats.shown(stored, "0%", is_1904=False)
        case "float" | "currency" if displayed.lstrip("0") != stored:
            number = number_formats.shown(stored, "", is_1904=False)
            has_unit = displayed.strip("0123456789.,- \xa0")
            return f"{number} [shown as {displayed}]" if has_unit else number
        case "" if attribute(cell, "formula") and not children(cell, "p"):
            return f"{attribute(cell, 'formula').removeprefix('of:')} [not calculated]"
    return displayed


def _extras(cell: Element) -> Iterator[str]:
    for inner in cell:
        if tag(inner) == "annotation":
            yield notation.comment(inner.findtext("{*}creator"), " ".join(map(_text, children(inner, "p"))))
        elif tag(inner) != "p":
            yield _DRAWING


def _text(element: Element) -> str:
    if tag(element) in _SPACES:
        return _SPACES[tag(element)] * _count(element, "c")
    text = (element.text or "") + "".join(_text(inner) + (inner.tail or "") for inner in element)
    address = attribute(element, "href")
    return f"{text} <{address}>" if address else text


def _count(element: Element, name: str) -> int:
    return int(attribute(element, name) or 1)


def _is_hidden(element: Element) -> bool:
    return attribute(element, "visibility") in ("collapse", "filter")
