"""Messages that answer a notice: finding the card that they speak to, and giving it the answer."""

import unicodedata
from collections.abc import Callable
from contextlib import suppress

from crewboard.board import notices, tasks
from crewboard.board.connection import Tx
from crewboard.board.notices import Notice
from crewboard.domain.chat import Address, Incoming
from crewboard.domain.errors import CrewboardError
from crewboard.domain.records import Task
from crewboard.domain.states import Status
from crewboard.ops import cards, reviewing, steering
from crewboard.ops.session import Session

_ASKING = ("question", "stopped", "review")
_WAITING = (Status.BLOCKED, Status.REVIEW)
_APPROVALS = {"approve", "approved", "accept", "lgtm", "批准", "通过", "同意"}


def replied_to(first: Session, message: Incoming) -> tuple[str, Notice] | None:
    """The notice that the message replies to, with its board."""
    to, reply_to = message.address, message.reply_to
    # In a Feishu topic every message replies to the first, so it is taken to answer what was just asked there.
    if reply_to == to.thread_id and (found := _on_any_board(first, lambda tx: _open_question(tx, to))):
        return found
    return _on_any_board(first, lambda tx: notices.answered_by(tx, to, reply_to)) if reply_to else None


def _on_any_board(first: Session, find: Callable[[Tx], Notice | None]) -> tuple[str, Notice] | None:
    for board in first.catalog.names():
        with suppress(CrewboardError), first.on(board) as session, session.read() as tx:
            if notice := find(tx):
                return board, notice
    return None


def _latest(tx: Tx, to: Address) -> Notice | None:
    return next(iter(notices.latest_for(tx, to, 1)), None)


def _open_question(tx: Tx, to: Address) -> Notice | None:
    notice = _latest(tx, to)
    if notice and notice.kind in _ASKING and notice.task_id and tasks.get(tx, notice.task_id).status in _WAITING:
        return notice
    return None


def addressee(tx: Tx, to: Address, answered: Notice | None) -> Task | None:
    """The card that a message speaks to: the one that it replies to, or a turn that has just asked back."""
    notice = answered or _latest(tx, to)
    if not notice or not notice.task_id:
        return None
    task = tasks.get(tx, notice.task_id)
    if not answered:
        return task if task.chat and notice.kind == "question" and task.status is Status.BLOCKED else None
    return None if task.ending and notice.kind not in _ASKING else task


def give(session: Session, task: Task, text: str) -> tuple[str, Task]:
    word = unicodedata.normalize("NFKC", text).lower().strip(" .!。\"'“”")
    if task.status is Status.REVIEW and word in _APPROVALS:
        return f"Approved {task.id}.", reviewing.approve(session, task.id)
    if task.status is Status.REVIEW:
        return f"Sent {task.id} back with your feedback.", reviewing.request_changes(session, task.id, text)
    if task.status is Status.BLOCKED:
        return f"Answered. {task.id} goes on.", steering.answer(session, task.id, text)
    cards.comment(session, task.id, text)
    return f"{task.id} is {task.status} and waits for no answer, so that was added as a comment.", task
