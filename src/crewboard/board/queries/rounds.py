"""The last round of a task's review in which changes were asked for."""

from dataclasses import dataclass

from crewboard.board.comments import COMMENTS
from crewboard.board.connection import Tx
from crewboard.board.events import EVENTS
from crewboard.domain.kinds import EventKind
from crewboard.domain.records import Comment

_MOST_REMARKS = 100


@dataclass
class Round:
    commit: str | None  # that was reviewed
    remarks: list[Comment]  # on lines of that commit


def last(tx: Tx, task_id: str) -> Round | None:
    newest = "WHERE task_id = ? AND kind = ? ORDER BY id DESC LIMIT 2"
    asked = EVENTS.select(tx, newest, task_id, EventKind.CHANGES_REQUESTED)
    if not asked:
        return None
    began = asked[1].created_at if asked[1:] else 0
    within = "WHERE task_id = ? AND file IS NOT NULL AND created_at > ? AND created_at <= ? ORDER BY id LIMIT ?"
    remarks = COMMENTS.select(tx, within, task_id, began, asked[0].created_at, _MOST_REMARKS)
    return Round(asked[0].payload.get("commit"), remarks)
