"""Checks of the boards' databases, and of the home's own."""

from collections.abc import Mapping
from contextlib import closing

from crewboard.access.session import DATABASE_URL, Session
from crewboard.board import backups
from crewboard.board.connection import Boards, in_sqlite
from crewboard.domain.errors import CrewboardError
from crewboard.services.doctor.findings import Finding, Findings, guarded
from crewboard.settings.home import DEFAULT_BOARD, Home

_TIMEOUT = 5


def check_integrity(home: Home, variables: Mapping[str, str], intact: list[str]) -> Findings:
    """Check every database, and add the names of the boards that pass to `intact`."""
    boards = Boards(home, variables.get(DATABASE_URL), timeout=_TIMEOUT)

    def check(board: str) -> Findings:
        with closing(boards.open(board)) as connection:
            verdict = connection.check()
        intact.append(board)
        yield Finding("ok", f"database {board}", verdict)

    def check_home() -> Findings:
        with closing(boards.open_home()) as connection:
            yield Finding("ok", "home database", connection.check())

    for board in boards.names():
        yield from guarded(f"database {board}", check(board))
    yield from guarded("home database", check_home())


def check_hidden_boards(session: Session) -> Findings:
    """Name the SQLite boards that a home has while it uses PostgreSQL."""
    if not session.in_fleet:
        return
    for board in in_sqlite(session.home):
        if board == DEFAULT_BOARD and _is_unused(session, board):
            continue
        message = f'The SQLite board "{board}" of this home is hidden while {DATABASE_URL} is set.'
        fix = "To move it in: unset that, run `kanban backup FILE`, set it again, and `kanban restore FILE --replace`."
        yield Finding("note", f"database {board}", message, fix)


def _is_unused(session: Session, board: str) -> bool:
    try:
        with (
            closing(Boards(session.home, None, timeout=_TIMEOUT).open(board)) as connection,
            connection.transaction(session.settings, write=False) as tx,
        ):
            return backups.is_unused(tx, postgres=False)
    except CrewboardError:
        return False
