"""Giving files to a task. They are stored first, and become the task's in the transaction that needs them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from crewboard.access import goal_authority
from crewboard.access.session import Session
from crewboard.board import files, news, tasks, transitions
from crewboard.board.connection import Tx
from crewboard.board.purging import deletion
from crewboard.domain.errors import (
    Conflict,
    CrewboardError,
    Invalid,
    NotFound,
    StorageError,
    TooLarge,
    phrase,
    suggestion,
)
from crewboard.domain.kinds import EventKind
from crewboard.domain.records import File, Task
from crewboard.services import file_storage, input_limits, news_reach, task_files, task_sources
from crewboard.workspaces import erasing, local_store

MOST_AT_ONCE = 100


@dataclass
class Staged:
    """Files that every host can fetch, and that no task lists yet."""

    session: Session
    task_id: str  # of the task that they are for, which may be yet to be created
    kept: task_files.Kept = field(default_factory=list)

    def attach(self, tx: Tx, task: Task) -> list[File]:
        """List the files on the task. Each replaces an attachment of the same name."""
        if self.kept and task.id != self.task_id:
            raise Conflict(f"The files were stored for another card than {task.id}. Send them again.")
        added = task_files.declare(self.session, tx, task, "attachment", self.kept)
        for file in added:
            files.supersede_attachments(tx, file)
        by = self.session.actor_name(tx)
        news.note_change(tx, task, by, self.session.run_id, EventKind.ATTACHED, [file.name for file in added])
        transitions.follow_news(tx, task)
        return task_files.with_paths(self.session, added)


@contextmanager
def stage(session: Session, names: Sequence[str], task_id: str | None = None) -> Iterator[Staged]:
    """Store the files for a task, or else for a new one. Those that the block has not attached are removed again.

    Enter it outside any transaction, as it copies and uploads.
    """
    with session.read() as tx:
        task = session.card(tx, task_id) if task_id else None
        staged = Staged(session, task.id if task else tasks.new_id(tx))
    with _stored(staged, locate(session, names, task)):
        yield staged


def pass_on(session: Session, goal_id: str, names: Sequence[str]) -> list[File]:
    """Copy files that a run's card was handed to a goal that the run may change."""
    with session.read() as tx:
        own = session.card(tx, None)
        goal = tasks.get(tx, session.card(tx, goal_id).tree)
        goal_authority.require_reach(session, tx, goal)
        handed = [*files.attachments(tx, own.id), *task_sources.earlier_files(tx, own)]
        handed += task_sources.chat_files(tx, own)
    paths = [_handed(session, handed, name) for name in input_limits.listed(names)]
    staged = Staged(session, goal.id)
    with _stored(staged, list(dict.fromkeys(paths))), session.write() as tx:
        goal = session.card(tx, goal.id)
        added = staged.attach(tx, goal)
        news_reach.warn(session, tx, goal)
    return added


def _handed(session: Session, handed: list[File], name: str) -> Path:
    for file in handed:
        path = session.file_store / file.key
        if name in (file.name, str(path)):
            return path
    raise NotFound(f'Your card lists no file "{name[:255]}". Give its path as the card does.')


@contextmanager
def _stored(staged: Staged, paths: list[Path]) -> Iterator[None]:
    session = staged.session
    try:
        for path in paths:
            staged.kept.append(local_store.keep(session.file_store, staged.task_id, path))
        task_files.share(session, staged.kept)
        yield
    finally:
        with suppress(CrewboardError):  # with the database down, nobody knows whether the commit went through
            _discard_unlisted(staged)


def remove(session: Session, task_id: str, name: str) -> File:
    """Erase an attachment and its earlier versions. Other hosts drop their copies as they do after a purge."""
    with session.write() as tx:
        file = _named(tx, session.card(tx, task_id), name)
        keys = files.remove_attachment(tx, file, session.actor_name(tx))
        folders = [erasing.file_folder(key) for key in keys]
        deletion.note(tx, folders)
    try:
        _erase(session, keys)
    except (CrewboardError, OSError) as error:
        raise StorageError(f"{error} The file is off the card, but still stored. `kanban gc` erases it.") from error
    with session.write() as tx:
        deletion.mark_finished(tx, folders)
    return file


def _named(tx: Tx, task: Task, name: str) -> File:
    by_name = {file.name: file for file in files.attachments(tx, task.id)}
    file = by_name.get(name) or by_name.get(local_store.stored_name(Path(name).name))
    if not file:
        hint = suggestion(name, by_name)
        raise NotFound(f'{task.id} has no attachment "{name[:255]}".{hint} `kanban attachments {task.id}` lists them.')
    return file


def locate(session: Session, names: Sequence[str], task: Task | None = None) -> list[Path]:
    """Return the files that are meant, or refuse them. It changes nothing."""
    names = input_limits.listed(names)
    if len(names) > MOST_AT_ONCE:
        raise TooLarge(
            phrase(
                "At most {most} files are attached at once. For more, make their folder the workspace (dir:PATH).",
                most=MOST_AT_ONCE,
            )
        )
    paths = task_files.locate(session, task, names)
    for name, times in Counter(local_store.stored_name(path.name) for path in paths).items():
        if times > 1:
            raise Invalid(
                phrase(
                    '{count} of the files are named "{name}", and one would replace the other. Rename one.',
                    count=times,
                    name=name,
                )
            )
    return paths


def _discard_unlisted(staged: Staged) -> None:
    if not staged.kept:
        return
    with staged.session.read() as tx:
        listed = files.keys(tx, staged.task_id)
    _erase(staged.session, [key for key, _ in staged.kept if key not in listed])


def _erase(session: Session, keys: Sequence[str]) -> None:
    for key in keys:
        local_store.remove(session.file_store, key)
    store = file_storage.agreed_store(session) if keys and session.settings.files_url else None
    if not store:
        return
    for key in keys:
        store.delete(file_storage.file_key(session.board, key.rpartition("/")[0]))
