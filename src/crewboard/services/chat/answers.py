"""Messages that answer a notice: finding the task that they speak to, and giving it the answer."""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from crewboard.access.session import Session
from crewboard.board import comments, notices, open_choices, tasks
from crewboard.board.connection import Tx
from crewboard.board.notices import Notice
from crewboard.board.schedules import Schedule
from crewboard.domain import choices, questions
from crewboard.domain.chat import Incoming
from crewboard.domain.errors import Conflict, CrewboardError
from crewboard.domain.kinds import NoticeKind
from crewboard.domain.records import Task
from crewboard.domain.states import TaskKind
from crewboard.domain.text import phrase
from crewboard.services import input_limits, news_reach, responses
from crewboard.services.approvals import OnDisk
from crewboard.services.hand_edits import share_changes
from crewboard.services.responses import Effect, Response

T = TypeVar("T")
_RECORDING = 2  # seconds by which the record of a send may trail a quick answer to it
_ROUNDING = 1  # Telegram gives a message's time in whole seconds


class StillSending(Exception):
    """Whether a message answers a question depends on a send that has yet to succeed or fail."""


def replied_to(session: Session, message: Incoming) -> tuple[str, Notice] | None:
    """Return the notice that the message replies to, with its board."""
    reply_to = message.reply_to
    if not reply_to:
        return None
    if not message.is_reply:
        found = on_any_board(session, lambda tx: _just_asked(tx, message))
        if found:
            return found
    return on_any_board(session, lambda tx: notices.answered_by(tx, message.address, reply_to))


def on_any_board(session: Session, find: Callable[[Tx], T | None], likeliest: str = "") -> tuple[str, T] | None:
    """Return the first board on which `find` finds something, with what it found."""
    for board in sorted(session.catalog.names(), key=lambda name: name != likeliest):
        with suppress(CrewboardError), session.on(board) as other, other.read() as tx:
            if found := find(tx):
                return board, found
    return None


def _shown_state(tx: Tx, notice: Notice) -> str | None:
    """Return the token of the state that the notice asked about, or None if it asked nothing."""
    return notices.with_actions(tx, notice).content.get("state")


def _just_asked(tx: Tx, message: Incoming) -> Notice | None:
    """Return the chat's latest notice, if its task still waits for what it asked and the writer could have read it."""
    notice = next(iter(notices.latest_for(tx, message.address, 1)), None)
    if not notice or not notice.task_id:
        return None
    offer = open_choices.of(tx, tasks.get(tx, notice.task_id))
    if not offer or offer.state != _shown_state(tx, notice):
        return None
    return notice if _could_have_read(tx, notice, message) else None


def knew_of_ask(tx: Tx, message: Incoming, answered: Notice | None, schedule: Schedule) -> bool:
    """Return whether a GO was said to the ask that the schedule has open now."""
    assert schedule.chat
    ask = notices.latest_ask(tx, schedule.chat, schedule.name, schedule.last_at or 0)
    if not ask or (answered and answered.id == ask.id):
        return True
    if answered and message.is_reply and answered.content.get("schedule") == schedule.name:
        raise Conflict(phrase('"{name}" has asked again since then. To start it, say GO {name}.', name=schedule.name))
    return _could_have_read(tx, ask, message)


def _could_have_read(tx: Tx, notice: Notice, message: Incoming) -> bool:
    """Return whether the notice was in the chat before the message was written.

    A message that was written while the gateway was down is stored after the notices that the restart sends.
    """
    if not _had_arrived(tx, notice, message.stored_at):
        return False
    return not message.sent_at or notices.began_at(tx, notice) <= message.sent_at + _ROUNDING


def _had_arrived(tx: Tx, notice: Notice, by: float) -> bool:
    """Return whether the notice had been sent by that time. Raises StillSending if that is not known yet."""
    if notice.failed or max(notice.created_at, notice.retry_at) > by:
        return False
    if notice.closed_at is not None:
        return notice.closed_at <= by + _RECORDING
    if notices.parts_sent(tx, notice):  # its files are following
        return True
    if tx.now <= by + _RECORDING:
        raise StillSending
    return False


def addressee(tx: Tx, message: Incoming, answered: Notice | None) -> tuple[Task, Notice] | None:
    """Return the task that a message speaks to, with its notice.

    One that replies to nothing speaks to the latest notice, if it is one of its choices or a turn has just asked.
    """
    notice = answered or _just_asked(tx, message)
    if not notice or not notice.task_id:
        return None
    task = tasks.get(tx, notice.task_id)
    if answered:
        meant = not task.ending or _shown_state(tx, notice) is not None
    elif task.kind is TaskKind.CHAT_TURN and notice.kind == NoticeKind.QUESTION:
        meant = True
    else:
        offer = open_choices.of(tx, task)
        meant = bool(offer and offer.takes(message.text))
    return (task, notice) if meant else None


def read_disk(session: Session, message: Incoming, answered: Notice | None) -> OnDisk | None:
    """Return what `give` must know of the disk. It may run git or upload, so it comes before the transaction."""
    is_choice = choices.named(message.text)
    if not is_choice and not session.settings.files_url:
        return None
    with session.read() as tx:
        asked = addressee(tx, message, answered)
    if asked:
        share_changes(session, [asked[0].id])
    if not is_choice:
        return None
    return responses.look(session, asked[0].id, message.text) if asked else OnDisk()


def give(session: Session, tx: Tx, task: Task, notice: Notice, text: str, on_disk: OnDisk | None) -> Response:
    """Give the task a reply to its notice."""
    state = _shown_state(tx, notice)
    if state is not None:
        # A number means what it did in this notice, even if the task has since asked something else.
        words = questions.picked(notice.content.get("choices", ()), text) or text
        return responses.respond(session, task.id, words, state=state, on_disk=on_disk)
    input_limits.text(session.settings, "comment", text)
    news_reach.warn(session, tx, task)
    comments.add(tx, task.id, session.actor_name(tx), text, None)
    offer = open_choices.of(tx, task)
    remark = phrase("{task} waits for no answer, so that was added as a comment.", task=task.id)
    if offer:
        remark = phrase("{task} waits for a reply to the next message, so that was added as a comment.", task=task.id)
    return Response(task, Effect.COMMENTED, remark, offer)


def is_news(tx: Tx, response: Response, notice: Notice) -> bool:
    """Return whether the task asks something other than the notice showed, so that it must be shown whole."""
    return bool(response.offer and response.offer.state != _shown_state(tx, notice))
