"""Telling a failure that the machine caused from one of the task's own."""

import errno
import os
from dataclasses import replace
from itertools import takewhile

from crewboard.board.connection import Tx
from crewboard.domain.records import Run, Verdict
from crewboard.domain.states import FAILURES, Outcome
from crewboard.settings.config import Settings

_EXCUSED = 5  # runs in a row. A task that meets a refusal every time is probably its cause
_LAST_WORDS = 300  # characters. Earlier in a program's output, a refusal is not what it died of
_ERRNOS = (errno.EAGAIN, errno.ENOSPC, errno.EDQUOT, errno.ENFILE)
_NO_MEMORY = (os.strerror(errno.ENOMEM), "MemoryError")
_REFUSALS = (
    *(os.strerror(code) for code in _ERRNOS),
    "can't start new thread",  # Python and dash give no error number
    "Cannot fork",
)


def by_number(error: BaseException) -> bool | None:
    """Return whether the system refused a process or disk space, by the number of the error or of its cause.

    None if no number tells: the error holds another program's output, or memory ran out, which a setting may explain.
    """
    cause: BaseException | None = error
    while cause:
        if isinstance(cause, OSError) and cause.errno not in (None, errno.ENOMEM):
            return cause.errno in _ERRNOS
        cause = cause.__cause__
    return None


def of_error(error: BaseException, settings: Settings) -> bool:
    """Return whether the error is the system's refusal of a process, a thread, memory or disk space."""
    known = by_number(error)
    return in_output(str(error), settings) if known is None else known


def in_output(output: str | None, settings: Settings) -> bool:
    """Return whether another program's output ends in such a refusal. Its exit code does not tell."""
    if not output:
        return False
    refusals = _REFUSALS if settings.process_memory_mb else (*_REFUSALS, *_NO_MEMORY)
    ending = output[-_LAST_WORDS:].lower()
    return any(refusal.lower() in ending for refusal in refusals)


def in_a_row(tx: Tx, task_id: str) -> int:
    """Return how many of the task's latest runs ended in a shortage."""
    sql = "SELECT shortage FROM runs WHERE task_id = ? AND ended_at IS NOT NULL ORDER BY id DESC LIMIT ?"
    return len(list(takewhile(bool, tx.column(sql, task_id, _EXCUSED + 1))))


def excused(tx: Tx, run: Run, verdict: Verdict) -> Verdict:
    """Note a shortage on the run, and turn a failure that it caused into an ending that is not counted."""
    is_shortage = in_output(verdict.error, tx.settings) if verdict.shortage is None else verdict.shortage
    if not is_shortage:
        return verdict
    tx.rows("UPDATE runs SET shortage = 1 WHERE id = ?", run.id)
    if verdict.outcome in FAILURES and in_a_row(tx, run.task_id) < _EXCUSED:
        return replace(verdict, outcome=Outcome.RECLAIMED, shortage=True)
    return replace(verdict, shortage=True)


def retry_at(tx: Tx, task_id: str) -> float:
    """Return when to try again after a shortage, so that the machine has time to recover."""
    return float(tx.now + tx.settings.backoff_seconds * 2 ** (in_a_row(tx, task_id) - 1))
