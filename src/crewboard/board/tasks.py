"""Reading and storing tasks. Their status changes only in `transitions.move`."""

import os
import re
from collections.abc import Sequence
from operator import attrgetter
from typing import Any

from crewboard.board import revisions
from crewboard.board.connection import Tx
from crewboard.board.row_mapping import Table, batches, marks, stored
from crewboard.domain import reasons
from crewboard.domain.errors import Invalid, NotFound
from crewboard.domain.lazy_dataclasses import dataclass
from crewboard.domain.records import Task
from crewboard.domain.states import Status
from crewboard.domain.text import phrase

TASKS = Table("tasks", Task, derived=2, block_cause=reasons.load, review_cause=reasons.load)
FIRST = 2**31  # the priority of a chat turn until it starts, above any that can be given
_VALUES = attrgetter(*TASKS.columns)
_INSERT = f"INSERT INTO tasks ({', '.join(TASKS.columns)}, idempotency_key) VALUES ({marks(TASKS.columns)}, ?)"
_SEARCHED = "id || ' ' || title || ' ' || body"

ORDERS = {
    "priority": "priority DESC, seq",
    "priority-desc": "priority, seq",
    "created": "seq",
    "created-desc": "seq DESC",
    "updated": "moved_at DESC, seq DESC",
    "status": "status, seq",
    "assignee": "COALESCE(assignee, ''), seq",
    "title": "lower(title), seq",
}


def new_id(tx: Tx) -> str:
    while True:
        task_id = f"t_{os.urandom(4).hex()}"
        if not tx.rows("SELECT 1 FROM tasks WHERE id = ?", task_id):
            return task_id


def insert(tx: Tx, task: Task, idempotency_key: str | None) -> None:
    tx.rows(_INSERT, *map(stored, _VALUES(task)), idempotency_key)


def update(tx: Tx, task: Task, **changes: Any) -> None:
    """Change the task. A title, body or result that this replaces is kept as a revision."""
    revisions.keep(tx, task, changes)
    TASKS.update(tx, task, **changes)


def get(tx: Tx, task_id: str) -> Task:
    found = TASKS.select(tx, "WHERE id = ?", task_id)
    return found[0] if found else _unseen(tx, task_id)


def _unseen(tx: Tx, task_id: str) -> Task:
    """Stand in for another tenant's task that one of the reader's own refers to, such as the root of a workflow."""
    if not tx.is_partial:
        raise IndexError(task_id)
    return Task(task_id, "(not shown)")


def refresh(tx: Tx, task: Task) -> None:
    now = get(tx, task.id)
    for column in TASKS.columns:
        setattr(task, column, getattr(now, column))


def several(tx: Tx, task_ids: Sequence[str]) -> list[Task]:
    """Return the tasks, in the order given."""
    found = {t.id: t for ids in batches(task_ids) for t in TASKS.select(tx, f"WHERE id IN ({marks(ids)})", *ids)}
    return [found.get(task_id) or _unseen(tx, task_id) for task_id in task_ids]


def with_key(tx: Tx, idempotency_key: str, tenant: str | None) -> Task | None:
    return TASKS.first(tx, "WHERE idempotency_key = ? AND COALESCE(tenant, '') = ?", idempotency_key, tenant or "")


def followed(tx: Tx, task: Task) -> Task | None:
    """Return the task that this one follows up, unless that has been purged."""
    return TASKS.first(tx, "WHERE id = ?", task.follows) if task.follows else None


def specifying(tx: Tx, idea_id: str) -> Task | None:
    """Return the unfinished task that is writing this idea's specification, if there is one."""
    return TASKS.first(tx, "WHERE specifies = ? AND ending IS NULL", idea_id)


def find(tx: Tx, typed: str, tenants: Sequence[str] = ()) -> Task:
    """Return the task with this id or unambiguous prefix. With `tenants` ("" for none), no others exist."""
    match = re.fullmatch(r"(?:t_)?([0-9a-f]{1,32})", typed.strip().lower())
    if not match:
        raise NotFound(
            phrase('"{typed}" is not a card id. Ids look like t_1a2b3c4d; `kanban list` shows them.', typed=typed[:40])
        )
    prefix = f"t_{match[1]}"
    fence = f"AND COALESCE(tenant, '') IN ({marks(tenants)})" if tenants else ""
    found = TASKS.select(tx, f"WHERE id BETWEEN ? AND ? {fence} LIMIT 6", prefix, prefix + "f" * 32, *tenants)
    if not found:
        raise NotFound(
            phrase(
                'There is no card {prefix} on the board "{board}". `kanban list` shows the cards.',
                prefix=prefix,
                board=tx.board,
            )
        )
    if len(found) > 1:
        raise Invalid(
            phrase(
                "{prefix} could be {names}. Give more of the id.",
                prefix=prefix,
                names=", ".join(t.id for t in found[:5]),
            )
        )
    return found[0]


@dataclass
class Filter:
    """Which tasks to list."""

    assignee: str | None = None
    status: Status | None = None
    tenant: str | None = None  # "" is the tasks with no tenant
    search: str | None = None
    archived: bool = False
    project: str | None = None

    @property
    def words(self) -> list[str]:
        return [word[:500] for word in (self.search or "").split()[:20]]

    def sql(self) -> tuple[str, list[Any]]:
        tests: list[tuple[str, list[Any]]] = []
        if self.status:
            tests.append(("status = ?", [self.status]))
        elif not self.archived:
            tests.append(("status <> 'archived'", []))
        if self.assignee:
            tests.append(("assignee = ?", [self.assignee]))
        if self.project:
            tests.append(("project = ?", [self.project]))
        if self.tenant is not None:
            tests.append(("tenant = ?" if self.tenant else "COALESCE(tenant, '') = ?", [self.tenant]))
        tests += [contains(_SEARCHED, word) for word in self.words]
        return " AND ".join(test for test, _ in tests) or "1 = 1", [value for _, values in tests for value in values]


def contains(text: str, word: str) -> tuple[str, list[Any]]:
    """Return SQL that tests whether the expression `text` has the word in any case, and its values."""
    pattern = "%" + re.sub(r"[!%_]", r"!\g<0>", word) + "%"
    # LIKE ignores case only in ASCII, and `lower` is slow, so it sees only the rows that the rest fits.
    loose = "".join(mark if mark.isascii() or mark.lower() == mark.upper() else "_" for mark in pattern)
    test = f"({text}) LIKE ? ESCAPE '!'"
    if loose == pattern:
        return test, [pattern]
    return f"{test} AND {_lowered(text, pattern)} LIKE {_lowered('?', pattern)} ESCAPE '!'", [loose, pattern]


def _lowered(sql: str, word: str) -> str:
    """Return SQL that lowers the word's letters. In the C locale, PostgreSQL's `lower` knows only ASCII."""
    sql = f"lower({sql})"
    for capital in sorted({letter.upper() for letter in word if not letter.isascii()}):
        if capital != capital.lower():  # a letter, and so never a quote
            sql = f"replace({sql}, '{capital}', '{capital.lower()}')"
    return sql


def matching(tx: Tx, wanted: Filter, order: str, limit: int | None, offset: int) -> list[str]:
    return [task_id for _, task_id in numbered(tx, wanted, order, limit, offset)]


def at_rows(tx: Tx, rows: Sequence[tuple[int, str]]) -> list[Task]:
    """Return the tasks that `numbered` gave, in its order. By their numbers they are found sooner than by their ids."""
    found = {task.id: task for task in TASKS.select(tx, f"WHERE seq IN ({marks(rows)})", *[seq for seq, _ in rows])}
    return [found[task_id] for _, task_id in rows]


def numbered(tx: Tx, wanted: Filter, order: str, limit: int | None, offset: int) -> list[tuple[int, str]]:
    where, values = wanted.sql()
    sql = f"SELECT seq, id FROM tasks WHERE {where} ORDER BY {ORDERS[order]} LIMIT ? OFFSET ?"
    return tx.rows(sql, *values, 2**62 if limit is None else limit, offset)


def tenants_branches(tx: Tx) -> list[tuple[str, str, str]]:
    """Return the repository, branch and tenant of each worktree task that has a tenant and has run, oldest first."""
    rows = tx.rows(
        "SELECT repository, branch_name, tenant FROM tasks"
        " WHERE tenant IS NOT NULL AND repository IS NOT NULL AND started_at IS NOT NULL ORDER BY seq"
    )
    return [(row[0], row[1], row[2]) for row in rows]


def may_have_worktree_or_review(tx: Tx, typed: Sequence[str]) -> bool:
    """Return False only for the whole id of one task with neither. It is cheaper than reading the task."""
    sql = "SELECT 1 FROM tasks WHERE id = ? AND repository IS NULL AND status <> 'review'"
    return len(typed) > 1 or not tx.rows(sql, typed[0])
