"""File tools. They write only in the workspace, and also read what the job names as readable."""

import asyncio
import io
import os
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Annotated, TextIO

from pydantic import Field

from crewboard.agent import document_pages, paths, recordings, vision
from crewboard.agent.job import Job
from crewboard.agent.tool_results import ToolResult
from crewboard.agent.tools import CallingJob, Toolset, tool
from crewboard.documents import photos, reading, speech, text_pages
from crewboard.documents import text as text_files
from crewboard.domain import encodings
from crewboard.domain.encodings import BOM, Encoding
from crewboard.domain.errors import Invalid, NotFound, TooLarge
from crewboard.domain.records import Json
from crewboard.domain.text import count, one_line, some
from crewboard.settings import env_files
from crewboard.settings.output_masks import OutputMasker
from crewboard.settings.secrets import MASK, Masker

EDIT_BYTES = 20 * 1024 * 1024
LISTED = 300
MATCHES = 60
_BEFORE_MATCH = 80
_LOOKALIKES = str.maketrans("\u00a0\u202f‘’“”", "  ''\"\"")

Position = Annotated[int, Field(ge=1)]


class _NamedEncodings(dict[Path, str]):
    """The encodings that the agent has named in this run. Searches and edits of those files use them too."""


@dataclass
class _Doubts:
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


async def read_file(
    job: CallingJob, path: str, line: Position = 1, column: Position = 1, encoding: str = "", image: int = 0
) -> str | ToolResult:
    """Read a text, PDF, Word, Excel, PowerPoint or audio file, one page at a time, or look at an image.

    Args:
        path: Relative to your workspace, or absolute for a parent's file.
        line: Where to start.
        column: Where in that line.
        encoding: Only if the text looks garbled.
        image: A PDF's page, or a document's numbered image, to look at.
    """
    real = paths.readable(job, path)
    shown = await _read(job, real, path, line, column, encoding, image)
    mask = _mask(job, real, named=path)
    return mask(shown) if isinstance(shown, str) else replace(shown, text=mask(shown.text))


async def _read(
    job: CallingJob, real: Path, path: str, line: int, column: int, encoding: str, image: int
) -> str | ToolResult:
    if _is_document(real, named=path):
        if image:
            return await asyncio.to_thread(document_pages.images, job, real, [image])
        return await document_pages.in_turn(job, partial(document_pages.page, job, real, line, column))
    if real.is_file() and real.suffix.lower() in photos.SUFFIXES:
        return await asyncio.to_thread(vision.shown, job, real, f"{path} is an image.")
    if real.is_file() and real.suffix.lower() in speech.SUFFIXES:
        return await recordings.page(job, real, line, column)
    if encoding:
        job.state(_NamedEncodings)[real] = text_files.codec(encoding)
    used = _encoding(job, real)
    with _open_to_show(real, used, named=path) as file:
        page = text_pages.page(file, line, column, is_table=real.suffix.lower() in text_pages.TABLES)
    note = _read_as(real, used, named=path)
    return f"[{note}]\n{page}" if note else page


def write_file(job: Job, path: str, content: str, encoding: str = "") -> str:
    """Create or replace a file in your workspace. Folders are made as needed.

    Args:
        encoding: Only to convert a file. Otherwise it keeps its encoding and line ends.
    """
    target = paths.writable(job, path)
    old = _replaced_text(job, target, named=path)
    if old and _is_env(target, named=path):
        content = env_files.restored(content, old.text, whole=True)
    elif old and MASK in content and _mask(job, target, named=path)(old.text) != old.text:
        raise Invalid(f"{path} holds a key that you see as {MASK}, and this would erase it. Use edit_file.")
    if encoding:
        name = text_files.codec(encoding)
        data = text_files.encode(content, name)
    elif old and old.data:
        name = old.encoding.name
        data = old.encode(text_files.rewritten(old.text, content))
    else:
        # Without the mark, Excel reads a table in the machine's own encoding.
        for_excel = target.suffix.lower() == ".csv" and not content.isascii() and not content.startswith(BOM)
        name = "utf-8-sig" if for_excel else "utf-8"
        data = text_files.encode(content, name)
    paths.replace(target, data)
    _remember(job, target, name)
    return f"Wrote {count(len(data), 'byte')} to {path}{_saved_as(name)}."


def _replaced_text(job: Job, target: Path, named: str) -> text_files.Saved | None:
    """Return the file that a write replaces, or None if there is no text whose form could be kept."""
    if not target.is_file():
        return None
    if _is_env(target, named):
        return text_files.load(target, _encoding(job, target))
    try:
        return text_files.load(target, _encoding(job, target), first_bytes=EDIT_BYTES)
    except Invalid:
        return None


def edit_file(job: Job, path: str, old: str, new: str, replace_all: bool = False) -> str:
    """Replace exact text in a file in your workspace.

    Args:
        old: Must occur exactly once, unless replace_all is set.
    """
    target = paths.writable(job, path)
    if target.is_file() and target.stat().st_size > EDIT_BYTES:
        raise TooLarge(f"{path} is too large to edit: the limit is {count(EDIT_BYTES, 'byte')}.")
    saved = text_files.load(target, _encoding(job, target))
    # The edit works on what the agent is shown. Otherwise, whether `old` is found would give a value away.
    is_env = _is_env(target, named=path)
    text = env_files.hidden(saved.text) if is_env else saved.text
    found = text_files.occurrences(text, old)
    if not found and MASK in old and not is_env:
        raise Invalid(f"{MASK} stands for a value that you are not shown. Give text from before or after it.")
    if not found:
        raise Invalid(f"That text is not in {path}. Read the file, and copy the text exactly.")
    if found > 1 and not replace_all:
        raise Invalid(f"That text occurs {found} times in {path}. Give more of what surrounds it, or set replace_all.")
    text = text_files.replaced(text, old, new)
    if is_env:
        text = env_files.restored(text, saved.text, whole=False)
    paths.replace(target, saved.encode(text))
    _remember(job, target, saved.encoding.name)
    return f"Replaced {count(found, 'occurrence')} in {path}{_saved_as(saved.encoding.name)}."


def list_files(job: Job, path: str = ".", pattern: str = "*") -> str:
    """List the files in a folder and below it, with their sizes in bytes.

    Args:
        pattern: Such as *.md.
    """
    lines = (f"{_shown(job, file)} {file.stat().st_size}" for file in _files(job, path, pattern))
    return _first(LISTED, lines) or "No files."


async def search_files(job: Job, text: str, path: str = ".", pattern: str = "*") -> str:
    """Find the lines that contain some text, whatever its letter case.

    Args:
        text: Plain text, not a regular expression.
        pattern: Only in files such as *.md.
    """
    doubts = _Doubts()
    wanted = _as_typed(unicodedata.normalize("NFC", text))
    lines = (line for file in _files(job, path, pattern) for line in _matches(job, file, wanted, doubts))
    found = await document_pages.in_turn(job, partial(_first, MATCHES, lines))
    return "\n".join([found or "No matches.", *doubts.notes()])


def _matches(job: Job, path: Path, text: str, doubts: _Doubts) -> Iterator[str]:
    """Yield the file's matching lines, and add to `doubts` why one may have been missed."""
    name = str(_shown(job, path))
    with suppress(Invalid, TooLarge, OSError):
        if _is_document(path.resolve(), named=path.name):
            pieces = _document_pieces(job, path, name, len(text), doubts)
        else:
            pieces = _text_pieces(job, path, name, len(text), doubts)
        mask = _mask(job, path.resolve(), named=path.name)
        last_found = 0
        for number, piece in pieces:
            piece = unicodedata.normalize("NFC", piece)  # a Mac may save a letter and its accent apart
            if text not in _as_typed(piece):
                continue
            piece = mask(piece)  # before the match counts, or a search would give a value away
            at = _as_typed(piece).find(text)
            if at >= 0 and number != last_found:
                last_found = number
                yield f"{name}:{number}: {one_line(piece[max(0, at - _BEFORE_MATCH) :])}"


def _text_pieces(job: Job, path: Path, name: str, length: int, doubts: _Doubts) -> Iterator[tuple[int, str]]:
    encoding = _encoding(job, path.resolve())
    if encoding.is_guess:
        doubts.guessed.append(f"{name} as {encoding.name}")
    with _open_to_show(path.resolve(), encoding, named=path.name) as file:
        yield from text_pages.pieces(file, overlap=length + _BEFORE_MATCH)


def _document_pieces(job: Job, path: Path, name: str, length: int, doubts: _Doubts) -> Iterator[tuple[int, str]]:
    try:
        with document_pages.open_text(job, path, name) as file:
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


def _first(limit: int, lines: Iterator[str]) -> str:
    found = list(islice(lines, limit + 1))
    if len(found) > limit:
        found[limit] = f"[Only the first {limit} are shown. Narrow the path or the pattern.]"
    return "\n".join(found)


def _files(job: Job, path: str, pattern: str) -> Iterator[Path]:
    """Yield the matching files breadth first, so that a listing which is cut short still shows the top of the tree."""
    start = paths.readable(job, path)
    if not start.exists():
        raise NotFound(f"There is no {path}.")
    roots = paths.roots(job)
    # A link's own name may be what marks a file as a `.env`.
    queue = [job.workspace.resolve() / path if start.is_file() else start]
    for entry in queue:
        if entry.is_symlink() and not any(map(Path(os.path.realpath(entry)).is_relative_to, roots)):
            continue
        if entry.is_file() and entry.match(pattern.removeprefix("**/") or "*"):
            yield entry
        elif entry.is_dir() and not entry.is_symlink():
            with suppress(PermissionError):
                queue += sorted(child for child in entry.iterdir() if child.name not in env_files.NOT_ENTERED)


def _shown(job: Job, path: Path) -> Path:
    workspace = job.workspace.resolve()
    return path.relative_to(workspace) if path.is_relative_to(workspace) else path


def _is_env(real: Path, named: str) -> bool:
    """Say whether it is a project's `.env`, by its own name or by that of the link that led to it."""
    if not (env_files.is_one(real.name) or env_files.is_one(Path(named).name)):
        return False
    if real.stat().st_size > env_files.LARGEST_BYTES:
        limit = count(env_files.LARGEST_BYTES, "byte")
        raise TooLarge(f"{named} may hold secrets, and is over the limit for such a file: {limit}.")
    return True


def _mask(job: Job, real: Path, named: str) -> Masker:
    """Return what masks a file's text as a program's output is. A `.env` is shown with no values to begin with."""
    declared = job.session.current.mask
    return declared if _is_env(real, named) else OutputMasker(declared)


def _is_document(real: Path, named: str) -> bool:
    # A `.env` that was edited to look like a PDF would otherwise be read with its values showing.
    return real.is_file() and not _is_env(real, named) and reading.is_document(real)


def _open_to_show(real: Path, encoding: Encoding, named: str) -> TextIO:
    if not _is_env(real, named):
        return text_files.open_text(real, encoding)
    with text_files.open_text(real, encoding) as file:
        return io.StringIO(env_files.hidden(file.read()))


def _encoding(job: Job, real: Path) -> Encoding:
    if not real.is_file():
        raise NotFound(f"There is no file {real}. Use list_files to see what there is.")
    return text_files.encoding_of(real, job.state(_NamedEncodings).get(real))


def _remember(job: Job, real: Path, name: str) -> None:
    """Keep the encoding that a file was saved in, since a guess at its new bytes might differ."""
    if not name.startswith("utf-8"):
        job.state(_NamedEncodings)[real] = name


def _read_as(real: Path, encoding: Encoding, named: str) -> str:
    if encoding.is_guess:
        with io.BytesIO() if _is_env(real, named) else real.open("rb") as file:  # the note quotes from the file
            return encodings.guess_note(file, encoding.name)
    return "" if encoding.name == "utf-8" else f"Read as {encoding.name}."


def _saved_as(name: str) -> str:
    return "" if name == "utf-8" else f", as {name}"


def _was_handed_over(job: Job, arguments: Json) -> bool:
    """Say whether the card came with this file: it lies outside the workspace, or the hand-off names it."""
    real = paths.readable(job, arguments["path"])
    return not real.is_relative_to(job.workspace.resolve()) or real.name in job.context


TOOLSET = Toolset(
    tool(read_file, reads_only=True, is_material=_was_handed_over),
    tool(write_file),
    tool(edit_file),
    tool(list_files, reads_only=True),
    tool(search_files, reads_only=True),
)
