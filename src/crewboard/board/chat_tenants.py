"""The tenant that each chat is tied to. It is in the home's database."""

from crewboard.board.connection import Tx
from crewboard.board.notices import IN_CHAT
from crewboard.domain.chat import Address


def of(tx: Tx, address: Address) -> str | None:
    """Return the chat's tenant. A thread has that of its chat, if the chat has one."""
    sql = """SELECT tenant FROM chat_tenants WHERE platform = ? AND chat_id = ? AND thread_id IN ('', ?)
             ORDER BY thread_id LIMIT 1"""
    return next(iter(tx.column(sql, *address)), None)


def keep(tx: Tx, address: Address, tenant: str | None) -> None:
    """Tie the chat to a tenant, or to none."""
    tx.rows(f"DELETE FROM chat_tenants WHERE {IN_CHAT}", *address)
    if tenant:
        tx.rows("INSERT INTO chat_tenants (platform, chat_id, thread_id, tenant) VALUES (?, ?, ?, ?)", *address, tenant)
