"""Putting boards, and the rest of a home, into an archive."""

import re
from pathlib import Path
from tempfile import TemporaryDirectory

from crewboard.access.session import Session
from crewboard.board import backups
from crewboard.board.connection import HOME
from crewboard.domain.errors import Invalid, phrase
from crewboard.profiles import profile
from crewboard.services import file_storage, run_packing
from crewboard.services.rebuilt_files import RebuiltFiles
from crewboard.workspaces import backup_archive, package_caches
from crewboard.workspaces.undo import snapshots

_TASK_ID = re.compile(r"\bt_[0-9a-f]{8}\b")


def pack(session: Session, path: Path, boards: list[str], *, whole_home: bool) -> list[str]:
    """Write the archive. Return the files that tasks name and that could not be found."""
    home = session.home
    for folder in (home.boards, home.database, home.profiles, home.threads):
        if path.parent.resolve().is_relative_to(folder):
            raise Invalid(phrase("An archive cannot be written inside {folder}. Name a file elsewhere.", folder=folder))
    manifest = backup_archive.Manifest("backup" if whole_home else "export", str(home.path), home.host, boards)
    missing = []
    with backup_archive.writing(path, manifest) as writer:
        for board in boards:
            with run_packing.paused(home), session.on(board) as other, _scratch_beside(path) as scratch:
                missing += _pack_board(other, writer, Path(scratch))
        if whole_home:
            with _scratch_beside(path) as scratch:
                _pack_home(session, writer, Path(scratch))
    return missing


def _scratch_beside(path: Path) -> TemporaryDirectory[str]:
    return TemporaryDirectory(dir=path.parent, prefix=".kanban-partial-")


def _pack_home(session: Session, writer: backup_archive.Writer, scratch: Path) -> None:
    """Add what belongs to no board."""
    home = session.home
    with session.home_read() as tx:
        backups.dump(tx, scratch, postgres=session.in_fleet)
    writer.add_folder(f"databases/{HOME}", scratch)
    for file in (home.config, home.current_board):
        if file.exists():
            writer.add_file(file.name, file)
    for name in profile.names(home):
        writer.add_folder(f"profiles/{name}", home.profiles / name)
    writer.add_folder("threads", home.threads)


def _pack_board(session: Session, writer: backup_archive.Writer, scratch: Path) -> list[str]:
    """Add a board's rows and then its files. A file is stored before its row, so each that they name is there."""
    board = session.board
    rows = scratch / "rows"
    rows.mkdir()
    with session.read() as tx:
        backups.dump(tx, rows, postgres=session.in_fleet)
    writer.add_folder(f"databases/{board}", rows)
    task_ids = backups.card_ids(rows)

    def is_ours(path: str) -> bool:
        """Return False for a file of an earlier board of this name, which the store and other hosts still have."""
        named = _TASK_ID.search(path)
        return not named or named[0] in task_ids

    store = file_storage.agreed_store(session)
    fetched = scratch / "fetched"
    missing = []
    for key in backups.file_keys(rows):
        if (session.file_store / key).is_file():
            writer.add_file(f"boards/{board}/files/{key}", session.file_store / key)
        elif store and store.get(file_storage.file_key(board, key), fetched):
            writer.add_file(f"boards/{board}/files/{key}", fetched)
        else:
            missing.append(f"{board}/{key}")
    workspaces = session.home.workspaces(board)
    rebuilt = RebuiltFiles(session, workspaces)
    # Folders only: closing a descriptor on the database beside them would drop this process's locks on it.
    left_out = (session.file_store.name, snapshots.NAME, package_caches.NAME, session.home.agent_homes(board).name)
    for folder in (session.home.boards / board).glob("*"):
        if folder == workspaces:
            writer.add_folder(f"boards/{board}/{folder.name}", folder, lambda one: is_ours(one) and one not in rebuilt)
        elif folder.is_dir() and folder.name not in left_out:
            writer.add_folder(f"boards/{board}/{folder.name}", folder, is_ours)
    if store:
        for key in store.keys(board):
            is_packed = key.startswith(file_storage.file_key(board, ""))
            if not is_packed and is_ours(key.removeprefix(board)) and store.get(key, fetched):
                writer.add_file(f"shared/{key}", fetched)
    return missing
