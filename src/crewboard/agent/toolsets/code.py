"""The file tools as a programmer needs them, and a plan. They take the place of the `files` toolset."""

from functools import partial
from pathlib import Path
from typing import Annotated, TextIO

from pydantic import Field, WithJsonSchema

from crewboard.agent import document_pages, file_edits, file_search, file_views, plans
from crewboard.agent.ignore_files import Ignored
from crewboard.agent.job import Job
from crewboard.agent.regex_search import Search
from crewboard.agent.tool_results import ToolResult
from crewboard.agent.tools import CallingJob, Toolset, tool
from crewboard.agent.toolsets import files
from crewboard.agent.toolsets.files import Position
from crewboard.documents import text_pages

EDITS = 50
# Written out, since some providers cannot follow a reference in a schema.
_EDIT_SCHEMA = {
    "type": "object",
    "properties": {"old": {"type": "string"}, "new": {"type": "string"}, "replace_all": {"type": "boolean"}},
    "required": ["old", "new"],
}
Edit = Annotated[file_edits.Edit, WithJsonSchema(_EDIT_SCHEMA)]


async def read_file(
    job: CallingJob,
    path: str,
    line: Position = 1,
    lines: Position = 400,
    column: Position = 1,
    encoding: str = "",
    image: int = 0,
) -> str | ToolResult:
    """Read a text file, each line after its number and a tab. Also reads documents, images and audio.

    Args:
        line: Where to start.
        lines: How many.
        encoding: Only if the text looks garbled.
        image: A PDF's page, or a document's numbered image, to look at.
    """

    def numbered(file: TextIO, real: Path) -> str:
        return text_pages.numbered(file, line, column, lines, file_views.mask_for(job, real, named=path))

    return await files.read(job, path, line, column, encoding, image, numbered)


def edit_file(job: Job, path: str, edits: Annotated[list[Edit], Field(min_length=1, max_length=EDITS)]) -> str:
    """Replace exact text in a file. The edits are made in turn, all or none.

    Args:
        edits: Each old, without line numbers, must occur once unless replace_all.
    """
    return file_edits.apply(job, path, edits)


def list_files(job: Job, path: str = ".", pattern: str = "*") -> str:
    """List the files below a folder that git does not ignore, with their sizes.

    Args:
        pattern: Such as *.py.
    """
    return files.listing(job, file_search.files(job, path, pattern, Ignored(job, path)))


async def search_files(
    job: Job, regex: str, path: str = ".", pattern: str = "*", context: Annotated[int, Field(ge=0, le=50)] = 0
) -> str:
    """Find lines in the files that git does not ignore.

    Args:
        regex: RE2. Start with (?i) for any case.
        pattern: Such as *.py.
        context: Lines to show around each.
    """
    searched = file_search.files(job, path, pattern, Ignored(job, path))
    return await document_pages.in_turn(job, partial(Search(job, regex, context).run, searched))


TOOLSET = Toolset(
    tool(read_file, reads_only=True, is_material=files.was_handed_over),
    tool(files.write_file),
    tool(edit_file),
    tool(list_files, reads_only=True),
    tool(search_files, reads_only=True),
    tool(plans.set_plan),
)
