"""Databases as SQLite files, through apsw, which bundles a release without the WAL-reset bug."""

import os
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import apsw

from crewboard.domain.errors import StorageError
from crewboard.settings import disk_space
from crewboard.settings.home import Home
from crewboard.store import mounts
from crewboard.store.database import HOME, Damaged, Database, Row, folder_of, unusable

_SMALLEST_PAGE = 512
_LONGEST_SLEEP = 0.25
_CHECKPOINT_TRIES = 40
_MISSING = "If it is in PostgreSQL, set KANBAN_DATABASE_URL again. Otherwise"
_UNWRITABLE = "See that its disk has room, and that you may write to the file and its folder."
_ADVICE: dict[type[Exception], str] = {
    apsw.FullError: "Free some space on its disk, and try again.",
    apsw.IOError: _UNWRITABLE,
    apsw.CantOpenError: _UNWRITABLE,
    apsw.ReadOnlyError: _UNWRITABLE,
}


class Sqlite(Database):
    driver_error = apsw.Error
    dialect = "sqlite"
    serial = "INTEGER PRIMARY KEY"
    schema = "main"

    def __init__(self, name: str, folder: Path, timeout: float, *, create: bool = False) -> None:
        path = _file(name, folder)
        super().__init__(name, str(path))
        flags = apsw.SQLITE_OPEN_READWRITE
        if create:
            flags |= apsw.SQLITE_OPEN_CREATE
        self._seen: os.stat_result | None = None
        try:
            self._connection = apsw.Connection(str(path), flags=flags, statementcachesize=256)
            # Otherwise a statement with a parameter in its LIMIT is compiled again each time that it runs.
            self._connection.config(apsw.SQLITE_DBCONFIG_ENABLE_QPSG, 1)
            self._connection.set_busy_handler(_busy_handler(timeout))
            self._connection.create_scalar_function("lower", _lower, 1, deterministic=True)
            self.script("PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON; PRAGMA journal_size_limit = 16777216")
        except apsw.Error as error:
            raise self.explain(error) from error

    def rows(self, sql: str, *parameters: Any) -> list[Row]:
        return self._connection.execute(sql, parameters).fetchall()

    def many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        self._connection.executemany(sql, rows)

    def script(self, sql: str) -> None:
        self._connection.execute(sql).fetchall()

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def check(self) -> str:
        found = self.rows("PRAGMA integrity_check(1)")[0][0]
        if found != "ok":
            raise _damaged(self.name, Path(self.where), " ".join(found.split()))
        return "It passes SQLite's integrity check."

    def explain(self, error: Exception) -> StorageError:
        if isinstance(error, apsw.CorruptError | apsw.NotADBError):
            return _damaged(self.name, Path(self.where), error)
        return unusable(self.where, error, _ADVICE.get(type(error), ""))

    def _rewrite(self) -> bool:
        self.script("VACUUM")
        for _ in range(_CHECKPOINT_TRIES):
            began = time.monotonic()
            busy = self.rows("PRAGMA wal_checkpoint(TRUNCATE)")[0][0]
            if not busy or time.monotonic() - began > _LONGEST_SLEEP:
                return not busy
            time.sleep(_LONGEST_SLEEP)  # another connection's checkpoint is the one thing that SQLite does not wait for
        return False

    def _begin(self, write: bool, alters: bool) -> None:
        self.rows("BEGIN IMMEDIATE" if write else "BEGIN")
        self._watch_file(write)

    def _watch_file(self, write: bool) -> None:
        """Raise if the file was removed or cut short. From its cache, SQLite would go on accepting writes."""
        try:
            now = os.stat(self.where)
        except OSError:
            now = None
        if not now or (self._seen and not os.path.samestat(now, self._seen)):
            if write:
                raise unusable(self.where, "it was removed or replaced while open", "Restart what is using it.")
            return
        if self._seen and now.st_size < self._seen.st_size:  # a VACUUM is the innocent cause
            self._connection.release_memory()
            self.check()
        self._seen = now

    def _rollback(self) -> None:
        if self._connection.in_transaction:
            self.rows("ROLLBACK")


def _file(name: str, folder: Path) -> Path:
    return folder / ("home.db" if name == HOME else "kanban.db")


def _damaged(name: str, path: Path, cause: object, opening: str = "") -> StorageError:
    if name == HOME:
        opening = opening or "The home's database is damaged:"
        last_resort = f"move {path.parent} aside, and tie your chats again"
    else:
        opening = opening or "The board is damaged:"
        last_resort = f"move the board aside with `kanban boards rm {name}`"
    advice = f"{opening} stop the gateway and restore a backup with `kanban restore FILE --replace`, or {last_resort}."
    return unusable(str(path), cause, advice, Damaged)


def _lower(*text: Any) -> str:
    """Lower the case of any script. SQLite's own function knows only ASCII."""
    return str(text[0]).lower()


def _busy_handler(timeout: float) -> Callable[[int], bool]:
    """Return a busy handler. SQLite's own soon sleeps 100 ms at a time, which is longer than a whole hand-off.

    Sleeps grow with the wait, or hundreds of waiting workers would take the processor from the one that has the lock.
    """
    began = 0.0

    def keep_waiting(tries: int) -> bool:
        nonlocal began
        if not tries:
            began = time.monotonic()
        waited = time.monotonic() - began
        time.sleep(min(0.0005 * 2 ** min(tries, 4) + waited / 5, _LONGEST_SLEEP))
        return waited < timeout

    return keep_waiting


class SqliteCatalog:
    def __init__(self, home: Home, timeout: float) -> None:
        if kind := mounts.network_kind(home.boards):
            raise StorageError(
                f"{home.boards} is on a network file system ({kind}), where SQLite's write-ahead log can lose or "
                "damage data. Set KANBAN_HOME to a folder on a local disk. Hosts share boards through PostgreSQL."
            )
        self._home = home
        self._boards = home.boards
        self._timeout = timeout

    def names(self) -> list[str]:
        return sorted(entry.name for entry in os.scandir(self._boards) if entry.is_dir() and entry.name[0] != ".")

    def exists(self, board: str) -> bool:
        return folder_of(self._home, board).is_dir()

    def create(self, board: str) -> bool:
        import shutil

        draft = self._boards / f".new-{os.urandom(6).hex()}"
        draft.mkdir()
        try:
            database = Sqlite(board, draft, self._timeout, create=True)
            with database.transaction(write=True):
                database.build()
            database.script("PRAGMA journal_mode = WAL")
            database.close()
            draft.rename(folder_of(self._home, board))
        except OSError:
            if self.exists(board):
                return False
            raise
        finally:
            shutil.rmtree(draft, ignore_errors=True)
        return True

    def open(self, board: str) -> Database | None:
        if not self.exists(board):
            return None
        folder = folder_of(self._home, board)
        path = _file(board, folder)
        if not path.exists():
            raise _damaged(board, path, "there is no such file", _MISSING)
        # SQLite would take an empty file for a new database, and delete the write-ahead log beside it.
        if path.stat().st_size < _SMALLEST_PAGE:
            raise _damaged(board, path, "the file is cut short")
        disk_space.release_reserve(self._home)  # even reading makes a file beside the database
        return Sqlite(board, folder, self._timeout)

    def retire(self, board: str, label: str) -> None:
        """Do nothing: the database moves with its folder."""

    def reinstate(self, board: str, label: str) -> None:
        """Do nothing: the database moves with its folder."""

    def erase_retired(self, label: str) -> None:
        """Do nothing: the database goes with its folder."""
