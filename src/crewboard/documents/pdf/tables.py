"""How a table fits the page: the size of its type, and the width and alignment of each column."""

import math
import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple
from unicodedata import east_asian_width

from markdown_it.tree import SyntaxTreeNode

from crewboard.documents.charts import NO_FIGURE
from crewboard.documents.markdown import plain_text

UPRIGHT_POINTS = 470
SIDEWAYS_POINTS = 716
_PADDING_EMS = 1.5
_LONGEST_WORD_EMS = 14  # a longer one may break anywhere
_SHORT_CELL_EMS = 6  # a cell like this stays on one line
_FIGURE = re.compile(r"[-+−~≈约<>(]?\s?[$€£¥￥]?\s?-?\d[\d,.]*\s?\S{0,2}")
_SCRIPT_CHANGE = re.compile(r"(?<=[\u3400-\u9fff])(?=[A-Za-z0-9])|(?<=[A-Za-z0-9])(?=[\u3400-\u9fff])")


class Layout(NamedTuple):
    size: float  # of the type, in points
    widths: list[float]  # each column's share
    sides: list[str]  # left, center or right
    indents: list[int]  # in ems, to part text from the figures on its left
    lines: int  # about how many it takes
    tallest_row: int  # in lines
    is_sideways: bool
    is_squeezed: bool  # words must be broken for it to fit


def lay_out(table: SyntaxTreeNode) -> Layout:
    """Use the largest type in which no word is broken. Turn the page if that is the only way."""
    rows = [row.children for part in table.children for row in part.children]
    columns = list(zip(*rows, strict=True))
    texts = [[plain_text(cell) for cell in column] for column in columns]
    sides = [_side(column[0], text[1:]) for column, text in zip(columns, texts, strict=True)]
    indents = [0] + [int(pair == ("right", "left")) for pair in pairwise(sides)]
    least = [_least_width(column) + _PADDING_EMS + indent for column, indent in zip(texts, indents, strict=True)]
    most = [max(map(_ems, column)) + _PADDING_EMS + indent for column, indent in zip(texts, indents, strict=True)]
    choices = [(UPRIGHT_POINTS, size) for size in (9, 8, 7)]
    if table.level == 0:  # a page cannot be turned inside a list or a quotation
        choices += [(SIDEWAYS_POINTS, size) for size in (8, 7)]
    fitting = [(points, size) for points, size in choices if sum(least) * size <= points]
    points, size = fitting[0] if fitting else choices[-1]
    widths = _share(points / size, least, most)
    heights = [max(map(_lines, row, widths)) for row in rows]
    return Layout(size, widths, sides, indents, sum(heights), max(heights), points == SIDEWAYS_POINTS, not fitting)


def _lines(cell: SyntaxTreeNode, width: float) -> int:
    breaks = sum(node.type == "hardbreak" for node in cell.walk())
    return breaks + max(1, math.ceil(_ems(plain_text(cell)) / width))


def _ems(text: str) -> float:
    return sum(map(_character_ems, text)) + len(_SCRIPT_CHANGE.findall(text)) / 4


def _character_ems(character: str) -> float:
    if east_asian_width(character) in ("W", "F"):
        return 1.05
    return 0.75 if character.isupper() or character in "mw%" else 0.57


def _least_width(column: Sequence[str]) -> float:
    words = re.findall(r"[^\s\u2e80-\uffef]+", " ".join(column))
    longest_word = min(_LONGEST_WORD_EMS, max(map(_ems, words), default=0))
    longest_cell = min(_SHORT_CELL_EMS, max(map(_ems, column)))
    return max(longest_word, longest_cell)


def _share(room: float, least: list[float], most: list[float]) -> list[float]:
    """Give each column what it needs. What is left goes first to those that then fit on one line."""
    if sum(most) <= room:
        return most
    widths = list(least)
    spare = max(0, room - sum(least))
    wants = {column: most[column] - least[column] for column in range(len(least))}
    for column in sorted(wants, key=wants.__getitem__):
        even_share = spare / len(wants)
        given = min(wants.pop(column), even_share)
        widths[column] += given
        spare -= given
    return widths


def _side(heading: SyntaxTreeNode, cells: Sequence[str]) -> str:
    """Return the side that the author chose, or else the right for figures, so that their digits line up."""
    if "style" in heading.attrs:
        return str(heading.attrs["style"]).removeprefix("text-align:")
    filled = [cell for cell in cells if cell.lower() not in NO_FIGURE]
    words = [cell for cell in filled if not _FIGURE.fullmatch(cell)]  # such as 不适用 or TBD, in place of a figure
    is_figures = heading.previous_sibling and 2 * len(words) < len(filled) and all(len(cell) <= 4 for cell in words)
    return "right" if is_figures else "left"
