"""An actor's connection to one board, and its transactions."""

import os
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from functools import cached_property
from pathlib import Path
from typing import Self

from crewboard.access.actor import Actor, Surface
from crewboard.board import runs, tasks
from crewboard.board.connection import Boards, Connection, Tx
from crewboard.domain.errors import Forbidden, Invalid, NotFound, StorageError
from crewboard.domain.records import Run, Task
from crewboard.domain.text import phrase, slug
from crewboard.settings.config import Settings
from crewboard.settings.current import CurrentSettings, SettingsReader
from crewboard.settings.home import Home

DATABASE_URL = "KANBAN_DATABASE_URL"
WriteHook = Callable[[Tx], AbstractContextManager[None]]  # surrounds a write, and commits with it


class _ThreadState(threading.local):
    """What one thread is doing with a session."""

    def __init__(self) -> None:
        self.write: Tx | None = None
        self.home_write: Tx | None = None
        self.hooks: list[WriteHook] = []
        self.is_unrestricted = False


class Session(ABC):
    """An actor on a board. It opens the database when first needed, and may be shared between threads.

    Following up a write needs the layers above this one, so the class to open is `runs.sessions.BoardSession`.
    In a process that has `KANBAN_RUN` set for this home, the actor is that run, whoever was named.
    """

    def __init__(
        self,
        board: str | None = None,
        *,
        actor: Actor,
        home: Home | str | os.PathLike[str] | None = None,
        private: Mapping[str, str] | None = None,
        timeout: float = 30,
    ) -> None:
        self.home = home if isinstance(home, Home) else Home(home)
        self.board = slug(board or self.home.chosen_board(), "board")
        run_id = actor.run_id or self._run_from_environment()
        self._actor = Actor.run(run_id, actor.surface) if run_id else actor
        if actor.boards and self.board not in actor.boards:
            raise NotFound(phrase('There is no board "{board}".', board=self.board))
        self._private = private if isinstance(private, dict) else dict(private or {})
        self._timeout = timeout
        self._thread = _ThreadState()
        self._settings_reader = SettingsReader(self.home, self._private, keep_last_valid=self.actor.is_run)

    @abstractmethod
    def before_commit(self, tx: Tx) -> None:
        """Do what must commit together with a write."""

    @abstractmethod
    def charge_lift(self, usd: float) -> None:
        """Count what a write adds to limits against the person's daily amount, or refuse the write."""

    @abstractmethod
    def finish_stopped(self, stopped: Sequence[Run]) -> None:
        """Finish the runs that a committed write has stopped."""

    def _run_from_environment(self) -> int | None:
        run = os.environ.get("KANBAN_RUN")
        if not run or Home().path != self.home.path:
            return None
        if not run.isdecimal():
            raise Invalid(f'KANBAN_RUN is "{run}", which is not the number of a run.')
        _require_own_board(self.board, self.home.chosen_board())
        return int(run)

    def on(self, board: str, actor: Actor | None = None) -> Self:
        """Open a new session in this home, for the same actor unless another is given."""
        if self.actor.is_run:
            _require_own_board(slug(board, "board"), self.board)
        other = object.__new__(type(self))  # a subclass's constructor may take no actor
        Session.__init__(
            other, board, actor=actor or self.actor, home=self.home, private=self._private, timeout=self._timeout
        )
        return other

    def through(self, surface: Surface) -> Self:
        """Return this session with its actor on another surface. The two share a connection: close only this one."""
        other = object.__new__(type(self))
        vars(other).update(vars(self), _connection=self._connection, _actor=self._actor.through(surface))
        return other

    def keep_secret(self, value: str) -> None:
        """Mask one more value from now on, also in the sessions that `on` has opened."""
        self._private[f"later secret {len(self._private)}"] = value

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        for name in ("_connection", "_home_connection"):
            if connection := self.__dict__.pop(name, None):
                connection.close()

    @property
    def actor(self) -> Actor:
        if self._thread.is_unrestricted:
            return self._actor._replace(access=None, boards=(), tenants=())
        return self._actor

    @contextmanager
    def unrestricted(self) -> Iterator[None]:
        """Set a person's access, boards and tenants aside for the board's own work. Show them nothing that it reads."""
        before = self._thread.is_unrestricted
        self._thread.is_unrestricted = True
        try:
            yield
        finally:
            self._thread.is_unrestricted = before

    @property
    def run_id(self) -> int | None:
        return self._actor.run_id

    @property
    def current(self) -> CurrentSettings:
        return self._settings_reader.current()

    @property
    def settings(self) -> Settings:
        return self.current.settings

    @cached_property
    def in_fleet(self) -> bool:
        """Whether the boards are in a database that other hosts may share."""
        return DATABASE_URL in self.current.variables

    @property
    def catalog(self) -> Boards:
        """The boards that the actor may see."""
        return self._catalog.only(self.actor.boards)

    @cached_property
    def _catalog(self) -> Boards:
        return Boards(self.home, self.current.variables.get(DATABASE_URL), self._timeout)

    @cached_property
    def _connection(self) -> Connection:
        """Open the board. A run waits for a server that may be restarting; anyone else is told at once."""
        give_up = time.monotonic() + self._timeout
        while True:
            try:
                return self.catalog.open(self.board)
            except StorageError:
                if not (self.actor.is_run and self.in_fleet) or time.monotonic() > give_up:
                    raise
            time.sleep(0.1)

    @property
    def is_writing(self) -> bool:
        """Whether this thread is inside one of this session's write transactions."""
        return self._thread.write is not None

    def read(self) -> AbstractContextManager[Tx]:
        """Read the board. Outside a write, an actor who is held to tenants finds only their rows."""
        if self._thread.write:
            return nullcontext(self._thread.write)
        if self.actor.tenants:
            return self._read_own_tenants()
        return self._connection.transaction(self.settings, write=False)

    @contextmanager
    def _read_own_tenants(self) -> Iterator[Tx]:
        with self._connection.transaction(self.settings, write=False) as tx:
            yield self.view(tx)

    def view(self, tx: Tx) -> Tx:
        """Return as much of a transaction as the actor may be told of. It is only for reading."""
        if not self.actor.tenants:
            return tx
        from crewboard.board import tenant_view

        return tenant_view.of(tx, self.actor.tenants)

    @contextmanager
    def hooked(self, hook: WriteHook) -> Iterator[None]:
        """Put `hook` around each write transaction that this thread starts in the block."""
        self._thread.hooks.append(hook)
        try:
            yield
        finally:
            self._thread.hooks.pop()

    @contextmanager
    def unfenced(self) -> Iterator[Tx]:
        """Write even if the acting run is over, as the board's own bookkeeping must."""
        if self._thread.write:
            yield self._thread.write
            return
        with self._connection.transaction(self.settings, write=True) as tx:
            tx.may_start_work = self.actor.has("member")
            self._thread.write = tx
            try:
                with ExitStack() as hooks:
                    for hook in self._thread.hooks:
                        hooks.enter_context(hook(tx))
                    yield tx
            finally:
                self._thread.write = None
            self.before_commit(tx)
            if tx.lifted_usd and not self.actor.has("admin"):
                self.charge_lift(tx.lifted_usd)
        if tx.after_commit or tx.stopped:
            self._follow_up(tx)

    def _follow_up(self, tx: Tx) -> None:
        """Do what a committed write has left to do."""
        with self.unrestricted():
            for follow_up in tx.after_commit:
                follow_up()
            if tx.stopped:
                self.finish_stopped(tx.stopped)

    def write(self) -> AbstractContextManager[Tx]:
        """Open a verb's transaction, unless the acting run is over. Verbs called inside it become part of it."""
        return self._fenced(self.run_id) if self.run_id else self.unfenced()

    @contextmanager
    def _fenced(self, run_id: int) -> Iterator[Tx]:
        with self.unfenced() as tx:
            runs.fence(tx, run_id)
            yield tx

    @cached_property
    def _home_connection(self) -> Connection:
        return self.catalog.open_home()

    def home_read(self) -> AbstractContextManager[Tx]:
        """Read the home's own tables."""
        if self._thread.home_write:
            return nullcontext(self._thread.home_write)
        return self._home_connection.transaction(self.settings, write=False)

    @contextmanager
    def home_write(self) -> Iterator[Tx]:
        """Write the home's own tables. This commits apart from any board's write. Use no board inside it."""
        if self._thread.home_write:
            yield self._thread.home_write
            return
        with self._home_connection.transaction(self.settings, write=True) as tx:
            self._thread.home_write = tx
            try:
                yield tx
            finally:
                self._thread.home_write = None

    def is_local(self, run: Run) -> bool:
        """Return whether the run's pid is one of this host's. Another host ends its own runs."""
        return not self.in_fleet or run.host == self.home.host

    def rest(self) -> None:
        """Let go of the connection before a long wait."""
        self._connection.rest()
        self.rest_home()

    def rest_home(self) -> None:
        """Let go of the connection to the home's own tables."""
        if "_home_connection" in self.__dict__:
            self._home_connection.rest()

    def marks(self, run_id: int) -> dict[str, str]:
        """Return the variables that tell a run's processes from all others."""
        return {"KANBAN_HOME": str(self.home.path), "KANBAN_BOARD": self.board, "KANBAN_RUN": str(run_id)}

    def own_run(self, tx: Tx) -> Run | None:
        if not self.run_id:
            return None
        run = runs.get(tx, self.run_id)
        if not run:
            raise NotFound(f'There is no run {self.run_id} on the board "{self.board}". Check KANBAN_RUN.')
        return run

    def own_card(self, tx: Tx) -> Task | None:
        run = self.own_run(tx)
        return tasks.get(tx, run.task_id) if run else None

    def require_own_card(self, task: Task, action: str) -> None:
        """Refuse a run that acts on a task other than its own."""
        if self.actor.is_run and task.current_run_id != self.run_id:
            raise Forbidden(f"A worker may {action} only its own card, and {task.id} is not it.")

    def card(self, tx: Tx, typed: str | None) -> Task:
        """Return the task that the actor means and may see. A run that names none means its own."""
        own = self.own_card(tx)
        if typed:
            return tasks.find(tx, typed, [own.tenant or ""] if own else self.actor.tenants)
        if not own:
            raise Invalid(phrase("Name a card, such as t_1a2b3c4d. `kanban list` shows them."))
        return own

    def actor_name(self, tx: Tx, alias: str | None = None) -> str:
        """Return the name to sign with. The owner may sign as `alias`; a run is always its profile."""
        if run := self.own_run(tx):
            return run.profile or "worker"
        if alias:
            self.actor.require_own_name(alias)
        return alias or self.actor.name

    @property
    def file_store(self) -> Path:
        return self.home.files(self.board)

    def cards(self, tx: Tx, typed: Sequence[str]) -> list[Task]:
        """Return the named tasks, each once."""
        found = [self.card(tx, one) for one in typed]
        return list({task.id: task for task in found}.values())

    @staticmethod
    def each(tx: Tx, cards: Sequence[Task]) -> Iterator[Task]:
        """Yield each task as it is when its turn comes: changing one may have moved the next."""
        return (tasks.get(tx, task.id) if turn else task for turn, task in enumerate(cards))

    def fresh(self, cards: Sequence[Task]) -> list[Task]:
        """Return the tasks as they are now, after their runs have been ended."""
        with self.read() as tx:
            return tasks.several(tx, [task.id for task in cards])


def _require_own_board(board: str, own: str) -> None:
    if board != own:
        raise Forbidden(f'A worker acts only on its own board, "{own}".')
