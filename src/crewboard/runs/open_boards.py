"""The open boards of a long-lived process. One that fails is reported once, and stops no other."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from crewboard.access.actor import Actor
from crewboard.access.session import Session
from crewboard.board.connection import HOME, REOPEN
from crewboard.domain.errors import CrewboardError
from crewboard.runs.sessions import BoardSession
from crewboard.settings.home import DEFAULT_BOARD, Home

logger = logging.getLogger(__name__)
_TIMEOUT = 1  # a locked board must not hold up the others


class Sessions:
    """A session on each of the home's boards, for the process called `name`."""

    def __init__(self, home: Home, name: str) -> None:
        self.first = BoardSession(DEFAULT_BOARD, home=home, actor=Actor.board(name), timeout=_TIMEOUT)
        self.open: dict[str, Session] = {}
        self._last_errors: dict[str, str] = {}

    def refresh(self, *, reopen: bool = False) -> None:
        """Open the boards that are new, and close those that are gone."""
        with self.guard("the home"):
            names = self.first.catalog.names()
            for board in [board for board in self.open if reopen or board not in names]:
                self.open.pop(board).close()
            self.open.update({board: self.first.on(board) for board in names if board not in self.open})

    def are_out_of_date(self, heard: set[str]) -> bool:
        """Return whether these wake-ups show that the set of boards has changed."""
        return bool(heard - {HOME, *self.open})

    def follow(self, heard: set[str]) -> None:
        """Refresh, and open every board again if one of these wake-ups asks for it."""
        self.refresh(reopen=REOPEN in heard)

    def to_back(self, board: str) -> None:
        """Put a board last, so that boards take turns at free slots."""
        self.open[board] = self.open.pop(board)

    @contextmanager
    def guard(self, what: str) -> Iterator[None]:
        """Swallow the block's error, and log it unless it is the same as last time."""
        try:
            yield
        except Exception as error:  # the edge of a background loop
            if self._last_errors.get(what) != str(error) and not self._was_removed(what):
                logger.error("%s: %s", what, error, exc_info=not isinstance(error, CrewboardError | OSError))
            self._last_errors[what] = str(error)

    def _was_removed(self, board: str) -> bool:
        with suppress(CrewboardError, OSError):
            return board in self.open and board not in self.first.catalog.names()
        return False

    def close(self) -> None:
        for session in self.open.values():
            session.close()
