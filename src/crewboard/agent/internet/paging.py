"""Long text, a page at a time."""

from typing import Annotated

from pydantic import Field

from crewboard.domain.errors import Invalid

PAGE_CHARS = 12_000

PageNumber = Annotated[int, Field(ge=1)]


def paged(text: str, page: int, tool: str) -> str:
    last = max(1, -(-len(text) // PAGE_CHARS))
    if page > last:
        raise Invalid(f"There is no page {page}. The last is {last}.")
    part = text[(page - 1) * PAGE_CHARS : page * PAGE_CHARS]
    return part if page == last else f"{part}\n[Page {page} of {last}. For more, call {tool} with page={page + 1}]"
