"""Stopping a run that fills a disk, floods the machine with processes or eats its memory, before others suffer."""

import os
import signal
import threading
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from crewboard.access.session import Session
from crewboard.board import run_ending, runs, tasks
from crewboard.domain.errors import StorageError
from crewboard.domain.reason_sentences import Code
from crewboard.domain.reasons import Reason
from crewboard.domain.records import Run, Verdict
from crewboard.domain.states import Outcome
from crewboard.processes import process_trees
from crewboard.settings import disk_space
from crewboard.settings.config import MB
from crewboard.workers.resource_gauges import DiskGauge, Gauge, MemoryGauge, ProcessGauge
from crewboard.workspaces import temporary

_LOOK_SECONDS = 0.2
_QUICKEST_LOOK = 0.02
_SLOWEST_LOOK = 2
_FASTEST_WRITER = 8000 * MB  # a second


def watch(session: Session, run: Run) -> None:
    """Stop the run if it passes a limit. This runs in a thread, and never measures a run that ends at once."""
    began = time.time()
    workspace = Path(os.environ["KANBAN_WORKSPACE"])
    elsewhere = Path(os.environ.get("TMPDIR") or "/tmp")
    disks = {place: disk_space.disk_of(place) for place in (elsewhere, session.home.path, workspace)}
    time.sleep(_pause(disks.values()))

    settings = session.settings
    folders = [workspace, temporary.location(session.home, session.board, run.id).resolve()]
    folders.append(session.home.agent_homes(session.board) / run.task_id)
    places = {disk.device: place for place, disk in disks.items()}
    on_disks = [DiskGauge(place, disks[place], folders, settings, began) for place in places.values()]
    gauges: list[Gauge] = [*on_disks, ProcessGauge(settings), MemoryGauge(settings)]
    while True:
        reason = _first_reason(gauges)
        if reason:
            _stop(session, run, reason)
            return
        _wait(_pause(gauge.disk for gauge in on_disks))


def _wait(pause: float) -> None:
    """Wait for the next look. An agent that runs no program can take little, so it is looked at less often."""
    latest = time.monotonic() + _SLOWEST_LOOK
    time.sleep(pause)
    while not process_trees.may_have_children() and time.monotonic() < latest:
        time.sleep(pause)


def _pause(disks: Iterable[disk_space.Disk]) -> float:
    """Return the seconds until the next look: fewer, if a disk could fill meanwhile."""
    soonest = min((disk.room / _FASTEST_WRITER for disk in disks if disk.size), default=_LOOK_SECONDS)
    return min(max(soonest, _QUICKEST_LOOK), _LOOK_SECONDS)


def _first_reason(gauges: Sequence[Gauge]) -> str | None:
    for gauge in gauges:
        with suppress(OSError, MemoryError, psutil.Error):  # a machine in trouble may fail one look
            reason = gauge.read()
            if reason:
                return reason
    return None


def _stop(session: Session, run: Run, reason: str) -> None:
    """End the run. Its processes are suspended until the verdict is stored, or the body would report a failure."""
    frozen = process_trees.freeze_own()
    verdict = Verdict.because(Outcome.LIMITED, Reason(Code.RUN_RESOURCES, error=reason).masked(session.current.mask))
    while True:
        try:
            disk_space.release_reserve(session.home)
            stopping = _record(session, run, verdict)
            break
        except StorageError:
            process_trees.kill(frozen)  # they may hold the board's lock, or the space of a deleted file
            time.sleep(_LOOK_SECONDS)
    if not stopping:
        process_trees.thaw(frozen)
        return
    process_trees.kill(frozen)
    signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)


def _record(session: Session, run: Run, verdict: Verdict) -> bool:
    """Store the verdict. Return False if the run has its last one, and only the board's own saving is left."""
    with session.unfenced() as tx:
        now = runs.get(tx, run.id)
        if not now or now.ended_at:
            return False
        if now.verdict and not run_ending.needs_check(tasks.get(tx, run.task_id), now.verdict):
            return False
        runs.update(tx, now, verdict=verdict)
    return True
