"""Telling a failure that the machine caused from one of the card's own."""

import errno
import os
from dataclasses import replace
from itertools import takewhile

from crewboard.board import runs
from crewboard.board.connection import Tx
from crewboard.domain.records import Run, Verdict
from crewboard.domain.states import FAILURES, Outcome
from crewboard.settings.config import Settings

_EXCUSED = 5  # runs in a row. A card that meets a refusal every time is probably its cause
_LAST_WORDS = 300  # characters. Earlier in a program's output, a refusal is not what it died of
_NO_MEMORY = (os.strerror(errno.ENOMEM), "MemoryError")
_REFUSALS = (
    *(os.strerror(code) for code in (errno.EAGAIN, errno.ENOSPC, errno.EDQUOT, errno.ENFILE)),
    "can't start new thread",  # Python and dash give no system error's text
    "Cannot fork",
)


def is_shortage(error: str | None, settings: Settings) -> bool:
    """Whether the error ends in the system's refusal of a process, a thread, memory or disk space."""
    refusals = _REFUSALS if settings.process_memory_mb else (*_REFUSALS, *_NO_MEMORY)
    ending = (error or "")[-_LAST_WORDS:].lower()
    return any(refusal.lower() in ending for refusal in refusals)


def in_a_row(tx: Tx, task_id: str) -> int:
    """How many of the card's latest runs ended in a shortage."""
    ended = [run for run in runs.newest(tx, task_id, _EXCUSED + 1) if run.ended_at]
    return len(list(takewhile(lambda run: is_shortage(run.error, tx.settings), ended)))


def excused(tx: Tx, run: Run, verdict: Verdict) -> Verdict:
    """Turn a failure that the machine caused into an ending that is not counted."""
    if verdict.outcome not in FAILURES or not is_shortage(verdict.error, tx.settings):
        return verdict
    if in_a_row(tx, run.task_id) >= _EXCUSED:
        return verdict
    return replace(verdict, outcome=Outcome.RECLAIMED)


def retry_at(tx: Tx, task_id: str) -> float:
    """When to try again after a shortage, so that the machine has time to recover."""
    return float(tx.now + tx.settings.backoff_seconds * 2 ** (in_a_row(tx, task_id) - 1))
