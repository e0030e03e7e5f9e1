"""The board that a request is about."""

from collections.abc import Iterator
from typing import Annotated

from fastapi import Depends, Request

from crewboard.access.session import Session


def opened(request: Request) -> Iterator[Session]:
    with request.app.state.session.on(request.query_params.get("board") or request.app.state.session.board) as session:
        session.is_remote = True
        yield session


Opened = Annotated[Session, Depends(opened)]
