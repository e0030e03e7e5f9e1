"""Keeping a run's files and log in the shared file store."""

import threading
import time
from contextlib import suppress

from crewboard.access.session import Session
from crewboard.board import runs
from crewboard.domain.errors import CrewboardError, StorageError
from crewboard.domain.records import Run, Task
from crewboard.runs import reporting
from crewboard.services import shared_files

_sending = threading.Lock()
_over = threading.Event()


def begin(session: Session, task: Task, run: Run) -> None:
    """Fetch the run's files, waiting up to one lease for the store, and then keep its log there up to date."""
    give_up = time.monotonic() + run.lease_seconds
    while True:
        try:
            shared_files.begin(session, task, run)
            break
        except StorageError as error:
            if time.monotonic() > give_up:
                raise
            note_wait(session, error)
            time.sleep(1)
    threading.Thread(target=_keep_sending, args=(session, run), daemon=True).start()


def _keep_sending(session: Session, run: Run) -> None:
    path = session.home.log(session.board, run.task_id, run.id)
    sent = 0
    folder = session.file_store / run.task_id
    size = 0
    files = {f"{run.task_id}/{file.parent.name}/{file.name}" for file in folder.glob("*/*")}
    while not _over.wait(shared_files.LOG_SECONDS + size / 1e6):  # a long log is sent less often
        with _sending, suppress(CrewboardError, OSError):  # all of it is sent again when the run ends
            if _over.is_set():
                return
            status = path.stat()
            if status.st_mtime_ns != sent:
                shared_files.put_log(session, run)
                sent = status.st_mtime_ns
                size = status.st_size
            if sum(1 for _ in folder.glob("*/*")) > len(files):  # asking the board would hold a connection
                files.update(shared_files.put_files(session, run, files))
                session.rest()


def stop() -> None:
    """Stop sending. After this, no partial log can land on top of the whole one."""
    with _sending:
        _over.set()


def note_wait(session: Session, error: StorageError) -> None:
    step = reporting.step_line(session, f"Waiting: {error}", 600)
    with suppress(StorageError), session.unfenced() as tx:
        run = session.own_run(tx)
        if run and not run.ended_at:
            runs.update(tx, run, step=step)
