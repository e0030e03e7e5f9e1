"""What a board, or the home's own tables, need from a database. SQL is written once, with `?` for parameters."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from threading import RLock
from typing import Any, ClassVar, Protocol

from crewboard.domain import clock
from crewboard.domain.errors import StorageError
from crewboard.settings.home import Home

Row = tuple[Any, ...]
MIGRATIONS = Path(__file__).parent / "migrations"
HOME = ".home"  # stands for the home's own database wherever a board's name can. No board's name has a dot


def migrations(name: str) -> list[Path]:
    """Return the scripts that build the database of this name, in order."""
    folder = MIGRATIONS / "home" if name == HOME else MIGRATIONS
    return sorted(path for path in folder.iterdir() if path.suffix == ".sql")


def version_table(name: str) -> str:
    """Return the table whose one row holds the schema version of the database of this name."""
    return "home" if name == HOME else "board"


def folder_of(home: Home, name: str) -> Path:
    """Return the folder that has the SQLite file of this name, if that is where it is kept."""
    return home.database if name == HOME else home.boards / name


class Damaged(StorageError):
    """A database that is broken. Unlike one that is locked or out of reach, waiting will not fix it."""


class Database(ABC):
    """One connection to one board's database, or to the home's."""

    driver_error: ClassVar[type[Exception]]
    dialect: ClassVar[str]  # a migration's line that starts "-- only DIALECT: " is for this database alone
    serial: str  # the column type of a growing integer key
    schema: str  # what stands before the dot in a table's full name

    def __init__(self, name: str, where: str) -> None:
        self.name = name
        self.where = where  # for messages
        self._lock = RLock()

    @abstractmethod
    def rows(self, sql: str, *parameters: Any) -> list[Row]: ...

    @abstractmethod
    def many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None: ...

    @abstractmethod
    def script(self, sql: str) -> None: ...

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def _begin(self, write: bool, alters: bool) -> None:
        """Start a snapshot, or become the only writer. One that `alters` may change the schema too."""

    @abstractmethod
    def _rollback(self) -> None: ...

    @abstractmethod
    def _rewrite(self) -> bool:
        """Rewrite the files. Return False if an open transaction keeps old rows in them."""

    def compact(self) -> None:
        """Leave nothing of deleted rows on the disk, and give their space back. No transaction may be open."""
        with self._lock:
            try:
                rewritten = self._rewrite()
            except self.driver_error as error:
                raise StorageError(f"{self.where} could not be compacted: {error}.") from error
        if not rewritten:
            raise StorageError(f"{self.where} could not be compacted: a long transaction, such as a backup, is open.")

    def now(self) -> float:
        """Return the time of the transaction that has just begun, by the clock that all its users share."""
        return clock.now()

    def check(self) -> str:
        """Say what was found sound, or raise."""
        return "The server answers."

    def explain(self, error: Exception) -> StorageError:
        return unusable(self.where, error)

    def announce(self, message: str) -> None:  # noqa: B027
        """Tell other hosts, when this transaction commits."""

    def rest(self) -> None:  # noqa: B027
        """Give up what a server would have to hold for an idle connection. The next transaction takes it again."""

    @contextmanager
    def transaction(self, *, write: bool, alters: bool = False) -> Iterator[None]:
        with self._lock:
            try:
                try:
                    self._begin(write, alters)
                    yield
                    self.rows("COMMIT")
                except BaseException:
                    self._rollback()
                    raise
            except self.driver_error as error:
                raise self.explain(error) from error

    def build(self) -> None:
        """Create the whole schema in an empty database, inside a transaction that the caller holds."""
        self.apply(migrations(self.name), 0)

    def migrate(self, prepare: Callable[["Database"], None]) -> None:
        """Bring the schema up to date. If it is behind, `prepare` is called first, in the same transaction."""
        scripts = migrations(self.name)
        with self.transaction(write=False):
            version = self.version()
        if version > len(scripts):
            raise StorageError(
                f"{self.where} has schema version {version}, and this Crewboard knows up to {len(scripts)}. "
                "Upgrade Crewboard to open it."
            )
        if version < len(scripts):
            with self.transaction(write=True, alters=True):
                prepare(self)
                self.apply(scripts, self.version())

    def version(self) -> int:
        return int(self.rows(f"SELECT schema_version FROM {version_table(self.name)}")[0][0])

    def apply(self, scripts: list[Path], done: int) -> None:
        """Run the scripts after the first `done`, and record the new version."""
        for script in scripts[done:]:
            sql = script.read_text(encoding="utf-8").replace("SERIAL_KEY", self.serial)
            self.script(sql.replace(f"-- only {self.dialect}: ", ""))
        self.rows(f"UPDATE {version_table(self.name)} SET schema_version = ?", len(scripts))


class Catalog(Protocol):
    """The databases of one home: its boards', and its own, which `names` leaves out."""

    def names(self) -> list[str]: ...

    def exists(self, board: str) -> bool: ...

    def create(self, board: str) -> bool:
        """Make the database whole or not at all. Return False if it was there already."""

    def open(self, board: str) -> Database | None: ...

    def retire(self, board: str, label: str) -> None:
        """Move whatever is kept outside the board's folder out of the way, under `label`."""

    def reinstate(self, board: str, label: str) -> None:
        """Undo `retire`."""

    def erase_retired(self, label: str) -> None:
        """Erase what `retire` moved under `label`."""


def unusable(where: str, cause: object, advice: str = "", kind: type[StorageError] = StorageError) -> StorageError:
    return kind(f"Cannot use {where}: {str(cause).strip()}. Nothing was erased or repaired. {advice}".strip())
