"""Tying a chat to a tenant, whose work is then all that it makes and is shown."""

from crewboard.access.session import Session
from crewboard.board import chat_tenants
from crewboard.board.connection import Tx
from crewboard.board.notices import Notice
from crewboard.domain.chat import Address
from crewboard.domain.errors import Conflict
from crewboard.domain.text import phrase
from crewboard.services import input_limits
from crewboard.services.chat import history


def of_chat(session: Session, address: Address) -> str | None:
    """Return the tenant that the chat is tied to."""
    with session.home_read() as tx:
        return chat_tenants.of(tx, address)


def tie(session: Session, address: Address, tenant: str) -> None:
    """Tie the chat to a tenant. "" unties it."""
    input_limits.names(tenant=tenant)
    whole_chat = of_chat(session, address._replace(thread_id=""))
    if address.thread_id and whole_chat not in (None, tenant):
        raise Conflict(
            phrase('This thread is in a chat that is tied to "{tenant}". Change that outside it.', tenant=whole_chat)
        )
    with session.home_write() as tx:
        chat_tenants.keep(tx, address, tenant)


def is_foreign(tx: Tx, notice: Notice, tenant: str | None) -> bool:
    """Return whether the notice is about work that a chat which is tied to `tenant` may not see."""
    if not tenant or not (notice.task_id or "schedule" in notice.content):
        return False
    about = history.quotation(tx, notice)
    return about.tenant != tenant
