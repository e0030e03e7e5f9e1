"""Office's formats from before 2007, of which only Excel's is read. A locked file of today looks like them."""

import sys
from collections.abc import Iterator
from typing import Any, BinaryIO

import xlrd
from xlrd.compdoc import CompDoc

from crewboard.documents.readers import notation, number_formats, sheets
from crewboard.documents.readers.sheets import Row, Sheet
from crewboard.domain.errors import Invalid

_REFUSALS = {
    "encryptedpackage": notation.LOCKED,
    "worddocument": "is in Word's old format, .doc, which cannot be read. Ask for it as .docx or PDF.",
    "powerpoint document": "is in PowerPoint's old format, .ppt, which cannot be read. Ask for it as .pptx or PDF.",
}


def lines(file: BinaryIO) -> Iterator[str]:
    book = _open(file.read())
    names = [(sheet.name, bool(sheet.visibility)) for sheet in book.sheets()]
    yield "[Of an .xls file only the cells are read, and no chart, picture or text box.]"
    for source, heading in zip(book.sheets(), sheets.headings(names), strict=True):
        yield heading
        yield from sheets.lines(_sheet(book, source))
        yield ""


def _open(data: bytes) -> Any:
    entries = CompDoc(data, logfile=sys.stderr).dirlist
    streams = {entries[number].name.lower() for number in entries[0].children}
    for stream, refusal in _REFUSALS.items():
        if stream in streams:
            raise Invalid(refusal)
    if not streams & {"workbook", "book"}:
        raise Invalid("is not in a format that can be read. Ask for it as .docx, .xlsx, .pptx or PDF.")
    try:
        return xlrd.open_workbook(file_contents=data, formatting_info=True, ragged_rows=True, logfile=sys.stderr)
    except xlrd.XLRDError as error:
        if "encrypted" in str(error):
            raise Invalid(notation.LOCKED) from None
        raise


def _sheet(book: Any, source: Any) -> Sheet:
    hidden = {column + 1 for column, style in source.colinfo_map.items() if style.hidden}
    sheet = Sheet(_rows(book, source), hidden)
    for top, bottom, left, right in source.merged_cells:
        sheet.merge(top + 1, left + 1, bottom, right)
    for link in source.hyperlink_list:
        if link.type == "url":
            sheet.note(link.frowx + 1, link.fcolx + 1, f"<{link.url_or_path}>")
    for (row, column), note in source.cell_note_map.items():
        sheet.note(row + 1, column + 1, notation.comment(note.author, note.text))
    return sheet


def _rows(book: Any, source: Any) -> Iterator[Row]:
    for index, cells in enumerate(source.get_rows()):
        shown = {column: _shown(book, cell) for column, cell in enumerate(cells, start=1) if cell.value != ""}
        style = source.rowinfo_map.get(index)
        yield Row(index + 1, shown, bool(style and style.hidden))


def _shown(book: Any, cell: Any) -> str:
    match cell.ctype:
        case xlrd.XL_CELL_NUMBER | xlrd.XL_CELL_DATE:
            key = book.xf_list[cell.xf_index].format_key
            code = book.format_map[key].format_str or number_formats.BUILT_IN.get(key, "")
            return number_formats.shown(repr(cell.value), code, bool(book.datemode))
        case xlrd.XL_CELL_BOOLEAN:
            return "TRUE" if cell.value else "FALSE"
        case xlrd.XL_CELL_ERROR:
            return str(xlrd.error_text_from_code[cell.value])
    return str(cell.value)
