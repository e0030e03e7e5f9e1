"""The process of one run. It keeps the lease, runs the body, ends what it started, and finishes the run."""

import json
import os
import signal
import socket
import sys
import time
import traceback
from contextlib import suppress
from importlib import import_module
from typing import NoReturn

from crewboard.access.actor import Actor
from crewboard.access.session import Session
from crewboard.domain import reasons
from crewboard.domain.errors import Conflict, CrewboardError, RunOver, StorageError
from crewboard.domain.reason_sentences import Code
from crewboard.domain.records import Verdict
from crewboard.domain.states import BlockKind, Outcome, WorkspaceKind
from crewboard.processes import common_pages, process_trees
from crewboard.profiles import profile
from crewboard.runs import finalize, reporting, starting
from crewboard.runs.sessions import BoardSession
from crewboard.services import run_packing, undo_snapshots
from crewboard.workers import check, file_sync, lease
from crewboard.workers.bodies.arguments import BodyArguments
from crewboard.workers.launch_message import Order
from crewboard.workers.logs import RunLog


def serve(line: socket.socket) -> NoReturn:
    """Announce this process to the dispatcher, wait for one order, carry it out and exit."""
    status = 1
    try:
        process_trees.resume_when_orphaned()
        os.setsid()
        process_trees.adopt_orphans()
        line.sendall(f"{os.getpid()} {process_trees.born(os.getpid())}\n".encode())
        common_pages.copy()
        if order := line.makefile("rb").readline():  # none if the dispatcher went away first
            _supervise(Order(**json.loads(order)))
        status = 0
    except BaseException as error:  # noqa: BLE001 - the edge of the process; the dispatcher records it
        with suppress(OSError):
            report = f"failed: {error!r}. ".replace("\n", " ")  # the fork server adds the second line
            line.sendall(report.encode(errors="replace"))
    finally:
        os._exit(status)


def _supervise(order: Order) -> None:
    os.environ.clear()
    os.environ.update(order.environment)
    session = BoardSession(actor=Actor.run(order.run_id), private=order.private)
    marks = session.marks(order.run_id)
    grace = session.settings.grace_seconds

    def quit_now(*_: object) -> NoReturn:
        """End the run's processes and exit. The signal's sender has stored a verdict, or the dispatcher will."""
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        process_trees.end_own(marks, grace)
        os._exit(128 + signal.SIGTERM)

    signal.signal(signal.SIGTERM, quit_now)
    process_trees.bound_memory(session.settings.process_memory_mb)
    try:
        verdict = _work(session) or Verdict(Outcome.FAILED, error="The worker ended with no verdict.")
    except StorageError as error:
        verdict = reporting.failure(error)
    if process_trees.end_own(marks, grace):
        while not _finished(session, verdict):
            time.sleep(1)
        with suppress(CrewboardError, OSError):  # `gc` packs what is left
            run_packing.pack_runs(session, order.environment["KANBAN_TASK"])


def _finished(session: Session, verdict: Verdict) -> bool:
    """Try to finish the run. Return False while the database or file store is busy, full or restarting."""
    try:
        finalize.finish(session, session.run_id or 0, verdict, finalize.Supervisor(check.apply, file_sync.stop))
    except StorageError as error:
        if session.settings.files_url:
            file_sync.note_wait(session, error)
        return False
    return True


def _work(session: Session) -> Verdict | None:
    with session.read() as tx:
        run = session.own_run(tx)
        task = session.card(tx, None)
        if not run or run.verdict or run.ended_at:
            return None
    lease.keep(session, run, tx.now)
    try:
        log = RunLog(session.home.log(session.board, task.id, run.id), session.settings.log_bytes, session.current.mask)
        assignee = profile.load(session.home, run.profile or "")
        if session.settings.files_url:
            file_sync.begin(session, task, run)
        workspace = starting.open_workspace(session, task, run)
        os.chdir(workspace)
        if task.workspace_kind is WorkspaceKind.DIR:
            question = undo_snapshots.begin(session, task, run)
            if question:
                return question
        if task.project or task.review_of:
            from crewboard.workers import setup

            if task.review_of:
                assignee = setup.lend_copy(session, task, run, assignee)
            blocked = setup.before_work(session, task, run, assignee, log)
            if blocked:
                return blocked
        if starting.takes_over_check(session, task, run):
            return None
        context = reporting.hand_off(session, task)
    except RunOver:
        return None
    except Conflict as error:  # git's refusals: another try would meet the same
        return Verdict.because(Outcome.BLOCKED, reasons.of_error(error, Code.OBSTACLE), BlockKind.OBSTACLE)
    except (CrewboardError, OSError) as error:
        return reporting.failure(error, Outcome.SPAWN_FAILED)
    try:
        body = import_module(f"crewboard.workers.bodies.{assignee.body}")
        verdict: Verdict | None = body.run(BodyArguments(session, task, run, assignee, workspace, context, log))
    except RunOver:
        return None
    except CrewboardError as error:
        log.line(str(error))
        return reporting.failure(error)
    except Exception as error:  # noqa: BLE001 - a body's bug is the run's crash, with its real text
        log.line(traceback.format_exc())
        return Verdict(Outcome.CRASHED, error=f"{type(error).__name__}: {error}")
    return verdict


if __name__ == "__main__":
    os.set_inheritable(int(sys.argv[1]), False)
    serve(socket.socket(fileno=int(sys.argv[1])))
