"""Verbs about a card's files, and the clean-up of scratch folders."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from crewboard.board import files, runs, tallies, tasks
from crewboard.board.connection import Tx
from crewboard.domain import clock
from crewboard.domain.records import File, Task
from crewboard.domain.text import count
from crewboard.ops import authority, handoff, workplaces
from crewboard.ops.session import Session
from crewboard.ops.verbs import Access, verb
from crewboard.workspaces import filestore, folders

Kept = list[tuple[str, int]]


def keep(session: Session, task_id: str, names: Sequence[str]) -> Kept:
    """Check all the files, then copy them to the store. No lock is held meanwhile."""
    base, within = Path.cwd(), None
    with session.read() as tx:
        task = session.card(tx, task_id)
        if session.run_id:
            runs.fence(tx, session.run_id)
            authority.own_only(session, task, "add files to")
            base = folders.location(session.home, session.board, task)
            within = [base, *handoff.readable(session, tx, task)]
    paths = [filestore.locate(name, base, within, session.settings.file_bytes) for name in names]
    return [filestore.keep(session.file_store, task.id, path) for path in dict.fromkeys(paths)]


def declare(session: Session, tx: Tx, task: Task, kind: str, kept: Kept) -> list[File]:
    return [files.add(tx, task.id, task.current_run_id, kind, key, size, session.actor(tx)) for key, size in kept]


def listing(session: Session, tx: Tx, task_id: str) -> list[File]:
    found = files.of(tx, task_id)
    for file in found:
        file.path = str(session.file_store / file.key)
    return found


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
        return listing(session, tx, session.card(tx, task_id).id)


@dataclass
class Collected:
    workspaces: list[str]

    def __str__(self) -> str:
        return f"Removed {count(len(self.workspaces), 'scratch folder')}."


@verb(access=Access.HOST)
def gc(session: Session, *, older_than: str | float = 0) -> Collected:
    """Remove the scratch folders of archived cards that no unfinished card needs. Artifacts stay.

    A worktree goes too if all its work is in the repository. Its branch stays.

    Args:
        older_than: Only those archived at least this long ago, such as 7d.
    """
    with session.read() as tx:
        unneeded = tasks.several(tx, tallies.unneeded_scratch(tx, tx.now - clock.seconds(older_than)))
    return Collected([task.id for task in unneeded if workplaces.collect(session, task)])
