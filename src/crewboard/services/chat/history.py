"""What a model may be shown of a chat.

One chat hears of every tenant's work. So a message is shown only when it is known to be about a task or a schedule
of the model's own tenant. That leaves out listings, errors and the like, and the commands that led to them.
"""

from contextlib import suppress
from typing import NamedTuple

from crewboard.access.session import Session
from crewboard.board import notices, schedules, tasks
from crewboard.board.connection import Tx
from crewboard.board.inbox import Handled, card_of_reply
from crewboard.board.notices import Notice
from crewboard.board.schedules import Schedule
from crewboard.domain.chat import Address
from crewboard.domain.errors import CrewboardError
from crewboard.domain.records import Task
from crewboard.services.chat import inbox
from crewboard.services.chat.receipts import reply_key
from crewboard.settings.masks import Masker
from crewboard.settings.platforms import WEBHOOK

_REMEMBERED = 12
_SEARCHED = 48
_REPLY_LEAD = 0.5  # seconds: a reply is written just before its message is marked as handled


class Quotation(NamedTuple):
    """The notice that a message replies to. A task made from the message belongs to that notice's tenant."""

    notice: Notice | None = None
    tenant: str | None = None
    is_left_out: bool = False


def quotation(tx: Tx, notice: Notice | None) -> Quotation:
    """Return what may be quoted of the notice."""
    if not notice:
        return Quotation()
    subject = _subject(tx, notice)
    if not subject:
        return Quotation(is_left_out=True)
    return Quotation(notice, subject.tenant)


def earlier(session: Session, tx: Tx, address: Address, tenant: str | None) -> list[Handled | Notice]:
    """Return the chat's latest messages about this tenant's work on the board of `tx`, oldest first."""
    said: list[Handled | Notice] = []
    for message in inbox.handled(session, address, _SEARCHED):
        task_id = card_of_reply(tx, reply_key(address, message.key))
        if task_id and tasks.get(tx, task_id).tenant == tenant:
            said.append(message)
    for notice in notices.latest_for(tx, address, _SEARCHED):
        subject = _subject(tx, notice)
        if subject and subject.tenant == tenant:
            said.append(notice)
    said.reverse()  # so that those of the same moment stay in order
    return sorted(said, key=_time)[-_REMEMBERED:]


def webhook_mask(session: Session) -> Masker:
    """Return what masks the URLs of every board's webhooks, which often hold a token. Call it outside a transaction."""
    urls = []
    with session.unrestricted():
        for board in session.catalog.names():
            with suppress(CrewboardError), session.on(board) as other, other.read() as tx:
                urls += notices.destinations(tx, WEBHOOK.name)
    return Masker(urls)


def _time(said: Handled | Notice) -> float:
    return said.handled_at if isinstance(said, Handled) else said.created_at + _REPLY_LEAD


def _subject(tx: Tx, notice: Notice) -> Task | Schedule | None:
    """Return the task or the schedule that a notice is about."""
    if notice.task_id:
        return tasks.get(tx, notice.task_id)
    if "schedule" not in notice.content:
        return None
    for schedule in schedules.of_chat(tx, notice.to):
        # A name can be used again, for another tenant.
        if schedule.name == notice.content["schedule"] and schedule.created_at <= notice.created_at:
            return schedule
    return None
