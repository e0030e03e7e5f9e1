"""What a card held before."""

from collections.abc import Iterator

from crewboard.domain import clock
from crewboard.rendering import tasks
from crewboard.rendering.style import Style, indented
from crewboard.verbs.history import History


def earlier(found: History, style: Style) -> Iterator[str]:
    if not found.revisions and not found.files:
        yield f"Nothing of {found.task_id} has been replaced."
    for revision in found.revisions:
        yield style(f"{revision.field.capitalize()} until {clock.local(revision.replaced_at)}", "strong")
        yield indented(revision.text)
    if found.files:
        yield style("Earlier artifacts", "strong")
        yield from tasks.files(found.files, style, "  ")
