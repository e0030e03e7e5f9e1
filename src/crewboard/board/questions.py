"""The choices and deadline of the question that blocks a task.

The row goes when the task leaves `blocked`. If its default was taken it stays, so that a late answer is understood.
"""

from crewboard.board.connection import Tx
from crewboard.board.row_mapping import Table
from crewboard.domain.lazy_dataclasses import dataclass
from crewboard.domain.records import Question


@dataclass(slots=True)
class Asked:
    task_id: str
    run_id: int  # the run that asked
    choices: list[str]
    default_choice: str | None
    default_at: float | None  # None if it has no default, or that has been taken
    is_defaulted: bool


QUESTIONS = Table("questions", Asked)


def ask(tx: Tx, task_id: str, run_id: int, question: Question) -> None:
    """Store the question in place of the task's last one. Its timeout starts now."""
    tx.rows("DELETE FROM questions WHERE task_id = ?", task_id)
    QUESTIONS.insert(
        tx,
        task_id=task_id,
        run_id=run_id,
        choices=question.choices,
        default_choice=question.default,
        default_at=tx.now + question.timeout if question.timeout else None,
        is_defaulted=False,
    )


def pending(tx: Tx, task_id: str) -> Asked | None:
    return QUESTIONS.first(tx, "WHERE task_id = ? AND is_defaulted = 0", task_id)


def defaulted(tx: Tx, task_id: str) -> Asked | None:
    return QUESTIONS.first(tx, "WHERE task_id = ? AND is_defaulted = 1", task_id)


def due(tx: Tx) -> list[Asked]:
    return QUESTIONS.select(
        tx, "WHERE default_at IS NOT NULL AND default_at <= ? ORDER BY default_at LIMIT 1000", tx.now
    )


def mark_defaulted(tx: Tx, task_id: str) -> None:
    tx.rows("UPDATE questions SET is_defaulted = 1, default_at = NULL WHERE task_id = ?", task_id)


def withdraw(tx: Tx, task_id: str) -> None:
    """Drop the task's pending question, and so its deadline."""
    tx.rows("DELETE FROM questions WHERE task_id = ? AND is_defaulted = 0", task_id)
