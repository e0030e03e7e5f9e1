"""Verbs about a task's files."""

from collections.abc import Sequence
from typing import Annotated

from crewboard.access.actor import Surface
from crewboard.access.session import Session
from crewboard.calls.parameters import Sentence, TaskId, Traits
from crewboard.calls.registry import verb
from crewboard.calls.verb import NOT_IN_CHAT, AsTool, Permission, Runs, Section
from crewboard.domain.errors import Invalid
from crewboard.domain.records import File
from crewboard.domain.text import count
from crewboard.rendering import tasks as task_text
from crewboard.rendering.style import Style, line
from crewboard.services import attachments as attachment_service
from crewboard.services import news_reach, result_files
from crewboard.services.task_files import fetched


def _attached(added: File | list[File], _: Style) -> list[str]:
    files = added if isinstance(added, list) else [added]
    return [f"Attached {line(file.name)} to {file.task_id} ({count(file.size, 'byte')})." for file in files]


@verb(
    permission=Permission.WORK,
    for_runs=True,
    surfaces=NOT_IN_CHAT,
    section=Section.CREATE,
    render=_attached,
)
def attach(
    session: Session, task_id: TaskId, path: Annotated[Sequence[str] | str, Traits("FILE", names_host_file=True)]
) -> File | list[File]:
    """Copy files to a card. Its worker can read them, and so can those of its subtasks.

    A file replaces the card's attachment of the same name, which `history` keeps.
    The result is the file, or a list if there are several.

    Args:
        task_id: The card.
        path: The files.
    """
    if not path:
        raise Invalid("Name at least one file.")
    with attachment_service.stage(session, path, task_id) as staged, session.write() as tx:
        task = session.card(tx, task_id)
        added = staged.attach(tx, task)
        news_reach.warn(session, tx, task)
    return added[0] if len(added) == 1 else added


@verb(
    permission=Permission.WORK,
    for_runs=True,
    section=None,
    surfaces=(Surface.TOOL, Surface.MCP, Surface.PYTHON),
    tool=AsTool(["goal_id", "paths"], runs=Runs.REPLANNING),
)
def add_files(session: Session, goal_id: TaskId, paths: Sequence[str]) -> list[File]:
    """Give files that the person sent to a goal that is planned already. Its cards cannot read them otherwise.

    Args:
        goal_id: The goal.
        paths: The files, as your card lists them.
    """
    return attachment_service.pass_on(session, goal_id, paths)


@verb(
    permission=Permission.WORK,
    section=Section.CREATE,
    render=lambda file, _: [f"Removed {line(file.name)} from {file.task_id}."],
)
def attach_rm(session: Session, task_id: TaskId, name: Sentence) -> File:
    """Erase one of a card's attachments, with its earlier versions.

    Args:
        task_id: The card.
        name: The file's name, as `attachments` lists it.
    """
    return attachment_service.remove(session, task_id, name)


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
        found = result_files.listing(session, tx, session.card(tx, task_id))
    return fetched(session, found)
