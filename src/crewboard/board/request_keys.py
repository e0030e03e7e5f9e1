"""The keys of the HTTP requests that have lately changed this board."""

from crewboard.board.connection import Tx

KEPT_SECONDS = 24 * 3600


def has(tx: Tx, key: str) -> bool:
    return bool(tx.rows("SELECT 1 FROM request_keys WHERE digest = ? AND acted_at > ?", key, tx.now - KEPT_SECONDS))


def add(tx: Tx, key: str) -> None:
    """Store a key, and forget those that are too old."""
    tx.rows("DELETE FROM request_keys WHERE acted_at <= ?", tx.now - KEPT_SECONDS)
    tx.rows("INSERT INTO request_keys (digest, acted_at) VALUES (?, ?)", key, tx.now)
