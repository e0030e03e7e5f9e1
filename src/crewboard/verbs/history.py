"""The verb that shows what a card held before."""

from dataclasses import dataclass

from crewboard.access.session import Session
from crewboard.board import files, revisions
from crewboard.calls.registry import verb
from crewboard.domain.records import File, Revision
from crewboard.services.task_files import fetched


@dataclass
class History:
    """What a card held before, oldest first."""

    task_id: str
    revisions: list[Revision]
    files: list[File]


@verb(reads=True)
def history(session: Session, task_id: str) -> History:
    """Show a card's earlier results, titles, bodies and artifacts.

    Args:
        task_id: The card.
    """
    with session.read() as tx:
        task = session.card(tx, task_id)
        texts = revisions.of(tx, task.id)
        artifacts = files.superseded(tx, task.id)
    for file in artifacts:
        file.path = str(session.file_store / file.key)
    return History(task.id, texts, fetched(session, artifacts))
