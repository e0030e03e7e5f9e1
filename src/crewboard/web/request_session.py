"""The session of a request: who is acting, and on which board."""

from collections.abc import Iterator
from typing import Annotated

from fastapi import Depends, Request
from starlette.requests import HTTPConnection

from crewboard.access.actor import Surface
from crewboard.access.session import Session


def open_session(connection: HTTPConnection) -> Session:
    """Return a new session on the board that the query names, or else on the dashboard's own."""
    server: Session = connection.app.state.session
    board = connection.query_params.get("board") or server.board
    return server.on(board, server.actor.through(Surface.HTTP))


def _for_request(request: Request) -> Iterator[Session]:
    with open_session(request) as session:
        yield session


RequestSession = Annotated[Session, Depends(_for_request)]
