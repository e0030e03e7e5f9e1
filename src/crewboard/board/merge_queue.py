"""A project's merge queue: the tasks in it, the lease of its one lander, and the move that the lander has begun."""

import json
from collections.abc import Iterator
from typing import NamedTuple

from crewboard.board import forge_polls, landing_outcomes, pausing
from crewboard.board.connection import Tx
from crewboard.board.landings import LANDINGS, Landing
from crewboard.domain.errors import Conflict
from crewboard.domain.reasons import Reason

LOOK_AGAIN_SECONDS = 15
_LONGEST_REST = 900
_ORDER = "ORDER BY priority DESC, since, seq"
_QUEUED = """CROSS JOIN tasks WHERE tasks.id = task_id AND stage = 'waiting' AND status = 'todo'
             AND awaiting = 'land'"""


class Lander(NamedTuple):
    host: str
    pid: int
    born: float


class Lease(NamedTuple):
    lander: Lander
    has_lapsed: bool


class Intent(NamedTuple):
    """A move of the base that may or may not have happened."""

    old: str
    new: str
    tickets: dict[str, int]  # by task


class LeaseLost(Conflict):
    """Another lander has taken over the project."""


def queued(tx: Tx, project: str, *, only_due: bool = False) -> Iterator[Landing]:
    """Yield what waits for nothing but to land, in its order. A paused board lands nothing."""
    for landing in LANDINGS.select(tx, f"{_QUEUED} AND landings.project = ? {_ORDER}", project):
        is_resting = only_due and landing.look_at > tx.now
        if not is_resting and not pausing.paused(tx) and landing_outcomes.waiting(tx, landing):
            yield landing


def first_waiting(tx: Tx, project: str, limit: int) -> list[Landing]:
    """Return the head of the queue, with what is held or paused."""
    return LANDINGS.select(tx, f"{_QUEUED} AND landings.project = ? {_ORDER} LIMIT ?", project, limit)


def with_work(tx: Tx, host: str | None) -> list[str]:
    """Return the projects that need a lander now: those of a host, or all."""
    sql = """SELECT name FROM projects LEFT JOIN merge_queues ON project = name
             WHERE projects.host = COALESCE(?, projects.host) AND COALESCE(rests_until, 0) <= ?"""
    names = tx.column(sql, host, tx.now)
    return [
        name
        for name in names
        if any(queued(tx, name, only_due=True)) or intent(tx, name) or forge_polls.is_due(tx, name)
    ]


def hold_all(tx: Tx, project: str, reason: Reason) -> None:
    """Hold the whole queue, for a fault that no card can get past. The longer it has waited, the longer it rests."""
    queue = list(queued(tx, project))
    waited = tx.now - min((landing.since for landing in queue), default=tx.now)
    seconds = min(max(waited / 4, LOOK_AGAIN_SECONDS), _LONGEST_REST)
    for landing in queue:
        landing_outcomes.hold(tx, landing, reason, seconds)
    tx.rows("INSERT INTO merge_queues (project) VALUES (?) ON CONFLICT DO NOTHING", project)
    tx.rows("UPDATE merge_queues SET rests_until = ? WHERE project = ?", tx.now + seconds, project)


def any_held(tx: Tx) -> bool:
    return bool(LANDINGS.first(tx, f"{_QUEUED} AND held IS NOT NULL"))


def look_again(tx: Tx, project: str | None = None) -> None:
    """Have what is held tried afresh, in one project or in all, as the cause may have gone."""
    chosen = "project = COALESCE(?, project)"
    tx.rows(f"UPDATE landings SET held = NULL, look_at = 0 WHERE stage = 'waiting' AND {chosen}", project)
    tx.rows(f"UPDATE merge_queues SET rests_until = 0 WHERE {chosen}", project)
    tx.changed = True


def leases(tx: Tx) -> dict[str, Lease]:
    """Return each project's lander, which may have died."""
    rows = tx.rows("SELECT project, host, pid, born, lease_ends_at FROM merge_queues WHERE pid IS NOT NULL")
    return {project: Lease(Lander(*lander), ends_at < tx.now) for project, *lander, ends_at in rows}


def take(tx: Tx, project: str, lander: Lander) -> None:
    tx.rows("INSERT INTO merge_queues (project) VALUES (?) ON CONFLICT DO NOTHING", project)
    tx.rows("UPDATE merge_queues SET host = ?, pid = ?, born = ? WHERE project = ?", *lander, project)
    renew(tx, project, lander)


def renew(tx: Tx, project: str, lander: Lander) -> None:
    """Extend the lease, or raise `LeaseLost`. Each of a lander's writes begins with this."""
    sql = """UPDATE merge_queues SET lease_ends_at = ? WHERE project = ? AND host = ? AND pid = ? AND born = ?
             RETURNING 1"""
    if not tx.rows(sql, tx.now + tx.settings.lease_seconds, project, *lander):
        raise LeaseLost(f'Another process now lands the work of "{project}".')


def leave(tx: Tx, project: str) -> None:
    tx.rows("UPDATE merge_queues SET pid = NULL WHERE project = ?", project)
    tx.changed = True


def intent(tx: Tx, project: str) -> Intent | None:
    text = tx.value("SELECT intent FROM merge_queues WHERE project = ?", project)
    return Intent(*json.loads(text)) if text else None


def set_intent(tx: Tx, project: str, move: Intent | None) -> None:
    tx.rows("UPDATE merge_queues SET intent = ? WHERE project = ?", move and json.dumps(move), project)
