"""Loading an archive's rows into databases that nobody sees yet, and then putting those in place."""

import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from crewboard.access.session import DATABASE_URL, Session
from crewboard.board import backups, credentials, home_tables, people
from crewboard.board.connection import HOME, REOPEN, Tx
from crewboard.board.credentials import Credential
from crewboard.domain.errors import NotFound, StorageError
from crewboard.domain.people import Person
from crewboard.domain.reason_sentences import Code
from crewboard.domain.reasons import Reason
from crewboard.services import file_storage
from crewboard.services.restore import files, replacing, report
from crewboard.services.restore.report import Loaded, LoadedBoard
from crewboard.settings import disk
from crewboard.settings.home import DEFAULT_BOARD, Home
from crewboard.workspaces import backup_archive

_LOG_NAME = re.compile(r"-(\d{1,15})\.log$")


@dataclass
class Unpacked:
    path: Path  # of the archive
    staged: Home  # its contents, which are laid out as a home is
    manifest: backup_archive.Manifest

    @property
    def is_backup(self) -> bool:
        return self.manifest.kind == "backup"

    @property
    def old_threads(self) -> Path:
        """Where the home that wrote the archive kept the folders that chats share."""
        return Path(self.manifest.home, self.staged.threads.name)

    def rows(self, name: str) -> Path:
        return self.staged.path / "databases" / name

    @contextmanager
    def reading_rows(self) -> Iterator[None]:
        """Report rows that cannot be loaded as damage to the archive."""
        try:
            yield
        except (ValueError, KeyError, TypeError, FileNotFoundError) as error:
            raise backup_archive.damaged(self.path, error) from error


def load(session: Session, archive: Unpacked, names: dict[str, str]) -> Loaded:
    """Load the archive's boards, and a backup's home tables. `names` gives each of its boards a name here."""
    loaded = Loaded([], [])
    with ExitStack() as stack:
        # Closing one of these commits its database. An error before that discards them all.
        drafts = {old: stack.enter_context(ExitStack()) for old in (*names, HOME)}
        open_boards = {}
        for old, board in names.items():
            tx = _load_board(session, archive, old, board, drafts[old])
            loaded.boards.append(_fit_board(session, archive, old, tx))
            open_boards[old] = tx
        if archive.is_backup:
            loaded.notes += _load_home_tables(session, archive, drafts[HOME])
        store = file_storage.shared_store(session)
        if store:
            for old, tx in open_boards.items():
                files.upload(tx, store, archive.staged, old)
        if not archive.is_backup and DEFAULT_BOARD in names:
            _import_old_chat_rows(session, archive, names[DEFAULT_BOARD])
        os.sync()
        for old, board in names.items():
            loaded.moved_aside += replacing.move_aside(session, board)
            drafts[old].close()
            (archive.staged.boards / old).rename(session.home.boards / board)
        if archive.is_backup:
            loaded.moved_aside += replacing.move_aside(session, HOME)
            drafts[HOME].close()
            if not session.in_fleet:
                archive.staged.database.rename(session.home.database)
    disk.sync(session.home.boards, session.home.path)
    session.catalog.ring(REOPEN)
    return loaded


def _url(session: Session) -> str | None:
    return session.current.variables.get(DATABASE_URL)


def _load_board(session: Session, archive: Unpacked, old: str, board: str, draft: ExitStack) -> Tx:
    folder = archive.staged.boards / old
    folder.mkdir(parents=True, exist_ok=True)
    last_run = _last_run(session, board, folder)
    loading = backups.loading(archive.rows(old), folder, board, _url(session), session.settings, last_run)
    with archive.reading_rows():
        return draft.enter_context(loading)


def _fit_board(session: Session, archive: Unpacked, old: str, tx: Tx) -> LoadedBoard:
    """Point a loaded board's paths and hosts at this home, and pause it."""
    home = session.home
    backups.move_workspaces(tx, home.workspaces(tx.board))
    reason = Reason(Code.BOARD_IMPORTED)
    if archive.is_backup:
        reason = Reason(Code.BOARD_RESTORED)
        backups.move_shared_folders(tx, archive.old_threads, home.threads)
    paused = backups.quieten(tx, reason, session.actor_name(tx), archive.manifest.host)
    backups.move_host(tx, archive.manifest.host, home.host)
    files.unpack_shared(tx, archive.staged, old)
    return LoadedBoard(tx.board, backups.card_count(tx), paused)


def _load_home_tables(session: Session, archive: Unpacked, draft: ExitStack) -> list[str]:
    """Load the home's own tables, and return what to say of them.

    A backup of release 0.1 has none, and has the chat rows on its default board.
    """
    present, known = _known_people(session)
    rows = archive.rows(HOME) if archive.rows(HOME).exists() else None
    archive.staged.database.mkdir()
    with archive.reading_rows():
        tx = draft.enter_context(home_tables.loading(rows, archive.staged.database, _url(session), session.settings))
        if DEFAULT_BOARD in archive.manifest.boards:
            home_tables.add_old_chat_rows(tx, archive.rows(DEFAULT_BOARD), with_ties=True)
    home_tables.settle(tx, archive.old_threads, session.home.threads)
    credentials.keep_ended(tx, known)
    in_backup = people.everyone(tx)
    people.keep_access(tx, present)
    return report.about_people(in_backup, present)


def _known_people(session: Session) -> tuple[list[Person], list[Credential]]:
    """Return this home's people, and what it knows of their ways in. A damaged database can tell of none."""
    with suppress(StorageError), session.home_read() as tx:
        return people.everyone(tx), credentials.for_restore(tx)
    return [], []


def _import_old_chat_rows(session: Session, archive: Unpacked, board: str) -> None:
    """Add the chat rows of a default board that release 0.1 exported. Its ties counted only under that name."""
    rows = archive.rows(DEFAULT_BOARD)
    if home_tables.has_old_chat_rows(rows):
        with session.home_write() as tx:
            home_tables.add_old_chat_rows(tx, rows, with_ties=board == DEFAULT_BOARD)


def _last_run(session: Session, board: str, staged_folder: Path) -> int:
    """Return the highest run id that a board of this name has used. Stray processes and other hosts go by such ids.

    Logs are named for them, and outlast a board that is damaged, removed or restored twice.
    """
    logs = [str(log) for folder in (session.home.boards / board, staged_folder) for log in folder.glob("logs/*")]
    store = file_storage.shared_store(session)
    if store:
        logs += store.keys(f"{board}/logs")
    used = [int(found[1]) for found in map(_LOG_NAME.search, logs) if found]
    with suppress(NotFound, StorageError), session.on(board) as other, other.read() as tx:
        used.append(backups.last_run(tx))
    return max(used, default=0)
