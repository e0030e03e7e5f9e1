"""Messages that answer a notice: finding the card that they speak to, and giving it the answer."""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from crewboard.board import notices, tasks
from crewboard.board.connection import Tx
from crewboard.board.notices import Notice
from crewboard.domain.assent import is_no, is_yes
from crewboard.domain.chat import Address, Incoming
from crewboard.domain.errors import CrewboardError
from crewboard.domain.records import Task
from crewboard.domain.states import BlockKind, Status
from crewboard.ops import cards, reviewing, steering
from crewboard.ops.session import Session

T = TypeVar("T")
_ASKING = ("question", "stopped", "review")
_WAITING = (Status.BLOCKED, Status.REVIEW)
_RECORDING = 2  # seconds by which the record of a send may trail a quick answer to it


class StillSending(Exception):
    """Whether a message answers a question depends on a send that has yet to succeed or fail."""


def replied_to(first: Session, message: Incoming) -> tuple[str, Notice] | None:
    """The notice that the message replies to, with its board."""
    to, reply_to = message.address, message.reply_to
    if not reply_to:
        return None
    if not message.is_reply and (found := on_any_board(first, lambda tx: _just_asked(tx, message))):
        return found
    return on_any_board(first, lambda tx: notices.answered_by(tx, to, reply_to))


def on_any_board(first: Session, find: Callable[[Tx], T | None], likeliest: str = "") -> tuple[str, T] | None:
    for board in sorted(first.catalog.names(), key=lambda name: name != likeliest):
        with suppress(CrewboardError), first.on(board) as session, session.read() as tx:
            if found := find(tx):
                return board, found
    return None


def is_open(notice: Notice, task: Task) -> bool:
    """Whether the card still waits for what this notice asked. Once it has moved, it asks something else or nothing."""
    return notice.kind in _ASKING and task.status in _WAITING and notice.created_at >= task.moved_at


def _just_asked(tx: Tx, message: Incoming) -> Notice | None:
    notice = next(iter(notices.latest_for(tx, message.address, 1)), None)
    if not notice or not notice.task_id or not is_open(notice, tasks.get(tx, notice.task_id)):
        return None
    return notice if _had_arrived(tx, notice, message.stored_at) else None


def _had_arrived(tx: Tx, notice: Notice, by: float) -> bool:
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
    """The card that a message speaks to, with its notice: the one that it replies to, or a turn that has just asked."""
    notice = answered or _just_asked(tx, message)
    if not notice or not notice.task_id:
        return None
    task = tasks.get(tx, notice.task_id)
    meant = (not task.ending or notice.kind in _ASKING) if answered else (task.chat and notice.kind == "question")
    return (task, notice) if meant else None


def give(session: Session, task: Task, text: str) -> tuple[str, Task]:
    if task.block_kind not in (None, BlockKind.QUESTION) and is_no(text):
        return f"{task.id} stays stopped. /kanban cancel {task.id} drops it.", task
    if task.status is not Status.REVIEW:
        return f"Answered. {task.id} goes on.", steering.answer(session, task.id, text)
    if is_yes(text):
        return f"Approved {task.id}.", reviewing.approve(session, task.id)
    return f"Sent {task.id} back with your feedback.", reviewing.request_changes(session, task.id, text)


def open_question(tx: Tx, to: Address, task: Task) -> Notice | None:
    return next((one for one in notices.since_move(tx, to, task) if is_open(one, task)), None)


def remark(session: Session, task: Task, text: str, quoted: Notice, question: Notice | None) -> tuple[str, Task]:
    cards.comment(session, task.id, text)
    if question:
        why = f"{task.id} waits for a reply to the next message"
    elif task.block_kind is BlockKind.HOLD:
        why = f"{task.id} is on hold until /kanban unblock {task.id}"
    elif task.status is Status.BLOCKED:
        why = f"{task.id} waits for /kanban answer {task.id} …"
    elif task.status is Status.REVIEW and not task.review_id:
        why = f"{task.id} waits for /kanban approve {task.id} or /kanban answer {task.id} …"
    elif quoted.kind in _ASKING:
        why = f"{task.id} has moved on"
    else:
        why = f"{task.id} waits for no answer"
    return f"{why}, so that was added as a comment.", task
