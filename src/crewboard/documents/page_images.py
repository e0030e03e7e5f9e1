"""A PDF's pages, and an Office file's pictures, as images for a model to look at."""

from contextlib import closing
from pathlib import Path

from crewboard.documents.parser_process import ParserProcess
from crewboard.domain.errors import Invalid

_MOST_BYTES = 64 * 1024 * 1024


def page_image(path: Path, number: int) -> bytes:
    """Return a PDF's page as a PNG, or an Office file's picture as it is stored. Both are counted from 1."""
    with closing(ParserProcess(path, str(number))) as parser:
        if failure := parser.failure():
            raise Invalid(f"{path.name} {failure}")
        return parser.read(0, _MOST_BYTES)
