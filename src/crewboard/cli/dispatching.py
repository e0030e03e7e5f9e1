"""`kanban dispatch`: working one board until nothing can run."""

import sys

from crewboard.access.session import Session
from crewboard.board import events, outages, queue, runs, tasks
from crewboard.board.queries import totals
from crewboard.cli.terminal import style_for
from crewboard.domain.records import Task
from crewboard.domain.states import Status
from crewboard.domain.text import count
from crewboard.gateway.embedded_dispatcher import EmbeddedDispatcher
from crewboard.rendering.events import event_line
from crewboard.rendering.style import line
from crewboard.services import capacity, event_feed


def preview(session: Session, most: int | None) -> tuple[str, list[Task]]:
    present, chosen = capacity.survey(session), list[Task]()
    present.slots = present.slots or session.settings.max_workers
    with session.read() as tx:
        while len(chosen) != most and (task := queue.next_card(tx, present, frozenset(t.id for t in chosen))):
            chosen.append(task)
            present.add(task, task.assignee, session.home.host)
    lines = [f"Would start {task.id} on {task.assignee}: {line(task.title)}" for task in chosen]
    return "\n".join(lines) or "Nothing can start now.", chosen


def dispatch(session: Session, most: int | None) -> tuple[str, list[Task]]:
    """What to tell the person, and the cards that were started."""
    with session.read() as tx:
        seen = events.latest_id(tx)
    lender = EmbeddedDispatcher(session, starts=most)
    if lender.gateway_runs:
        session.catalog.ring(session.board)
        return "Woke the gateway.", []
    started: list[str] = []
    with lender:
        for batch in event_feed.changes(session, seen):
            for event in batch:
                print(event_line(event, style_for(sys.stderr)), file=sys.stderr, flush=True)
                started += [event.task_id] if event.kind == "spawned" and event.task_id else []
                seen = event.id
            if lender.gateway_runs or not _busy(session, seen, most is None or len(started) < most):
                break
    with session.read() as tx:
        (left, _), cards = totals.counts(tx), tasks.several(tx, started)
    waiting = ", ".join(f"{n:,} {status}" for status, n in left.items() if status not in (Status.DONE, Status.TRIAGE))
    ending = f" Left: {waiting}; `kanban list` says why." if waiting else " Nothing is left to do."
    return f"Started {count(len(started), 'run')}.{' A gateway took over.' if lender.gateway_runs else ending}", cards


def _busy(session: Session, seen: int, may_start: bool) -> bool:
    settings, variables, _ = session.current
    anyone = capacity.ProfileCache(session.home, settings, variables).crew(sys.maxsize)
    with session.read() as tx:
        anyone.pauses = {name: one for name, one in outages.current(tx).items() if one.rejected}  # the rest pass
        if events.latest_id(tx) > seen or any(run.worker_pid or run.lease_ends_at < tx.now for run in runs.live(tx)):
            return True
        return may_start and bool(queue.due(tx) or queue.retrying(tx) or queue.next_card(tx, anyone))
