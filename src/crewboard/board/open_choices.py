"""Which choices a task leaves to a person, as it is now."""

from crewboard.board import links, runs
from crewboard.board.connection import Tx
from crewboard.domain.choices import Action, Choice, Offer
from crewboard.domain.records import Run, Task
from crewboard.domain.states import Awaiting, BlockKind, Outcome, Status, TaskKind
from crewboard.domain.text import phrase

_CANCEL = Action(Choice.CANCEL, phrase("cancel the card"))
_REVIEW = [
    Action(Choice.APPROVE, phrase("accept the work")),
    Action(Choice.SEND_BACK, phrase("have it redone, following your comments")),
]
_PERMISSION = [
    Action(Choice.ALLOW, phrase("let the agent do it")),
    Action(Choice.DENY, phrase("have it go on without")),
]
_HOSTS = [
    Action(Choice.ALLOW, phrase("allow them for this card")),
    Action(Choice.ALWAYS_ALLOW, phrase("add them to the list")),
    Action(Choice.DENY, phrase("have it go on without")),
]
_CANCELLED_SUBTASK = [
    Action(Choice.SKIP, phrase("finish without the subtask")),
    Action(Choice.RETRY, phrase("run the subtask again")),
    _CANCEL,
]
_SKIP = Action(Choice.SKIP, phrase("go on without this step"))
_AT_LIMIT = [Action(Choice.CONTINUE, phrase("reset the limit and spend more")), _CANCEL]
_STOPPED = [Action(Choice.CONTINUE, phrase("let it go on")), _CANCEL]
_FAILED = [Action(Choice.RETRY, phrase("try again")), _CANCEL]
_BLOCKED = {
    BlockKind.QUESTION: [],
    BlockKind.HOLD: [Action(Choice.CONTINUE, phrase("lift the hold")), _CANCEL],
    BlockKind.GAVE_UP: _FAILED,
    BlockKind.OUTAGE: _FAILED,
    BlockKind.NO_SNAPSHOT: [Action(Choice.CONTINUE, phrase("run it with no way to undo")), _CANCEL],
    BlockKind.LIMIT: _AT_LIMIT,
    BlockKind.TREE_LIMIT: _AT_LIMIT,
}


def of(tx: Tx, task: Task) -> Offer | None:
    """Return what the task asks of a person, or None if it waits for nobody."""
    if task.status is Status.REVIEW:
        from crewboard.board import shown_work  # most cards that are shown wait for nobody

        work = shown_work.with_board(tx, task, shown_work.get(tx, task.id) or shown_work.Work())
        return Offer(_REVIEW, shown_work.digest(task.id, task.moved_at, work.version), str(work))
    if task.status is Status.BLOCKED:
        return _while_blocked(tx, task)
    return None


def _while_blocked(tx: Tx, task: Task) -> Offer:
    from crewboard.board import questions, shown_work

    state = shown_work.digest(task.id, task.moved_at, task.block_reason)
    asked = questions.pending(tx, task.id)
    if asked:
        return Offer([], state, choices=asked.choices, default=asked.default_choice, default_at=asked.default_at)
    return Offer(_actions(tx, task), state)


def _actions(tx: Tx, task: Task) -> list[Action]:
    if asked := permission_request(tx, task):
        return _HOSTS if "hosts" in (asked.metadata or {}) else _PERMISSION
    if task.block_kind is BlockKind.QUESTION and task.awaiting is Awaiting.COMPLETE:
        return _CANCELLED_SUBTASK
    actions = _BLOCKED.get(task.block_kind or BlockKind.QUESTION, _STOPPED)
    if actions and _can_go_on_without(tx, task):
        return [*actions[:-1], _SKIP, _CANCEL]
    return actions


def _can_go_on_without(tx: Tx, task: Task) -> bool:
    """Return whether it is a step that others wait for, and that stopped for a cause of its own."""
    if task.kind is TaskKind.REVIEW or task.block_kind in (BlockKind.HOLD, BlockKind.TREE_LIMIT):
        return False
    return bool(task.part_of or links.children(tx, task.id))


def permission_request(tx: Tx, task: Task) -> Run | None:
    """Return the run whose request for permission blocks the task."""
    for run in runs.newest(tx, task.id, 1):
        asked = run.outcome is Outcome.BLOCKED and "permission" in (run.metadata or {})
        if asked and run.ended_at == task.moved_at:  # its ending is what blocked the task
            return run
    return None
