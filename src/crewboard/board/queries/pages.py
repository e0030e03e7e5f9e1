"""A page of each of a task's lists, however long they grow."""

from dataclasses import dataclass
from typing import Any

from crewboard.board.comments import COMMENTS
from crewboard.board.connection import Tx
from crewboard.board.events import EVENTS
from crewboard.board.files import CURRENT, FILES
from crewboard.board.revisions import REVISIONS
from crewboard.board.row_mapping import Table
from crewboard.board.runs import RUNS
from crewboard.board.tasks import TASKS

SIZE = 20

# Each one's table, and which of a card's rows there belong to it.
_HISTORIES: dict[str, tuple[Table[Any], str]] = {
    "comments": (COMMENTS, ""),
    "runs": (RUNS, ""),
    "files": (FILES, f"AND {CURRENT}"),
    "events": (EVENTS, ""),
    "revisions": (REVISIONS, ""),
    "superseded": (FILES, f"AND NOT {CURRENT}"),
}
# What to count, and how to list it. Parents that still hold the card come first.
_RELATIONS = {
    "parents": ("links WHERE child_id = ?", "JOIN links ON id = parent_id WHERE child_id = ? ORDER BY met, seq"),
    "children": ("links WHERE parent_id = ?", "JOIN links ON id = child_id WHERE parent_id = ? ORDER BY seq"),
    "subtasks": ("tasks WHERE part_of = ?", "WHERE part_of = ? ORDER BY seq"),
}
LISTS = (*_RELATIONS, *_HISTORIES)


@dataclass
class Page:
    rows: list[Any]
    start: int
    total: int


def of(tx: Tx, task_id: str, name: str, start: int | None) -> Page:
    """Return a page of rows. With no `start`, a history shows its newest rows and a relation its first."""
    table, condition = _HISTORIES.get(name, (TASKS, ""))
    where = f"WHERE task_id = ? {condition}"
    counted, listed = _RELATIONS.get(name, (f"{table.name} {where}", f"{where} ORDER BY id"))
    total = int(tx.value(f"SELECT COUNT(*) FROM {counted}", task_id))
    if start is None:
        start = 0 if name in _RELATIONS else total
    start = max(0, min(start, total - SIZE))
    return Page(table.select(tx, f"{listed} LIMIT ? OFFSET ?", task_id, SIZE, start) if total else [], start, total)
