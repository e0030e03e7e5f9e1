"""Rows of the outbox that have nothing to send. They are closed and empty, so no chat's history has them."""

from crewboard.board.connection import Tx
from crewboard.board.notices import Notice
from crewboard.board.tables import stored
from crewboard.domain.kinds import NoticeKind


def withhold(tx: Tx, notice: Notice) -> None:
    """Close a notice unsent. Its row stays, since its key keeps a message from acting again."""
    sql = "UPDATE outbox SET kind = ?, task_id = NULL, content = ?, closed_at = ? WHERE id = ?"
    tx.rows(sql, NoticeKind.TEXT, stored({"text": ""}), tx.now, notice.id)
