"""A sheet's cells and formulas, within Excel's limits."""

import re
from collections.abc import Sequence
from itertools import repeat, zip_longest
from typing import NamedTuple

from xlsxwriter.utility import xl_cell_to_rowcol, xl_rowcol_to_cell

from crewboard.documents.workbook.cells import Cell, Given, column_cells, text_cell
from crewboard.domain.errors import Invalid, TooLarge
from crewboard.domain.formatted import utf16_length

MOST_ROWS = 1_048_576
MOST_COLUMNS = 16_384
MOST_CELLS = 2_000_000
CELL_CHARS = 32_767
FORMULA_CHARS = 8192
NAME_CHARS = 31
_WIDE_RESULT = "1,000,000.00"  # stands for the result when a column is sized
_FORMULA = re.compile(r"([A-Z]{1,3})([1-9][0-9]{0,6})(?::\1([1-9][0-9]{0,6}))?\s*=(.+)", re.IGNORECASE | re.ASCII)
_QUOTED = re.compile(r"\"[^\"]*\"|'[^']*'")
_NOT_IN_NAME = re.compile(r"[\[\]:*?/\\\x00-\x1f]|^'|'$")


class Sheet(NamedTuple):
    name: str
    columns: list[list[Cell]]  # all of one length, each with its heading first
    data_rows: int  # those that were given, with the headings; formulas may add more

    @property
    def cells(self) -> int:
        return len(self.columns) * len(self.columns[0])


def make_sheet(
    name: str, rows: Sequence[Sequence[Given]], formulas: Sequence[str] = (), has_decimal_comma: bool = False
) -> Sheet:
    if not name.strip() or utf16_length(name) > NAME_CHARS or _NOT_IN_NAME.search(name) or name.lower() == "history":
        raise Invalid(
            f'Excel does not take the sheet name "{name[:60]}". A name has 1 to {NAME_CHARS} characters, '
            "none of [ ] : * ? / \\, no ' at either end, and is not History."
        )
    if not any(rows):
        raise Invalid(f'The sheet "{name}" has no rows.')
    check_size(f'The sheet "{name}"', len(rows), max(map(len, rows)))
    columns = [column_cells(column, has_decimal_comma) for column in zip_longest(*rows)]
    for across, column in enumerate(columns):
        for down, cell in enumerate(column):
            if utf16_length(cell.text) > CELL_CHARS:
                place = xl_rowcol_to_cell(down, across)
                raise TooLarge(f'{place} of "{name}" is over the {CELL_CHARS:,} characters that Excel takes. Split it.')
    for formula in formulas:
        _add_formula(columns, formula)
    return Sheet(name, columns, len(rows))


def check_size(what: str, rows: int, columns: int) -> None:
    if rows > MOST_ROWS or columns > MOST_COLUMNS:
        raise TooLarge(f"{what} goes past Excel's {MOST_ROWS:,} rows or {MOST_COLUMNS:,} columns. Split it.")
    check_cells(what, rows * columns)


def check_cells(what: str, cells: int) -> None:
    if cells > MOST_CELLS:
        raise TooLarge(f"{what} goes past the {MOST_CELLS:,} cells that one workbook may have. Split it.")


def _add_formula(columns: list[list[Cell]], written: str) -> None:
    match = _FORMULA.fullmatch(written.strip())
    if not match or int(match[3] or match[2]) < int(match[2]):
        raise Invalid(f'"{written[:60]}" is not like B9=SUM(B2:B8) or D2:D8=B{{row}}*C{{row}}.')
    first, across = xl_cell_to_rowcol(match[1].upper() + match[2])
    height = int(match[3] or match[2])
    formula = match[4].strip()
    _check_formula(formula.replace("{row}", str(height)))
    check_size(f'"{written[:60]}"', max(height, len(columns[0])), max(across + 1, len(columns)))
    _grow(columns, height, across + 1)
    column = columns[across]
    number_format = _format_of_result(formula, column[first - 1])
    for down in range(first, height):
        if column[down].text.strip():
            place = xl_rowcol_to_cell(down, across)
            raise Invalid(f'"{written[:60]}" would overwrite {place}. Leave that cell empty, or choose another.')
        column[down] = Cell("=" + formula.replace("{row}", str(down + 1)), _WIDE_RESULT, number_format, is_formula=True)


def _format_of_result(formula: str, above: Cell) -> str:
    """Show a total like the figure above it. Any other result may be of another kind."""
    is_total = formula.upper().startswith("SUM(") and isinstance(above.value, float) and above.number_format != "0"
    return above.number_format if is_total else "General"


def _check_formula(formula: str) -> None:
    """Refuse the slips for which Excel would call the whole file damaged."""
    bare = _QUOTED.sub("", formula)
    if utf16_length(formula) >= FORMULA_CHARS:
        raise TooLarge(f"A formula is over the {FORMULA_CHARS:,} characters that Excel takes.")
    if bare.count("(") != bare.count(")") or re.search(r"[\"';|“”，（）]|^=|[\x00-\x1f]", bare):
        raise Invalid(f"Excel cannot read ={formula[:60]}. Pair its brackets and quotes, and part arguments by commas.")


def _grow(columns: list[list[Cell]], height: int, width: int) -> None:
    height = max(height, len(columns[0]))
    columns.extend([] for _ in range(width - len(columns)))
    for column in columns:
        column.extend(repeat(text_cell(None), height - len(column)))
