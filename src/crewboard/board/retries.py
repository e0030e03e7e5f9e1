"""Giving a card that has stopped or ended another go, with its steps if it only gathers them."""

from crewboard.board import events, links, task_trees, tasks, transitions
from crewboard.board.connection import Tx
from crewboard.domain.errors import Conflict
from crewboard.domain.records import Json, Task
from crewboard.domain.states import Awaiting, BlockKind, Ending, Move, Status, TaskKind


def retry(tx: Tx, task: Task, by: str, *, fresh: bool = False) -> list[Task]:
    """Reopen the card, and return all the cards that were reopened. One that starts `fresh` plans its subtasks anew."""
    if task.kind is TaskKind.REVIEW and task.ending:
        raise Conflict(f"That review is over. `kanban why {task.review_of}` says what the card waits for now.")
    was_cancelled = task.ending is Ending.CANCELLED
    finished = task.ending is Ending.SUCCEEDED or task.status is Status.REVIEW
    has_own_work = task.assignee or events.happened(tx, task.id, Move.CLAIM, 0)
    steps = [] if has_own_work else task_trees.steps(tx, task.id)
    again = [step for step in steps if (step.ending if finished else is_missing(tx, step))]
    results = {card.id: card.result for card in (task, *again) if card.ending is Ending.CANCELLED}
    _reopen(tx, task, by, awaiting=Awaiting.COMPLETE if steps else None, start_at=None)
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
        _withdraw_question(tx, tasks.get(tx, task.part_of), by)
    return reopened


def _reopen_subtasks(tx: Tx, card: Task, by: str, result: str | None) -> list[Task]:
    """Reopen the subtasks that a person cancelled, and put their creator back where it was: it counts on them."""
    not_people = (None, transitions.BOARD, transitions.QUORUM)
    missing = [step for step in task_trees.steps(tx, card.id) if _canceller(tx, step) not in not_people]
    if not missing:
        return []
    awaited = _last_cancel(tx, card).get("awaiting")
    awaiting = Awaiting(awaited) if awaited else None
    tasks.update(tx, card, awaiting=awaiting, result=result if awaiting else None)
    for step in missing:
        _reopen_step(tx, step, by)
        if not awaiting:  # its creator had not finished the plan, and drops it if it starts over
            tasks.update(tx, step, held_by=card.id)
    return missing


def _reopen_step(tx: Tx, step: Task, by: str) -> None:
    _reopen(tx, step, by, awaiting=None, started_at=None if step.cancel_rest else step.started_at)
    _hold_as_before(tx, step, by)


def _reopen(tx: Tx, task: Task, by: str, **changes: object) -> None:
    transitions.reset_limit(tx, task)
    changes |= {"ending": None, "completed_at": None, "result": None, "review_rounds": 0, "failures": 0, "attempts": 0}
    transitions.move(tx, task, Move.RETRY, {"by": by}, **changes)
    for child in links.mark(tx, task.id, met=False):
        transitions.reconsider(tx, child)


def _hold_as_before(tx: Tx, step: Task, by: str) -> None:
    """A step that once waited for a person's word waits for it again."""
    past = events.of(tx, step.id)
    born = past[0].payload.get("status")
    if born == Status.BLOCKED or any(event.payload.get("kind") == BlockKind.HOLD for event in past):
        transitions.block(tx, step, BlockKind.HOLD, "It was on hold before, and is again.", by)
    elif born == Status.TRIAGE or any(event.kind == Move.SHELVE for event in past):
        transitions.move(tx, step, Move.SHELVE, {"by": by})


def is_missing(tx: Tx, step: Task) -> bool:
    """Whether it was cancelled, and not merely because a quorum had no more need of it."""
    return step.ending is Ending.CANCELLED and _canceller(tx, step) != transitions.QUORUM


def _canceller(tx: Tx, step: Task) -> str | None:
    """Who cancelled the card. None if it is not cancelled, or if no one is named."""
    return _last_cancel(tx, step).get("by") if step.ending is Ending.CANCELLED else None


def _last_cancel(tx: Tx, task: Task) -> Json:
    cancels = [event.payload for event in events.of(tx, task.id) if event.kind == Move.CANCEL]
    return cancels[-1] if cancels else {}


def _withdraw_question(tx: Tx, owner: Task, by: str) -> None:
    asking = owner.block_kind is BlockKind.QUESTION and owner.awaiting is Awaiting.COMPLETE
    if asking and not any(is_missing(tx, step) for step in task_trees.steps(tx, owner.id)):
        transitions.unblock(tx, owner, by)
