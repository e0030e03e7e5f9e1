"""The goals of the chat that a turn answers: the roots, in the turn's tenant, whose results that chat is sent."""

from crewboard.board import notices
from crewboard.board.connection import Tx
from crewboard.domain.records import Task

# A turn that only replied is no goal.
_GOALS = f"""SELECT 1 FROM subscriptions JOIN tasks AS goal ON goal.id = task_id
             WHERE {notices.IN_CHAT} AND goal.id <> ? AND goal.part_of IS NULL AND COALESCE(goal.tenant, '') = ?
               AND (goal.kind <> 'chat_turn' OR EXISTS (SELECT 1 FROM tasks WHERE part_of = goal.id))"""


def has_any(tx: Tx, turn: Task) -> bool:
    return _found(tx, turn, "LIMIT 1")


def includes(tx: Tx, turn: Task, root_id: str) -> bool:
    return _found(tx, turn, "AND task_id = ?", root_id)


def _found(tx: Tx, turn: Task, clause: str, *values: str) -> bool:
    chats = [chat for chat in notices.subscribers(tx, turn.id) if str(chat) == turn.chat]
    return any(tx.rows(f"{_GOALS} {clause}", *chat, turn.id, turn.tenant or "", *values) for chat in chats)
