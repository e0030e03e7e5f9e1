"""The figures that a monitor asks of a board."""

from collections import Counter
from typing import NamedTuple

from crewboard.board import outages
from crewboard.board.connection import Tx
from crewboard.board.landings import Stage
from crewboard.domain.spend import Spend
from crewboard.domain.states import Awaiting, Outcome, Status

_UNFINISHED = [status for status in Status if status not in (Status.DONE, Status.ARCHIVED)]


class Queue(NamedTuple):
    depth: int = 0
    oldest_seconds: float = 0


class Figures(NamedTuple):
    cards: dict[Status, Queue]
    runs: dict[Outcome, int]
    spend: Spend
    landings: Queue
    notices: Queue
    failed_notices: int
    outages: dict[str, int]  # by cause. Empty for a person held to tenants, as another's card may have met one
    paused: bool | None  # None for such a person


def read(tx: Tx) -> Figures:
    landing = """SELECT COUNT(*), MIN(since) FROM landings JOIN tasks ON tasks.id = task_id
                  WHERE stage = ? AND status = ? AND awaiting = ?"""
    waiting = "SELECT COUNT(*), MIN(created_at) FROM outbox WHERE closed_at IS NULL"
    return Figures(
        cards=_cards(tx),
        runs=_runs(tx),
        spend=_spend(tx),
        landings=_queue(tx, *tx.rows(landing, Stage.WAITING, Status.TODO, Awaiting.LAND)[0]),
        notices=_queue(tx, *tx.rows(waiting)[0]),
        failed_notices=tx.value("SELECT COUNT(*) FROM outbox WHERE failed = 1"),
        outages={} if tx.is_partial else _outages(tx),
        paused=None if tx.is_partial else tx.value("SELECT paused FROM board") is not None,
    )


def _queue(tx: Tx, depth: int, since: float | None) -> Queue:
    return Queue(depth, 0 if since is None else max(tx.now - since, 0))


def _cards(tx: Tx) -> dict[Status, Queue]:
    sql = "SELECT COUNT(*), MIN(moved_at) FROM tasks WHERE status = ? AND ending IS NULL"
    return {status: _queue(tx, *tx.rows(sql, status)[0]) for status in _UNFINISHED}


def _runs(tx: Tx) -> dict[Outcome, int]:
    """Count the ended runs, with those that were purged. It is one statement, so a purge cannot fall between."""
    sql = """SELECT outcome, COUNT(*) FROM runs WHERE outcome IS NOT NULL GROUP BY outcome
              UNION ALL SELECT outcome, runs FROM purged_runs"""
    counts: Counter[str] = Counter()
    for outcome, count in tx.rows(sql):
        counts[outcome] += count
    return {outcome: counts[outcome] for outcome in Outcome}


def _spend(tx: Tx) -> Spend:
    """Sum the ledger. Dollars are summed as whole millionths: a sum of floats can shrink when its order changes."""
    sql = """SELECT SUM(requests), SUM(input_tokens), SUM(output_tokens), SUM(cached_tokens),
                     SUM(CAST(ROUND(cost_usd * 1000000) AS BIGINT)) FROM ledger"""
    requests, sent, received, cached, millionths = (int(total or 0) for total in tx.rows(sql)[0])
    return Spend(requests, sent, received, millionths / 1_000_000, cached)


def _outages(tx: Tx) -> dict[str, int]:
    lasting = [outage for outage in outages.current(tx).values() if outage.until > tx.now]
    rejected = sum(bool(outage.rejected) for outage in lasting)
    return {"provider": len(lasting) - rejected, "key": rejected}
