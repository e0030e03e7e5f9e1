"""The goals of the chat that a turn answers: the roots, in the turn's tenant, whose results that chat is sent."""

from crewboard.board import notices, task_trees
from crewboard.board.connection import Tx
from crewboard.board.tasks import TASKS
from crewboard.domain.chat import Address
from crewboard.domain.records import Task
from crewboard.domain.states import TaskKind

_MOST_WITH_FILES = 10

# A turn that only replied is no goal.
_GOALS = f"""SELECT 1 FROM subscriptions JOIN tasks AS goal ON goal.id = task_id
             WHERE {notices.IN_CHAT} AND goal.id <> ? AND goal.part_of IS NULL AND COALESCE(goal.tenant, '') = ?
               AND (goal.kind <> 'chat_turn' OR EXISTS (SELECT 1 FROM tasks WHERE part_of = goal.id))"""


def has_any(tx: Tx, turn: Task) -> bool:
    return _found(tx, turn, "LIMIT 1")


def includes(tx: Tx, turn: Task, root_id: str) -> bool:
    return _found(tx, turn, "AND task_id = ?", root_id)


def with_files(tx: Tx, turn: Task) -> list[Task]:
    """Return the chat's latest roots before this turn whose trees have files. One may be a turn that only replied."""
    clauses = f"""WHERE id IN (SELECT task_id FROM subscriptions WHERE {notices.IN_CHAT})
                    AND part_of IS NULL AND COALESCE(tenant, '') = ? AND seq < (SELECT seq FROM tasks WHERE id = ?)
                    AND (EXISTS (SELECT 1 FROM files WHERE task_id = tasks.id)
                         OR EXISTS (SELECT 1 FROM tasks AS step JOIN files ON task_id = step.id
                                    WHERE step.root_id = tasks.id))
                  ORDER BY seq DESC LIMIT {_MOST_WITH_FILES}"""
    return [root for chat in _chat(tx, turn) for root in TASKS.select(tx, clauses, *chat, turn.tenant or "", turn.id)]


def built_on(tx: Tx, turn: Task) -> list[Task]:
    """Return those of `with_files` that the turn's plan names: a step's brief has the id of one of their cards.

    The rest may be another client's, so the plan's workers are not shown them.
    """
    roots = with_files(tx, turn)
    if not roots:
        return []
    briefs = " ".join(f"{step.title} {step.body}" for step in task_trees.steps(tx, turn.id))
    reworded = "SELECT text FROM revisions JOIN tasks ON tasks.id = task_id WHERE part_of = ? AND field <> 'result'"
    briefs += " ".join(tx.column(reworded, turn.id))  # a later change of a brief takes no files away
    return [root for root in roots if any(card.id in briefs for card in (root, *task_trees.members(tx, root.id)))]


def _found(tx: Tx, turn: Task, clause: str, *values: str) -> bool:
    return any(tx.rows(f"{_GOALS} {clause}", *chat, turn.id, turn.tenant or "", *values) for chat in _chat(tx, turn))


def _chat(tx: Tx, turn: Task) -> list[Address]:
    """Return the chat that the task answers, if it is a turn."""
    if turn.kind is not TaskKind.CHAT_TURN:
        return []
    return [chat for chat in notices.subscribers(tx, turn.id) if str(chat) == turn.chat]
