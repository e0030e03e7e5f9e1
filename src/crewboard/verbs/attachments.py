"""Verbs about a card's files."""

from crewboard.access.session import Session
from crewboard.calls.registry import Access, verb
from crewboard.domain.records import File
from crewboard.services.task_files import declare, fetched, keep, listing


@verb(access=Access.WORKER)
def attach(session: Session, task_id: str, path: str) -> File:
    """Copy a file to a card. Its worker can read it.

    Args:
        task_id: The card.
        path: The file.
    """
    kept = keep(session, task_id, [path])
    with session.write() as tx:
        declare(session, tx, task := session.card(tx, task_id), "attachment", kept)
        return listing(session, tx, task.id)[-1]


@verb(access=Access.WORKER, reads=True)
def attachments(session: Session, task_id: str | None = None) -> list[File]:
    """List a card's artifacts and attachments, with their paths.

    Args:
        task_id: The card. A worker may leave this out.
    """
    with session.read() as tx:
        found = listing(session, tx, session.card(tx, task_id).id)
    return fetched(session, found)
