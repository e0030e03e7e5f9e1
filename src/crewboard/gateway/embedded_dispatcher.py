"""A dispatcher for commands that need one while no gateway runs."""

import signal
import sys
import threading
from contextlib import ExitStack, closing
from functools import partial
from typing import Self

from crewboard.access.session import Session
from crewboard.dispatch import landers
from crewboard.dispatch.dispatcher import Dispatcher, stop_workers
from crewboard.domain.errors import CrewboardError
from crewboard.gateway.signals import on_termination
from crewboard.processes.locks import DISPATCHER, GATEWAY, HomeLock, dispatcher_of, is_wanted, wanting

_RETRY_SECONDS = 30


class EmbeddedDispatcher:
    """Sees that the session's board is dispatched while this is open: by the gateway, another command, or this one.

    It gives way to a gateway that starts meanwhile. On leaving, it stops the workers that nobody else would watch.
    After a drain it starts nothing, unless it is for one board and was asked for since.
    """

    def __init__(self, session: Session, *, every_board: bool = False, starts: int | None = None) -> None:
        self._session = session
        self._every_board = every_board
        self._starts = starts
        self._wanted = ExitStack()
        # A command for one board overrides a drain that was there before it.
        self._ignored_drain = None if every_board or self.gateway_runs else self._drained_at()
        self._leaving = threading.Event()
        self._thread = threading.Thread(target=self._dispatch, name="dispatcher", daemon=True)

    @property
    def gateway_runs(self) -> bool:
        return HomeLock(self._session.home, GATEWAY).holder() is not None

    @property
    def drained(self) -> bool:
        return self._drained_at() not in (None, self._ignored_drain)

    def _drained_at(self) -> int | None:
        try:
            return self._session.home.drained.stat().st_mtime_ns
        except FileNotFoundError:
            return None

    def __enter__(self) -> Self:
        on_termination(signal.default_int_handler)  # as Ctrl-C: leave no worker unwatched
        catalog = self._session.catalog  # this makes the home
        self._wanted.enter_context(wanting(self._session.home, self._session.board))
        landers.look_again(self._session)
        catalog.ring(self._session.board)
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._leaving.set()
        self._session.catalog.ring(self._session.board)
        self._thread.join()
        self._wanted.close()
        home = self._session.home
        for board in self._session.catalog.names() if self._every_board else [self._session.board]:
            if not (self.gateway_runs or is_wanted(home, board) or dispatcher_of(home, board)):
                with self._session.on(board) as other:
                    stop_workers(other)

    def _dispatch(self) -> None:
        home = self._session.home
        lock = HomeLock(home, DISPATCHER)
        drain_reported = False
        while not self._leaving.is_set():
            if not self.gateway_runs and not self.drained and lock.take():
                try:
                    dispatcher = Dispatcher(home, lock, every_board=self._every_board, starts=self._starts)
                    with closing(dispatcher):
                        dispatcher.run(partial(self._should_stop, dispatcher))
                except CrewboardError as error:  # such as a fleet that this host cannot join
                    print(f"No cards start on this host for now. {error}", file=sys.stderr, flush=True)
                    self._leaving.wait(_RETRY_SECONDS)
                finally:
                    lock.leave()
            if not drain_reported and self.drained and not self.gateway_runs:
                drain_reported = True
                print("This host is drained, so no cards start here until `kanban gateway start`.", file=sys.stderr)
            self._leaving.wait(0.25)

    def _should_stop(self, dispatcher: Dispatcher) -> bool:
        self._starts = dispatcher.starts_left
        return self._leaving.is_set() or self.gateway_runs
