"""File tools. They write only in the workspace, and also read what the job names as readable."""

import asyncio
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, TextIO

from pydantic import Field

from crewboard.agent import (
    card_files,
    copied_masks,
    document_pages,
    file_edits,
    file_search,
    file_views,
    paths,
    recordings,
    vision,
)
from crewboard.agent.job import Job
from crewboard.agent.tool_results import ToolResult
from crewboard.agent.tools import CallingJob, Toolset, tool
from crewboard.documents import photos, speech, text_pages
from crewboard.documents import text as text_files
from crewboard.domain.encodings import BOM
from crewboard.domain.errors import Invalid
from crewboard.domain.records import Json
from crewboard.domain.text import count
from crewboard.settings import env_files
from crewboard.settings.masks import MASK

LISTED = 300
MATCHES = 60

Position = Annotated[int, Field(ge=1)]
Pager = Callable[[TextIO, Path], str]  # takes a text file, open and by its real path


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

    def plain(file: TextIO, real: Path) -> str:
        return text_pages.page(file, line, column, is_table=real.suffix.lower() in text_pages.TABLES)

    return await read(job, path, line, column, encoding, image, plain)


async def read(
    job: CallingJob, path: str, line: int, column: int, encoding: str, image: int, pager: Pager
) -> str | ToolResult:
    """Return a masked page of any kind of file. `pager` makes that of a text file."""
    real = card_files.handed(job, path) or paths.readable(job, path)
    shown = await _read(job, real, path, line, column, encoding, image, pager)
    mask = file_views.mask_for(job, real, named=path)
    return mask(shown) if isinstance(shown, str) else replace(shown, text=mask(shown.text))


async def _read(
    job: CallingJob, real: Path, path: str, line: int, column: int, encoding: str, image: int, pager: Pager
) -> str | ToolResult:
    if file_views.is_document(real, named=path):
        if image:
            return await asyncio.to_thread(document_pages.images, job, real, [image])
        return await document_pages.in_turn(job, partial(document_pages.page, job, real, line, column))
    if real.is_file() and real.suffix.lower() in photos.SUFFIXES:
        return await asyncio.to_thread(vision.shown, job, real, f"{path} is an image.")
    if real.is_file() and real.suffix.lower() in speech.SUFFIXES:
        return await recordings.page(job, real, line, column)
    if encoding and real.is_file():
        file_views.remember(job, real, text_files.encoding_of(real, text_files.codec(encoding)).name)
    used = file_views.encoding_of(job, real)
    with file_views.open_to_show(real, used, named=path) as file:
        page = pager(file, real)
    note = file_views.read_as(real, used, named=path)
    return f"[{note}]\n{page}" if note else page


def write_file(job: Job, path: str, content: str, encoding: str = "") -> str:
    """Create or replace a file in your workspace. Folders are made as needed.

    Args:
        encoding: Only to convert a file. Otherwise it keeps its encoding and line ends.
    """
    target = paths.writable(job, path)
    old = _replaced_text(job, target, named=path)
    if old and file_views.is_env(target, named=path):
        content = env_files.restored(content, old.text, whole=True)
    elif old and MASK in content and file_views.mask_for(job, target, named=path)(old.text) != old.text:
        raise Invalid(f"{path} holds a key that you see as {MASK}, and this would erase it. Use edit_file.")
    else:
        copied_masks.refuse_once(job, path, content)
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
    target.save(data)
    file_views.remember(job, target, name)
    return f"Wrote {count(len(data), 'byte')} to {path}{file_views.saved_as(name)}."


def _replaced_text(job: Job, target: Path, named: str) -> text_files.Saved | None:
    """Return the file that a write replaces, or None if there is no text whose form could be kept."""
    if not target.is_file():
        return None
    if file_views.is_env(target, named):
        return text_files.load(target, file_views.encoding_of(job, target))
    try:
        return text_files.load(target, file_views.encoding_of(job, target), first_bytes=file_edits.EDIT_BYTES)
    except Invalid:
        return None


def edit_file(job: Job, path: str, old: str, new: str, replace_all: bool = False) -> str:
    """Replace exact text in a file in your workspace.

    Args:
        old: Must occur exactly once, unless replace_all is set.
    """
    return file_edits.apply(job, path, [file_edits.Edit(old, new, replace_all)])


def list_files(job: Job, path: str = ".", pattern: str = "*") -> str:
    """List the files in a folder and below it, with their sizes in bytes.

    Args:
        pattern: Such as *.md.
    """
    return listing(job, file_search.files(job, path, pattern))


def listing(job: Job, files: Iterable[file_search.Found]) -> str:
    lines = (f"{file_search.shown(job, file)} {file.real.stat().st_size}" for file in files)
    return file_search.first(LISTED, lines) or "No files."


async def search_files(job: Job, text: str, path: str = ".", pattern: str = "*") -> str:
    """Find the lines that contain some text, whatever its letter case.

    Args:
        text: Plain text, not a regular expression.
        pattern: Only in files such as *.md.
    """
    doubts = file_search.Doubts()
    lines = (
        line for file in file_search.files(job, path, pattern) for line in file_search.matches(job, file, text, doubts)
    )
    found = await document_pages.in_turn(job, partial(file_search.first, MATCHES, lines))
    return "\n".join([found or "No matches.", *doubts.notes()])


def was_handed_over(job: Job, arguments: Json) -> bool:
    """Say whether the card came with this file: it lies outside the workspace, or the hand-off names it."""
    real = paths.readable(job, arguments["path"])
    return not real.is_relative_to(job.workspace) or real.name in job.context


class _Files(Toolset):
    def withheld(self, job: Job) -> list[str]:
        """Give way to the `code` toolset, which has its own forms of these tools."""
        return [one.definition.name for one in self.tools] if "code" in job.profile.toolsets else []


TOOLSET = _Files(
    tool(read_file, reads_only=True, is_material=was_handed_over),
    tool(write_file),
    tool(edit_file),
    tool(list_files, reads_only=True),
    tool(search_files, reads_only=True),
)
