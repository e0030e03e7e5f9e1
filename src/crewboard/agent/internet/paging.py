"""Long text, a page at a time."""

from typing import Annotated

from pydantic import Field

from crewboard.domain.errors import Invalid

PAGE_CHARS = 12_000

PageNumber = Annotated[int, Field(ge=1)]


def paged(text: str, page: int, tool: str) -> str:
    parts = _parts(text)
    last = len(parts)
    if page > last:
        raise Invalid(f"There is no page {page}. The last is {last}.")
    part = parts[page - 1]
    return part if page == last else f"{part}\n[Page {page} of {last}. For more, call {tool} with page={page + 1}]"


def _parts(text: str) -> list[str]:
    """Cut the text at line ends, so that a row or a link stays whole. Only a very long line is cut inside."""
    parts = []
    start = 0
    while len(text) - start > PAGE_CHARS:
        limit = start + PAGE_CHARS
        end = text.rfind("\n", start + PAGE_CHARS // 2, limit) + 1 or limit
        parts.append(text[start:end].removesuffix("\n"))
        start = end
    return [*parts, text[start:]]
