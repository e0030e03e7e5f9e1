"""Who decides on finished work. A reviewer profile gets a task of its own, which is part of the task that it judges."""

from pathlib import Path

from crewboard.board import events, notices, runs, task_trees, tasks
from crewboard.board.connection import Tx
from crewboard.domain import reasons
from crewboard.domain.kinds import EventKind
from crewboard.domain.reason_sentences import Code
from crewboard.domain.reasons import Reason
from crewboard.domain.records import Json, Task, is_human
from crewboard.domain.states import TaskKind
from crewboard.domain.text import one_line


def authors(tx: Tx, task: Task) -> set[str]:
    """Return every profile that has, or has had, a hand in the task or its subtasks."""
    cards = [task]
    for card in cards:
        cards.extend(one for one in task_trees.subtasks(tx, card.id) if one.kind is not TaskKind.REVIEW)
    return {name for name in (task.assignee, *(run.profile for c in cards for run in runs.of(tx, c.id))) if name}


def card_for(tx: Tx, task: Task) -> Task | None:
    """Return a new task for the reviewer, or None when a person must decide."""
    if is_human(task.reviewer) or task.reviewer in authors(tx, task):
        return None
    title = one_line(f"Review: {task.title}", tx.settings.title_chars)
    body = Path(__file__).with_name("review.md").read_text().format(id=task.id)
    card = Task(tasks.new_id(tx), title, body, task.reviewer, priority=task.priority, tenant=task.tenant)
    card.host = None if task.workspace_kind == "scratch" else task.host
    card.review_of = task.id
    card.part_of = task.id
    card.root_id = task.tree
    card.depth = task.depth + 1
    card.kind = TaskKind.REVIEW
    card.created_by = "the board"
    return card


def subject(tx: Tx, card: Task) -> Task | None:
    """Return the task that is still waiting for this one's decision."""
    if not card.review_of:
        return None
    task = tasks.get(tx, card.review_of)
    return task if task.review_id == card.id else None


def hand_to_person(tx: Tx, task: Task, reason: Reason) -> None:
    tasks.update(tx, task, review_id=None, **note(reason))
    events.record(tx, task.id, EventKind.ESCALATED, reason=str(reason))
    notices.ask_for_review(tx, task)


def note(reason: Reason | None) -> Json:
    """Return the columns that say why a person reviews a task."""
    return {"review_note": str(reason).strip() if reason else None, "review_cause": reason}


def wait(tx: Tx, task: Task) -> Reason:
    """Return why a task is still in review."""
    if task.review_id:
        review = tasks.get(tx, task.review_id)
        if review.assignee:
            return Reason(Code.WITH_REVIEWER, reviewer=review.assignee, review=review.id, status=review.status)
        return Reason(Code.REVIEW_UNASSIGNED, review=review.id, status=review.status)
    if task.review_note:
        why = task.review_cause or reasons.words(task.review_note)
        return Reason(Code.NEEDS_REVIEW_WITH_NOTE, task=task.id, note=why.clipped(2000))
    return Reason(Code.NEEDS_REVIEW, task=task.id)
