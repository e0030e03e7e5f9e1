"""What a cell holds: a number or a date where its text can only be that, and otherwise the text."""

import math
import re
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

Given = str | bool | int | float | None
TEXT = "@"  # the format under which a cell stays text even when it is edited
EXACT_DIGITS = 15  # Excel turns later digits into zeros
_FLOAT_DIGITS = 17  # a program prints up to this many
_FIRST_DATE = datetime(1900, 3, 1)  # spreadsheets disagree on the days before
_NUMBER = re.compile(r"([-−]?)([$€£¥￥]?)(0|[1-9]\d*|[1-9]\d{0,2}(?:,\d{3})+)(?:\.(\d+))?(%?)", re.ASCII)
_DATE = re.compile(
    r"(\d{4})[-/年](\d\d?)[-/月](\d\d?)日?(?:[ T](\d\d?):(\d\d)(?::(\d\d))?)?",
    re.ASCII,
)
_ID = re.compile(rf"0\d+|\d{{{EXACT_DIGITS + 1},}}", re.ASCII)
_SWAP_MARKS = str.maketrans(",.", ".,")


class Cell(NamedTuple):
    value: str | bool | float | datetime
    text: str  # about as it will be shown
    number_format: str = "General"
    is_formula: bool = False


def text_cell(given: Given) -> Cell:
    text = "" if given is None else str(given)
    return Cell(text, text, TEXT)


def column_cells(column: Sequence[Given], has_decimal_comma: bool = False) -> list[Cell]:
    """Return a column's cells under its heading. Beside an id such as 007, other bare digits are ids too."""
    heading, *body = column
    has_ids = any(_ID.fullmatch(str(given).strip()) for given in body)
    cells = [text_cell(heading)]
    for given in body:
        is_id = has_ids and str(given).strip().isdigit()
        cells.append(text_cell(given) if is_id else _cell(given, has_decimal_comma))
    return cells


def _cell(given: Given, has_decimal_comma: bool) -> Cell:
    if isinstance(given, bool):
        return Cell(given, str(given), '"TRUE";"TRUE";"FALSE"')
    if isinstance(given, float) and math.isfinite(given):
        return Cell(given, f"{given:.10g}")
    text = str(given).strip()
    figure = text.translate(_SWAP_MARKS) if has_decimal_comma else text
    return _number(figure) or _date(text) or text_cell(given)


def _number(text: str) -> Cell | None:
    """Read a number, with the format that shows it as it was written."""
    match = _NUMBER.fullmatch(text)
    if not match:
        return None
    minus, currency, whole, decimals, percent = match.groups("")
    digits = whole.replace(",", "")
    if len(digits) > EXACT_DIGITS or len((digits + decimals).strip("0")) > _FLOAT_DIGITS:
        return None
    exponent = -2 if percent else 0
    number = float(f"{digits}.{decimals}e{exponent}")
    number_format = "#,##0" if "," in whole else "0"
    if decimals:
        number_format += "." + re.sub(".", "0", decimals[:EXACT_DIGITS])
    if currency:
        number_format = f'"{currency}"{number_format}'
    return Cell(-number if minus else number, text, number_format + percent)


def _date(text: str) -> Cell | None:
    """Read a date that starts with its year. One like 3/4/2026 means different days in different countries."""
    match = _DATE.fullmatch(text)
    if not match:
        return None
    year, month, day, hour, minute, second = map(int, match.groups("0"))
    try:
        moment = datetime(year, month, day, hour, minute, second)
    except ValueError:
        return None
    if moment < _FIRST_DATE:
        return None
    number_format = "yyyy-mm-dd"
    if match[4]:
        number_format += " hh:mm"
    if match[6]:
        number_format += ":ss"
    return Cell(moment, number_format, number_format)
