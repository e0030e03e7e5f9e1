"""Where a board's files are kept: on this host, and under which keys in the store that hosts share."""

import io
import os
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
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

_LOCK_SECONDS = 30


def file_key(board: str, key: str) -> str:
    return f"{board}/files/{key}"


def log_key(board: str, run: Run) -> str:
    return f"{board}/logs/{run.task_id}-{run.id}.log"


def snapshots_key(board: str, task_id: str) -> str:
    return f"{board}/snapshots/{task_id}"


def snapshot_key(board: str, task_id: str, run_id: int) -> str:
    return f"{snapshots_key(board, task_id)}/{run_id}.tar"


def shared_store(session: Session) -> "Store | None":
    """Return the store that hosts share, if one is set. It is on the network: never use it under the write lock."""
    url = session.settings.files_url
    if not url:
        return None
    from crewboard.workspaces import shared_stores

    return shared_stores.at(url, session.current.variables)


def identity(session: Session, *, make: bool = True) -> str | None:
    """Return a random id kept in the shared store, by which hosts tell that they use the same one."""
    store = shared_store(session)
    if not store:
        return None
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "identity")
        if not store.get(".identity", copy):
            if not make:
                return None
            with _one_host_at_a_time(session):
                store.put(".identity", io.BytesIO(os.urandom(16).hex().encode()), once=True)
            store.get(".identity", copy)
        return copy.read_text()


@contextmanager
def _one_host_at_a_time(session: Session) -> Iterator[None]:
    """Keep two hosts that start together from each giving a new bucket an identity."""
    lock = session.catalog.lock("file store identity")
    if not lock:
        yield
        return
    with closing(lock):
        give_up = time.monotonic() + _LOCK_SECONDS
        while not lock.held():
            if time.monotonic() > give_up:
                raise StorageError("Another host is setting up the file store, or the database is down. Try again.")
            time.sleep(0.05)
        yield


def agreed_store(session: Session) -> "Store | None":
    """Return the shared store, if it is the one that the hosts registered. Any other counts as one that is down."""
    if session.in_fleet:
        check = _compare_for_run if session.actor.is_run else _compare
        check(session, identity(session, make=False))
    return shared_store(session)


def _compare(session: Session, found: str | None) -> None:
    with session.read() as tx:
        known = hosts.known(tx)
    # Every host registers on the default board, whichever boards it serves.
    if session.board != DEFAULT_BOARD and not session.actor.is_run:
        with session.unrestricted(), session.on(DEFAULT_BOARD) as first, first.read() as tx:
            known += hosts.known(tx)
    compare(session, found, known)


def compare(session: Session, found: str | None, known: Iterable[hosts.Host]) -> None:
    """Refuse a store that is not every host's. A host that is down counts too, as its work is still in its store."""
    for host in known:
        is_another_live_host = host.state != "down" and host.name != session.home.host
        disagrees = host.files != found if host.files else is_another_live_host
        if disagrees:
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
    if not paths:
        return
    for key in paths.keys() - store.keys(f"{board}/{folder.name}"):
        path = paths[key]
        is_unfinished = path.name.startswith(disk.DRAFT) or (folder.name == "logs" and path.suffix == ".part")
        if not is_unfinished:
            with path.open("rb") as file:
                store.put(key, file, once=True)


def _path(session: Session, key: str) -> Path:
    if {"", ".", ".."} & set(key.split("/")):
        raise Invalid(f'"{key}" is not the key of a file.')
    return session.file_store / key


def put(session: Session, key: str, source: Path) -> None:
    """Store a file under a `File.key`: on this host, and in the shared store if there is one."""
    from crewboard.workspaces import shared_stores

    path = _path(session, key)
    if path != source:
        with source.open("rb") as original:
            shared_stores.copy(original, path)
    if store := agreed_store(session):
        with path.open("rb") as file:
            store.put(file_key(session.board, key), file)


def local(session: Session, key: str) -> Path:
    """Return the path of a key's file on this host, fetched if need be."""
    path = _path(session, key)
    if path.is_file():
        return path
    store = shared_store(session)
    if store and store.get(file_key(session.board, key), path):
        return path
    raise NotFound(f'"{path.name}" is not in the file store {session.settings.files_url or "of this host"}.')
