"""`--failure-limit`: the setting `max_failures`, for the runs that one command starts."""

import os

from crewboard.access.session import Session
from crewboard.domain.errors import Conflict
from crewboard.processes.locks import GATEWAY, HomeLock, dispatcher_of
from crewboard.services import input_limits
from crewboard.settings import secrets

_VARIABLE = "KANBAN_MAX_FAILURES"


def override_max_failures(session: Session, limit: int | None) -> None:
    """Override the setting for this process and its workers. Refuse where that would have no effect."""
    input_limits.number("--failure-limit", limit, least=1)
    if limit is None or limit == session.settings.max_failures:
        return
    if HomeLock(session.home, GATEWAY).holder() or dispatcher_of(session.home, session.board):
        raise Conflict(
            "Another process is starting this board's cards, so --failure-limit cannot reach them. "
            f"To set it for all: kanban config set max_failures {limit}"
        )
    if _VARIABLE in secrets.stored(session.home):
        raise Conflict(f"{_VARIABLE} in {session.home.env} outranks --failure-limit. Remove one of them.")
    os.environ[_VARIABLE] = str(limit)
