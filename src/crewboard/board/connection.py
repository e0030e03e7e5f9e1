"""Finding a home's boards, and transactions on one of them."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from crewboard.domain.errors import CrewboardError, NotFound, suggestion
from crewboard.domain.records import Run, Task
from crewboard.domain.text import phrase
from crewboard.settings.config import Settings
from crewboard.settings.home import DEFAULT_BOARD, Home
from crewboard.store import wakeups
from crewboard.store.database import HOME as HOME
from crewboard.store.database import Catalog, Database, folder_of
from crewboard.store.database import Damaged as Damaged

if TYPE_CHECKING:
    from crewboard.store.postgres import Lock as Lock

REOPEN = "*"  # a wake-up that names no board: the set of boards has changed


class Tx:
    def __init__(self, database: Database, board: str, settings: Settings) -> None:
        self.rows = database.rows
        self.all_rows = database.rows  # of every tenant, even where `rows` finds only some
        self.many = database.many
        self.schema = database.schema
        self.is_partial = False  # whether it finds only some tenants' rows
        self.now = database.now()
        self.board = board
        self.settings = settings
        self.changed = False  # whether listeners should be woken
        self.may_start_work = True  # whether what it says on a task may cause a run
        self.lifted_usd = 0.0  # how much more may be spent, now that it has reset limits
        self.stopped: list[Run] = []  # runs that were told to stop, and that the caller must now end
        self.created: list[str] = []  # the ids of the tasks that it added
        self.with_events: list[str] = []  # the id of the task of each event that it recorded
        self.planned: list[str] = []  # the ids of older tasks that it was asked to have planned
        self.submitted: list[str] = []  # tasks put in review, whose work the caller must now record
        self.after_commit: list[Callable[[], None]] = []  # what is too slow to hold the board's lock for
        self.concerned: list[Task] | None = None  # tasks to look at again, while a success is being passed on

    def value(self, sql: str, *parameters: Any) -> Any:
        rows = self.rows(sql, *parameters)
        return rows[0][0] if rows else None

    def column(self, sql: str, *parameters: Any) -> list[Any]:
        return [row[0] for row in self.rows(sql, *parameters)]


@contextmanager
def undone_if_refused(tx: Tx) -> Iterator[None]:
    """Undo what is added inside if it is refused. The transaction goes on either way."""
    tx.rows("SAVEPOINT tentative")
    created_before = len(tx.created)
    events_before = len(tx.with_events)
    try:
        yield
    except CrewboardError:
        tx.rows("ROLLBACK TO SAVEPOINT tentative")
        tx.rows("RELEASE SAVEPOINT tentative")
        del tx.created[created_before:]
        del tx.with_events[events_before:]
        raise
    tx.rows("RELEASE SAVEPOINT tentative")


class Connection:
    def __init__(self, home: Home, board: str, database: Database, shared: bool) -> None:
        self._home = home
        self._board = board
        self._database = database
        self._shared = shared

    @contextmanager
    def transaction(self, settings: Settings, *, write: bool) -> Iterator[Tx]:
        with self._database.transaction(write=write):
            tx = Tx(self._database, self._board, settings)
            yield tx
            if tx.changed and self._shared:
                self._database.announce(f"{self._home.host} {self._board}")
        if tx.changed:
            wakeups.ring(self._home.live, self._board)

    def check(self) -> str:
        with self._database.transaction(write=False):
            return self._database.check()

    def compact(self) -> None:
        self._database.compact()

    def rest(self) -> None:
        self._database.rest()

    def close(self) -> None:
        self._database.close()


class Boards:
    """`timeout` is how many seconds a write waits for the board's lock."""

    def __init__(self, home: Home, database_url: str | None, timeout: float) -> None:
        home.make()
        self._home = home
        self._only: Sequence[str] = ()
        self._catalog: Catalog
        if database_url:
            from crewboard.domain.extras import extra

            with extra("postgres"):
                from crewboard.store.postgres import PostgresCatalog

            self._server: PostgresCatalog | None = PostgresCatalog(database_url, timeout)
            self._catalog = self._server
        else:
            from crewboard.store.sqlite import SqliteCatalog

            self._catalog = SqliteCatalog(home, timeout)
            self._server = None

    def only(self, boards: Sequence[str]) -> "Boards":
        """Return the catalog that lists only these boards, if any are given."""
        if not boards:
            return self
        from copy import copy

        fewer = copy(self)
        fewer._only = boards
        return fewer

    def names(self) -> list[str]:
        found = {DEFAULT_BOARD, *self._catalog.names()}
        return sorted(found.intersection(self._only or found))

    def exists(self, board: str) -> bool:
        return self._catalog.exists(board)

    def create(self, board: str) -> bool:
        return not self._catalog.exists(board) and self._catalog.create(board)

    def open(self, board: str) -> Connection:
        return Connection(self._home, board, self._open(board), bool(self._server))

    def open_home(self) -> Connection:
        """Open the home's own database, once a default board of release 0.1 has handed over its chat rows."""
        with suppress(Damaged):
            if self.exists(DEFAULT_BOARD):
                self._open(DEFAULT_BOARD).close()
        return self.open(HOME)

    def _open(self, board: str) -> Database:
        while not (database := self._catalog.open(board)):
            if board not in (DEFAULT_BOARD, HOME):
                raise NotFound(
                    phrase(
                        'There is no board "{board}".{hint} To make it: kanban boards create {board}',
                        board=board,
                        hint=suggestion(board, self.names()),
                    )
                )
            self._catalog.create(board)
        try:
            database.migrate(self._hand_over_chat_rows)
        except BaseException:
            database.close()
            raise
        return database

    def _hand_over_chat_rows(self, board: Database) -> None:
        from crewboard.store import old_chat_rows  # `kanban create` needs none of this

        if board.name == DEFAULT_BOARD and old_chat_rows.are_on(board):
            with closing(self._open(HOME)) as home, home.transaction(write=True):
                old_chat_rows.copy_from_board(board, home, postgres=bool(self._server))

    def folder(self, board: str) -> Path:
        return folder_of(self._home, board)

    def retire(self, board: str, label: str) -> None:
        self._catalog.retire(board, label)
        self._home.removed.mkdir(exist_ok=True)
        if self.folder(board).exists():
            self.folder(board).rename(self._home.removed / label)
        self._have_all_reopen()

    def reinstate(self, board: str, label: str) -> None:
        """Undo `retire`. The folder comes first, so that nobody finds the board without its files."""
        aside = self._home.removed / label
        aside.rename(self.folder(board))
        try:
            self._catalog.reinstate(board, label)
        except BaseException:
            self.folder(board).rename(aside)
            raise
        self._have_all_reopen()

    def _have_all_reopen(self) -> None:
        self.ring(REOPEN)
        if self._server:
            self._server.announce(f"{self._home.host} {REOPEN}")

    def erase_retired(self, label: str) -> None:
        """Erase what a retired board has outside its folder."""
        self._catalog.erase_retired(label)

    def listen(self) -> wakeups.Listener:
        listener = wakeups.Listener(self._home.live)
        own = self._home.host if self._server else ""

        def hear(message: str) -> None:
            host, _, board = message.rpartition(" ")
            if host != own:  # this host's own commits ring it directly
                listener.ring(board)

        if self._server:
            listener.on_close = self._server.relay(hear).close
        return listener

    def lock(self, name: str) -> "Lock | None":
        """Return a lock that one host of a fleet holds at a time, or None where there is only this host."""
        return self._server.lock(name) if self._server else None

    def ring(self, board: str) -> None:
        wakeups.ring(self._home.live, board)


def in_sqlite(home: Home) -> list[str]:
    """Return the boards that have a SQLite file in the home, whichever database is selected now."""
    return sorted(file.parent.name for file in home.boards.glob("[!.]*/kanban.db"))


def preload(*, postgres: bool) -> None:
    """Import a driver ahead of need, without opening anything."""
    import_module(f"crewboard.store.{'postgres' if postgres else 'sqlite'}")
