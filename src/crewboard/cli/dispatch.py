"""`kanban dispatch`: working one board until nothing can run."""

import sys

from crewboard.access.session import Session
from crewboard.domain.kinds import EventKind
from crewboard.domain.records import Task
from crewboard.domain.states import Status
from crewboard.domain.text import count
from crewboard.gateway.embedded_dispatcher import EmbeddedDispatcher
from crewboard.rendering.events import event_line
from crewboard.rendering.style import line
from crewboard.rendering.terminal import style_for
from crewboard.verbs import progress


def preview(session: Session, most: int | None) -> tuple[str, list[Task]]:
    """Return what to tell the person, and the tasks that would start."""
    tasks = progress.next_to_start(session, most)
    lines = [f"Would start {task.id} on {task.assignee}: {line(task.title)}" for task in tasks]
    return "\n".join(lines) or "Nothing can start now.", tasks


def until_idle(session: Session, most: int | None) -> tuple[str, list[Task]]:
    """Dispatch the board. Return what to tell the person, and the tasks that were started."""
    seen = progress.last_event_id(session)
    dispatcher = EmbeddedDispatcher(session, starts=most)
    if dispatcher.gateway_runs:
        session.catalog.ring(session.board)
        return "Woke the gateway.", []
    started: list[str] = []
    with dispatcher:
        for batch in progress.event_batches(session, seen):
            for event in batch:
                print(event_line(event, style_for(sys.stderr)), file=sys.stderr, flush=True)
                if event.kind == EventKind.SPAWNED and event.task_id:
                    started.append(event.task_id)
                seen = event.id
            may_start = most is None or len(started) < most
            if dispatcher.gateway_runs or not progress.has_work_left(session, seen, may_start=may_start):
                break
    ending = "A gateway took over." if dispatcher.gateway_runs else _what_is_left(session)
    return f"Started {count(len(started), 'run')}. {ending}", progress.get_tasks(session, started)


def _what_is_left(session: Session) -> str:
    counts = progress.counts_by_status(session)
    left = [f"{number:,} {status}" for status, number in counts.items() if status not in (Status.DONE, Status.TRIAGE)]
    if not left:
        return "Nothing is left to do."
    return f"Left: {', '.join(left)}; `kanban list` says why."
