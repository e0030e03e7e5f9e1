"""The verb that takes back a card's changes to a folder."""

from crewboard.access.session import Session
from crewboard.calls.parameters import TaskId
from crewboard.calls.registry import verb
from crewboard.calls.verb import Permission, Section
from crewboard.services import undoing
from crewboard.services.undoing import Undone


@verb(permission=Permission.WORK, section=Section.STEER)
def undo(session: Session, task_id: TaskId) -> Undone:
    """Put back what a card's runs added, changed or deleted in its dir: folder.

    A file that somebody has changed since stays as it is. The card's own versions are kept aside.

    Args:
        task_id: The card.
    """
    with session.read() as tx:
        task = session.card(tx, task_id)
    return undoing.undo(session, task)
