"""Verbs about a task's runs: claiming one by hand, and reading its hand-off and log."""

import codecs
import os
import time
from collections import deque
from collections.abc import Iterable, Iterator
from typing import Annotated

from crewboard.access.session import Session
from crewboard.board import claims, events, pausing, runs, tasks, transitions
from crewboard.calls.parameters import Duration, ShortText, TaskId, Traits
from crewboard.calls.registry import verb
from crewboard.calls.verb import TERMINAL_ONLY, AsTool, Permission, Section
from crewboard.domain import clock, reasons
from crewboard.domain.errors import Conflict, CrewboardError, NotFound
from crewboard.domain.kinds import EventKind
from crewboard.domain.reason_sentences import Code
from crewboard.domain.records import Run, Task, Verdict
from crewboard.domain.states import BlockKind, Outcome, Status, WorkspaceKind
from crewboard.domain.text import phrase
from crewboard.rendering import tasks as task_text
from crewboard.rendering.style import Style, harmless
from crewboard.runs import handoff_prompt, reporting, starting
from crewboard.services import capacity, input_limits
from crewboard.services.event_feed import changes
from crewboard.services.explanations import why_held
from crewboard.workspaces import folders


@verb(permission=Permission.READ, section=Section.LOOK, streams=True, editor=AsTool(["task_id", "tail", "run"]))
def log(
    session: Session,
    task_id: TaskId,
    *,
    tail: int | None = None,
    follow: Annotated[bool, Traits(is_endless=True, flag="-f --follow")] = False,
    run: int | None = None,
) -> Iterator[str]:
    """Print the log of a card's latest run.

    Args:
        task_id: The card.
        tail: Only the last so many lines.
        follow: Keep printing, through retries, until the card stops.
        run: The id of an earlier run.
    """
    input_limits.number("tail", tail, least=0)
    with session.read() as tx:
        task = session.card(tx, task_id)
        chosen = [one for one in runs.of(tx, task.id) if run in (None, one.id)][-1:]
    if not chosen and (run is not None or not follow):
        raise NotFound(f"{task.id} has no run {run}." if run is not None else f"{task.id} has not run yet.")

    def pieces() -> Iterator[str]:
        for one in chosen:
            yield from _read_log(session, one, tail, follow)
        if not follow or run is not None:
            return
        last_id = chosen[-1].id if chosen else 0
        while later := _next_run(session, task.id, last_id):
            last_id = later.id
            yield from _read_log(session, later, None, follow)

    return pieces()


def _next_run(session: Session, task_id: str, after: int) -> Run | None:
    """Wait for the task's next run. Return None if the task is no longer queued."""
    with session.read() as tx:
        start = events.latest_id(tx)
    for _ in changes(session, start):
        with session.read() as tx:
            later = next((run for run in runs.of(tx, task_id) if run.id > after), None)
            if later or tasks.get(tx, task_id).status not in (Status.TODO, Status.READY):
                return later
    return None


def _read_log(session: Session, run: Run, lines: int | None, follow: bool) -> Iterator[str]:
    from crewboard.services import shared_files

    position = 0
    decoder = codecs.getincrementaldecoder("utf-8")("replace")
    while True:
        with session.read() as tx:
            run = runs.get(tx, run.id) or run
        if file := shared_files.open_log(session, run):
            with file:
                file.seek(min(position, file.seek(0, os.SEEK_END)))  # a log that reaches its limit shrinks
                data = file.read() if lines is None else b"".join(deque(file, lines))
                position = file.tell()
                lines = None
            if data:
                yield decoder.decode(data)
        if run.ended_at or not follow:
            return
        time.sleep(0.05)


@verb(
    "runs",
    permission=Permission.READ,
    for_runs=True,
    section=Section.LOOK,
    render=lambda found, style: task_text.runs(found, style) if found else ["No runs yet."],
)
def list_runs(session: Session, task_id: TaskId | None = None) -> list[Run]:
    """List a card's runs, oldest first.

    Args:
        task_id: The card. A worker may leave this out.
    """
    with session.read() as tx:
        return runs.of(tx, session.card(tx, task_id).id)


@verb(permission=Permission.READ, section=Section.LOOK, surfaces=TERMINAL_ONLY)
def diff(session: Session, task_id: TaskId) -> str:
    """Print the changes on a card's branch. If it could not land, what was changed since comes first.

    Args:
        task_id: The card.
    """
    from crewboard.runs import landing_news

    with session.read() as tx:
        task = session.card(tx, task_id)
    if not task.repository:
        raise NotFound(f"{task.id} has no branch. `kanban show {task.id}` lists its files.")
    if session.in_fleet and task.host not in (None, session.home.host):
        raise NotFound(f"The branch of {task.id} is on {task.host}. Ask there.")
    return landing_news.diff_for_person(session, task) or f"{task.id} has changed nothing."


@verb(permission=Permission.READ, for_runs=True, section=Section.LOOK)
def context(session: Session, task_id: TaskId | None = None) -> str:
    """Print the hand-off that the card's worker starts with.

    Args:
        task_id: The card. A worker may leave this out.
    """
    with session.read() as tx:
        task = session.card(tx, task_id)
    if session.settings.files_url and session.actor.is_person:
        from crewboard.services import shared_files

        shared_files.fetch_handoff(session, task)
    with session.read() as tx:
        return handoff_prompt.text(session, tx, task)


@verb(
    permission=Permission.WORK,
    for_runs=True,
    section=Section.BY_HAND,
    rank=2,
    render=lambda run, _: [f"Noted for run {run.id} of {run.task_id}."],
    tool=AsTool(["note"]),
)
def heartbeat(session: Session, task_id: TaskId | None = None, *, note: ShortText | None = None) -> Run:
    """Report progress on a running card.

    Args:
        task_id: The card. A worker may leave this out.
        note: What is happening now.
    """
    input_limits.text(session.settings, "note", note)
    with session.write() as tx:
        task = session.card(tx, task_id)
        session.require_own_card(task, "report on")
        run = runs.current(tx, task)
        if not run:
            raise Conflict(f"{task.id} is {task.status}, not running.")
        if not run.worker_pid:
            runs.renew(tx, run)
        if note:
            runs.update(tx, run, step=reporting.step_line(session, note))
        events.record(tx, task.id, EventKind.HEARTBEAT, run.id, note=note)
    return run


def _render_claimed(task: Task, style: Style) -> Iterable[str]:
    return [*task_text.changed(phrase("Claimed"), task, style), f"Workspace: {harmless(task.workspace_path or '')}"]


@verb(permission=Permission.WORK, section=Section.BY_HAND, rank=1, render=_render_claimed)
def claim(session: Session, task_id: TaskId, *, ttl: Duration = "15m") -> Task:
    """Take a ready card to work on by hand. No worker is started.

    Args:
        task_id: The card.
        ttl: How long the claim lasts without a heartbeat.
    """
    lease = clock.seconds(ttl)
    with session.write() as tx:
        transitions.wake_due(tx)
        task = session.card(tx, task_id)
        if wait := why_held(session, tx, task) or capacity.folder_wait(session, task):
            raise Conflict(f"{task.id} cannot be claimed: {wait.reason}.")
        if paused := pausing.paused(session.view(tx)):
            raise Conflict(f"The board is paused ({paused}). `kanban resume` lets cards start.")
        run = claims.claim(tx, task, str(folders.location(session.home, session.board, task)), lease, None)
    try:
        if session.settings.files_url:
            from crewboard.services import shared_files

            shared_files.begin(session, task, run)
        starting.open_workspace(session, task, run)
    except (CrewboardError, OSError) as error:
        with session.write() as tx:
            stuck = Verdict.because(Outcome.BLOCKED, reasons.of_error(error, Code.OBSTACLE), BlockKind.OBSTACLE)
            runs.stop(tx, session.card(tx, task.id), stuck)
        raise
    if task.workspace_kind is WorkspaceKind.DIR:
        _snapshot(session, task, run)
    return task


def _snapshot(session: Session, task: Task, run: Run) -> None:
    """Snapshot a claimed card's folder for `undo`. If that cannot be done, block the card as a worker would."""
    from crewboard.services import undo_snapshots

    if question := undo_snapshots.begin(session, task, run):
        with session.write() as tx:
            runs.stop(tx, session.card(tx, task.id), question)
        raise Conflict(f"{task.id} is blocked. {question.cause} Run `kanban unblock {task.id}`, then claim it again.")
