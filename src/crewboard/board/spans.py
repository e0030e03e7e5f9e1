"""The spans of traces, kept until a collector has them. A tree is one trace.

A span is written as it begins, so one whose process was killed is still sent.
"""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum, auto

from crewboard.board import runs, tasks
from crewboard.board.connection import Tx
from crewboard.board.row_mapping import Table, marks
from crewboard.domain.records import Json, Run, Task
from crewboard.domain.serialization import plain
from crewboard.domain.states import FAILURES, HANDED_ON, Status

KEPT_SECONDS = 86400  # how long a collector may stay away before spans are dropped
_BATCH = 100
_SENDING_SECONDS = 120


class Operation(StrEnum):
    """What a span covers, by its name in OpenTelemetry's GenAI conventions."""

    INVOKE_WORKFLOW = auto()  # a goal, until it ends or waits for a person
    INVOKE_AGENT = auto()  # a run
    CHAT = auto()  # a model request
    EXECUTE_TOOL = auto()


@dataclass(slots=True)
class Span:
    id: str
    trace_id: str
    parent_id: str | None
    task_id: str
    run_id: int | None
    operation: Operation
    subject: str  # the profile, model or tool
    started_at: float
    ended_at: float | None  # None on a goal's or run's, whose own rows say when they ended
    error: str | None  # a kind of error, never its words
    attributes: Json
    content: Json | None  # the attributes that hold text, if that was asked for


SPANS = Table("spans", Span)

_IN_TREE = "SELECT 1 FROM tasks WHERE (root_id = spans.task_id OR tasks.id = spans.task_id)"
_IS_OVER = f"""(spans.ended_at IS NOT NULL
    OR EXISTS (SELECT 1 FROM runs WHERE runs.id = spans.run_id AND runs.ended_at IS NOT NULL)
    OR (spans.run_id IS NULL
        AND NOT EXISTS ({_IN_TREE} AND status IN ('ready', 'running'))
        AND EXISTS ({_IN_TREE} AND (status IN ('blocked', 'review', 'triage')
                                    OR (root_id IS NULL AND ending IS NOT NULL)))))"""


def begin_run(tx: Tx, task: Task, run: Run) -> None:
    goal = SPANS.first(tx, "WHERE task_id = ? AND run_id IS NULL AND send_at = 0", task.tree)
    goal = goal or _begin_goal(tx, task.tree)
    _insert(tx, goal.trace_id, goal.id, task.id, run.id, Operation.INVOKE_AGENT, run.profile or "", {})


def _begin_goal(tx: Tx, root_id: str) -> Span:
    """Begin the trace's root. If that has been sent, the goal goes on in a span beneath it."""
    if begun := tx.rows("SELECT trace_id, span_id FROM traces WHERE task_id = ?", root_id):
        trace_id, first_id = begun[0]
        return _insert(tx, trace_id, first_id, root_id, None, Operation.INVOKE_WORKFLOW, "goal", {})
    first = _insert(tx, os.urandom(16).hex(), None, root_id, None, Operation.INVOKE_WORKFLOW, "goal", {})
    SPANS.update(tx, first, started_at=tasks.get(tx, root_id).created_at)
    tx.rows("INSERT INTO traces (task_id, trace_id, span_id) VALUES (?, ?, ?)", root_id, first.trace_id, first.id)
    return first


def begin_step(
    tx: Tx, run_id: int, within: Span | None, operation: Operation, subject: str, attributes: Json
) -> Span | None:
    """Begin a request or a tool call. Return None if the run is not traced."""
    parent = within or SPANS.first(tx, "WHERE run_id = ? AND operation = ?", run_id, Operation.INVOKE_AGENT)
    if not parent:
        return None
    return _insert(tx, parent.trace_id, parent.id, parent.task_id, run_id, operation, subject, attributes)


def _insert(
    tx: Tx,
    trace_id: str,
    parent_id: str | None,
    task_id: str,
    run_id: int | None,
    operation: Operation,
    subject: str,
    attributes: Json,
) -> Span:
    place = {"trace_id": trace_id, "parent_id": parent_id, "task_id": task_id, "run_id": run_id}
    what = {"operation": operation, "subject": subject, "attributes": attributes}
    return SPANS.insert(tx, id=os.urandom(8).hex(), started_at=tx.now, **place, **what)


def end_step(tx: Tx, span: Span, error: str | None, attributes: Json, content: Json | None) -> None:
    SPANS.update(tx, span, ended_at=tx.now, error=error, attributes=span.attributes | attributes, content=content)


def any_due(tx: Tx) -> bool:
    return bool(tx.rows(f"SELECT 1 FROM spans WHERE send_at <= ? AND {_IS_OVER} LIMIT 1", tx.now))


def take_due(tx: Tx) -> list[Span]:
    """Return a batch of spans that are over, complete. No other host takes them while they are being sent."""
    due = SPANS.select(tx, f"WHERE send_at <= ? AND {_IS_OVER} ORDER BY send_at LIMIT {_BATCH}", tx.now)
    for span in due:
        if span.ended_at is None:
            _close(tx, span)
    postpone(tx, due, _SENDING_SECONDS)
    return due


def _close(tx: Tx, span: Span) -> None:
    """End a span by what the board knows of its goal or run."""
    task = tasks.get(tx, span.task_id)
    run = runs.get(tx, span.run_id) if span.run_id else None
    facts: Json = {"crewboard.task.id": task.id, "crewboard.tenant": task.tenant}
    error: str | None = None
    if not run:
        ended_at = tx.value("SELECT MAX(moved_at) FROM tasks WHERE root_id = ? OR id = ?", task.id, task.id)
        facts["gen_ai.workflow.name"] = span.subject
        facts["crewboard.outcome"] = task.ending or (Status.BLOCKED if task.status is Status.TODO else task.status)
    elif span.operation is Operation.INVOKE_AGENT:
        ended_at = run.ended_at
        error = run.outcome if run.outcome in FAILURES else None
        facts |= _of_run(run)
    else:
        ended_at = run.ended_at
        error = None if run.outcome in HANDED_ON else "interrupted"  # an outside agent is stopped inside its verdict
    attributes = span.attributes | {name: plain(value) for name, value in facts.items() if value is not None}
    SPANS.update(tx, span, ended_at=max(ended_at, span.started_at), error=error, attributes=attributes)


def _of_run(run: Run) -> Json:
    return {
        "gen_ai.agent.name": run.profile,
        "gen_ai.conversation.id": run.task_id,
        "gen_ai.provider.name": run.model.partition(":")[0] if run.model else "crewboard",
        "crewboard.outcome": run.outcome,
        "crewboard.host": run.host,
        "crewboard.tokens": run.input_tokens + run.output_tokens,
        "crewboard.cost_usd": run.cost_usd,
    }


def postpone(tx: Tx, spans: Sequence[Span], seconds: float) -> None:
    tx.many("UPDATE spans SET send_at = ? WHERE id = ?", [(tx.now + seconds, span.id) for span in spans])


def forget(tx: Tx, spans: Sequence[Span]) -> None:
    tx.rows(f"DELETE FROM spans WHERE id IN ({marks(spans)})", *(span.id for span in spans))


def drop_old(tx: Tx) -> None:
    sql = f"DELETE FROM spans WHERE COALESCE(ended_at, started_at) < ? AND run_id IS NOT NULL AND {_IS_OVER}"
    tx.rows(sql, tx.now - KEPT_SECONDS)
    tx.rows("DELETE FROM spans WHERE ended_at < ?", tx.now - KEPT_SECONDS)


def overdue(tx: Tx, seconds: float) -> int:
    """Count the spans that ended longer ago than this, and are still here."""
    return int(tx.value("SELECT COUNT(*) FROM spans WHERE ended_at < ?", tx.now - seconds))
