"""The board that a request is about."""

from collections.abc import Iterator
from typing import Annotated

from fastapi import Depends, Request

from crewboard.access.actor import Surface
from crewboard.access.session import Session


def opened(request: Request) -> Iterator[Session]:
    server: Session = request.app.state.session
    board = request.query_params.get("board") or server.board
    with server.on(board, server.actor.through(Surface.HTTP)) as session:
        yield session


Opened = Annotated[Session, Depends(opened)]
