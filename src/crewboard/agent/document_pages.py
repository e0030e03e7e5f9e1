"""A PDF or Office file for the model: a page of its text, with the images that the page names."""

import asyncio
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TextIO, TypeVar

from crewboard.agent import vision
from crewboard.agent.job import Job
from crewboard.agent.tool_results import CANNOT_SEE, Image, ToolResult
from crewboard.agent.tools import CallingJob
from crewboard.documents import photos, reading, text_pages
from crewboard.documents.page_images import page_image
from crewboard.domain.errors import Invalid
from crewboard.domain.text import some

IMAGES_WITH_A_PAGE = 4

T = TypeVar("T")


class _Opened:
    """The documents that a run has read. One call uses them at a time, since opening one may close another."""

    def __init__(self) -> None:
        self.documents = reading.Documents()
        self.lock = asyncio.Lock()
        self.closes_with_run = False


async def in_turn(job: Job, work: Callable[[], T]) -> T:
    """Run something that calls `open_text`, in a thread, as it may wait for a parser."""
    opened = job.state(_Opened)
    if not opened.closes_with_run:
        job.exits.callback(opened.documents.close)
        opened.closes_with_run = True
    async with opened.lock:
        return await asyncio.to_thread(work)


def open_text(job: Job, path: Path, name: str) -> TextIO:
    return job.state(_Opened).documents.open(path, name)


def page(job: CallingJob, path: Path, line: int, column: int) -> ToolResult:
    with open_text(job, path, path.name) as file:
        text = text_pages.page(file, line, column, is_table=False)
    return with_images(job, path, text, "read_file")


def with_images(job: CallingJob, path: Path, text: str, tool: str) -> ToolResult:
    """Return a page of the document's text with the first images that it names. `tool` can show the others."""
    numbers = reading.images_named(text)
    shown = images(job, path, numbers[:IMAGES_WITH_A_PAGE])
    notes = [shown.text]
    if vision.can_see(job) and len(numbers) > IMAGES_WITH_A_PAGE:
        others = some([str(number) for number in numbers[IMAGES_WITH_A_PAGE:]])
        notes.append(f"[Not shown: images {others}. To see one, call {tool} with its number as image.]")
    return ToolResult("\n".join(filter(None, [text, *notes])), shown.images)


def images(job: CallingJob, path: Path, numbers: list[int]) -> ToolResult:
    if numbers and not vision.can_see(job):
        return ToolResult(f"[{CANNOT_SEE}]")
    notes = []
    shown: list[Image] = []
    for number in numbers:
        try:
            photo = _photo(path, number)
        except Invalid as error:
            notes.append(f"[Image {number} is not shown: {error}]")
        else:
            notes.append(f"[Image {number} is shown: {photo.description}.]")
            shown += map(Image, photo.parts)
    return ToolResult("\n".join(notes), shown)


def _photo(path: Path, number: int) -> photos.Photo:
    with TemporaryDirectory() as folder:
        picture = Path(folder, "it")  # as a refusal calls it
        picture.write_bytes(page_image(path, number))
        return photos.prepare(picture)
