"""Verbs about a task's files."""

from crewboard.access.session import Session
from crewboard.calls.parameters import TaskId
from crewboard.calls.registry import verb
from crewboard.calls.verb import NOT_IN_CHAT, Permission, Section
from crewboard.domain.records import File
from crewboard.domain.text import count
from crewboard.rendering import tasks as task_text
from crewboard.rendering.style import line
from crewboard.services.task_files import declare, fetched, keep, listing


@verb(
    permission=Permission.WORK,
    for_runs=True,
    surfaces=NOT_IN_CHAT,
    section=Section.CREATE,
    render=lambda file, _: [f"Attached {line(file.name)} to {file.task_id} ({count(file.size, 'byte')})."],
)
def attach(session: Session, task_id: TaskId, path: str) -> File:
    """Copy a file to a card. Its worker can read it.

    Args:
        task_id: The card.
        path: The file.
    """
    kept = keep(session, task_id, [path])
    with session.write() as tx:
        task = session.card(tx, task_id)
        declare(session, tx, task, "attachment", kept)
        return listing(session, tx, task.id)[-1]


@verb(
    permission=Permission.READ,
    for_runs=True,
    section=Section.LOOK,
    render=lambda found, style: task_text.files(found, style) if found else ["No files."],
)
def attachments(session: Session, task_id: TaskId | None = None) -> list[File]:
    """List a card's artifacts and attachments, with their paths.

    Args:
        task_id: The card. A worker may leave this out.
    """
    with session.read() as tx:
        found = listing(session, tx, session.card(tx, task_id).id)
    return fetched(session, found)
