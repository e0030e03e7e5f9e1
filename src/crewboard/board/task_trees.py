"""The "part of" relation: a task and its subtasks."""

from crewboard.board import tasks
from crewboard.board.connection import Tx
from crewboard.board.tasks import TASKS
from crewboard.domain.records import Task

# Neither the ideas that a card filed nor its reviews hold it up.
_COUNTS = "status <> 'triage' AND assignee IS NOT NULL AND kind <> 'review'"


def subtasks(tx: Tx, task_id: str) -> list[Task]:
    return TASKS.select(tx, "WHERE part_of = ? ORDER BY seq", task_id)


def subtask_ids(tx: Tx, task_id: str, *, reviews: bool = True) -> list[str]:
    kinds = "" if reviews else "AND kind <> 'review'"
    return tx.column(f"SELECT id FROM tasks WHERE part_of = ? {kinds} ORDER BY seq", task_id)


def steps(tx: Tx, task_id: str) -> list[Task]:
    """Return the subtasks that it waits for, or did."""
    return TASKS.select(tx, f"WHERE part_of = ? AND {_COUNTS} ORDER BY seq", task_id)


def unfinished(tx: Tx, task_id: str, limit: int) -> list[str]:
    return tx.column(f"SELECT id FROM tasks WHERE part_of = ? AND ending IS NULL AND {_COUNTS} LIMIT ?", task_id, limit)


def held(tx: Tx, holder: str) -> list[Task]:
    return TASKS.select(tx, "WHERE held_by = ? ORDER BY seq", holder)


def members(tx: Tx, root_id: str) -> list[Task]:
    return TASKS.select(tx, "WHERE root_id = ? ORDER BY seq", root_id)


def worst_blocked(tx: Tx, root_id: str) -> Task | None:
    """Return a blocked member of the tree: one that gave up, if there is one."""
    sql = "SELECT id FROM tasks WHERE root_id = ? AND status = 'blocked' ORDER BY block_kind <> 'gave_up', seq LIMIT 1"
    task_id = tx.value(sql, root_id)
    return tasks.get(tx, task_id) if task_id else None


def queued(tx: Tx, root_id: str) -> list[Task]:
    return [t for t in members(tx, root_id) if t.status in ("todo", "ready")]


def owners(tx: Tx, task: Task) -> list[Task]:
    """Return the tasks that this one is part of, nearest first."""
    found = []
    while task.part_of:
        task = tasks.get(tx, task.part_of)
        found.append(task)
    return found


def last_cards(tx: Tx, task_id: str) -> list[Task]:
    """Return the succeeded subtasks that no other one builds on: what the tree delivers."""
    return TASKS.select(
        tx,
        """WHERE part_of = ? AND ending = 'succeeded' AND kind <> 'review' AND NOT EXISTS (
               SELECT 1 FROM links CROSS JOIN tasks AS later
               WHERE parent_id = tasks.id AND later.id = child_id
                 AND later.part_of = tasks.part_of AND later.ending = 'succeeded')
           ORDER BY seq""",
        task_id,
    )


def skipped(tx: Tx, task: Task) -> list[Task]:
    """Return the skipped tasks that are part of this one, at any depth."""
    in_tree = TASKS.select(tx, "WHERE root_id = ? AND ending = 'skipped' ORDER BY seq", task.tree)
    return [step for step in in_tree if is_part_of(tx, step, task)]


def is_part_of(tx: Tx, task: Task, owner: Task) -> bool:
    return any(one.id == owner.id for one in owners(tx, task))


def deliverers(tx: Tx, task: Task) -> list[Task]:
    """Return the task, and the last tasks of its tree at every level."""
    found = [task]
    for card in found:
        found.extend(last_cards(tx, card.id))
    return found


_COUNTED_SUBTASKS = "part_of = ? AND kind <> 'review' AND COALESCE(ending, 'succeeded') = 'succeeded'"


def counts_children(tx: Tx, task_id: str) -> bool:
    """Return whether the task's `progress` is that of its children."""
    return not tx.rows(f"SELECT 1 FROM tasks WHERE {_COUNTED_SUBTASKS} LIMIT 1", task_id)


def progress(tx: Tx, task_id: str) -> tuple[int, int]:
    """Return how many of its subtasks or, if it has none, of its children have succeeded, and of how many."""
    tally = "SELECT COUNT(CASE WHEN ending = 'succeeded' THEN 1 END), COUNT(*) FROM tasks"
    done, total = tx.rows(f"{tally} WHERE {_COUNTED_SUBTASKS}", task_id)[0]
    if not total:
        done, total = tx.rows(f"{tally} JOIN links ON id = child_id WHERE parent_id = ?", task_id)[0]
    return done, total
