"""Putting boards, and the rest of a home, into an archive."""

import os
import re
from pathlib import Path
from tempfile import TemporaryDirectory

from crewboard.access.session import Session
from crewboard.board import backups
from crewboard.board.connection import HOME
from crewboard.domain.errors import Invalid
from crewboard.profiles import profile
from crewboard.services import file_storage
from crewboard.workspaces import backup_archive
from crewboard.workspaces.undo import snapshots


def pack(session: Session, path: Path, boards: list[str], *, whole_home: bool) -> list[str]:
    """Returns the files that cards name and that could not be found."""
    home, missing = session.home, []
    for folder in (home.boards, home.database, home.profiles, home.threads):
        if path.parent.resolve().is_relative_to(folder):
            raise Invalid(f"An archive cannot be written inside {folder}. Name a file elsewhere.")
    manifest = backup_archive.Manifest("backup" if whole_home else "export", str(home.path), home.host, boards)
    with backup_archive.writing(path, manifest) as writer:
        for board in boards:
            with session.on(board) as other, TemporaryDirectory(dir=path.parent, prefix=".kanban-partial-") as scratch:
                missing += _pack_board(other, writer, Path(scratch))
        if whole_home:
            with TemporaryDirectory(dir=path.parent, prefix=".kanban-partial-") as scratch:
                with session.home_read() as tx:
                    backups.dump(tx, Path(scratch), postgres=session.in_fleet)
                writer.add_folder(f"databases/{HOME}", Path(scratch))
            for file in (home.config, home.current_board):
                if file.exists():
                    writer.add_file(file.name, file)
            for name in profile.names(home):
                writer.add_folder(f"profiles/{name}", home.profiles / name)
            writer.add_folder("threads", home.threads)
    return missing


def _pack_board(session: Session, writer: backup_archive.Writer, scratch: Path) -> list[str]:
    """Rows come first. A file is stored before its row is written, so every file that they name is there by now."""
    board, folder = session.board, session.home.boards / session.board
    (rows := scratch / "rows").mkdir()
    with session.read() as tx:
        backups.dump(tx, rows, postgres=session.in_fleet)
    writer.add_folder(f"databases/{board}", rows)
    store, fetched, missing = file_storage.agreed_store(session), scratch / "fetched", []
    cards = backups.card_ids(rows)

    def is_ours(path: str) -> bool:
        """The store and other hosts still have the files of an earlier board of this name."""
        card = re.search(r"\bt_[0-9a-f]{8}\b", path)
        return not card or card[0] in cards

    for key in backups.file_keys(rows):
        if (session.file_store / key).is_file():
            writer.add_file(f"boards/{board}/files/{key}", session.file_store / key)
        elif store and store.get(file_storage.file_key(board, key), fetched):
            writer.add_file(f"boards/{board}/files/{key}", fetched)
        else:
            missing.append(f"{board}/{key}")
    # Folders only: closing a descriptor on the database beside them would drop this process's locks on it.
    for entry in os.scandir(folder) if folder.is_dir() else ():
        if entry.is_dir() and entry.name not in (session.file_store.name, snapshots.NAME):
            writer.add_folder(f"boards/{board}/{entry.name}", Path(entry), is_ours)
    for key in store.keys(board) if store else ():
        wanted = not key.startswith(file_storage.file_key(board, "")) and is_ours(key.removeprefix(board))
        if store and wanted and store.get(key, fetched):
            writer.add_file(f"shared/{key}", fetched)
    return missing
