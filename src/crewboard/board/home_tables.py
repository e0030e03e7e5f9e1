"""The home's own tables as a whole: what a purge does to each, and loading them from an archive."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from crewboard.board import backups
from crewboard.board.connection import HOME, Tx
from crewboard.settings.config import Settings
from crewboard.store import dumps, old_chat_rows

# A test requires each of the home's tables in one of these.
PURGED_TABLES = frozenset({"inbox"})
FREE_OF_CARD_TEXT = frozenset(
    {"home", "albums", "threads", "chat_languages", "chat_positions", "chat_tenants", "audit", "people", "credentials"}
)


def is_in_use(tx: Tx) -> bool:
    return any(tx.rows(f"SELECT 1 FROM {table} LIMIT 1") for table in ("inbox", "threads", "people"))


@contextmanager
def loading(rows: Path | None, folder: Path, url: str | None, settings: Settings) -> Iterator[Tx]:
    """Yield the home's tables, loaded from `rows` or empty. Nobody else can see them until the block ends."""
    draft = dumps.into_postgres(rows, url, HOME, 0) if url else dumps.into_sqlite(rows, folder, HOME, 0)
    with draft as database:
        yield Tx(database, HOME, settings)


def add_old_chat_rows(tx: Tx, board_rows: Path, *, with_ties: bool) -> None:
    """Add the chat messages and ties in a default board that release 0.1 dumped. A later dump has none."""
    old_chat_rows.copy_from_dump(board_rows, tx.rows, tx.now, with_ties=with_ties)


def has_old_chat_rows(board_rows: Path) -> bool:
    return any(next(dumps.saved_rows(board_rows, table), None) for table in ("inbox", "threads"))


def settle(tx: Tx, old_threads: Path, new_threads: Path) -> None:
    """Fit restored rows to their new home: no message or file waits, and chats share the folders that are here."""
    tx.rows("UPDATE inbox SET handled_at = ? WHERE handled_at IS NULL", tx.now)
    tx.rows("UPDATE inbox SET files = '[]' WHERE files <> '[]'")
    backups.move_paths(tx, "threads", "workspace", old_threads, new_threads)
