"""What a restore would replace: whether it is in use, and moving it aside. Nothing is erased."""

import os
from contextlib import suppress
from pathlib import Path

from crewboard.access.session import Session
from crewboard.board import backups, home_tables, hosts, runs
from crewboard.board.connection import HOME
from crewboard.domain.errors import Conflict, NotFound, StorageError
from crewboard.domain.records import Run
from crewboard.processes import process_trees
from crewboard.services import file_storage
from crewboard.services.removal import removal_label
from crewboard.settings.home import DEFAULT_BOARD, Home


def is_in_use(session: Session, name: str) -> bool:
    """Return whether a board, or the home's database, is in the way. Those that any command makes must hold work."""
    try:
        if name == HOME:
            with session.home_read() as tx:
                return home_tables.is_in_use(tx)
        if name == DEFAULT_BOARD:
            with session.on(name) as other, other.read() as tx:
                return not backups.is_unused(tx, postgres=session.in_fleet)
    except StorageError:
        return True
    return session.catalog.exists(name)


def refuse_if_fleet_is_up(session: Session) -> None:
    """Refuse if another host's gateway is running, or if this host's file store is not the fleet's."""
    with session.on(DEFAULT_BOARD) as default:
        with default.read() as tx:
            known = hosts.known(tx)
        up = [host.name for host in known if host.state != "down" and host.name != session.home.host]
        if up:
            raise Conflict(f"A gateway is running on {', '.join(up)}. Stop it first: kanban gateway stop")
        file_storage.agreed_store(default)


def refuse_if_store_is_taken(session: Session, boards: list[str]) -> None:
    """Refuse if the file store has files of boards that this home lacks. Another fleet may be working with them."""
    store = file_storage.shared_store(session)
    taken = [f'"{board}"' for board in boards if store and store.keys(board)]
    if taken:
        raise Conflict(
            f"The file store {session.settings.files_url} already has files of {', '.join(taken)}. "
            "Nothing was changed. For a trial, use another store or none. "
            "If the hosts that used it have stopped for good, add --replace."
        )


def refuse_if_workers_run(session: Session, board: str) -> None:
    """Refuse if the board has live workers, which outlive a gateway that was killed."""
    with suppress(NotFound, StorageError), session.on(board) as other, other.read() as tx:
        working = [run.task_id for run in runs.live(tx) if _has_worker(session, run, tx.now)]
        if working:
            raise Conflict(
                f'Workers are still running on "{board}", for {", ".join(working[:10])}. Nothing was changed. '
                f"Wait for them, or stop each: kanban reclaim {working[0]} --board {board}"
            )


def _has_worker(session: Session, run: Run, now: float) -> bool:
    if not run.worker_pid:
        return False
    if session.is_local(run):
        return bool(process_trees.find(run.worker_pid, run.worker_born or 0))
    return run.lease_ends_at > now


def move_aside(session: Session, name: str) -> list[str]:
    """Move a board, or the home's database, to `removed/`. Return where it went, if it held anything."""
    catalog = session.catalog
    label = removal_label("database" if name == HOME else name)
    target = session.home.removed / label
    has_hidden_file = session.in_fleet and any(catalog.folder(name).glob("*.db"))
    held_anything = is_in_use(session, name) or has_hidden_file
    session.close()
    if catalog.exists(name):
        catalog.retire(name, label)
        if not held_anything:
            return []
        return [f"{target}, and the schema removed_{label}" if session.in_fleet else str(target)]
    if catalog.folder(name).exists():  # of a board that was in another database
        target.parent.mkdir(exist_ok=True)
        catalog.folder(name).rename(target)
        return [str(target)]
    return []


def put_files_in_place(home: Home, staged: Home, files: list[Path]) -> list[str]:
    """Move these files and folders into the home. Return where those that they replace went."""
    aside = home.removed / removal_label("home")
    moved = []
    for file in files:
        target = home.path / file
        if os.path.lexists(target):
            (aside / file).parent.mkdir(parents=True, exist_ok=True)
            moved.append(str(target.rename(aside / file)))
        target.parent.mkdir(exist_ok=True)
        (staged.path / file).rename(target)
    return moved
