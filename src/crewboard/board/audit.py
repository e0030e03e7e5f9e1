"""The record of who called what. Each board has this table, and so has the home."""

from collections.abc import Sequence
from enum import StrEnum, auto

from crewboard.board.connection import Tx
from crewboard.board.row_mapping import Table, marks, rows_for
from crewboard.domain.lazy_dataclasses import dataclass


class CallOutcome(StrEnum):
    DONE = auto()
    STARTED = auto()  # a server, which runs until it is stopped
    FAILED = auto()  # it may have changed something first
    REFUSED = auto()  # for lack of permission


@dataclass
class AuditEntry:
    """One call. `subject` is the ids of its tasks, or the name of what it administered: never a task's text."""

    called_at: float
    actor_kind: str
    actor: str
    run_id: int | None
    surface: str
    verb: str
    outcome: CallOutcome
    board: str
    subject: str


AUDIT = Table("audit", AuditEntry)


def add(tx: Tx, entry: AuditEntry) -> int:
    """Store an entry, and return its id."""
    values = vars(entry)
    sql = f"INSERT INTO audit ({', '.join(values)}) VALUES ({marks(values)}) RETURNING id"
    return int(tx.value(sql, *values.values()))


def amend(tx: Tx, entry_id: int, entry: AuditEntry) -> bool:
    """Store an entry's outcome and subject. Return False if its transaction was rolled back.

    SQLite then gives the id to another entry, so the time must match too.
    """
    sql = "UPDATE audit SET outcome = ?, subject = ? WHERE id = ? AND called_at = ? AND verb = ? RETURNING id"
    return bool(tx.rows(sql, entry.outcome, entry.subject, entry_id, entry.called_at, entry.verb))


def newest(
    tx: Tx,
    limit: int,
    *,
    actor: str | None = None,
    task_id: str | None = None,
    since: float | None = None,
    until: float | None = None,
) -> list[AuditEntry]:
    """Return the latest entries that pass each filter which is given."""
    filters = {
        "LOWER(actor) = LOWER(?)": actor,
        "subject LIKE ?": task_id and f"%{task_id}%",
        "called_at >= ?": since,
        "called_at <= ?": until,
    }
    given = {test: value for test, value in filters.items() if value is not None}
    where = f"WHERE {' AND '.join(given)}" if given else ""
    return AUDIT.select(tx, f"{where} ORDER BY id DESC LIMIT ?", *given.values(), limit)


def erase_schedule_names(tx: Tx, task_ids: Sequence[str]) -> None:
    """Erase which schedule made these tasks, as a schedule's name can come from their title."""
    rows_for(tx, "UPDATE audit SET actor = 'schedule' WHERE actor_kind = 'schedule' AND subject IN ({})", task_ids)
