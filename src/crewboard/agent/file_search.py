"""Walking the files that an agent may read, and finding text in them."""

import unicodedata
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import filterfalse, islice
from pathlib import Path
from typing import NamedTuple

from crewboard.agent import document_pages, file_views, paths
from crewboard.agent.job import Job
from crewboard.documents import reading, text_pages
from crewboard.domain.errors import Forbidden, Invalid, NotFound, TooLarge
from crewboard.domain.text import one_line, some
from crewboard.settings import env_files
from crewboard.settings.checked_paths import CheckedPath

_BEFORE_MATCH = 80
_LOOKALIKES = str.maketrans("\u00a0\u202f‘’“”", "  ''\"\"")


class Found(NamedTuple):
    """A file that a walk came to. The paths differ for a link, whose own name may be what marks a `.env`."""

    named: Path
    real: CheckedPath


@dataclass
class Doubts:
    """Why a search may have missed something."""

    guessed: list[str] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)
    with_images: list[str] = field(default_factory=list)

    def notes(self) -> Iterator[str]:
        if self.guessed:
            yield f"[Not UTF-8, so the encoding is a guess: {one_line(', '.join(self.guessed), 1000)}]"
        if self.unread:
            yield f"[Not searched: {one_line(' '.join(self.unread), 2000)}]"
        if self.with_images:
            yield f"[Scanned pages and pictures are not searched. There are some in: {some(self.with_images)}]"


def matches(job: Job, found: Found, text: str, doubts: Doubts) -> Iterator[str]:
    """Yield the file's lines that hold the text, and add to `doubts` why one may have been missed."""
    wanted = _as_typed(unicodedata.normalize("NFC", text))
    last_found = 0
    for number, piece in pieces(job, found, len(wanted), doubts):
        if wanted not in _as_typed(piece):
            continue
        mask = file_views.mask_for(job, found.real, named=found.named.name)
        piece = mask(piece)  # before the match counts, or a search would give a value away
        at = _as_typed(piece).find(wanted)
        if at >= 0 and number != last_found:
            last_found = number
            yield f"{shown(job, found)}:{number}: {one_line(piece[max(0, at - _BEFORE_MATCH) :])}"


def pieces(job: Job, found: Found, length: int, doubts: Doubts) -> Iterator[tuple[int, str]]:
    """Yield the numbered lines of a text file or document. A match of up to `length` is whole in one of the pieces."""
    name = str(shown(job, found))
    with suppress(Invalid, TooLarge, OSError):
        read = _document_pieces if file_views.is_document(found.real, named=found.named.name) else _text_pieces
        for number, piece in read(job, found, name, length, doubts):
            yield number, unicodedata.normalize("NFC", piece)  # a Mac may save a letter and its accent apart


def _text_pieces(job: Job, found: Found, name: str, length: int, doubts: Doubts) -> Iterator[tuple[int, str]]:
    encoding = file_views.encoding_of(job, found.real)
    if encoding.is_guess:
        doubts.guessed.append(f"{name} as {encoding.name}")
    with file_views.open_to_show(found.real, encoding, named=found.named.name) as file:
        yield from text_pages.pieces(file, overlap=length + _BEFORE_MATCH)


def _document_pieces(job: Job, found: Found, name: str, length: int, doubts: Doubts) -> Iterator[tuple[int, str]]:
    try:
        with document_pages.open_text(job, found.real, name) as file:
            for number, piece in text_pages.pieces(file, overlap=length + _BEFORE_MATCH):
                if piece.startswith(reading.CUT_SHORT):
                    doubts.unread.append(piece.strip("[]\n"))
                if name not in doubts.with_images and reading.images_named(piece):
                    doubts.with_images.append(name)
                yield number, piece
                yield number, reading.unwrapped(piece)
    except Invalid as error:
        doubts.unread.append(str(error))


def _as_typed(text: str) -> str:
    """Return the text in lower case, with plain spaces and straight quotes."""
    return text.lower() if text.isascii() else text.lower().translate(_LOOKALIKES)


def first(limit: int, lines: Iterator[str]) -> str:
    found = list(islice(lines, limit + 1))
    if len(found) > limit:
        found[limit] = f"[Only the first {limit} are shown. Narrow the path or the pattern.]"
    return "\n".join(found)


def files(job: Job, path: str, pattern: str, skip: Callable[[CheckedPath], bool] | None = None) -> Iterator[Found]:
    """Yield the matching files breadth first, so that a listing which is cut short still shows the top of the tree."""
    start = paths.readable(job, path)
    if not start.exists():
        raise NotFound(f"There is no {path}.")
    queue = [Found(job.workspace / path if start.is_file() else start, start)]
    for named, entry in queue:
        with suppress(Forbidden, Invalid, OSError):  # a link leads out of reach, or the entry is closed or gone
            if entry.is_dir():
                children = (child for child in entry.children() if child.name not in env_files.NOT_ENTERED)
                queue += (Found(child, child) for child in (filterfalse(skip, children) if skip else children))
            elif named.match(pattern.removeprefix("**/") or "*"):
                real = paths.readable(job, str(entry)) if entry.is_symlink() else entry
                if real.is_file():
                    yield Found(named, real)


def shown(job: Job, found: Found) -> Path:
    path = found.named
    return path.relative_to(job.workspace) if path.is_relative_to(job.workspace) else path
