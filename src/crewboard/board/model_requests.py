"""Counting a run's model requests. Each is noted before it is sent, so it is counted however the run ends."""

from crewboard.board import budgets, runs, spending, tasks
from crewboard.board.connection import Tx
from crewboard.domain.records import Run
from crewboard.domain.spend import Spend


def begin(tx: Tx, run: Run, model: str, estimate: Spend) -> None:
    """Note the run's open request. A later call for the same request replaces its estimate."""
    sql = "UPDATE runs SET model = ?, open_tokens = ?, open_output_tokens = ?, open_usd = ? WHERE id = ?"
    tx.rows(sql, model, estimate.input_tokens, estimate.output_tokens, estimate.cost_usd, run.id)


def withdraw(tx: Tx, run: Run) -> None:
    """Drop the note of the run's open request."""
    tx.rows("UPDATE runs SET open_tokens = NULL, open_usd = NULL WHERE id = ?", run.id)


def settle(tx: Tx, run: Run, used: Spend) -> None:
    """Count what a request used, in place of its estimate."""
    counted = open_estimate(tx, run) if run.ended_at else None
    if counted:
        used = _beyond(counted, used)
    withdraw(tx, run)
    _count(tx, run, used)


def count_unanswered(tx: Tx, run: Run) -> None:
    """Count the open request of a run that is ending, at its estimate. The note stays, for a reply that comes late."""
    if estimate := open_estimate(tx, run):
        _count(tx, run, estimate)


def open_estimate(tx: Tx, run: Run) -> Spend | None:
    """Return the estimate of the run's open request, if it has one."""
    sent, received, usd = tx.rows("SELECT open_tokens, open_output_tokens, open_usd FROM runs WHERE id = ?", run.id)[0]
    return None if sent is None else Spend(1, sent, received, usd)


def _beyond(counted: Spend, used: Spend) -> Spend:
    """Return what `used` adds to an estimate that has been counted already. It is negative if that was too high."""
    sent = used.input_tokens - counted.input_tokens
    received = used.output_tokens - counted.output_tokens
    usd = None if used.cost_usd is None else used.cost_usd - (counted.cost_usd or 0)
    return Spend(0, sent, received, usd, used.cached_tokens)


def _count(tx: Tx, run: Run, used: Spend) -> None:
    runs.update(
        tx,
        run,
        requests=run.requests + used.requests,
        input_tokens=run.input_tokens + used.input_tokens,
        output_tokens=run.output_tokens + used.output_tokens,
        cached_tokens=run.cached_tokens + used.cached_tokens,
        unknown_requests=run.unknown_requests + used.unknown_requests,
        unpriced_tokens=run.unpriced_tokens + used.tokens_beyond_cost,
        cost_usd=run.cost_usd if used.cost_usd is None else (run.cost_usd or 0) + used.cost_usd,
    )
    task = tasks.get(tx, run.task_id)
    budgets.spend(tx, task, used)
    spending.record(tx, task, run.profile or "", used)
