"""Tasks that come from another product, with a past. No notice is sent for what happened there."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from crewboard.board import events, past, tasks, transitions
from crewboard.board.comments import COMMENTS
from crewboard.board.connection import Tx
from crewboard.board.files import FILES
from crewboard.board.runs import RUNS
from crewboard.domain.kinds import EventKind
from crewboard.domain.records import Comment, Event, File, Task
from crewboard.domain.states import Outcome


@dataclass
class ImportedTask:
    """Run ids are those of the other product, until `admit` has numbered them."""

    task: Task
    key: str | None
    parents: list[str]
    runs: dict[int, dict[str, Any]]  # the columns of each ended run
    comments: list[Comment]
    events: list[Event]
    files: list[File] = field(default_factory=list)


def born(tx: Tx, task_id: str) -> float | None:
    """Return when the task with exactly this id was created, if there is one."""
    created_at: float | None = tx.value("SELECT created_at FROM tasks WHERE id = ?", task_id)
    return created_at


def imported_at(tx: Tx, task_id: str) -> float | None:
    """Return when the task was imported. None if it was made here, or does not exist."""
    at: float | None = tx.value("SELECT imported_at FROM tasks WHERE id = ?", task_id)
    return at


def admit(tx: Tx, arrivals: Sequence[ImportedTask], origin: str) -> dict[int, int]:
    """Add the imported tasks with their past, and return the new id of each run."""
    numbers: dict[Any, int] = {}
    for one in arrivals:
        tasks.insert(tx, one.task, one.key)
        for old, run in one.runs.items():
            status = "done" if run["outcome"] is Outcome.COMPLETED else run["outcome"]
            lease = {"lease_seconds": 0, "lease_ends_at": run["ended_at"]}
            numbers[old] = RUNS.insert(tx, task_id=one.task.id, status=status, **lease, **run).id
    for table, records in (
        (COMMENTS, [comment for one in arrivals for comment in one.comments]),
        (FILES, [file for one in arrivals for file in one.files]),
        (events.EVENTS, [event for one in arrivals for event in one.events]),
    ):
        for record in sorted(records, key=lambda record: record.created_at):
            values = {column: getattr(record, column) for column in table.columns if column != "id"}
            table.insert(tx, **values | {"run_id": numbers.get(values["run_id"])})
    link = """INSERT INTO links (parent_id, child_id, met)
              SELECT id, ?, CASE WHEN ending IN ('succeeded', 'skipped') THEN 1 ELSE 0 END
              FROM tasks WHERE id = ?"""
    tx.many(link, [(one.task.id, parent) for one in arrivals for parent in one.parents])
    for one in arrivals:
        events.record(tx, one.task.id, EventKind.IMPORTED, origin=origin)
        past.note_import(tx, one.task.id)
        past.note_status(tx, one.task)
        transitions.reconsider(tx, one.task)
    return numbers


def first_memory(tx: Tx, profile: str) -> bool:
    """Return True only once for a profile, so that a memory which was since removed or reworded does not come back."""
    if not tx.rows("INSERT INTO imported_memories (profile) VALUES (?) ON CONFLICT DO NOTHING RETURNING 1", profile):
        return False
    events.record(tx, None, EventKind.MEMORY_IMPORTED, profile=profile)
    return True
