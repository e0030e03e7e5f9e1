"""Restoring a backup, and importing an exported board."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory

from crewboard.access.session import Session
from crewboard.board.connection import HOME
from crewboard.domain.errors import Conflict, Invalid, phrase
from crewboard.processes import locks
from crewboard.services.restore import databases, replacing
from crewboard.services.restore.databases import Unpacked
from crewboard.services.restore.report import Loaded
from crewboard.settings.config import Settings
from crewboard.settings.config_files import edit_toml, read_text, read_toml
from crewboard.settings.home import Home
from crewboard.workspaces import backup_archive

_NAMED = 10  # of the things that are in the way


def restore(session: Session, path: Path, *, replace: bool) -> Loaded:
    """Load the backup of a whole home."""
    with _all_stopped(session), _unpacked(session, path) as archive:
        if not archive.is_backup:
            raise Invalid(f"{path} holds one exported board. Load it with: kanban boards import {path}")
        boards = archive.manifest.boards
        files = _home_files(archive.staged)
        if not replace:
            _require_room(session, boards, files)
            replacing.refuse_if_store_is_taken(session, boards)
        for board in boards:
            replacing.refuse_if_workers_run(session, board)
        notes = _keep_file_store(session, archive.staged)
        loaded = databases.load(session, archive, {board: board for board in boards})
        loaded.moved_aside += replacing.put_files_in_place(session.home, archive.staged, files)
        loaded.notes += notes
        return loaded


def import_board(session: Session, path: Path, name: str | None, *, replace: bool) -> Loaded:
    """Load an exported board, under its own name or under `name`."""
    with _unpacked(session, path) as archive:
        if archive.manifest.kind != "export" or len(archive.manifest.boards) != 1:
            raise Invalid(
                phrase("{path} is the backup of a whole home. Load it with: kanban restore {path}", path=path)
            )
        exported = archive.manifest.boards[0]
        board = name or exported
        if replacing.is_in_use(session, board):
            raise Conflict(
                phrase(
                    'The board "{board}" exists already. Nothing was changed. Give another name with --as.', board=board
                )
            )
        if not replace:
            replacing.refuse_if_store_is_taken(session, [board])
        # A new SQLite board appears in one step, so a dispatcher may be running.
        needs_stop = session.in_fleet or session.catalog.exists(board)
        with _all_stopped(session) if needs_stop else nullcontext():
            return databases.load(session, archive, {exported: board})


@contextmanager
def _unpacked(session: Session, path: Path) -> Iterator[Unpacked]:
    """Unpack the archive inside the home."""
    session.home.make()
    with TemporaryDirectory(dir=session.home.path, prefix=".incoming-") as folder:
        staged = Home(folder)
        yield Unpacked(path, staged, backup_archive.unpack(path, staged.path))


@contextmanager
def _all_stopped(session: Session) -> Iterator[None]:
    """Refuse if a gateway or a dispatcher is running. None can start here meanwhile."""
    session.home.make()
    with ExitStack() as stack:
        for name in (locks.GATEWAY, locks.DISPATCHER):
            lock = locks.HomeLock(session.home, name)
            if not lock.take():
                raise Conflict(f"A {name} is running for {session.home.path}. Stop it first: kanban gateway stop")
            stack.callback(lock.leave)
        if session.in_fleet:
            replacing.refuse_if_fleet_is_up(session)
        yield


def _home_files(staged: Home) -> list[Path]:
    """Return the backup's settings, profiles and chat folders, as paths from the home."""
    settings = [file for file in (staged.config, staged.current_board) if file.is_file()]
    found = [*settings, *staged.profiles.glob("*"), *staged.threads.glob("*")]
    return [path.relative_to(staged.path) for path in found]


def _require_room(session: Session, boards: list[str], files: list[Path]) -> None:
    taken = [f'the board "{board}"' for board in boards if replacing.is_in_use(session, board)]
    if replacing.is_in_use(session, HOME):
        taken.append("people, chat messages or ties")
    taken += [str(file) for file in files if os.path.lexists(session.home.path / file)]
    if not taken:
        return
    listed = ", ".join(taken[:_NAMED])
    if len(taken) > _NAMED:
        listed += " and more"
    raise Conflict(
        f"This home already has {listed}. Nothing was changed. "
        f"Add --replace to move them to {session.home.removed}, or set KANBAN_HOME to a new folder."
    )


def _keep_file_store(session: Session, staged: Home) -> list[str]:
    """Put this home's `files_url` in the backup's settings, as the fleet that it came from may be using its own."""
    if not staged.config.is_file():
        return []
    before = read_text(staged.config)
    edit_toml(staged.config, {"files_url": read_toml(session.home.config, Settings).get("files_url")})
    if read_text(staged.config) == before:
        return []
    store = session.settings.files_url or "none"
    return [f"The setting files_url is not restored. This home's file store stays: {store}."]
