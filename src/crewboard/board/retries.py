"""Giving a task that has stopped or ended another go, with its steps if it only gathers them."""

from crewboard.board import links, past, runs, task_trees, tasks, transitions
from crewboard.board.connection import Tx
from crewboard.domain.errors import Conflict
from crewboard.domain.reason_sentences import Code
from crewboard.domain.reasons import Reason
from crewboard.domain.records import Task
from crewboard.domain.states import DROPPED, Awaiting, BlockKind, Canceller, Ending, Move, Status, TaskKind
from crewboard.domain.text import phrase


def retry(tx: Tx, task: Task, by: str, *, fresh: bool = False) -> list[Task]:
    """Reopen the task, and return all the tasks that were reopened. One that starts `fresh` plans its subtasks anew."""
    if task.kind is TaskKind.REVIEW and task.ending:
        raise Conflict(
            phrase(
                "That review is over. `kanban why {review_of}` says what the card waits for now.",
                review_of=task.review_of,
            )
        )
    if task.awaiting is Awaiting.LAND and task.status is Status.TODO:
        tasks.update(tx, task, awaiting=None, result=None, review_rounds=0, attempts=0)
        transitions.move(tx, task, Move.REQUEUE, {"by": by})
        transitions.reconsider(tx, task)
        return [task]
    was_cancelled = task.ending is Ending.CANCELLED
    finished = task.ending is Ending.SUCCEEDED or task.status is Status.REVIEW
    has_own_work = task.assignee or runs.newest(tx, task.id, 1)
    steps = [] if has_own_work else task_trees.steps(tx, task.id)
    again = [step for step in steps if (step.ending if finished else is_missing(tx, step))]
    results = {card.id: card.result for card in (task, *again) if card.ending in DROPPED}
    reopen(tx, task, by, awaiting=Awaiting.COMPLETE if steps else None, start_at=None)
    for step in again:
        _reopen_step(tx, step, by)
    reopened = [task, *again]
    for card in reopened:  # grows, down to the deepest subtask
        if card.id in results and not card.awaiting and not fresh:
            results |= {
                step.id: step.result for step in task_trees.steps(tx, card.id) if step.ending is Ending.CANCELLED
            }
            reopened += _reopen_subtasks(tx, card, by, results[card.id])
    for card in (*reopened[1:], task):
        transitions.reconsider(tx, card)
    if was_cancelled and task.part_of:
        withdraw_question(tx, tasks.get(tx, task.part_of), by)
    return reopened


def _reopen_subtasks(tx: Tx, card: Task, by: str, result: str | None) -> list[Task]:
    """Reopen the subtasks that a person cancelled, and put their creator back where it was: it counts on them."""
    missing = [step for step in task_trees.steps(tx, card.id) if _canceller(tx, step) is Canceller.CALLER]
    if not missing:
        return []
    awaiting = past.of(tx, card.id).cancelled_awaiting
    if awaiting is Awaiting.LAND:  # what the subtasks now add has not been approved
        awaiting = Awaiting.COMPLETE
    tasks.update(tx, card, awaiting=awaiting, result=result if awaiting else None)
    for step in missing:
        _reopen_step(tx, step, by)
        if not awaiting:  # its creator had not finished the plan, and drops it if it starts over
            tasks.update(tx, step, held_by=card.id)
    return missing


def _reopen_step(tx: Tx, step: Task, by: str) -> None:
    reopen(tx, step, by, awaiting=None, started_at=None if step.cancel_rest else step.started_at)
    _hold_as_before(tx, step, by)


def reopen(tx: Tx, task: Task, by: str, **changes: object) -> None:
    transitions.reset_limit(tx, task)
    changes |= {"ending": None, "completed_at": None, "result": None, "review_rounds": 0, "failures": 0, "attempts": 0}
    transitions.move(tx, task, Move.RETRY, {"by": by}, **changes)
    for owner in task_trees.owners(tx, task):
        if owner.awaiting is Awaiting.LAND:  # what was approved is no longer all of its work
            tasks.update(tx, owner, awaiting=Awaiting.COMPLETE)
            transitions.reconsider(tx, owner)
    for child in links.mark(tx, task.id, met=False):
        transitions.reconsider(tx, child)


def _hold_as_before(tx: Tx, step: Task, by: str) -> None:
    """Put a step back on hold, or in triage, if it once waited there for a person."""
    before = past.of(tx, step.id)
    if before.was_on_hold:
        transitions.block(tx, step, BlockKind.HOLD, Reason(Code.ON_HOLD_AGAIN), by)
    elif before.was_in_triage:
        transitions.move(tx, step, Move.SHELVE, {"by": by})


def is_missing(tx: Tx, step: Task) -> bool:
    """Return whether it was cancelled, and not merely because a quorum or a new plan had no more need of it."""
    return step.ending is Ending.CANCELLED and _canceller(tx, step) not in (Canceller.QUORUM, Canceller.PLANNER)


def _canceller(tx: Tx, step: Task) -> Canceller | None:
    """Return who cancelled the task, or None if it is not cancelled."""
    return past.of(tx, step.id).canceller if step.ending is Ending.CANCELLED else None


def withdraw_question(tx: Tx, owner: Task, by: str) -> None:
    """Let an owner go on that asked about a cancelled subtask, once none is missing."""
    asking = owner.block_kind is BlockKind.QUESTION and owner.awaiting is Awaiting.COMPLETE
    if asking and not any(is_missing(tx, step) for step in task_trees.steps(tx, owner.id)):
        transitions.unblock(tx, owner, by)
