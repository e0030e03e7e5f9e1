"""The web addresses that each task opened or was refused for citing, and what people wrote in its goal."""

from collections.abc import Iterable, Sequence
from enum import StrEnum, auto

from crewboard.board import chat_goals, links, task_trees, tasks
from crewboard.board.connection import Tx
from crewboard.board.row_mapping import column_for
from crewboard.domain.records import Task

MOST_TREES = 200


class State(StrEnum):
    OPENED = auto()
    REFUSED = auto()


def record(tx: Tx, task_id: str, state: State, addresses: Iterable[str]) -> None:
    known = "SELECT 1 FROM sources WHERE task_id = ? AND state = ? AND address = ?"
    insert = "INSERT INTO sources (task_id, state, address, created_at) VALUES (?, ?, ?, ?)"
    for address in addresses:
        if not tx.rows(known, task_id, state.value, address):
            tx.rows(insert, task_id, state.value, address, tx.now)


def of(tx: Tx, task_ids: Sequence[str], state: State) -> list[str]:
    return column_for(tx, f"SELECT address FROM sources WHERE state = '{state}' AND task_id IN ({{}})", task_ids)


def goal(tx: Tx, task: Task) -> list[Task]:
    """Return the tasks of this one's tree, and of the nearest trees that it waited for or follows up."""
    roots = [task.tree]
    found: dict[str, Task] = {}
    for root in roots:
        members = [*tasks.several(tx, [root]), *task_trees.members(tx, root)]
        found.update((member.id, member) for member in members)
        earlier = {parent for member in members for parent in links.parents(tx, member.id)}
        earlier.update(member.follows for member in members if member.follows)
        earlier.update(named.id for member in members for named in chat_goals.built_on(tx, member))
        for other in column_for(tx, "SELECT COALESCE(root_id, id) FROM tasks WHERE id IN ({})", sorted(earlier)):
            if other not in roots and len(roots) < MOST_TREES:
                roots.append(other)
    return list(found.values())


def written_by_people(tx: Tx, task_ids: Sequence[str]) -> list[str]:
    """Return people's comments and chat messages, and every wording of the tasks that no run created."""
    by_runs = "SELECT task_id FROM events WHERE kind = 'created' AND run_id IS NOT NULL AND task_id IN ({})"
    own = sorted(set(task_ids) - set(column_for(tx, by_runs, task_ids)))
    said = "SELECT body FROM comments WHERE run_id IS NULL AND COALESCE(delivery, '') <> 'material' AND task_id IN ({})"
    return [
        *column_for(tx, "SELECT title || ' ' || body FROM tasks WHERE id IN ({})", own),
        *column_for(tx, "SELECT text FROM revisions WHERE field <> 'result' AND task_id IN ({})", own),
        *column_for(tx, said, task_ids),
        *column_for(tx, "SELECT text FROM chat_contexts WHERE task_id IN ({})", task_ids),
    ]


def attached_by_people(tx: Tx, task_ids: Sequence[str]) -> list[str]:
    """Return the keys of the files that people attached."""
    sql = "SELECT key FROM files WHERE kind = 'attachment' AND run_id IS NULL AND task_id IN ({})"
    return column_for(tx, sql, task_ids)
