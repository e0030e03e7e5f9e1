"""Who is acting, on which board."""

import os
import time
from _thread import get_ident
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cached_property
from pathlib import Path
from typing import Self

from crewboard.board import run_lifecycle, runs, tasks
from crewboard.board.connection import Boards, Connection, Tx
from crewboard.domain.errors import Forbidden, Invalid, NotFound, StorageError
from crewboard.domain.records import Run, Task
from crewboard.domain.text import slug
from crewboard.settings.config import Settings
from crewboard.settings.current import CurrentSettings, SettingsReader
from crewboard.settings.home import Home

DATABASE_URL = "KANBAN_DATABASE_URL"


class Session:
    """A person's session, or a run's when `KANBAN_RUN` is set for this home or `run_id` is given.

    It opens the database when first needed, and may be shared between threads.
    """

    def __init__(
        self,
        board: str | None = None,
        *,
        home: Home | str | os.PathLike[str] | None = None,
        name: str | None = None,
        run_id: int | None = None,
        private: Mapping[str, str] | None = None,
        timeout: float = 30,
    ) -> None:
        self.home = home if isinstance(home, Home) else Home(home)
        self.board = slug(board or self.home.chosen_board(), "board")
        self.run_id = run_id or self._run_from_environment()
        self._name, self._private, self._timeout = name, private, timeout
        self.is_remote = False  # someone in a chat or over HTTP, to whom this process's folder means nothing
        self._writing: dict[int, Tx] = {}  # by thread
        self.around_write: Callable[[Tx], AbstractContextManager[object]] = nullcontext  # commits with each write
        self._watch = SettingsReader(self.home, private or {}, forgiving=bool(self.run_id))

    def _run_from_environment(self) -> int | None:
        run = os.environ.get("KANBAN_RUN")
        if not run or Home().path != self.home.path:
            return None
        if not run.isdecimal():
            raise Invalid(f'KANBAN_RUN is "{run}", which is not the number of a run.')
        if self.board != (own := self.home.chosen_board()):
            raise Forbidden(f'A worker acts only on its own board, "{own}".')
        return int(run)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if connection := self.__dict__.pop("_connection", None):
            connection.close()

    @property
    def current(self) -> CurrentSettings:
        return self._watch.current()

    @property
    def settings(self) -> Settings:
        return self.current.settings

    @cached_property
    def in_fleet(self) -> bool:
        """Whether the boards are in a database that other hosts may share."""
        return DATABASE_URL in self.current.variables

    @cached_property
    def catalog(self) -> Boards:
        return Boards(self.home, self.current.variables.get(DATABASE_URL), self._timeout)

    @cached_property
    def _connection(self) -> Connection:
        """A person hears at once that the server is away. A run waits, as it may be restarting."""
        give_up = time.monotonic() + self._timeout
        while True:
            try:
                return self.catalog.open(self.board)
            except StorageError:
                if not (self.run_id and self.in_fleet) or time.monotonic() > give_up:
                    raise
            time.sleep(0.1)

    def on(self, board: str) -> Self:
        """The same actor on another board."""
        return type(self)(board, home=self.home, name=self._name, private=self._private, timeout=self._timeout)

    @property
    def is_writing(self) -> bool:
        """Whether this thread is inside one of this session's write transactions."""
        return get_ident() in self._writing

    def read(self) -> AbstractContextManager[Tx]:
        if joined := self._writing.get(get_ident()):
            return nullcontext(joined)
        return self._connection.transaction(self.settings, write=False)

    @contextmanager
    def unfenced(self) -> Iterator[Tx]:
        """A write of the board's own, such as renewing a lease."""
        if joined := self._writing.get(get_ident()):
            yield joined
            return
        with self._connection.transaction(self.settings, write=True) as tx:
            self._writing[get_ident()] = tx
            try:
                with self.around_write(tx):
                    yield tx
            finally:
                del self._writing[get_ident()]
            for run in tx.stopped:  # grows as cancellation spreads
                if not run.worker_pid:
                    run_lifecycle.finish_by_hand(tx, run.id)
            if tx.submitted:
                from crewboard.services import approvals

                approvals.note_submitted(self, tx)
        if tx.stopped:
            self.finish_stopped(tx.stopped)

    def finish_stopped(self, stopped: Sequence[Run]) -> None:
        """Called once a write that stopped these runs has committed. This session leaves them to the dispatcher."""

    @contextmanager
    def write(self) -> Iterator[Tx]:
        """A verb's transaction. It is refused if the acting run is over. Verbs called inside it become part of it."""
        with self.unfenced() as tx:
            if self.run_id:
                runs.fence(tx, self.run_id)
            yield tx

    def is_local(self, run: Run) -> bool:
        """Whether its pid is one of this host's. Another host's run is ended by that host, which sees its verdict."""
        return not self.in_fleet or run.host == self.home.host

    def rest(self) -> None:
        """Call it before a long wait, so as to hold no connection meanwhile."""
        self._connection.rest()

    def marks(self, run_id: int) -> dict[str, str]:
        """The variables that tell a run's processes from all others."""
        return {"KANBAN_HOME": str(self.home.path), "KANBAN_BOARD": self.board, "KANBAN_RUN": str(run_id)}

    def own_run(self, tx: Tx) -> Run | None:
        if not self.run_id:
            return None
        if not (run := runs.get(tx, self.run_id)):
            raise NotFound(f'There is no run {self.run_id} on the board "{self.board}". Check KANBAN_RUN.')
        return run

    def own_card(self, tx: Tx) -> Task | None:
        run = self.own_run(tx)
        return tasks.get(tx, run.task_id) if run else None

    def card(self, tx: Tx, typed: str | None) -> Task:
        """The card that the actor means and may see. A worker that names none means its own."""
        own = self.own_card(tx)
        if typed:
            return tasks.find(tx, typed, own)
        if not own:
            raise Invalid("Name a card, such as t_1a2b3c4d. `kanban list` shows them.")
        return own

    def actor(self, tx: Tx, alias: str | None = None) -> str:
        """The name to record. A person may sign as `alias`; a worker is always its profile."""
        if run := self.own_run(tx):
            return run.profile or "worker"
        return alias or self._name or os.environ.get("USER") or "user"

    @property
    def file_store(self) -> Path:
        return self.home.files(self.board)

    def cards(self, tx: Tx, typed: Sequence[str]) -> list[Task]:
        return list({task.id: task for task in (self.card(tx, one) for one in typed)}.values())

    @staticmethod
    def each(tx: Tx, cards: Sequence[Task]) -> Iterator[Task]:
        """Each card as it is when its turn comes: changing one may have moved the next."""
        return (tasks.get(tx, task.id) if turn else task for turn, task in enumerate(cards))

    def fresh(self, cards: Sequence[Task]) -> list[Task]:
        """The cards as they are now, after their runs have been ended."""
        with self.read() as tx:
            return tasks.several(tx, [task.id for task in cards])
