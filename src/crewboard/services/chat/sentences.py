"""A message that is no command: the board that it speaks to, and the notice that it replies to."""

from dataclasses import dataclass

from crewboard.access.session import Session
from crewboard.board.connection import Tx
from crewboard.board.notices import Notice
from crewboard.domain.chat import Incoming
from crewboard.services.chat import answers, go
from crewboard.services.chat.inbox import Thread
from crewboard.services.chat.receipts import Receipt


@dataclass
class Sentence:
    message: Incoming
    receipt: Receipt
    thread: Thread
    board: str
    replied_to: Notice | None
    mention: tuple[str, str] | None = None  # the name and the brief of "@name brief"
    names_profile: bool = False  # whether that name is a profile's or a starter's

    @property
    def is_new_work(self) -> bool:
        """Whether it is addressed to a profile, and so answers no notice that its writer did not choose."""
        return self.names_profile and not self.message.is_reply


def locate(session: Session, message: Incoming, thread: Thread, usual_board: str) -> Sentence:
    """Find a sentence's board and the notice that it replies to. `GO name` finds its schedule on any board."""
    sentence = Sentence(message, Receipt(message), thread, usual_board, None)
    found = answers.replied_to(session, message)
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
