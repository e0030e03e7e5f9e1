"""A page's table as a Markdown one."""

from typing import NamedTuple

_WIDEST_SPAN = 100
_REPEATED_CHARS = 200
_MOST_PLACES = 2_000_000


class Cell(NamedTuple):
    text: str
    columns: int
    rows: int  # 0 reaches the end of the table


def fits(rows: list[list[Cell]]) -> bool:
    """Say whether the table is small enough to lay out. Merged cells can make a few bytes cover a vast grid."""
    covered = sum(_width(cell) * min(cell.rows or len(rows), len(rows)) for row in rows for cell in row)
    widest = max((sum(map(_width, row)) for row in rows), default=0)
    return max(covered, widest * len(rows)) <= _MOST_PLACES


def _width(cell: Cell) -> int:
    return min(max(cell.columns, 1), _WIDEST_SPAN)


def markdown(rows: list[list[Cell]]) -> str:
    """Return the table. A merged cell is repeated in each place that it covers, so that every row reads alone."""
    grid = [row for row in _grid(rows) if any(row.values())]
    if not grid:
        return ""
    width = max(max(row) for row in grid) + 1
    lines = ["| " + " | ".join(row.get(column, "") for column in range(width)) + " |" for row in grid]
    lines.insert(1, "|" + "|".join("---" for _ in range(width)) + "|")
    return "\n".join(lines)


def _grid(rows: list[list[Cell]]) -> list[dict[int, str]]:
    grid: list[dict[int, str]] = [{} for _ in rows]
    for number, cells in enumerate(rows):
        column = 0
        for cell in cells:
            while column in grid[number]:
                column += 1
            text = cell.text.replace("|", "\\|")
            repeat = text if len(text) <= _REPEATED_CHARS else "(merged)"
            columns = range(column, column + _width(cell))
            for row in grid[number : number + (cell.rows or len(rows))]:
                row.update(dict.fromkeys(columns, repeat))
            grid[number][column] = text
    return grid
