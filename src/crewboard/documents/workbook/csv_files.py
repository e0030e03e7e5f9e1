"""The rows of a CSV file, as people save one."""

import csv
import re
from collections import Counter
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple, TextIO

from crewboard.documents import text as text_files
from crewboard.documents.workbook.sheets import check_size
from crewboard.domain.errors import Invalid, TooLarge

MEGABYTES = 50
_DELIMITERS = ("\t", ";", ",")  # of two that fit, the earlier is the less likely to be inside a cell
_SAMPLE_LINES = 50
_DECLARED = re.compile(r"sep=(.)\n")
_DECIMAL_POINT = re.compile(r"-?\d[\d,]*\.(\d\d?|\d{4,})%?|-?0\.\d+%?")


class CsvFile(NamedTuple):
    rows: list[list[str]]
    has_decimal_comma: bool
    notes: list[str]  # on what had to be guessed


def read_csv(path: Path, named_encoding: str = "") -> CsvFile:
    if path.stat().st_size > MEGABYTES * 1024 * 1024:
        raise TooLarge(f"{path.name} is over {MEGABYTES} MB. Hand in the CSV file itself, or split it.")
    encoding = text_files.encoding_of(path, named_encoding and text_files.codec(named_encoding))
    try:
        with text_files.open_text(path, encoding) as file:
            rows, delimiter = _split(file, path.name)
    except (csv.Error, ValueError) as error:
        raise Invalid(f"{path.name} cannot be read as CSV: {error}. Look at its quotes and long cells.") from None
    # Excel saves with semicolons in the countries where the comma is the decimal mark.
    has_decimal_comma = delimiter == ";" and not any(_DECIMAL_POINT.fullmatch(cell) for row in rows for cell in row)
    notes = []
    if has_decimal_comma:
        notes.append(f"{path.name} has semicolons, so a number like 1.234,5 was read as 1234.5.")
    if encoding.is_guess:
        notes.append(f"{path.name} was read as {encoding.name}. If its text looks wrong, name its encoding.")
    if any("\ufffd" in cell for row in rows for cell in row):
        notes.append(f"{path.name} has characters that could not be read, which show as \ufffd.")
    return CsvFile(rows, has_decimal_comma, notes)


def _split(file: TextIO, name: str) -> tuple[list[list[str]], str]:
    """Return the rows, and the mark between their cells."""
    sample = list(islice(file, _SAMPLE_LINES))
    declared = _DECLARED.fullmatch("".join(sample[:1]))
    if declared:
        del sample[0]
    delimiter = declared[1] if declared else max(_DELIMITERS, key=lambda one: _rows_split(sample, one))
    rows = []
    width = 0
    for row in csv.reader(chain(sample, file), delimiter=delimiter, strict=True):
        rows.append(row)
        width = max(width, len(row))
        check_size(name, len(rows), width)
    return rows, delimiter


def _rows_split(sample: list[str], delimiter: str) -> int:
    """Count the rows that the delimiter splits into the same number of cells."""
    widths = Counter(len(row) for row in csv.reader(sample, delimiter=delimiter) if len(row) > 1)
    return max(widths.values(), default=0)
