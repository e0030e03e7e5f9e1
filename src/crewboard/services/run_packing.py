"""Compressing the messages and log of an agent's run once it has ended. No hand-off waits for this."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from crewboard.access.session import Session
from crewboard.board import packed_runs, runs, transcripts
from crewboard.board.packed_runs import Contents
from crewboard.domain.records import Run
from crewboard.settings.home import Home

LEAST_BYTES = 16_384  # of messages. A shorter run is not worth a transaction


def pack_runs(session: Session, task_id: str | None = None) -> None:
    """Pack this host's ended runs of one task, or of all."""
    with session.read() as tx:
        found = [runs.get(tx, run_id) for run_id in transcripts.long_runs(tx, LEAST_BYTES, task_id)]
    for run in found:
        if run and run.ended_at and (not session.in_fleet or run.host in (None, session.home.host)):
            with _lock_file(session.home) as lock:
                try:
                    fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
                except BlockingIOError:  # paused, so a later `gc` does it
                    return
                _pack(session, run)


@contextmanager
def paused(home: Home) -> Iterator[None]:
    """Keep logs where they are. A backup would miss one that moved after it read the rows and before the files."""
    with _lock_file(home) as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def _lock_file(home: Home) -> IO[str]:
    home.live.mkdir(exist_ok=True)
    return (home.live / "packing.lock").open("w")


def _pack(session: Session, run: Run) -> None:
    """Move a run's messages and log into one row. The log's file goes only when that has committed."""
    from crewboard.board.purging.copies import CARD_ID

    path = session.home.log(session.board, run.task_id, run.id)
    try:
        log = path.read_bytes()
    except FileNotFoundError:
        log = None
    with session.read() as tx:
        messages = transcripts.unpacked(tx, run)
    data = packed_runs.pack(Contents(messages, log))
    mentions = " ".join({found for message in messages for found in CARD_ID.findall(message)})
    with session.unfenced() as tx:
        if not transcripts.mark_packed(tx, run):
            return
        packed_runs.add(tx, run, data, mentions, has_log=log is not None)
    path.unlink(missing_ok=True)


def log(session: Session, run: Run) -> bytes | None:
    """Return a run's log, if it is packed."""
    with session.read() as tx:
        data = packed_runs.with_log(tx, run.id)
    return packed_runs.unpack(data).log if data else None


def erase_log(session: Session, run: Run) -> bool:
    """Erase a packed log, and keep the run's messages. Return whether there was one."""
    with session.read() as tx:
        data = packed_runs.with_log(tx, run.id)
    if not data:
        return False
    rest = packed_runs.pack(packed_runs.unpack(data)._replace(log=None))
    with session.write() as tx:
        packed_runs.drop_log(tx, run.id, rest)
    return True
