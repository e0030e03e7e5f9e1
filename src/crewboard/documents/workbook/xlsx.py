"""Sheets as an .xlsx file."""

import io
import math
from collections.abc import Iterable
from datetime import datetime
from functools import cache
from tempfile import TemporaryDirectory

from wcwidth import wcswidth
from xlsxwriter import Workbook
from xlsxwriter.format import Format
from xlsxwriter.worksheet import Worksheet

from crewboard.documents.branding import Branding, text_color
from crewboard.documents.workbook.cells import TEXT, Cell
from crewboard.documents.workbook.sheets import Sheet, check_cells
from crewboard.domain.errors import Invalid

WIDEST = 60  # in characters; longer text wraps
_NARROWEST = 8
_PADDING = 5  # room for a heading's filter button
_LINE_POINTS = 15
_TALLEST_POINTS = 409  # Excel's limit for a row
_A4 = 9
_PAGE_WIDTH = 90


def make_workbook(sheets: Iterable[Sheet], branding: Branding) -> bytes:
    output = io.BytesIO()
    with TemporaryDirectory() as folder:
        options = {"constant_memory": True, "tmpdir": folder, "use_future_functions": True}
        with Workbook(output, options) as book:
            book.set_properties({"company": branding.name})
            cells = 0
            for sheet in sheets:
                cells += sheet.cells
                check_cells(f'The sheet "{sheet.name}"', cells)
                if sheet.name.lower() in (other.name.lower() for other in book.worksheets()):
                    raise Invalid(f'Two sheets are named "{sheet.name}". Excel ignores case in names.')
                _add_sheet(book, sheet, text_color(branding.color))
    return output.getvalue()


def _add_sheet(book: Workbook, sheet: Sheet, color: str) -> None:
    @cache
    def style(number_format: str) -> Format:
        text = {"text_wrap": True, "align": "left", "indent": 1} if number_format == TEXT else {}
        return book.add_format({"num_format": number_format, "valign": "top", **text})

    page = book.add_worksheet(sheet.name)
    widths = [_width(column) for column in sheet.columns]
    for across, width in enumerate(widths):
        page.set_column(across, across, width)
    headings = [book.add_format(_heading_style(column, color)) for column in sheet.columns]
    for down, row in enumerate(zip(*sheet.columns, strict=True)):
        lines = max(map(_lines, row, widths))
        if lines > 1:
            page.set_row(down, min(_TALLEST_POINTS, lines * _LINE_POINTS))
        for across, cell in enumerate(row):
            if down == 0:
                _write(page, down, across, cell, headings[across])
            elif cell.text:
                _write(page, down, across, cell, style(cell.number_format))
    page.freeze_panes(1, 0)
    page.autofilter(0, 0, sheet.data_rows - 1, len(widths) - 1)
    page.repeat_rows(0)
    page.set_paper(_A4)
    if sum(widths) > _PAGE_WIDTH:
        page.set_landscape()
    if sum(widths) < 2 * _PAGE_WIDTH:
        page.fit_to_pages(1, 0)


def _heading_style(column: list[Cell], color: str) -> dict[str, object]:
    """Put a heading on the same side as most of its cells."""
    filled = [cell for cell in column[1:] if cell.text]
    is_figures = sum(cell.number_format != TEXT for cell in filled) > len(filled) / 2
    side = {"align": "right", "indent": 2} if is_figures else {"align": "left", "indent": 1}
    return {"bold": True, "font_color": "#ffffff", "bg_color": color, "text_wrap": True, **side}


def _width(column: list[Cell]) -> int:
    longest = max(_characters(line) for cell in column for line in cell.text.split("\n"))
    return min(WIDEST, max(_NARROWEST, longest + _PADDING))


def _lines(cell: Cell, width: int) -> int:
    return sum(max(1, math.ceil(_characters(line) / (width - _PADDING))) for line in cell.text.split("\n"))


def _characters(line: str) -> int:
    """Return the room that a line takes, where a Chinese character is two."""
    return len(line) if line.isascii() else max(len(line), wcswidth(line))


def _write(page: Worksheet, down: int, across: int, cell: Cell, style: Format) -> None:
    value = cell.value
    if cell.is_formula:
        page.write_formula(down, across, value, style, "")  # the library would store 0 as its result
    elif isinstance(value, bool):
        page.write_boolean(down, across, value, style)
    elif isinstance(value, float):
        page.write_number(down, across, value, style)
    elif isinstance(value, datetime):
        page.write_datetime(down, across, value, style)
    elif not value:
        page.write_blank(down, across, None, style)
    elif value.startswith("<r>") and value.endswith("</r>"):
        page.write_rich_string(down, across, *value[:2], value[2:], style)  # the library would take it for its own XML
    else:
        page.write_string(down, across, value, style)
