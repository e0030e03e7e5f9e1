"""What makes a message act only once.

A message's effect commits together with its reply, or with a place kept for it, keyed by the message. So a message
that is handled again after a crash finds its reply, and does nothing.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from crewboard.access.session import Session
from crewboard.board import inbox, notices, tasks
from crewboard.board.connection import Tx
from crewboard.domain.chat import Address, Incoming
from crewboard.domain.choices import Offer
from crewboard.domain.errors import Conflict
from crewboard.domain.kinds import NoticeKind
from crewboard.domain.records import File
from crewboard.domain.text import count_files, joined, phrase, some
from crewboard.domain.translations import translated
from crewboard.settings.masks import MASK

_REPLY_WAIT = 20
_REPLY_LOST = phrase("Your command was taken, but its reply is late or lost. /kanban list shows the board.")
_MASKED = phrase("A secret in your message was stored as {mask}. Delete the message from this chat.", mask=MASK)


def reply_key(address: Address, message_key: str) -> str:
    """Return the key under which the outbox holds the reply to a message."""
    return f"{address.platform}:{message_key}"


class Receipt:
    """The proof, on one board, that a message has been dealt with."""

    def __init__(self, message: Incoming, language: str = "en") -> None:
        self.message = message
        self.language = language  # of the reply
        self.remarks: list[str] = []  # these follow the reply
        self._to = message.address
        self._key = reply_key(message.address, message.key)
        self._is_giving_files = False
        self._made: str | None = None  # the task that a command with files has made
        self.has_acted = False
        self.gave_files = False

    def is_in(self, tx: Tx) -> bool:
        """Return whether the board has the message's reply, or a place kept for it."""
        return notices.was_said(tx, self._key)

    def exists(self, session: Session) -> bool:
        """Return whether the message has acted on the session's board already."""
        with session.unrestricted(), session.read() as tx:
            return self.is_in(tx)

    def say(self, session: Session, text: str) -> None:
        """Reply to a message that changed nothing, unless it has its reply."""
        with session.write() as tx:
            if not self.is_in(tx):
                notices.say(tx, self._to, self._with_remarks(text, None), key=self._key)

    def send_files(self, session: Session, text: str, task_id: str, files: list[File]) -> None:
        """Reply as `say` does, and then send a task's files."""
        content = {"text": self._with_remarks(text, None), "file_ids": [file.id for file in files]}
        with session.write() as tx:
            if not self.is_in(tx):
                notices.post(tx, self._to, NoticeKind.TEXT, task_id, content, self._key)

    def reply(self, session: Session, text: str, task_id: str | None, offer: Offer | None = None) -> None:
        """Reply to a message that may have changed the board. `task_id` is the task that it was about."""
        with session.write() as tx:
            if not self.has_acted and self.is_in(tx):
                return  # another host has handled it meanwhile
            task_id = task_id or self._made
            notices.reply(tx, self._to, self._with_remarks(text, task_id), self._key, task_id, offer)

    def _with_remarks(self, text: str, task_id: str | None) -> str:
        lines = [text, *self.remarks]
        names = [file.name for file in self.message.files if not file.refusal]
        if names and task_id and self._is_giving_files:
            lines.append(phrase("Attached to {task}: {names}", task=task_id, names=some(names)))
        elif names:  # counted, not named: this reply belongs to no task, so no purge would erase it
            files = count_files(len(names))
            lines.append(phrase("Kept for your next request here, for up to an hour: {files}.", files=files))
        if MASK in self.message.text:
            lines.append(_MASKED)
        return translated(joined("\n\n", lines), self.language)

    @contextmanager
    def giving_files(self, session: Session) -> Iterator[None]:
        """Surround what attaches the message's files. They have been given once its reply names a task."""
        self._is_giving_files = True
        try:
            yield
        finally:
            with session.unrestricted(), session.read() as tx:
                self.gave_files = bool(inbox.card_of_reply(tx, self._key))

    @contextmanager
    def around_write(self, tx: Tx) -> Iterator[None]:
        """Mark the message as acted on, and subscribe its chat, in the very transaction that changes the board."""
        if not self.has_acted and self.is_in(tx):
            raise Conflict("Another host has handled this message.")
        yield
        for task in tasks.several(tx, [*tx.created, *tx.planned]):
            if not task.part_of:
                notices.subscribe(tx, task.id, self._to)
        if (tx.changed or tx.stopped) and not self.is_in(tx):
            notices.reserve(tx, self._to, translated(_REPLY_LOST, self.language), self._key, _REPLY_WAIT)
        if self._is_giving_files and self.message.files and tx.created:
            self._made = tx.created[0]
            inbox.note_card(tx, self._key, self._made)
        self.has_acted = self.is_in(tx)
