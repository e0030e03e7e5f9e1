"""Messages that wait to be handled, and the order in which a chat's are taken."""

from contextlib import suppress
from typing import NamedTuple

from crewboard.access.session import Session
from crewboard.board import albums, inbox
from crewboard.board.inbox import Handled
from crewboard.board.inbox import Thread as Thread
from crewboard.domain.chat import Address, Incoming
from crewboard.domain.errors import CrewboardError
from crewboard.domain.reason_sentences import Code
from crewboard.domain.reasons import Reason
from crewboard.domain.records import Task
from crewboard.domain.states import Status
from crewboard.services import explanations

_LOOK_AHEAD = 20
# How many seconds a message waits for the turn before it. A command waits little, as it may be `cancel`.
_COMMAND_WAIT = 10
_TEXT_WAIT = 300
_UNDER_WAY = (Status.TODO, Status.READY, Status.RUNNING)


class _Turn(NamedTuple):
    task: Task
    age: float


def store(session: Session, message: Incoming) -> None:
    """Keep a message until it is handled. A redelivery changes nothing."""
    with session.home_write() as tx:
        for part in albums.parts_for_bot(tx, message) if message.album else [message]:
            inbox.store(tx, part)


def waiting_chats(session: Session) -> list[Address]:
    """Return the chats that have a message to handle."""
    with session.home_read() as tx:
        return inbox.waiting_addresses(tx)


def waiting(session: Session, address: Address) -> list[Incoming]:
    """Return the chat's oldest messages that have not been handled."""
    with session.home_read() as tx:
        return inbox.waiting_from(tx, address, _LOOK_AHEAD)


def handled(session: Session, address: Address, limit: int) -> list[Handled]:
    """Return the chat's latest messages that have been handled, newest first."""
    with session.home_read() as tx:
        return inbox.history(tx, address, limit)


def recent_chats(session: Session, platform: str, limit: int) -> list[Address]:
    """Return the platform's chats that have a stored message, the most recent first."""
    with session.home_read() as tx:
        return inbox.recent_chats(tx, platform, limit)


def position(session: Session, platform: str) -> int | None:
    """Return how far the platform's messages have been read."""
    with session.home_read() as tx:
        return inbox.position(tx, platform)


def advance(session: Session, platform: str, position: int) -> None:
    with session.home_write() as tx:
        inbox.advance(tx, platform, position)


def forget_older_than(session: Session, seconds: float) -> None:
    """Delete old messages that have been handled."""
    with session.home_write() as tx:
        inbox.forget(tx, tx.now - seconds)


def thread(session: Session, address: Address) -> Thread:
    """Return what the chat is tied to."""
    with session.home_read() as tx:
        return inbox.thread(tx, address)


def tie(session: Session, address: Address, tied: Thread) -> None:
    """Store what the chat is tied to."""
    with session.home_write() as tx:
        inbox.tie(tx, address, tied)


def next_to_handle(session: Session, tied: Thread, messages: list[Incoming]) -> Incoming | None:
    """Return the message whose time has come, or None if all must wait for the chat's latest turn.

    A command passes the sentences that wait: it may be the `resume` or `cancel` that ends their wait.
    Files without words do not wait either, as the turn may need them.
    """
    turn = _turn_under_way(session, tied)
    if not turn or turn.age >= _TEXT_WAIT:
        return messages[0]
    if files := _files_in_turn(messages):
        return files
    is_moving = turn.task.status is Status.RUNNING or turn.task.waiting_cause == Reason(Code.ABOUT_TO_START)
    if is_moving and turn.age < _COMMAND_WAIT:
        return None
    return next(filter(is_command, messages), None)


def is_command(message: Incoming) -> bool:
    return message.text.lstrip().startswith(("/", "／")) and not _is_spoken(message)


def _is_spoken(message: Incoming) -> bool:
    return any(file.is_voice for file in message.files)


def _files_in_turn(messages: list[Incoming]) -> Incoming | None:
    """Return a message without words that is its sender's next. One behind their own words may belong to those."""
    senders = set()
    for message in messages:
        if message.user_id not in senders and not message.text.strip() and not _is_spoken(message):
            return message
        senders.add(message.user_id)
    return None


def _turn_under_way(session: Session, tied: Thread) -> _Turn | None:
    """Return the chat's latest turn, unless it has ended or waits for something other than a worker."""
    if not tied.turn:
        return None
    board, _, task_id = tied.turn.partition("/")
    with suppress(CrewboardError), session.on(board) as its_board:
        with its_board.read() as tx:
            task = its_board.card(tx, task_id)
        if task.status in _UNDER_WAY and not task.awaiting:
            explanations.Explainer(its_board)([task])
            return _Turn(task, tx.now - task.created_at)
    return None
