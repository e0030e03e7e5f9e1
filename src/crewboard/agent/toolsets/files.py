"""File tools. They write only in the workspace, and also read what the job names as readable."""

import codecs
import io
import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Annotated, TextIO

from pydantic import Field

from crewboard.agent import paths
from crewboard.agent.job import Job
from crewboard.agent.tools import Toolset, tool
from crewboard.domain.errors import Invalid, NotFound, TooLarge
from crewboard.domain.records import Json
from crewboard.domain.text import count, one_line
from crewboard.settings import env_files
from crewboard.settings.secrets import MASK

PAGE_CHARS = 20_000
PIECE_CHARS = 65_536  # of one line, held in memory at a time
EDIT_BYTES = 20 * 1024 * 1024
LISTED = 300
MATCHES = 60
_BEFORE_MATCH = 80

Position = Annotated[int, Field(ge=1)]


def read_file(job: Job, path: str, line: Position = 1, column: Position = 1) -> str:
    """Read a text file, one page at a time.

    Args:
        path: Relative to your workspace, or absolute for a parent's file.
        line: Where to start.
        column: Where in that line.
    """
    with _open_to_show(paths.readable(job, path), named=path) as file:
        _skip_lines(file, line - 1)
        if _skip_in_line(file, column - 1):
            line += 1
            column = 1
        page = file.read(PAGE_CHARS + 1)
    if len(page) <= PAGE_CHARS:
        return page or "[No text here: this is the end of the file.]"
    if whole_lines := page[: page.rfind("\n", 0, PAGE_CHARS) + 1]:
        following = line + whole_lines.count("\n")
        return f"{whole_lines}[More follows. Continue with line={following}]"
    return f"{page[:PAGE_CHARS]}\n[More follows. Continue with line={line}, column={column + PAGE_CHARS}]"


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


def write_file(job: Job, path: str, content: str) -> str:
    """Create or replace a file in your workspace. Folders are made as needed."""
    target = paths.writable(job, path)
    data = content.encode()
    if target.is_file() and _is_env(target, named=path):
        with _open(target, errors="surrogateescape") as file:
            data = env_files.restored(content, file.read(), whole=True).encode(file.encoding, "surrogateescape")
    elif MASK in content and target.is_file():
        with _open(target, errors="replace") as file:
            text = file.read(EDIT_BYTES)
        if job.session.current.mask(text) != text:
            raise Invalid(f"{path} holds a key that you see as {MASK}, and this would erase it. Use edit_file.")
    paths.replace(target, data)
    return f"Wrote {count(len(data), 'byte')} to {path}."


def edit_file(job: Job, path: str, old: str, new: str, replace_all: bool = False) -> str:
    """Replace exact text in a file in your workspace.

    Args:
        old: Must occur exactly once, unless replace_all is set.
    """
    target = paths.writable(job, path)
    # Line ends and bytes that are not UTF-8 pass through, so that only the named text changes.
    with _open(target, errors="surrogateescape", newline="") as file:
        if target.stat().st_size > EDIT_BYTES:
            raise TooLarge(f"{path} is too large to edit: the limit is {count(EDIT_BYTES, 'byte')}.")
        original = file.read()
    # The edit works on what the agent is shown. Otherwise, whether `old` is found would give a value away.
    is_env = _is_env(target, named=path)
    text = env_files.hidden(original) if is_env else original
    if "\r\n" in text and ("\n" not in old or old not in text):
        old, new = (part.replace("\r\n", "\n").replace("\n", "\r\n") for part in (old, new))
    found = text.count(old) if old else 0
    if not found:
        raise Invalid(f"That text is not in {path}. Read the file, and copy the text exactly.")
    if found > 1 and not replace_all:
        raise Invalid(f"That text occurs {found} times in {path}. Give more of what surrounds it, or set replace_all.")
    text = text.replace(old, new)
    if is_env:
        text = env_files.restored(text, original, whole=False)
    paths.replace(target, text.encode(file.encoding, "surrogateescape"))
    return f"Replaced {count(found, 'occurrence')} in {path}."


def list_files(job: Job, path: str = ".", pattern: str = "*") -> str:
    """List the files in a folder and below it, with their sizes in bytes.

    Args:
        pattern: Such as *.md.
    """
    lines = (f"{_shown(job, file)} {file.stat().st_size}" for file in _files(job, path, pattern))
    return _first(LISTED, lines) or "No files."


def search_files(job: Job, text: str, path: str = ".", pattern: str = "*") -> str:
    """Find the lines that contain some text, whatever its letter case.

    Args:
        text: Plain text, not a regular expression.
        pattern: Only in files such as *.md.
    """
    lines = (line for file in _files(job, path, pattern) for line in _matches(job, file, text.lower()))
    return _first(MATCHES, lines) or "No matches."


def _matches(job: Job, path: Path, text: str) -> Iterator[str]:
    with suppress(Invalid, TooLarge, OSError), _open_to_show(path.resolve(), named=path.name) as file:
        last_found = 0
        for number, piece in _pieces(file, overlap=len(text) + _BEFORE_MATCH):
            at = piece.lower().find(text)
            if at >= 0 and number != last_found:
                last_found = number
                yield f"{_shown(job, path)}:{number}: {one_line(piece[max(0, at - _BEFORE_MATCH) :])}"


def _pieces(file: TextIO, overlap: int) -> Iterator[tuple[int, str]]:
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


def _open_to_show(real: Path, named: str) -> TextIO:
    if not (real.is_file() and _is_env(real, named)):
        return _open(real, errors="replace")
    with _open(real, errors="replace") as file:
        return io.StringIO(env_files.hidden(file.read()))


def _open(path: Path, errors: str, newline: str | None = None) -> TextIO:
    if not path.is_file():
        raise NotFound(f"There is no file {path}. Use list_files to see what there is.")
    with path.open("rb") as file:
        head = file.read(4096)
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding = "utf-16"
    elif b"\0" in head:
        raise Invalid(f"{path.name} is not a text file. It has {count(path.stat().st_size, 'byte')}.")
    else:
        encoding = "utf-8-sig" if head.startswith(codecs.BOM_UTF8) else "utf-8"
    return path.open(encoding=encoding, errors=errors, newline=newline)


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
