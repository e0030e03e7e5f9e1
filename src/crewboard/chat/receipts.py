"""What makes a message act only once.

A message's effect commits together with its reply, or with a place kept for it, keyed by the message. So a message
that is handled again after a crash finds its reply, and does nothing.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from crewboard.access.session import Session
from crewboard.board import events, notices, tasks
from crewboard.board.connection import Tx
from crewboard.domain.chat import Address, Incoming
from crewboard.domain.choices import Offer
from crewboard.domain.errors import Conflict
from crewboard.domain.records import Task
from crewboard.settings.secrets import MASK

_REPLY_WAIT = 20
_UNTOLD = "Your command was taken, but its reply is late or lost. /kanban list shows the board."
_MASKED = f"A secret in your message was stored as {MASK}. Delete the message from this chat."


def reply_key(address: Address, message_key: str) -> str:
    return f"{address.platform}:{message_key}"


class Receipt:
    def __init__(self, message: Incoming) -> None:
        self._to = message.address
        self._key = reply_key(message.address, message.key)
        self._was_masked = MASK in message.text
        self.acted = False
        self.made: list[str] = []

    def exists(self, tx: Tx) -> bool:
        return notices.was_said(tx, self._key)

    def say(self, session: Session, text: str) -> None:
        """Reply to a message that changed nothing, unless it has its reply."""
        with session.write() as tx:
            if not self.exists(tx):
                notices.say(tx, self._to, self._with_remark(text), key=self._key)

    def reply(self, session: Session, text: str, result: object, offer: Offer | None = None) -> None:
        card = result.id if isinstance(result, Task) else None
        with session.write() as tx:
            notices.reply(tx, self._to, self._with_remark(text), self._key, card, offer)

    def _with_remark(self, text: str) -> str:
        return f"{text}\n\n{_MASKED}".lstrip() if self._was_masked else text

    def subscribe(self, tx: Tx, made: Iterable[Task]) -> None:
        for task in made:
            if not task.part_of:
                notices.subscribe(tx, task.id, self._to)

    @contextmanager
    def around_write(self, tx: Tx) -> Iterator[None]:
        """Mark the message as acted on, and subscribe its chat, in the very transaction that changes the board."""
        before = events.latest_id(tx)
        if not self.acted and self.exists(tx):
            raise Conflict("Another host has handled this message.")
        yield
        happened = events.since(tx, before, 10**6)
        made = [event.task_id for event in happened if event.kind == "created" and event.task_id]
        self.subscribe(tx, tasks.several(tx, made))
        self.made += made
        if (happened or tx.stopped) and not self.exists(tx):
            notices.reserve(tx, self._to, _UNTOLD, self._key, _REPLY_WAIT)
        self.acted = self.exists(tx)
