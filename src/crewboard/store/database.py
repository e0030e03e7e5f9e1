"""What the board needs from a database. SQL is written once, with `?` for parameters."""

from _thread import RLock  # `threading` would add a millisecond to every command
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, ClassVar, Protocol

from crewboard.domain import clock
from crewboard.domain.errors import StorageError

Row = tuple[Any, ...]
MIGRATIONS = Path(__file__).parent / "migrations"


def migrations() -> list[Path]:
    return sorted(path for path in MIGRATIONS.iterdir() if path.suffix == ".sql")


class Damaged(StorageError):
    """Waiting will not mend it, as it may a board that is locked or out of reach."""


class Database(ABC):
    """One connection to one board."""

    driver_error: ClassVar[type[Exception]]
    serial: str  # the column type of a growing integer key

    def __init__(self, where: str) -> None:
        self.where = where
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
    def _begin(self, write: bool) -> None:
        """Start a snapshot, or become the board's only writer."""

    @abstractmethod
    def _rollback(self) -> None: ...

    @abstractmethod
    def _rewrite(self) -> bool:
        """Write the board's files anew. Return False if an open transaction keeps old rows in them."""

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
        """The time of the transaction that has just begun, by the clock that all its users share."""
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
    def transaction(self, *, write: bool) -> Iterator[None]:
        with self._lock:
            try:
                try:
                    self._begin(write)
                    yield
                    self.rows("COMMIT")
                except BaseException:
                    self._rollback()
                    raise
            except self.driver_error as error:
                raise self.explain(error) from error

    def migrate(self, *, empty: bool = False) -> None:
        """Bring the schema up to date. With `empty`, build it inside a transaction that the caller holds."""
        scripts = migrations()
        if empty:
            self.apply(scripts, 0)
            return
        with self.transaction(write=False):
            version = self._version()
        if version > len(scripts):
            raise StorageError(
                f"{self.where} has schema version {version}, and this Crewboard knows up to {len(scripts)}. "
                "Upgrade Crewboard to open it."
            )
        if version < len(scripts):
            with self.transaction(write=True):
                self.apply(scripts, self._version())

    def _version(self) -> int:
        return int(self.rows("SELECT schema_version FROM board")[0][0])

    def apply(self, scripts: list[Path], done: int) -> None:
        for script in scripts[done:]:
            self.script(script.read_text(encoding="utf-8").replace("SERIAL_KEY", self.serial))
        self.rows("UPDATE board SET schema_version = ?", len(scripts))


class Catalog(Protocol):
    """The boards of one home."""

    def names(self) -> list[str]: ...

    def exists(self, board: str) -> bool: ...

    def create(self, board: str) -> bool:
        """Make the board whole or not at all. False if it was there already."""

    def open(self, board: str) -> Database | None: ...

    def retire(self, board: str, label: str) -> None:
        """Move whatever is kept outside the board's folder out of the way, under `label`."""


def unusable(where: str, cause: object, advice: str = "", kind: type[StorageError] = StorageError) -> StorageError:
    return kind(f"Cannot use {where}: {str(cause).strip()}. Nothing was erased or repaired. {advice}".strip())
