"""Where a board's files are kept: on this host, and under which keys in the store that hosts share."""

import io
import os
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

from crewboard.domain.errors import Invalid, NotFound
from crewboard.domain.records import Run
from crewboard.ops.session import Session

if TYPE_CHECKING:
    from crewboard.workspaces.shared import Store


def file_key(board: str, key: str) -> str:
    return f"{board}/files/{key}"


def log_key(board: str, run: Run) -> str:
    return f"{board}/logs/{run.task_id}-{run.id}.log"


def snapshots_key(board: str, task_id: str) -> str:
    return f"{board}/snapshots/{task_id}"


def snapshot_key(board: str, task_id: str, run_id: int) -> str:
    return f"{snapshots_key(board, task_id)}/{run_id}.tar"


def shared_store(session: Session) -> "Store | None":
    """It is reached over the network, so never use it under the write lock."""
    if not (url := session.settings.files_url):
        return None
    from crewboard.workspaces import shared

    return shared.at(url, session.current.variables)


def identity(session: Session) -> str | None:
    """A random id kept in the shared store, by which hosts tell that they use the same one."""
    if not (store := shared_store(session)):
        return None
    with tempfile.TemporaryDirectory() as folder:
        if not store.get(".identity", copy := Path(folder, "identity")):
            store.put(".identity", io.BytesIO(os.urandom(16).hex().encode()), once=True)
            store.get(".identity", copy)
        return copy.read_text()


def _path(session: Session, key: str) -> Path:
    if {"", ".", ".."} & set(key.split("/")):
        raise Invalid(f'"{key}" is not the key of a file.')
    return session.file_store / key


def put(session: Session, key: str, source: Path) -> None:
    """Store a file under a `File.key`: on this host, and in the shared store if there is one."""
    from crewboard.workspaces import shared

    if (path := _path(session, key)) != source:
        with source.open("rb") as original:
            shared.copy(original, path)
    if store := shared_store(session):
        with path.open("rb") as file:
            store.put(file_key(session.board, key), file)


def local(session: Session, key: str) -> Path:
    """The path of a key's file on this host, fetched if need be."""
    if (path := _path(session, key)).is_file():
        return path
    if (store := shared_store(session)) and store.get(file_key(session.board, key), path):
        return path
    raise NotFound(f'"{path.name}" is not in the file store {session.settings.files_url or "of this host"}.')
