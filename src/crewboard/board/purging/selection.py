"""Which tasks a purge takes, and which stand in its way."""

from collections.abc import Collection, Sequence

from crewboard.board import links, runs, tasks
from crewboard.board.connection import Tx
from crewboard.board.row_mapping import column_for
from crewboard.domain.errors import Conflict, phrase
from crewboard.domain.text import some

SUBTASKS = "SELECT id FROM tasks WHERE part_of IN ({})"
OWNERS = "SELECT part_of FROM tasks WHERE id IN ({}) AND part_of IS NOT NULL"
_WAITING = """SELECT parent_id, child_id FROM links JOIN tasks ON id = child_id WHERE ending IS NULL
              UNION SELECT part.id, owner.id FROM tasks AS part JOIN tasks AS owner ON owner.id = part.part_of
                  WHERE owner.ending IS NULL"""


def reached(tx: Tx, start: Sequence[str], step: str) -> list[str]:
    """Return `start`, and then the tasks that repeating `step` leads to, nearest first."""
    return [task_id for ring in links.spread(tx, start, [step]) for task_id in ring]


def with_parts(tx: Tx, task_ids: Sequence[str]) -> list[str]:
    """Return the tasks with their subtasks and reviews, and the tasks that were made to specify them."""
    chosen = reached(tx, task_ids, SUBTASKS)
    ideas = set(chosen)
    specifying = tx.rows("SELECT id, specifies FROM tasks WHERE specifies IS NOT NULL")
    specifiers = [task_id for task_id, idea_id in specifying if idea_id in ideas]
    return list(dict.fromkeys([*chosen, *reached(tx, specifiers, SUBTASKS)]))


def of_tenant(tx: Tx, tenant: str) -> list[str]:
    return tx.column("SELECT id FROM tasks WHERE tenant = ? ORDER BY seq", tenant)


def ended_before(tx: Tx, time: float, tenant: str | None) -> tuple[list[str], list[str]]:
    """Return the roots of the trees that had wholly ended by then: those that may go, and those still needed."""
    sql = """SELECT id, tenant FROM tasks WHERE part_of IS NULL AND id NOT IN (
                 SELECT COALESCE(root_id, id) FROM tasks WHERE ending IS NULL OR COALESCE(completed_at, moved_at) > ?)
             ORDER BY seq"""
    old = [task_id for task_id, its_tenant in tx.rows(sql, time) if tenant in (None, its_tenant)]
    awaited = {needed for needed, _ in tx.rows(_WAITING)}
    needed_trees = {task.tree for task in tasks.several(tx, list(awaited))}
    return [one for one in old if one not in needed_trees], [one for one in old if one in needed_trees]


def refuse_if_in_use(tx: Tx, going: Collection[str], readers: Collection[str]) -> None:
    running = [run.task_id for run in runs.live(tx)]
    own = [task_id for task_id in running if task_id in going]
    if own:
        raise Conflict(
            phrase("Still running: {cards}. Cancel or wait, then purge again. Nothing was erased.", cards=some(own))
        )
    waiting = [f"{one} needs {needed}" for needed, one in tx.rows(_WAITING) if needed in going and one not in going]
    if waiting:
        raise Conflict(
            phrase(
                "An unfinished card depends on what would go: {cards}. Purge it too, or first cancel or unlink "
                "it. Nothing was erased.",
                cards=some(sorted(waiting)),
            )
        )
    reading = [task_id for task_id in running if task_id in readers]
    if reading:
        raise Conflict(
            phrase(
                "Still running, and has read what would go: {cards}. Cancel or wait, then purge again. Nothing "
                "was erased.",
                cards=some(reading),
            )
        )


def persons_own(tx: Tx, going: Sequence[str]) -> list[str]:
    """Name the folders and branches of these tasks that are a person's, which no purge touches."""
    folders = "SELECT 'the folder ' || workspace_path FROM tasks WHERE id IN ({}) AND workspace_kind = 'dir'"
    branches = """SELECT 'the branch ' || branch_name || ' in ' || repository FROM tasks
                  WHERE id IN ({}) AND branch_name IS NOT NULL AND started_at IS NOT NULL"""
    return sorted(set(filter(None, column_for(tx, folders, going) + column_for(tx, branches, going))))


def tenants_with_open_worktrees(tx: Tx) -> list[str | None]:
    sql = "SELECT DISTINCT tenant FROM tasks WHERE ending IS NULL AND repository IS NOT NULL AND started_at IS NOT NULL"
    return tx.column(sql)
