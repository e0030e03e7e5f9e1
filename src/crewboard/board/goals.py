"""Goals and their versions. A reply to a goal that has ended is a new goal, which follows it up."""

from crewboard.board import tasks
from crewboard.board.connection import Tx
from crewboard.board.landings import LANDINGS, Landing
from crewboard.board.tasks import TASKS
from crewboard.domain.records import Task

MOST_VERSIONS = 20


def _is_goal(row: str) -> str:
    """Return SQL that tests whether the row is a goal. A chat's turn that only replied is none."""
    return f"""{row}.part_of IS NULL AND ({row}.assignee = 'orchestrator' OR {row}.kind = 'workflow')
               AND ({row}.kind <> 'chat_turn' OR EXISTS (SELECT 1 FROM tasks AS step WHERE step.part_of = {row}.id))"""


def newest(tx: Tx, limit: int, offset: int) -> list[Task]:
    """Return the latest version of each goal, newest first."""
    followed = f"SELECT 1 FROM tasks AS later WHERE later.follows = tasks.id AND {_is_goal('later')}"
    clauses = f"WHERE {_is_goal('tasks')} AND NOT EXISTS ({followed}) ORDER BY seq DESC LIMIT ? OFFSET ?"
    return TASKS.select(tx, clauses, limit, offset)


def latest(tx: Tx, task: Task) -> Task:
    """Return the latest version of the goal that the task is, or is part of."""
    goal = TASKS.first(tx, "WHERE id = ?", task.tree) or task
    while later := TASKS.first(tx, f"WHERE follows = ? AND {_is_goal('tasks')} ORDER BY seq DESC", goal.id):
        goal = later
    return goal


def versions(tx: Tx, goal: Task) -> list[Task]:
    """Return the goals of its tenant that led to this one, oldest first, and then itself."""
    found = [goal]
    while len(found) < MOST_VERSIONS:
        earlier = tasks.followed(tx, found[0])
        if not earlier or earlier.tenant != goal.tenant:
            break
        found.insert(0, tasks.get(tx, earlier.tree))
    return found


def steps(tx: Tx, goal: Task, limit: int) -> list[Task]:
    """Return its first subtasks at every level, without their reviews."""
    return TASKS.select(tx, "WHERE root_id = ? AND kind <> 'review' ORDER BY seq LIMIT ?", goal.id, limit)


def landed(tx: Tx, goal: Task, limit: int) -> list[Landing]:
    """Return what the goal and its subtasks have landed, latest first."""
    clauses = """JOIN tasks ON id = task_id WHERE (root_id = ? OR id = ?) AND landed_as IS NOT NULL
                 ORDER BY moved_at DESC LIMIT ?"""
    return LANDINGS.select(tx, clauses, goal.id, goal.id, limit)
