"""The chat messages and ties that release 0.1 kept on the default board, on their way to the home's database.

The board's second migration drops those tables. The rows are copied first, while the migration holds the board's
lock. A copy never replaces a row, so one that is repeated after a crash changes nothing.
"""

from collections.abc import Iterable, Sequence
from operator import itemgetter
from pathlib import Path
from typing import Any

from crewboard.store import dumps
from crewboard.store.database import Database

_CHAT = ["platform", "chat_id", "thread_id"]
_COLUMNS = {
    "inbox": [*_CHAT, "key", "user_id", "user_name", "reply_to", "created_at", "handled_at", "text"],
    "threads": [*_CHAT, "board", "workspace", "turn"],
}


def are_on(board: Database) -> bool:
    """Return whether the board is still as 0.1 left it, and has any such row."""
    return board.version() == 1 and any(board.rows(f"SELECT 1 FROM {table} LIMIT 1") for table in _COLUMNS)


def copy_from_board(board: Database, home: Database, *, postgres: bool) -> None:
    """Copy every row, in the order of arrival. The caller holds a transaction on each database."""
    messages = dumps.table_rows(board.rows, "inbox", ["id", *_COLUMNS["inbox"]], postgres=postgres)
    _insert(home.rows, "inbox", (row[1:] for row in messages))
    _insert(home.rows, "threads", dumps.table_rows(board.rows, "threads", _COLUMNS["threads"], postgres=postgres))


def copy_from_dump(folder: Path, home: dumps.Query, now: float, *, with_ties: bool) -> None:
    """Copy the rows of a default board's dump. The original may have acted on a waiting message, so none waits here."""
    messages = ({**row, "handled_at": row["handled_at"] or now} for row in dumps.saved_rows(folder, "inbox"))
    _insert(home, "inbox", map(itemgetter(*_COLUMNS["inbox"]), messages))
    if with_ties:
        _insert(home, "threads", map(itemgetter(*_COLUMNS["threads"]), dumps.saved_rows(folder, "threads")))


def _insert(home: dumps.Query, table: str, rows: Iterable[Sequence[Any]]) -> None:
    columns = _COLUMNS[table]
    marks = ", ".join("?" * len(columns))
    for row in rows:
        home(f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({marks}) ON CONFLICT DO NOTHING", *row)
