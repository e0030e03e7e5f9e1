"""Rows of the outbox that have nothing to send. They are closed and empty, so no chat's history has them."""

from crewboard.board.connection import Tx
from crewboard.board.notices import Notice
from crewboard.board.row_mapping import stored
from crewboard.domain.chat import Address
from crewboard.domain.kinds import NoticeKind


def withhold(tx: Tx, notice: Notice) -> None:
    """Close a notice unsent. Its row stays, since its key keeps a message from acting again."""
    sql = "UPDATE outbox SET kind = ?, task_id = NULL, content = ?, closed_at = ? WHERE id = ?"
    tx.rows(sql, NoticeKind.TEXT, stored({"text": ""}), tx.now, notice.id)


def stand_for(tx: Tx, task_id: str, to: Address, message_id: str) -> None:
    """Record a message about a task that did not go through the outbox, so that a reply to it finds the task."""
    sql = """INSERT INTO outbox (platform, chat_id, thread_id, kind, task_id, content, created_at, closed_at)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?) RETURNING id"""
    notice_id = tx.value(sql, *to, NoticeKind.TEXT, task_id, stored({"text": ""}), tx.now, tx.now)
    tx.rows("INSERT INTO sent_parts (notice_id, part, message_id) VALUES (?, 0, ?)", notice_id, message_id)
