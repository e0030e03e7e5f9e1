"""A sheet as a table with row numbers and column letters, whichever format it came in."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import islice

from crewboard.documents.readers import notation

_BLOCK_ROWS = 200


@dataclass
class Row:
    number: int  # rows and columns count from 1
    cells: dict[int, str]
    is_hidden: bool = False


@dataclass
class Sheet:
    rows: Iterable[Row] = ()
    hidden_columns: set[int] = field(default_factory=set)
    notes: dict[int, dict[int, str]] = field(default_factory=dict)  # by row, then column

    def note(self, row: int, column: int, text: str) -> None:
        """Add something to say after a cell's value."""
        notes = self.notes.setdefault(row, {})
        notes[column] = f"{notes.get(column, '')} {text}"

    def merge(self, top: int, left: int, bottom: int, right: int) -> None:
        self.note(top, left, f"[merged {letters(left)}{top}:{letters(right)}{bottom}]")


def headings(sheets: list[tuple[str, bool]]) -> list[str]:
    """Return the heading of each sheet, given its name and whether it is hidden.

    The first also names the others, which may be many pages away.
    """
    names = [f"{name} (hidden)" if is_hidden else name for name, is_hidden in sheets]
    found = [f"[Sheet {number} of {len(names)}: {name}]" for number, name in enumerate(names, start=1)]
    if len(names) > 1:
        found[0] = f"[Sheets: {'; '.join(names)}]\n\n{found[0]}"
    return found


def lines(sheet: Sheet) -> Iterator[str]:
    """Yield the table. Empty rows and columns are left out, so a far-away cell costs no more than a near one."""
    rows = (row for row in _with_notes(sheet) if row.cells)
    columns: list[int] = []
    while block := list(islice(rows, _BLOCK_ROWS)):
        used = {column for row in block for column in row.cells}
        if not used.issubset(columns):
            if columns:
                yield ""
            columns = sorted(used)
            names = [_marked(letters(column), column in sheet.hidden_columns) for column in columns]
            yield from notation.table([["Row", *names]])
        for row in block:
            cells = [row.cells.get(column, "") for column in columns]
            yield notation.row([_marked(str(row.number), row.is_hidden), *cells])
    if not columns:
        yield "[No cell has a value.]"


def _with_notes(sheet: Sheet) -> Iterator[Row]:
    for row in sheet.rows:
        for column, note in sheet.notes.pop(row.number, {}).items():
            row.cells[column] = row.cells.get(column, "") + note
        yield row
    for number in sorted(sheet.notes):
        yield Row(number, sheet.notes[number])


def _marked(name: str, is_hidden: bool) -> str:
    return f"{name} (hidden)" if is_hidden else name


def letters(column: int) -> str:
    if not column:
        return ""
    before, last = divmod(column - 1, 26)
    return letters(before) + chr(ord("A") + last)


@cache
def column_number(name: str) -> int:
    if not name:
        return 0
    return column_number(name[:-1]) * 26 + ord(name[-1].upper()) - ord("A") + 1
