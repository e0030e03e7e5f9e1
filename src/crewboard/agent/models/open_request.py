"""Keeping the board's estimate of a request up to date while its reply arrives, in case the run ends first."""

import asyncio
from collections.abc import Callable

from crewboard.access.session import Session
from crewboard.agent.models.client import ModelClient
from crewboard.domain.errors import RunOver, StorageError
from crewboard.domain.spend import Spend
from crewboard.runs import reporting

_LOOK_SECONDS = 1.0
_WORTH_A_WRITE = 500  # output tokens since the last note


class OpenRequest:
    """The board's note of one request. `price` takes the tokens in and out."""

    _next_look: asyncio.TimerHandle

    def __init__(
        self, session: Session, connection: ModelClient, asked: int, price: Callable[[int, int], Spend]
    ) -> None:
        self._session = session
        self._connection = connection
        self._asked = asked
        self._price = price
        self._noted_output = 0

    def begin(self) -> None:
        """Note the request before it is sent, and start watching its reply."""
        self._note(self._asked, 0)
        self._look_later()

    def stop_watching(self) -> None:
        self._next_look.cancel()

    def so_far(self) -> Spend:
        """Return what the request has used, by what has arrived."""
        return self._price(*self._connection.receipt.tokens(self._asked))

    def _look_later(self) -> None:
        self._next_look = asyncio.get_running_loop().call_later(_LOOK_SECONDS, self._look)

    def _look(self) -> None:
        """Note the reply's size if it has grown enough. A note that fails must not spoil a reply that is paid for."""
        self._look_later()
        sent, received = self._connection.receipt.tokens(self._asked)
        if received - self._noted_output < _WORTH_A_WRITE:
            return
        try:
            self._note(sent, received)
            self._session.rest()
        except StorageError:
            return  # the next look tries again
        except RunOver:
            self.stop_watching()

    def _note(self, sent: int, received: int) -> None:
        reporting.begin_request(self._session, str(self._connection.choice), self._price(sent, received))
        self._noted_output = received
