"""Copying a task's artifacts and attachments to the file store, and listing them."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from crewboard.access.session import Session
from crewboard.board import files, runs
from crewboard.board.connection import Tx
from crewboard.domain.errors import Forbidden, Invalid, NotFound
from crewboard.domain.records import SOURCE_SUFFIX, File, Task
from crewboard.workspaces import folders, local_store

Kept = list[tuple[str, int]]


def keep_artifacts(session: Session, task_id: str, names: Sequence[str]) -> tuple[Kept, Kept]:
    """Check all the files, then copy them to the store. No lock is held meanwhile.

    Return them, and the source that lies beside each, unless that is one of them itself.
    """
    with session.read() as tx:
        task = session.card(tx, task_id)
    artifacts = locate(session, task, names)
    beside = [path.with_name(path.name + SOURCE_SUFFIX) for path in artifacts]
    sources = locate(session, task, [str(path) for path in beside if os.path.isfile(path) and path not in artifacts])
    return _keep(session, task, artifacts), _keep(session, task, sources)


def _keep(session: Session, task: Task, paths: list[Path]) -> Kept:
    kept = [local_store.keep(session.file_store, task.id, path) for path in paths]
    share(session, kept)
    return kept


def locate(session: Session, task: Task | None, names: Sequence[str]) -> list[Path]:
    """Return the files that the actor means, each once, if it may give them to this task or else to a new one."""
    base = Path()
    within = None
    if not session.run_id:
        names = [str(folders.named(name, remote=session.actor.is_remote)) for name in names]
    elif not task:
        raise Forbidden("A worker attaches files only to its own card. Its subtasks can read them there.")
    else:
        from crewboard.services import task_sources

        with session.read() as tx:
            runs.fence(tx, session.run_id)
            session.require_own_card(task, "add files to")
            base = folders.location(session.home, session.board, task)
            within = [base, *task_sources.readable(session, tx, task)]
    paths = [local_store.locate(name, base, within, session.settings.file_bytes) for name in names]
    for path in paths:  # closing a descriptor on it would drop this process's locks, and lose acknowledged writes
        if path.parent.parent == session.home.boards.resolve() or path.parent == session.home.database.resolve():
            raise Invalid(f"{path} is part of a live database. `kanban boards export` makes a copy that is whole.")
    return list(dict.fromkeys(paths))


def share(session: Session, kept: Kept) -> None:
    """Upload the files to the store that hosts share, if there is one. A supervisor uploads its own card's itself."""
    if not (session.in_fleet or session.settings.files_url):
        return
    from crewboard.services import file_storage

    with session.read() as tx:
        run = session.own_run(tx)
    for key, _ in kept:
        if not (run and run.worker_pid and key.startswith(f"{run.task_id}/")):
            file_storage.put(session, key, session.file_store / key)


def declare(session: Session, tx: Tx, task: Task, kind: str, kept: Kept) -> list[File]:
    return [files.add(tx, task.id, task.current_run_id, kind, key, size, session.actor_name(tx)) for key, size in kept]


def listing(session: Session, tx: Tx, task_id: str) -> list[File]:
    return with_paths(session, files.of(tx, task_id))


def with_paths(session: Session, found: list[File]) -> list[File]:
    """Give each file its path in this host's store."""
    for file in found:
        file.path = str(session.file_store / file.key)
    return found


def fetched(session: Session, listed: list[File]) -> list[File]:
    """Make these files' paths real on this host. One that cannot be had has no path."""
    url = session.settings.files_url
    if not url:
        return listed
    from crewboard.services import file_storage

    # A worker's program may have no key to the bucket. Its supervisor has fetched what it started with.
    keyless = (
        session.actor.is_run and url.lower().startswith("s3:") and "AWS_ACCESS_KEY_ID" not in session.current.variables
    )
    for file in listed:
        if not keyless:
            with suppress(NotFound):
                file_storage.local(session, file.key)
        if not (session.file_store / file.key).is_file():
            file.path = None
    return listed
