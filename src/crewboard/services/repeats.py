"""What makes a request change a board once, across restarts and hosts: its key commits together with its change."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from crewboard.access.session import Session
from crewboard.board import request_keys
from crewboard.board.connection import Tx
from crewboard.domain.errors import Conflict
from crewboard.domain.text import phrase


def refused(session: Session, key: str) -> AbstractContextManager[None]:
    """Refuse the block's writes if a request with this key has changed the board before."""
    has_acted = False

    @contextmanager
    def around_write(tx: Tx) -> Iterator[None]:
        nonlocal has_acted
        if not has_acted and request_keys.has(tx, key):
            raise Conflict(phrase("This was done the first time that it was sent, so it was not done again."))
        yield
        if not has_acted and (tx.changed or tx.stopped):
            request_keys.add(tx, key)
            has_acted = True

    return session.hooked(around_write)
