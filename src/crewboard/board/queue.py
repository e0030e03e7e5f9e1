"""Finding the next task to start, by index and without a scan of the board."""

from crewboard.board import gate
from crewboard.board.capacity import Capacity
from crewboard.board.connection import Tx
from crewboard.board.gate import Scope
from crewboard.board.row_mapping import marks
from crewboard.board.tasks import TASKS
from crewboard.domain.records import Task

_NEXT_ASSIGNEE = "SELECT assignee FROM tasks WHERE status = 'ready' AND assignee > ? ORDER BY assignee LIMIT 1"


def next_card(tx: Tx, crew: Capacity, passing: frozenset[str] = frozenset()) -> Task | None:
    """Return the task that may start now: the highest priority, then the oldest. Those in `passing` are left out."""
    best: Task | None = None
    assignee = ""
    while assignee := tx.value(_NEXT_ASSIGNEE, assignee):
        task = _first_for(tx, crew, assignee, passing)
        if task and (not best or (-task.priority, task.created_at) < (-best.priority, best.created_at)):
            best = task
    return best


def _first_for(tx: Tx, crew: Capacity, assignee: str, passing: frozenset[str]) -> Task | None:
    """Return the assignee's first task that may start. Each wait rules out all the tasks in its scope."""
    ids = list(passing)
    folders: list[str] = []
    models: list[str] = []
    hosts: list[str] = []
    skipped = {
        "id": ids,
        "COALESCE(workspace_path, '')": folders,
        "COALESCE(model, '')": models,
        "COALESCE(host, '')": hosts,
    }
    while True:
        unless = "".join(f" AND {column} NOT IN ({marks(values)})" for column, values in skipped.items() if values)
        clauses = f"WHERE status = 'ready' AND assignee = ?{unless} ORDER BY priority DESC, seq"
        task = TASKS.first(tx, clauses, assignee, *ids, *folders, *models, *hosts)
        if not task:
            return None
        wait = gate.hold(tx, task, crew)
        if not wait:
            return task
        match wait.scope:
            case Scope.CARD:
                ids.append(task.id)
            case Scope.FOLDER:
                folders.append(task.workspace_path or "")
            case Scope.HOST:
                hosts.append(task.host or "")
            case Scope.MODEL:
                models.append(task.model or "")
            case _:
                return None


def next_timer(tx: Tx) -> float | None:
    """Return when a task is next due to start, or a question to get its default."""
    sql = """SELECT MIN(start_at) FROM tasks WHERE start_at IS NOT NULL
             UNION ALL SELECT MIN(default_at) FROM questions WHERE default_at IS NOT NULL"""
    return min((at for (at,) in tx.rows(sql) if at is not None), default=None)


def due(tx: Tx) -> list[Task]:
    return TASKS.select(tx, "WHERE start_at IS NOT NULL AND start_at <= ? ORDER BY start_at LIMIT 1000", tx.now)


def retrying(tx: Tx) -> bool:
    """Return whether a failed task is waiting out its back-off."""
    return bool(tx.rows("SELECT 1 FROM tasks WHERE start_at IS NOT NULL AND failures > 0 AND status = 'todo' LIMIT 1"))


def first_ready(tx: Tx, limit: int) -> list[Task]:
    return TASKS.select(tx, "WHERE status = 'ready' AND assignee IS NOT NULL ORDER BY seq LIMIT ?", limit)


def any_ready(tx: Tx) -> bool:
    return tx.value(_NEXT_ASSIGNEE, "") is not None
