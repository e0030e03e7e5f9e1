"""What a model may be shown of a chat.

One chat hears of every tenant's work. So a message is shown only when it is known to be about a card or a schedule
of the model's own tenant. That leaves out listings, errors and the like, and the commands that led to them.
"""

from typing import NamedTuple

from crewboard.access.session import Session
from crewboard.board import inbox, notices, schedules, tasks
from crewboard.board.connection import Tx
from crewboard.board.notices import Notice
from crewboard.board.schedules import Schedule
from crewboard.chat.receipts import reply_key
from crewboard.domain.chat import Address
from crewboard.domain.records import Task
from crewboard.domain.text import clip
from crewboard.rendering import notices as notice_text

_REMEMBERED = 12
_SEARCHED = 48
_SAID_CHARS = 1200
_QUOTED_CHARS = 8000
NOT_QUOTED = "Only a message about one card or schedule is passed on with a reply, so the one replied to was left out."


class Quotation(NamedTuple):
    """What a brief says of the notice that its message replies to. The new card belongs to that notice's tenant."""

    text: str = ""
    tenant: str | None = None
    is_left_out: bool = False


def quotation(tx: Tx, notice: Notice | None) -> Quotation:
    if not notice:
        return Quotation()
    subject = _subject(tx, notice)
    if not subject:
        return Quotation("That is a reply to a message from the board that you are not shown.", is_left_out=True)
    about = f", about the card {notice.task_id}" if notice.task_id else ""
    lines = "".join(f"\n> {line}" for line in clip(notice_text.text(notice), _QUOTED_CHARS).splitlines())
    return Quotation(f"That is a reply to this message from the board{about}:\n{lines}", subject.tenant)


def earlier(first: Session, tx: Tx, address: Address, tenant: str | None) -> str:
    """Return the chat's latest messages about this tenant's work on the board of `tx`. `first` has the inbox."""
    with first.read() as inbox_tx:
        handled = inbox.history(inbox_tx, address, _SEARCHED)
    said = []
    for message in handled:
        card = inbox.card_of_reply(tx, reply_key(address, message.key))
        if card and tasks.get(tx, card).tenant == tenant:
            said.append((message.handled_at, message.user_name, message.text))
    for notice in notices.latest_for(tx, address, _SEARCHED):
        subject = _subject(tx, notice)
        if subject and subject.tenant == tenant:
            # A reply is written just before its message is marked as handled.
            said.append((notice.created_at + 0.5, "The board", notice_text.text(notice)))
    return "\n\n".join(f"{who}: {clip(text, _SAID_CHARS)}" for _, who, text in sorted(said)[-_REMEMBERED:])


def _subject(tx: Tx, notice: Notice) -> Task | Schedule | None:
    if notice.task_id:
        return tasks.get(tx, notice.task_id)
    if "schedule" not in notice.content:
        return None
    for schedule in schedules.of_chat(tx, notice.to):
        # A name can be used again, for another tenant.
        if schedule.name == notice.content["schedule"] and schedule.created_at <= notice.created_at:
            return schedule
    return None
