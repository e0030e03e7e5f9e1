"""Making text harmless, measuring it, and lining it up."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from crewboard.domain.text import one_line

Tone = Literal["strong", "faint", "good", "bad", "warning", "busy"]

_COLOUR = r"\x1b\[[0-9;]*m"
# Control characters but tab and newline, and the marks that reorder or break a line.
UNSAFE = "[\0-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]"
_WIDEST_COLUMN = 40


class Style(NamedTuple):
    """How a surface shows emphasis, and in which language. The default is plain English."""

    paint: Callable[[str, Tone], str] | None = None
    translate: Callable[[object], str] | None = None

    def say(self, said: object) -> str:
        """Return a phrase, reason or status in the reader's language, and any other text as it is."""
        return self.translate(said) if self.translate else str(said)

    def __call__(self, text: str, tone: Tone | None) -> str:
        return self.paint(text, tone) if self.paint and tone and text else text


PLAIN = Style()
Cell = str | tuple[str, Tone | None]


def harmless(text: str) -> str:
    """Return text that cannot control a terminal. Colours are dropped; other controls are shown."""
    if text.isprintable():
        return text
    text = re.sub(_COLOUR, "", text).replace("\r\n", "\n").replace("\r", "\n")
    return re.sub(UNSAFE, lambda match: ascii(match[0])[1:-1], text)


def line(text: str, limit: int = 200) -> str:
    return harmless(one_line(text, limit))


def indented(text: str, margin: str = "  ") -> str:
    return "\n".join(margin + one if one else "" for one in harmless(text).strip("\n").split("\n"))


def width(text: str) -> int:
    if text.isascii():
        return len(text)
    from wcwidth import wcswidth

    return max(int(wcswidth(text)), 0)


def table(rows: Sequence[Sequence[Cell]], style: Style, margin: str = "") -> Iterator[str]:
    """Render one line a row, in aligned columns. A column that is empty throughout is left out."""
    if style.translate:
        rows = [[_translated(cell, style) for cell in row] for row in rows]
    cells = [[_text_and_tone(cell) for cell in row] for row in rows]
    columns = list(zip(*cells, strict=True))
    widths = [min(max(width(text) for text, _ in column), _WIDEST_COLUMN) for column in columns[:-1]]
    for *first, last in cells:
        padded = (
            style(text, tone) + " " * (size - width(text))
            for (text, tone), size in zip(first, widths, strict=True)
            if size
        )
        yield (margin + "  ".join([*padded, style(*last)])).rstrip()


def _translated(cell: Cell, style: Style) -> Cell:
    if isinstance(cell, str):
        return style.say(cell)
    text, tone = cell
    return style.say(text), tone


def _text_and_tone(cell: Cell) -> tuple[str, Tone | None]:
    if isinstance(cell, str):
        return _flat(cell), None
    text, tone = cell
    return _flat(text), tone


def _flat(text: str) -> str:
    """Return the text on one line. Unlike `line`, this keeps a path or a command exact."""
    return text if text.isprintable() else line(text, len(text))


def facts(values: Mapping[str, object], style: Style, margin: str = "") -> Iterator[str]:
    """Render labels and their values, leaving out those that have none."""
    shown = {label: ", ".join(v) if isinstance(v, list) else style.say(v) for label, v in values.items() if v}
    return table([[(label, "faint"), text] for label, text in shown.items()], style, margin)
