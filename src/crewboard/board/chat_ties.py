"""The chats that a home knows, each with its board and tenant. They are in the home's database."""

from typing import NamedTuple

from crewboard.board.connection import Tx
from crewboard.board.notices import IN_CHAT
from crewboard.domain.chat import Address

_SELECT = """SELECT platform, chat_id, thread_id, board, tenant
             FROM threads LEFT JOIN chat_tenants USING (platform, chat_id, thread_id)"""


class Tie(NamedTuple):
    platform: str
    chat_id: str
    thread_id: str
    board: str | None
    tenant: str | None


def first(tx: Tx, limit: int) -> list[Tie]:
    """Return the chats, those that are tied to something first."""
    order = "ORDER BY (board IS NULL AND tenant IS NULL), platform, chat_id, thread_id"
    return [Tie(*row) for row in tx.rows(f"{_SELECT} {order} LIMIT ?", limit)]


def of(tx: Tx, address: Address) -> Tie | None:
    return next((Tie(*row) for row in tx.rows(f"{_SELECT} WHERE {IN_CHAT}", *address)), None)
