"""The one way a run starts: claiming a task, and deciding what it takes over from earlier runs."""

from typing import NamedTuple

from crewboard.board import (
    events,
    files,
    past,
    runs,
    tasks,
    transcripts,
    transitions,
)
from crewboard.board.connection import Tx
from crewboard.domain.kinds import EventKind
from crewboard.domain.records import Run, Task
from crewboard.domain.states import (
    Move,
)


class Worker(NamedTuple):
    host: str
    pid: int
    born: float
    hears_news: bool = False  # an agent does, and a command does not


def claim(tx: Tx, task: Task, workspace: str, lease: float, worker: Worker | None) -> Run:
    """Start a run. The worker's process exists before its claim, so no run is ever on record without it."""
    transitions.check(task, Move.CLAIM)
    details: dict[str, object] = {}
    if worker:
        deadline = tx.now + (task.max_runtime_seconds or tx.settings.run_seconds)
        details = {"host": worker.host, "worker_pid": worker.pid, "worker_born": worker.born, "deadline_at": deadline}
        details["hears_news"] = worker.hears_news
    run = runs.open_for(tx, task, lease, **details)
    changes: dict[str, object] = {
        "started_at": task.started_at or tx.now,
        "attempts": task.attempts + 1,
        "workspace_path": workspace,
    }
    first = task.started_at is None
    changes["priority"] = 0 if task.priority == tasks.FIRST else task.priority
    transitions.move(tx, task, Move.CLAIM, {"profile": task.assignee}, current_run_id=run.id, **changes)
    if worker:
        events.record(tx, task.id, EventKind.SPAWNED, run.id, pid=worker.pid, host=worker.host)
    if not first and not _only_check_is_left(tx, task, run) and not transcripts.resumable(tx, task):
        start_over(tx, task.id)
    return run


def _only_check_is_left(tx: Tx, task: Task, run: Run) -> bool:
    """Return whether an earlier run's finished work still stands.

    It does not once anyone has said or changed anything.
    """
    earlier = runs.unchecked(tx, task.id) if task.verify else None
    if not earlier:
        return False
    if past.has_changed_since(tx, earlier.id) or not run.worker_pid or run.profile != earlier.profile:
        runs.update(tx, earlier, verdict=None)
        return False
    return True


def take_over_check(tx: Tx, run: Run) -> bool:
    """Give the run the verdict and artifacts of the earlier one whose check was cut off. False if there is none."""
    earlier = runs.unchecked(tx, run.task_id)
    if not earlier:
        return False
    runs.update(tx, run, verdict=earlier.verdict, step="Checking the work of the run before")
    runs.update(tx, earlier, verdict=None)
    files.move_artifacts(tx, earlier, run)
    return True


def start_over(tx: Tx, task_id: str) -> None:
    transcripts.clear(tx, task_id)
    if earlier := runs.unchecked(tx, task_id):
        runs.update(tx, earlier, verdict=None)
    transitions.drop_held(tx, task_id)
