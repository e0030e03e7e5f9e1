"""A message that is no command: the board that it speaks to, and the notice that it replies to."""

from dataclasses import dataclass

from crewboard.access.session import Session
from crewboard.board.connection import Tx
from crewboard.board.notices import Notice
from crewboard.domain import choices
from crewboard.domain.chat import Incoming
from crewboard.domain.errors import Forbidden
from crewboard.domain.records import Task
from crewboard.domain.text import phrase
from crewboard.services.chat import answers, go, tenants
from crewboard.services.chat.inbox import Thread
from crewboard.services.chat.receipts import Receipt


@dataclass
class Sentence:
    receipt: Receipt
    thread: Thread
    board: str
    replied_to: Notice | None
    mention: tuple[str, str] | None = None  # the name and the brief of "@name brief"
    names_profile: bool = False  # whether that name is a profile's or a starter's
    late_for: str | None = None  # the task of the request that these files, without words, came just after

    @property
    def message(self) -> Incoming:
        return self.receipt.message

    @property
    def is_new_work(self) -> bool:
        """Whether it is addressed to a profile, and so answers no notice that its writer did not choose."""
        return self.names_profile and not self.message.is_reply


def locate(session: Session, receipt: Receipt, thread: Thread, usual_board: str) -> Sentence:
    """Find a sentence's board and the notice that it replies to. `GO name` finds its schedule on any board."""
    message = receipt.message
    sentence = Sentence(receipt, thread, usual_board, None)
    found = _replied_to(session, message)
    if found:
        board, notice = found
        sentence.replied_to = notice
        if notice.task_id or "schedule" in notice.content:
            sentence.board = board
    name = go.named_schedule(message.text)

    def has_schedule(tx: Tx) -> bool:
        # After a crash the schedule no longer asks, and the receipt is what shows its board.
        return bool(go.asking(tx, message.address, name, sentence.replied_to)) or sentence.receipt.is_in(tx)

    asked = answers.on_any_board(session, has_schedule, usual_board) if name else None
    if asked:
        sentence.board = asked[0]
    return sentence


def _replied_to(session: Session, message: Incoming) -> tuple[str, Notice] | None:
    """Return the notice that the message replies to, with its board. One from before a tie may be another tenant's."""
    found = answers.replied_to(session, message)
    tenant = tenants.of_chat(session, message.address)
    if not found or not tenant:
        return found
    board, notice = found
    with session.on(board) as its_board, its_board.read() as tx:
        if not tenants.is_foreign(tx, notice, tenant):
            return found
    if message.is_reply:
        raise Forbidden(phrase('This chat is tied to the tenant "{tenant}", and works for no other.', tenant=tenant))
    return None


def addressee(session: Session, tx: Tx, sentence: Sentence) -> tuple[Task, Notice] | None:
    """Return the task that the sentence answers, with its notice."""
    if sentence.is_new_work:
        return None
    asked = answers.addressee(tx, sentence.message, sentence.replied_to)
    return asked if asked and session.actor.sees(asked[0].tenant) else None


def addressed_task(session: Session, sentence: Sentence) -> str | None:
    """Return the id of the task that the sentence speaks to, if it makes no new one.

    Files without words go to the task whose notice they reply to, even if that has ended.
    """
    message = sentence.message
    if not message.text and message.is_reply and sentence.replied_to:
        return sentence.replied_to.task_id
    with session.read() as tx:
        asked = addressee(session, tx, sentence)
    return asked[0].id if asked else sentence.late_for


def is_choice(session: Session, sentence: Sentence) -> bool:
    """Return whether it is a choice's word to a task, or a GO to a schedule. Neither is a request about files."""
    message = sentence.message
    if choices.named(message.text):
        return bool(addressed_task(session, sentence))
    if not go.is_go(message.text):
        return False
    with session.read() as tx:
        return bool(go.asking(tx, message.address, go.named_schedule(message.text), sentence.replied_to))
