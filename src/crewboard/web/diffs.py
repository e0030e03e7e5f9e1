"""A git patch as files of numbered, highlighted lines."""

import codecs
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from itertools import islice
from posixpath import basename
from typing import NamedTuple

from markupsafe import Markup
from unidiff.errors import UnidiffParseError
from unidiff.patch import Hunk, PatchedFile, PatchSet

from crewboard.web import highlighting

MOST_FILES = 300
MOST_LINES = 3_000  # of one file, and of all the files that start unfolded
_GENERATED = (
    "*.lock *.lockb *.lockfile *-lock.json *-lock.yaml *.lock.json npm-shrinkwrap.json go.sum "
    "*.min.js *.min.css *.js.map *.css.map *.snap *.pb.go *_pb2.py *_pb2_grpc.py *.generated.*"
)
_KINDS = {"+": "added", "-": "removed", " ": "same"}
_GUESS = re.compile(r"^not valid UTF-8: shown as (\S+)$", re.MULTILINE)


class Row(NamedTuple):
    kind: str  # "added", "removed", "same", or "note" for git's own words
    old: int | None
    new: int | None
    html: Markup | str


@dataclass
class File:
    path: str
    text: str  # its part of the patch
    change: str = "changed"  # or "added", "deleted" or "renamed"
    old_path: str = ""
    added: int = 0
    removed: int = 0
    is_binary: bool = False
    modes: list[str] = field(default_factory=list)  # the old and the new, if they differ
    guessed: str = ""  # its encoding, if that is not UTF-8
    is_folded: bool = False

    @property
    def is_generated(self) -> bool:
        return any(fnmatchcase(basename(self.path), pattern) for pattern in _GENERATED.split())

    @property
    def length(self) -> int:
        return self.text.count("\n")


def files(patch: str) -> list[File]:
    """Return the files of a patch. Generated ones are folded, and so is any that would make the page too long."""
    found = [_file(part) for part in re.split(r"(?m)^(?=diff --git )", patch) if part]
    room = MOST_LINES
    for file in found:
        file.is_folded = file.is_generated or file.length > room
        room -= 0 if file.is_folded else file.length
    return found


def first_rows(file: File) -> list[Row]:
    return list(islice(_rows(file), MOST_LINES))


def _rows(file: File) -> Iterator[Row]:
    parsed = _parse(file.text)
    if parsed is None:
        yield from (Row("note", None, None, line) for line in file.text.split("\n"))
        return
    for hunk in parsed:
        yield Row("note", None, None, str(hunk).partition("\n")[0])
        yield from _hunk_rows(file.path, hunk)


def _parse(part: str) -> PatchedFile | None:
    """Return None if it is no longer a patch, as when a secret of several lines was masked, or its middle was cut."""
    try:
        [parsed] = PatchSet(part if part.endswith("\n") else f"{part}\n")
    except (UnidiffParseError, ValueError):
        return None
    return parsed


def _file(part: str) -> File:
    header = part.partition("\n@@")[0]
    parsed = _parse(part)
    if parsed is None:
        return File(header.partition("\n")[0].rpartition(" b/")[2], part)
    file = File(_unquoted(parsed.path), part, added=parsed.added, removed=parsed.removed)
    file.is_binary = parsed.is_binary_file
    file.modes = re.findall(r"(?m)^(?:old|new) mode (\d+)$", header)
    file.guessed = "".join(_GUESS.findall(header))
    file.old_path = file.path
    if "\nnew file mode" in header:
        file.change = "added"
    elif "\ndeleted file mode" in header:
        file.change = "deleted"
    elif renamed := re.search(r"(?m)^rename from (.*)$", header):
        file.change = "renamed"
        file.old_path = _unquoted(renamed[1])
    return file


def _unquoted(path: str) -> str:
    """Undo git's quoting of a name that is not plain ASCII."""
    if not path.startswith('"'):
        return path
    return codecs.escape_decode(os.fsencode(path[1:-1]))[0].decode(errors="replace")


def _hunk_rows(path: str, hunk: Hunk) -> Iterator[Row]:
    """Each side is highlighted by itself, since only a side is a program."""
    lines = hunk[:MOST_LINES]
    old = iter(highlighting.lines(path, "".join(line.value for line in lines if line.source_line_no)))
    new = iter(highlighting.lines(path, "".join(line.value for line in lines if line.target_line_no)))
    for line in lines:
        if line.line_type not in _KINDS:
            yield Row("note", None, None, str(line).strip())
            continue
        before = next(old) if line.source_line_no else ""
        html = next(new) if line.target_line_no else before
        yield Row(_KINDS[line.line_type], line.source_line_no, line.target_line_no, html)
