"""The verb that shows what a card held before."""

from collections.abc import Iterator
from dataclasses import dataclass

from crewboard.access.session import Session
from crewboard.board import files, revisions
from crewboard.calls.parameters import TaskId
from crewboard.calls.registry import verb
from crewboard.calls.verb import Permission, Section
from crewboard.domain import clock
from crewboard.domain.records import File, Revision
from crewboard.rendering import tasks as task_text
from crewboard.rendering.style import Style, indented
from crewboard.services.task_files import fetched, with_paths


@dataclass
class History:
    """What a card held before, oldest first."""

    task_id: str
    revisions: list[Revision]
    files: list[File]


def _render_history(found: History, style: Style) -> Iterator[str]:
    if not found.revisions and not found.files:
        yield f"Nothing of {found.task_id} has been replaced."
    for revision in found.revisions:
        yield style(f"{revision.field.capitalize()} until {clock.local(revision.replaced_at)}", "strong")
        yield indented(revision.text)
    if found.files:
        yield style("Earlier files", "strong")
        yield from task_text.files(found.files, style, "  ")


@verb(permission=Permission.READ, section=Section.LOOK, render=_render_history)
def history(session: Session, task_id: TaskId) -> History:
    """Show a card's earlier results, titles, bodies and files.

    Args:
        task_id: The card.
    """
    with session.read() as tx:
        task = session.card(tx, task_id)
        texts = revisions.of(tx, task.id)
        replaced = files.superseded(tx, task.id)
    return History(task.id, texts, fetched(session, with_paths(session, replaced)))
