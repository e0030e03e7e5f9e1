"""How far some trees of tasks have come, and whether they can go on without a person."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from crewboard.access.session import Session
from crewboard.board import gate, landings, pausing, runs, spending, stalls, task_trees, tasks
from crewboard.board.capacity import Capacity
from crewboard.board.connection import Tx
from crewboard.board.stalls import Cause, Stall
from crewboard.domain.reason_sentences import Code
from crewboard.domain.reasons import Reason
from crewboard.domain.records import Task
from crewboard.domain.spend import Spend
from crewboard.domain.states import Status
from crewboard.services import capacity
from crewboard.services.explanations import Explainer

_EXPLAINED = 200  # of the tasks in todo; more than a screen shows
_NOTHING_SPENT = Spend(0, 0, 0, None)


class Row(NamedTuple):
    task: Task
    level: int  # 0 for a task that was asked for, 1 for its subtasks, and so on
    spend: Spend
    step: str | None


@dataclass
class Progress:
    rows: list[Row]  # each task, followed by its subtasks
    is_active: bool  # a task is running, or will start with no command
    asking: list[Task]  # those that wait for a person's answer, choice or review
    paused: Reason | None  # set only once the last run has ended
    dead_end: Stall | None  # why nothing more will run, if so
    landing_error: Reason | None  # an error that holds one of them in the merge queue, and may pass by itself

    @property
    def roots(self) -> list[Task]:
        return [row.task for row in self.rows if row.level == 0]


def look(session: Session, root_ids: Sequence[str]) -> Progress:
    workers = capacity.survey(session)
    with session.read() as tx:
        rows = _rows(tx, root_ids)
        left = [row.task for row in rows if not row.task.ending]
        is_running = any(task.status is Status.RUNNING for task in left)
        is_active = is_running or any(_will_start(tx, task, workers) for task in left)
        progress = Progress(
            rows=rows,
            is_active=is_active,
            asking=[task for task in left if task.status in (Status.BLOCKED, Status.REVIEW) and not task.review_id],
            paused=None if is_running else pausing.cause(tx),
            dead_end=None if is_active else _dead_end(tx, left, workers),
            landing_error=_landing_error(tx, left),
        )
    todo = [task for task in left if task.status is Status.TODO]
    others = [task for task in left if task.status is not Status.TODO]
    Explainer(session)(others + todo[:_EXPLAINED])
    return progress


def _rows(tx: Tx, root_ids: Sequence[str]) -> list[Row]:
    roots = tasks.several(tx, root_ids)
    subtasks = defaultdict(list)
    for tree in {root.tree for root in roots}:
        for member in task_trees.members(tx, tree):
            subtasks[member.part_of].append(member)
    rows = []
    stack = [(root, 0) for root in reversed(roots)]
    while stack:
        task, level = stack.pop()
        run = runs.current(tx, task)
        spend = spending.of_card(tx, task.id) if task.started_at else _NOTHING_SPENT
        rows.append(Row(task, level, spend, run.step if run else None))
        stack += [(subtask, level + 1) for subtask in reversed(subtasks[task.id])]
    return rows


def _will_start(tx: Tx, task: Task, workers: Capacity) -> bool:
    if task.status is not Status.READY and not gate.only_waits_to_land(tx, task):
        return False
    stall = stalls.of(tx, task, workers)
    return stall is None or stall.cause is Cause.MACHINE


def _landing_error(tx: Tx, left: Sequence[Task]) -> Reason | None:
    for task in left:
        landing = landings.get(tx, task.id) if gate.only_waits_to_land(tx, task) else None
        if landing and landing.held and landing.held.code is Code.LANDING_ERROR:
            return landing.held
    return None


def _dead_end(tx: Tx, left: Sequence[Task], workers: Capacity) -> Stall | None:
    if any(task.start_at for task in left):
        return None
    for task in left:
        is_persons_step = task.part_of and (task.status is Status.TRIAGE or not task.assignee)
        if is_persons_step and task.status is not Status.TODO:  # someone may be about to work it by hand
            continue
        if stall := stalls.of(tx, task, workers):
            return stall
    return None
