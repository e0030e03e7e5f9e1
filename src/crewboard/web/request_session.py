"""The session of a request: who is acting, and on which board."""

from collections.abc import Iterator
from typing import Annotated

from fastapi import Depends, Request
from starlette.requests import HTTPConnection

from crewboard.access.actor import Actor
from crewboard.access.session import Session
from crewboard.domain.errors import NotFound, StorageError
from crewboard.domain.text import phrase


def open_session(connection: HTTPConnection) -> Session:
    """Return a new session for whoever the guard let in, on the board that the query names.

    Otherwise it is on the dashboard's own board, or on their first if they may not see that one.
    """
    server: Session = connection.app.state.session
    actor: Actor = connection.state.actor
    return server.on(connection.query_params.get("board") or actor.usual_board(server.board), actor)


def _for_request(request: Request) -> Iterator[Session]:
    with open_session(request) as session:
        try:
            yield session
        except StorageError:
            if session.board in session.catalog.names():
                raise
            raise NotFound(phrase('There is no board "{board}".', board=session.board)) from None  # it has just gone


RequestSession = Annotated[Session, Depends(_for_request)]
