"""Schedules: what to create, when, and how the last firing went."""

from dataclasses import dataclass
from enum import StrEnum

from crewboard.board.connection import Tx
from crewboard.board.row_mapping import Table
from crewboard.domain import reasons
from crewboard.domain.chat import Address
from crewboard.domain.reasons import Reason
from crewboard.domain.records import Json
from crewboard.domain.states import Ending, Status

ONCE = "once"  # the expression of a schedule that has `once_at`


class Firing(StrEnum):
    STARTED = "started"
    ASKED = "asked"  # for as long as this is the last firing, GO starts the work
    WITHDRAWN = "withdrawn"
    SKIPPED = "skipped"
    FAILED = "failed"


@dataclass
class LastCard:
    """Where the card of the last firing stands."""

    status: Status
    ending: Ending | None
    has_failed: bool = False
    reason: Reason | None = None  # why it is blocked


@dataclass
class Schedule:
    id: int
    name: str
    expression: str
    zone: str
    title: str
    work: Json
    ask: bool
    overlap: bool
    platform: str
    chat_id: str
    thread_id: str
    created_by: str
    created_at: float
    next_at: float | None  # None while it is paused
    last_at: float | None
    last_firing: Firing | None
    last_reason: str | None
    last_task_id: str | None
    last_cause: Reason | None  # `last_reason` as data
    once_at: float | None  # the time of a reminder
    nothing_to_report: bool = False  # whether its last task ended so; worked out for a listing, never stored
    last_card: LastCard | None = None  # likewise

    @property
    def is_plain_reminder(self) -> bool:
        return self.once_at is not None and "assignee" not in self.work["card"]

    @property
    def short_name(self) -> str:
        """Its name without the TENANT/ that it has if it was added by someone who sees only that tenant."""
        return self.name.rpartition("/")[2]

    @property
    def chat(self) -> Address | None:
        return Address(self.platform, self.chat_id, self.thread_id) if self.platform else None

    @property
    def tenant(self) -> str | None:
        return tenant_of(self.work)


def tenant_of(work: Json) -> str | None:
    options = work["card"] if "card" in work else work["workflow"]["overrides"]
    tenant: str | None = work.get("tenant") or options.get("tenant")
    return tenant


_TABLE = Table("schedules", Schedule, derived=2, last_cause=reasons.load)


def everything(tx: Tx) -> list[Schedule]:
    return _TABLE.select(tx, "ORDER BY next_at IS NULL, next_at, name")


def of_chat(tx: Tx, chat: Address) -> list[Schedule]:
    return _TABLE.select(tx, "WHERE platform = ? AND chat_id = ? AND thread_id = ? ORDER BY name", *chat)


def next_time(tx: Tx) -> float | None:
    at: float | None = tx.value("SELECT MIN(next_at) FROM schedules")
    return at


def due(tx: Tx) -> Schedule | None:
    return _TABLE.first(tx, "WHERE next_at <= ? ORDER BY next_at, id", tx.now)


def add(tx: Tx, *, ask: bool, overlap: bool, **values: object) -> Schedule:
    return _TABLE.insert(tx, ask=int(ask), overlap=int(overlap), created_at=tx.now, **values)


def update(tx: Tx, schedule: Schedule, **changes: object) -> None:
    _TABLE.update(tx, schedule, **changes)


def remove(tx: Tx, schedule: Schedule) -> None:
    tx.rows("UPDATE firings SET schedule_id = NULL WHERE schedule_id = ?", schedule.id)  # its id may be used again
    tx.rows("DELETE FROM schedules WHERE id = ?", schedule.id)
