"""Where a board's files are kept: on this host, and under which keys in the store that hosts share."""

import io
import os
import tempfile
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from crewboard.access.session import Session
from crewboard.board import hosts
from crewboard.domain.errors import Invalid, NotFound, StorageError
from crewboard.domain.records import Run
from crewboard.settings import disk
from crewboard.settings.home import DEFAULT_BOARD

if TYPE_CHECKING:
    from crewboard.workspaces.shared_stores import Store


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
    from crewboard.workspaces import shared_stores

    return shared_stores.at(url, session.current.variables)


def identity(session: Session, *, make: bool = True) -> str | None:
    """A random id kept in the shared store, by which hosts tell that they use the same one."""
    if not (store := shared_store(session)):
        return None
    with tempfile.TemporaryDirectory() as folder:
        if not store.get(".identity", copy := Path(folder, "identity")):
            if not make:
                return None
            store.put(".identity", io.BytesIO(os.urandom(16).hex().encode()), once=True)
            store.get(".identity", copy)
        return copy.read_text()


def agreed_store(session: Session) -> "Store | None":
    """The shared store, if it is the one that the hosts registered. Any other counts as a store that is down."""
    if session.in_fleet:
        (_compare_for_run if session.actor.is_run else _compare)(session, identity(session, make=False))
    return shared_store(session)


def _compare(session: Session, found: str | None) -> None:
    with session.read() as tx:
        known = hosts.known(tx)
    if (
        session.board != DEFAULT_BOARD and not session.actor.is_run
    ):  # every host registers there, whichever boards it serves
        with session.on(DEFAULT_BOARD) as first, first.read() as tx:
            known += hosts.known(tx)
    compare(session, found, known)


def compare(session: Session, found: str | None, known: Iterable[hosts.Host]) -> None:
    """A host that is down counts too, as its work is still in its store."""
    for host in known:
        if host.files != found if host.files else host.state != "down" and host.name != session.home.host:
            url = session.settings.files_url
            what = f"The file store {url} is not the one" if url else "This home has no file store, so it lacks the one"
            raise StorageError(
                f"{what} that {host.name} works with. See that it is mounted, "
                "and that every host's gateway was started with the same KANBAN_FILES_URL. "
                "To give that store up, stop every gateway and forget each host: kanban hosts rm NAME"
            )


_compare_for_run = lru_cache(maxsize=1)(_compare)  # asking the board for each piece of a log would hold a connection


def put_missing(store: "Store", board: str, folder: Path) -> None:
    """Upload what the store lacks of one of a board's folders, such as `files`."""
    found = (Path(parent, name) for parent, _, names in os.walk(folder) for name in names)
    paths = {f"{board}/{path.relative_to(folder.parent)}": path for path in found}
    for key in paths.keys() - store.keys(f"{board}/{folder.name}") if paths else ():
        if not paths[key].name.startswith(disk.DRAFT) and (folder.name, paths[key].suffix) != ("logs", ".part"):
            with paths[key].open("rb") as file:
                store.put(key, file, once=True)


def _path(session: Session, key: str) -> Path:
    if {"", ".", ".."} & set(key.split("/")):
        raise Invalid(f'"{key}" is not the key of a file.')
    return session.file_store / key


def put(session: Session, key: str, source: Path) -> None:
    """Store a file under a `File.key`: on this host, and in the shared store if there is one."""
    from crewboard.workspaces import shared_stores

    if (path := _path(session, key)) != source:
        with source.open("rb") as original:
            shared_stores.copy(original, path)
    if store := agreed_store(session):
        with path.open("rb") as file:
            store.put(file_key(session.board, key), file)


def local(session: Session, key: str) -> Path:
    """The path of a key's file on this host, fetched if need be."""
    if (path := _path(session, key)).is_file():
        return path
    if (store := shared_store(session)) and store.get(file_key(session.board, key), path):
        return path
    raise NotFound(f'"{path.name}" is not in the file store {session.settings.files_url or "of this host"}.')
