"""Standard input and output, as a terminal or a pipe needs them."""

import io
import os
import sys
from typing import TextIO

from crewboard.domain.errors import TooLarge
from crewboard.rendering.style import PLAIN, Style, Tone, harmless

_CODES: dict[Tone, int] = {"strong": 1, "faint": 2, "bad": 31, "good": 32, "warning": 33, "busy": 36}
_COLOURED = Style(lambda text, tone: f"\x1b[{_CODES[tone]}m{text}\x1b[0m")


def style_for(stream: TextIO | None = None) -> Style:
    """Return the coloured style if the stream, by default stdout, is a terminal that wants it."""
    wanted = (stream or sys.stdout).isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    return _COLOURED if wanted else PLAIN


def tell(*lines: str) -> None:
    """Print lines for the person on stderr, which leaves stdout to the command's result."""
    for text in lines:
        print(harmless(text), file=sys.stderr, flush=True)


def use_utf8(words: list[str]) -> list[str]:
    """Write UTF-8 whatever the locale, and return the words as UTF-8 where the locale could not read them."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    return [word.encode("utf-8", "surrogateescape").decode("utf-8", "surrogateescape") for word in words]


def read_stdin(limit: int) -> str:
    room = 2 * limit + 3  # a BOM and CRs do not count; the verb checks the exact size
    data = sys.stdin.buffer.read(room + 1)
    if len(data) > room:
        raise TooLarge(f"The input is over the limit of {limit:,} bytes (setting text_bytes). Attach it as a file.")
    from crewboard.domain import encodings

    text, encoding = encodings.decode_whole(data, "The input")
    if encoding.is_guess:
        tell(encoding.warning("The input"))
    return text


def flush_or_drop() -> None:
    """Flush stdout. What cannot be written is dropped now, or Python would complain of it on exit."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
