"""The "needs" relation between a parent and its child. It has no cycles."""

from collections.abc import Iterator, Sequence

from crewboard.board import events, task_trees
from crewboard.board.connection import Tx
from crewboard.board.row_mapping import batches, marks, rows_for
from crewboard.board.tasks import TASKS
from crewboard.domain.errors import Conflict, TooLarge
from crewboard.domain.kinds import EventKind
from crewboard.domain.records import Task
from crewboard.domain.states import Ending
from crewboard.domain.text import phrase

MEETING = (Ending.SUCCEEDED, Ending.SKIPPED)  # the endings that satisfy a dependency


def parents(tx: Tx, task_id: str) -> list[str]:
    return tx.column("SELECT id FROM links JOIN tasks ON id = parent_id WHERE child_id = ? ORDER BY seq", task_id)


def children(tx: Tx, task_id: str) -> list[str]:
    return tx.column("SELECT id FROM links JOIN tasks ON id = child_id WHERE parent_id = ? ORDER BY seq", task_id)


def satisfied(tx: Tx, task: Task) -> bool:
    """Return whether all its parents have succeeded or been skipped, or its quorum of them have succeeded."""
    all_met = not tx.rows("SELECT 1 FROM links WHERE child_id = ? AND met = 0 LIMIT 1", task.id)
    if not task.quorum:
        return all_met
    if all_met:
        return count_parents(tx, task.id) >= task.quorum
    return count_succeeded(tx, task.id) >= task.quorum


def count_succeeded(tx: Tx, child_id: str) -> int:
    sql = """SELECT COUNT(*) FROM links JOIN tasks ON id = parent_id
             WHERE child_id = ? AND met = 1 AND ending = 'succeeded'"""
    return int(tx.value(sql, child_id))


def superfluous(tx: Tx, task_id: str) -> list[str]:
    """Return its unfinished parents that no other unfinished task needs."""
    sql = """SELECT id FROM links JOIN tasks ON id = parent_id WHERE child_id = ? AND met = 0 AND ending IS NULL
             AND NOT EXISTS (SELECT 1 FROM links AS other JOIN tasks AS later ON later.id = other.child_id
                 WHERE other.parent_id = tasks.id AND later.id <> links.child_id AND later.ending IS NULL)"""
    return tx.column(sql, task_id)


def unmet_parents(tx: Tx, task_id: str) -> list[tuple[str, str, str | None]]:
    """Return the id, status and ending of each parent that has neither succeeded nor been skipped."""
    sql = "SELECT id, status, ending FROM links JOIN tasks ON id = parent_id WHERE child_id = ? AND met = 0"
    return tx.rows(sql, task_id)


def mark(tx: Tx, parent_id: str, *, met: bool) -> list[Task]:
    """Note whether the parent lets its children start, and return the children that this may concern."""
    if not tx.rows("UPDATE links SET met = ? WHERE parent_id = ? RETURNING 1", int(met), parent_id):
        return []
    return TASKS.select(tx, "JOIN links ON id = child_id WHERE parent_id = ? ORDER BY seq", parent_id)


def check_count(tx: Tx, count: int) -> None:
    if count > tx.settings.max_parents:
        raise TooLarge(
            phrase(
                "A card can have at most {max_parents:,} parents (setting max_parents).",
                max_parents=tx.settings.max_parents,
            )
        )


def add(tx: Tx, new_parents: Sequence[Task], child: Task, by: str, run_id: int | None) -> None:
    """Make the child depend on the parents. The caller has ruled out a cycle."""
    rows = [(parent.id, child.id, int(parent.ending in MEETING)) for parent in new_parents]
    tx.many("INSERT INTO links (parent_id, child_id, met) VALUES (?, ?, ?)", rows)
    for parent in new_parents:
        events.record(tx, child.id, EventKind.LINKED, run_id, parent=parent.id, child=child.id, by=by)


def add_later(tx: Tx, parent: Task, child: Task, by: str, run_id: int | None) -> None:
    """Give a task that is on the board one more parent, unless that makes too many or a cycle."""
    check_count(tx, count_parents(tx, child.id) + 1)
    refuse_cycle(tx, [parent.id], child.id, [one.id for one in task_trees.held(tx, child.id)])
    add(tx, [parent], child, by, run_id)


def exists(tx: Tx, parent_id: str, child_id: str) -> bool:
    return bool(tx.rows("SELECT 1 FROM links WHERE parent_id = ? AND child_id = ?", parent_id, child_id))


def count_parents(tx: Tx, child_id: str) -> int:
    return int(tx.value("SELECT COUNT(*) FROM links WHERE child_id = ?", child_id))


def remove(tx: Tx, parent_id: str, child_id: str, by: str) -> None:
    if not tx.rows("DELETE FROM links WHERE parent_id = ? AND child_id = ? RETURNING 1", parent_id, child_id):
        raise Conflict(
            phrase(
                "{child_id} does not depend on {parent_id}. The order is: unlink PARENT CHILD.",
                child_id=child_id,
                parent_id=parent_id,
            )
        )
    events.record(tx, child_id, EventKind.UNLINKED, parent=parent_id, child=child_id, by=by)


# A card waits for its subtasks as a child waits for its parents, so both relations can close a cycle.
CHILDREN = ("SELECT child_id FROM links WHERE parent_id IN ({})",)
_WAITING_ON = (*CHILDREN, "SELECT part_of FROM tasks WHERE id IN ({}) AND part_of IS NOT NULL")
_WAITED_FOR = ("SELECT parent_id FROM links WHERE child_id IN ({})", "SELECT id FROM tasks WHERE part_of IN ({})")
RELATED = _WAITING_ON + _WAITED_FOR
# A held card waits for its holder to run again, and so for its holder's parents.
_HELD_BEHIND = "SELECT id FROM links JOIN tasks ON held_by = child_id WHERE parent_id IN ({})"
_HOLDER_NEEDS = "SELECT parent_id FROM tasks JOIN links ON child_id = held_by WHERE id IN ({})"


def spread(tx: Tx, start: Sequence[str], steps: Sequence[str]) -> Iterator[list[str]]:
    """Yield the tasks reached from `start`, ring by ring, beginning with `start` itself."""
    seen = set(start)
    ring = list(start)
    while ring:
        yield ring
        reached = (i for ids in batches(ring) for step in steps for i in tx.column(step.format(marks(ids)), *ids))
        ring = [task_id for task_id in dict.fromkeys(reached) if task_id not in seen]
        seen.update(ring)


def refuse_cycle(tx: Tx, parent_ids: Sequence[str], child_id: str, held: Sequence[str] = ()) -> None:
    """Raise if the links would make a cycle. `held` would wait along with the child.

    Searching from both ends in step makes a growing chain cost little.
    """
    ends = set(parent_ids)
    waiting = {child_id, *held}
    down = spread(tx, [*waiting], (*_WAITING_ON, _HELD_BEHIND))
    for below, above in zip(down, spread(tx, parent_ids, (*_WAITED_FOR, _HOLDER_NEEDS)), strict=False):
        if ends.intersection(below) or waiting.intersection(above):
            named = parent_ids[0] if len(parent_ids) == 1 else "one of those parents"
            raise Conflict(
                phrase(
                    "That would make a cycle: {named} is {child_id} or already waits for it.",
                    named=named,
                    child_id=child_id,
                )
            )


def among(tx: Tx, task_ids: Sequence[str]) -> list[tuple[str, str]]:
    """Return the (parent, child) links with both ends in `task_ids`."""
    inside = set(task_ids)
    sql = "SELECT parent_id, child_id FROM links WHERE child_id IN ({})"
    return [(parent, child) for parent, child in rows_for(tx, sql, task_ids) if parent in inside]
