"""Giving a card that has stopped or ended another go, with its steps if it only gathers them."""

from crewboard.board import events, flow, links, tasks, trees
from crewboard.board.connection import Tx
from crewboard.domain.errors import Conflict
from crewboard.domain.records import Task
from crewboard.domain.states import Awaiting, BlockKind, Ending, Move, Status


def retry(tx: Tx, task: Task, by: str) -> list[Task]:
    """Returns the cards that were reopened."""
    if task.review_of and task.ending:
        raise Conflict(f"That review is over. `kanban why {task.review_of}` says what the card waits for now.")
    was_cancelled = task.ending is Ending.CANCELLED
    finished = task.ending is Ending.SUCCEEDED or task.status is Status.REVIEW
    has_own_work = task.assignee or events.happened(tx, task.id, Move.CLAIM, 0)
    steps = [] if has_own_work else trees.steps(tx, task.id)
    again = [step for step in steps if (step.ending if finished else is_missing(tx, step))]
    _reopen(tx, task, by, awaiting=Awaiting.COMPLETE if steps else None, start_at=None)
    for step in again:
        _reopen(tx, step, by, awaiting=None, started_at=None if step.cancel_rest else step.started_at)
        _hold_as_before(tx, step, by)
    for card in (*again, task):
        flow.reconsider(tx, card)
    if was_cancelled and task.part_of:
        _withdraw_question(tx, tasks.get(tx, task.part_of), by)
    return [task, *again]


def _reopen(tx: Tx, task: Task, by: str, **changes: object) -> None:
    flow.grant_afresh(tx, task)
    changes |= {"ending": None, "completed_at": None, "result": None, "review_rounds": 0, "failures": 0, "attempts": 0}
    flow.move(tx, task, Move.RETRY, {"by": by}, **changes)
    for child in links.mark(tx, task.id, met=False):
        flow.reconsider(tx, child)


def _hold_as_before(tx: Tx, step: Task, by: str) -> None:
    """A step that once waited for a person's word waits for it again."""
    past = events.of(tx, step.id)
    born = past[0].payload.get("status")
    if born == Status.BLOCKED or any(event.payload.get("kind") == BlockKind.HOLD for event in past):
        flow.block(tx, step, BlockKind.HOLD, "It was on hold before, and is again.", by)
    elif born == Status.TRIAGE or any(event.kind == Move.SHELVE for event in past):
        flow.move(tx, step, Move.SHELVE, {"by": by})


def is_missing(tx: Tx, step: Task) -> bool:
    """Whether it was cancelled, and not merely because a quorum had no more need of it."""
    if step.ending is not Ending.CANCELLED:
        return False
    cancels = [event.payload.get("by") for event in events.of(tx, step.id) if event.kind == Move.CANCEL]
    return cancels[-1:] != [flow.QUORUM]


def _withdraw_question(tx: Tx, owner: Task, by: str) -> None:
    asking = owner.block_kind is BlockKind.QUESTION and owner.awaiting is Awaiting.COMPLETE
    if asking and not any(is_missing(tx, step) for step in trees.steps(tx, owner.id)):
        flow.unblock(tx, owner, by)
