"""The verb that stands in for `attachments` in chat, where a path on the host is of no use."""

from dataclasses import dataclass

from crewboard.access.actor import Surface
from crewboard.access.session import Session
from crewboard.calls.parameters import TaskId
from crewboard.calls.registry import verb
from crewboard.calls.verb import Permission
from crewboard.domain.records import File
from crewboard.domain.text import count_files, phrase
from crewboard.rendering import tasks as task_text
from crewboard.rendering.style import line
from crewboard.services import result_files


@dataclass
class FilesToSend:
    task_id: str
    files: list[File]


def _listed(found: FilesToSend) -> list[str]:
    if not found.files:
        return [phrase("{task} has no files.", task=found.task_id)]
    files = count_files(len(found.files))
    names = [
        phrase(
            "• {name} ({kind}, {size})",
            name=line(file.name),
            kind=task_text.file_kind(file),
            size=task_text.size(file.size),
        )
        for file in found.files
    ]
    return [phrase("{task} has {files}:", task=found.task_id, files=files), *names]


@verb(
    "chat attachments",
    permission=Permission.READ,
    section=None,
    surfaces={Surface.CHAT},
    render=lambda found, _: _listed(found),
)
def files_to_send(session: Session, task_id: TaskId | None = None) -> FilesToSend:
    """Return a card's artifacts and attachments, for the reply to carry. A goal's include what its crew delivered.

    Args:
        task_id: The card.
    """
    with session.read() as tx:
        task = session.card(tx, task_id)
        return FilesToSend(task.id, result_files.with_attachments(session, tx, task))
