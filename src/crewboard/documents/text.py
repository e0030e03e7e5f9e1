"""Text files as they were saved: opening one, and changing it without changing its form."""

import codecs
import re
from bisect import bisect_left
from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple, TextIO

from crewboard.domain import encodings
from crewboard.domain.encodings import BOM, Encoding
from crewboard.domain.errors import Invalid
from crewboard.domain.text import count

_HEAD_BYTES = 4096
_PLAIN = "name=Value1\n"
_LINE_END = re.compile(r"(\r\n|\r(?!\n)|(?<!\r)\n)")
_LINE = re.compile(r"[^\r\n]*[\r\n]+|[^\r\n]+")
_WITHOUT_MARK = {"utf-8-sig": "utf-8", "utf-16": "utf-16-le", "utf-32": "utf-32-le"}


def codec(name: str) -> str:
    """Return Python's name for the encoding that someone has named."""
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        raise Invalid(f'There is no encoding "{name}". Name one such as utf-8, gbk, big5, cp932 or cp1252.') from None
    return codecs.lookup(name).name


def encoding_of(path: Path, named: str | None = None, *, changed_since: bool = False) -> Encoding:
    """Return the file's encoding, or raise if it is not text. The `named` one gives way only to a byte-order mark.

    A file that has `changed_since` it was named may have been converted, so then the name only replaces a guess.
    """
    named = _WITHOUT_MARK.get(named or "", named)
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
        if _is_binary(head) and not encodings.marked(head):
            if named and named.startswith(("utf-16", "utf-32")):
                return Encoding(named)
            size = count(path.stat().st_size, "byte")
            raise Invalid(f"{path.name} is not a text file, unless you name its encoding as UTF-16. It has {size}.")
        file.seek(0)
        found = encodings.of_file(file)
    if not named or encodings.marked(head) or (changed_since and not found.is_guess):
        return found
    if not found.is_guess and _PLAIN.encode().decode(named, "replace") != _PLAIN:  # no mask would know a key in it
        raise Invalid(f"{path.name} is not {named} text. Name another encoding, or none.")
    return Encoding(named)


def _is_binary(head: bytes) -> bool:
    """Say whether it has NULs, other than the stray ones that an export leaves in UTF-8 text."""
    if b"\0" not in head:
        return False
    text, _ = codecs.utf_8_decode(head, "replace", False)
    return "\ufffd" in text or text.count("\0") > len(text) / 20


def open_text(path: Path, encoding: Encoding) -> TextIO:
    """Open the file to be shown: past its byte-order mark, and with bare newlines."""
    file = path.open(encoding=encoding.name, errors="replace")
    if file.read(1) != BOM:
        file.seek(0)
    return file


class Saved(NamedTuple):
    """A whole file, with all that is needed to save it again in the same form."""

    data: bytes
    encoding: Encoding
    mark: str  # its byte-order mark, if it has one
    text: str  # with its own line ends

    def encode(self, text: str) -> bytes:
        """Return the bytes of a changed text. Raises if the encoding cannot hold one of its characters."""
        # Shift-JIS and Big5 have two codes for some characters, so a line that is unchanged keeps its own bytes.
        unchanged = {}
        start = 0
        for line in _LINE.findall(self.mark + self.text):
            end = start + len(encode(line, self.encoding.name))
            unchanged[line] = self.data[start:end]
            start = end
        lines = _LINE.findall(self.mark + text.removeprefix(self.mark))
        return b"".join(unchanged.get(line) or encode(line, self.encoding.name) for line in lines)


def load(path: Path, encoding: Encoding, first_bytes: int = -1) -> Saved:
    with path.open("rb") as file:
        data = file.read(first_bytes)
    try:
        text = data.decode(encoding.name, "surrogateescape")
    except UnicodeError:
        raise Invalid(f"{path.name} is not whole as {encoding.name} text, so a change could damage it.") from None
    mark = BOM if text.startswith(BOM) else ""
    return Saved(data, encoding, mark, text.removeprefix(mark))


def encode(text: str, name: str) -> bytes:
    try:
        return text.encode(name, "surrogateescape")
    except UnicodeEncodeError as error:
        character = text[error.start]
        raise Invalid(
            f"Nothing was written: the encoding {name} cannot hold {character!r} (U+{ord(character):04X}). "
            'Use another character, or convert the whole file: write_file with encoding="utf-8-sig".'
        ) from None


def occurrences(text: str, part: str) -> int:
    """Count `part` in the text, whatever line ends either has."""
    return len(_pattern(part).findall(text)) if part else 0


def replaced(text: str, old: str, new: str) -> str:
    """Replace each `old` with `new`, which takes the text's own line ends."""
    usual = _usual_end(text)
    return _pattern(old).sub(lambda found: _with_ends_of(found[0], new, usual), text)


def rewritten(old: str, new: str) -> str:
    """Return `new` with the line ends of `old`, and with a final newline only if that has one."""
    if not (old and new):
        return new
    new = _LINE_END.sub("\n", new)
    if not old.endswith(("\r", "\n")):
        new = new.removesuffix("\n")
    elif not new.endswith("\n"):
        new += "\n"
    return _with_ends_of(old, new, _usual_end(old))


def _pattern(part: str) -> re.Pattern[str]:
    lines = _LINE_END.split(part)[::2]
    return re.compile(_LINE_END.pattern.join(map(re.escape, lines)))


def _usual_end(text: str) -> str:
    ends = Counter(_LINE_END.findall(text))
    return max(ends, key=ends.__getitem__, default="\n")


def _with_ends_of(old: str, new: str, usual: str) -> str:
    """End each line of `new` as in `old`, or as the line that it replaces. An added line gets the `usual` end."""
    parts = _LINE_END.split(old)
    old_lines = parts[:-1:2]
    ends = parts[1::2]
    places = defaultdict(list)
    for place, line in enumerate(old_lines):
        places[line].append(place)
    *lines, last = _LINE_END.split(new)[::2]
    kept = set(lines)
    ended = []
    at = 0
    for line in lines:
        if line in places:
            at = _next_place(places[line], at)
        elif at == len(old_lines) or old_lines[at] in kept:
            ended.append(line + usual)
            continue
        ended.append(line + ends[at])
        at += 1
    return "".join(ended) + last


def _next_place(places: list[int], at: int) -> int:
    """Return the first of the places from `at` on, or else the last."""
    return places[min(bisect_left(places, at), len(places) - 1)]
