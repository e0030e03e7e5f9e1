"""Which tasks an orchestrator's run may change, and what stays a person's to decide.

One that has handed on a plan may change that plan's steps. A chat's turn may change that chat's goals.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from crewboard.access.session import Session
from crewboard.board import chat_goals, open_choices, past, runs, task_trees, tasks
from crewboard.board.connection import Tx
from crewboard.domain.errors import Forbidden
from crewboard.domain.records import Task, is_human
from crewboard.domain.states import DROPPED, BlockKind, Ending, Outcome, Status, TaskKind
from crewboard.profiles.starters import ORCHESTRATOR

_ASKING = (Outcome.BLOCKED, Outcome.LIMITED, Outcome.REVIEW)
_LEAVE_IT = "Leave it, and say so in your summary."


def has_goals(tx: Tx, own: Task) -> bool:
    """Return whether there is anything that this task's run may change."""
    if own.assignee != ORCHESTRATOR:
        return False
    return _has_plan(tx, own) or chat_goals.has_any(tx, own)


def _has_plan(tx: Tx, own: Task) -> bool:
    return any(step.started_at or not (step.held_by or step.ending) for step in task_trees.steps(tx, own.id))


def reaches(tx: Tx, own: Task, task: Task) -> bool:
    """Return whether the run of `own` may change `task`."""
    if own.assignee != ORCHESTRATOR or task.tenant != own.tenant or task.kind is TaskKind.REVIEW:
        return False
    if task_trees.is_part_of(tx, task, own):
        return True
    return not _has_plan(tx, own) and chat_goals.includes(tx, own, task.tree)


def within_reach(session: Session, tx: Tx, found: list[Task]) -> list[Task]:
    """Return those of the tasks that the actor may change."""
    own = session.own_card(tx)
    return [task for task in found if (reaches(tx, own, task) if own else session.actor.sees(task.tenant))]


def require_reach(session: Session, tx: Tx, task: Task) -> None:
    """Refuse a run that may not change the task. A person may change any."""
    own = session.own_card(tx)
    if own and not reaches(tx, own, task):
        raise Forbidden(f"Only a person may change {task.id}, as it is in no goal that you plan. {_LEAVE_IT}")


def require_free(session: Session, tx: Tx, task: Task) -> None:
    """Refuse a run a task that is out of its reach, or that only a person may let go on."""
    require_reach(session, tx, task)
    if session.actor.is_run and _waits_for_person(tx, task):
        raise Forbidden(f"Only a person may decide on {task.id}: a limit, a hold or an approval stops it. {_LEAVE_IT}")


def require_droppable(session: Session, tx: Tx, task: Task) -> None:
    """Refuse a run that would get past a person's decision by dropping the task with its subtasks."""
    if not session.actor.is_run:
        return
    dropped = [task]
    for one in dropped:
        require_free(session, tx, one)
        if (is_human(one.reviewer) or one.verify) and one.ending is not Ending.SUCCEEDED:
            raise Forbidden(f"Only a person may drop {one.id}: it must pass a check or their review. {_LEAVE_IT}")
        dropped += [subtask for subtask in task_trees.subtasks(tx, one.id) if not subtask.ending]


def _waits_for_person(tx: Tx, task: Task) -> bool:
    if task.start_at and task.start_at > tx.now and not task.failures:
        return True
    if task.ending in DROPPED:
        before = past.of(tx, task.id)
        return before.was_on_hold or before.was_in_triage
    if task.status is Status.BLOCKED:
        is_own_trouble = task.block_kind in (BlockKind.GAVE_UP, BlockKind.QUESTION)
        return not is_own_trouble or bool(open_choices.permission_request(tx, task))
    if run := runs.current(tx, task):
        return bool(run.verdict and (run.verdict.by or run.verdict.outcome in _ASKING))
    return task.status in (Status.REVIEW, Status.TRIAGE)


@contextmanager
def keeping_limits(session: Session, tx: Tx, task: Task) -> Iterator[None]:
    """Keep the counts of runs and review rounds in the task's tree, which only a person resets."""
    if not session.actor.is_run:
        yield
        return
    before = [tasks.get(tx, task.tree), *task_trees.members(tx, task.tree)]
    yield
    for old, new in zip(before, tasks.several(tx, [one.id for one in before]), strict=True):
        if new.attempts >= old.attempts and new.review_rounds >= old.review_rounds:
            continue
        if old.attempts >= tx.settings.max_runs:
            raise Forbidden(f"Only a person may give {old.id} more than its {old.attempts} runs. {_LEAVE_IT}")
        tasks.update(tx, new, attempts=old.attempts, review_rounds=old.review_rounds)
