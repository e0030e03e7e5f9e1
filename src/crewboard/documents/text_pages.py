"""A text file in pages and in lines, in bounded memory. A page of a table holds whole rows, under its header."""

import re
from collections.abc import Callable, Iterator
from typing import TextIO

PAGE_CHARS = 20_000
PIECE_CHARS = 65_536  # of one line, held in memory at a time
TABLES = (".csv", ".tsv")
_NO_TEXT = "[No text here: this is the end of the file.]"
_HEADER_CHARS = 5000
_HEADER_WITHIN = 20  # rows
_QUOTED = r'(?<![^,;\t|\n])"(?:[^"]|"")*+"?'
_ROW = re.compile(rf"(?:{_QUOTED}|[^\n])*+\n")
_ROWS = re.compile(rf"(?:{_ROW.pattern})*+")
_FILLED_CELL = re.compile(rf"{_QUOTED}|[^,;\t|\n]+")


def page(file: TextIO, line: int, column: int, *, is_table: bool) -> str:
    """Return the page that starts at this place, and say where the next one starts."""
    heading = _heading(file, line) if is_table else ""
    line, column = _go_to(file, line, column)
    text = file.read(PAGE_CHARS + 1)
    if not text:
        return _NO_TEXT
    if len(text) <= PAGE_CHARS:
        return heading + text
    text = text[:PAGE_CHARS]
    whole_rows = _whole_rows(text) if is_table else ""
    if whole := whole_rows or text[: text.rfind("\n") + 1]:
        following = line + whole.count("\n")
        return f"{heading}{whole}[More follows. Continue with line={following}]"
    return f"{heading}{text}\n[More follows. Continue with line={line}, column={column + PAGE_CHARS}]"


def numbered(file: TextIO, line: int, column: int, most: int, mask: Callable[[str], str]) -> str:
    """Return up to `most` lines of the page that starts at this place, each after its number and a tab."""
    line, column = _go_to(file, line, column)
    shown = ""
    while text := file.readline(PAGE_CHARS + 1):
        if not most or (shown and len(shown) + len(text) > PAGE_CHARS):
            return f"{shown}[More follows. Continue with line={line}]"
        if len(text) > PAGE_CHARS:
            onward = f"line={line}, column={column + PAGE_CHARS}"
            return f"{line}\t{mask(text)[:PAGE_CHARS]}\n[More follows. Continue with {onward}]"
        shown += f"{line}\t{mask(text)}"
        line += 1
        most -= 1
    return shown or _NO_TEXT


def _whole_rows(text: str) -> str:
    rows = _ROWS.match(text)
    return rows[0] if rows else ""


def _heading(file: TextIO, page_line: int) -> str:
    """Return the header for a page that starts below it. It is the first row that is over half full: a title is not."""
    start = file.tell()
    rows = _ROW.findall(_whole_rows(file.read(PAGE_CHARS)))[:_HEADER_WITHIN]
    file.seek(start)
    filled = [len(_FILLED_CELL.findall(row)) for row in rows]
    line = 1
    for row, cells in zip(rows, filled, strict=True):
        if line >= page_line:
            break
        if 2 * cells > max(filled) and not row.startswith("sep="):
            header = row.removesuffix("\n")[:_HEADER_CHARS]
            return f"[Line {line} again, as the header:]\n{header}\n[From line {page_line}:]\n"
        line += row.count("\n")
    return ""


def _go_to(file: TextIO, line: int, column: int) -> tuple[int, int]:
    """Move to this place, and return it. Past the end of its line, it is the start of the next."""
    _skip_lines(file, line - 1)
    return (line + 1, 1) if _skip_in_line(file, column - 1) else (line, column)


def _skip_lines(file: TextIO, lines: int) -> None:
    while lines:
        piece = file.readline(PIECE_CHARS)
        if not piece:
            return
        if piece.endswith("\n"):
            lines -= 1


def _skip_in_line(file: TextIO, chars: int) -> bool:
    """Move on by `chars`, or to the end of the line if that comes first. Return whether the line ended."""
    while chars:
        piece = file.readline(min(chars, PIECE_CHARS))
        if not piece:
            break
        if piece.endswith("\n"):
            return True
        chars -= len(piece)
    return False


def pieces(file: TextIO, overlap: int) -> Iterator[tuple[int, str]]:
    """Yield each line with its number. A long one comes in pieces, each of which repeats the end of the one before."""
    number = 1
    carried = ""
    while piece := file.readline(PIECE_CHARS):
        piece = carried + piece
        yield number, piece
        if piece.endswith("\n"):
            number += 1
            carried = ""
        else:
            carried = piece[-overlap:]
