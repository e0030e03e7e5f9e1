"""Whether a task can ever run as things are. The gate says why it cannot start now; this says if that will last."""

import sys
from collections import Counter
from copy import copy
from enum import Enum, auto
from typing import NamedTuple

from crewboard.board import gate, links, queue
from crewboard.board.capacity import Capacity
from crewboard.board.connection import Tx
from crewboard.domain.reason_sentences import Code
from crewboard.domain.reasons import Reason
from crewboard.domain.records import Task
from crewboard.domain.states import BlockKind, Status


class Cause(Enum):
    TRIAGE = auto()  # it is in triage, or all that it still needs is
    UNASSIGNED = auto()
    QUESTION = auto()  # it is on hold, or waits for a person's answer or review
    STOPPED = auto()  # the board blocked it, as at a limit
    LOST_PARENT = auto()
    SETUP = auto()  # its profile, model or key cannot be used
    MACHINE = auto()  # a host or a disk, which may recover with no command
    LANDING = auto()  # something that is not its fault keeps it off the base


class Stall(NamedTuple):
    task: Task
    cause: Cause
    reason: Reason


_CAUSES = {
    Code.IN_TRIAGE: Cause.TRIAGE,
    Code.NEEDS_PERSON: Cause.QUESTION,
    Code.NEEDS_REVIEW: Cause.QUESTION,
    Code.NEEDS_REVIEW_WITH_NOTE: Cause.QUESTION,
    Code.IN_PULL_REQUEST: Cause.QUESTION,
    Code.PARENT_CANCELLED: Cause.LOST_PARENT,
    Code.QUORUM_LOST: Cause.LOST_PARENT,
    Code.QUORUM_TOO_LARGE: Cause.LOST_PARENT,
    Code.PROFILE_UNUSABLE: Cause.SETUP,
    Code.MODEL_UNUSABLE: Cause.SETUP,
    Code.KEY_REJECTED: Cause.SETUP,
    Code.LANDING_HELD: Cause.LANDING,
    Code.LANDING_HOST_DOWN: Cause.MACHINE,
    Code.HOST_DOWN: Cause.MACHINE,
    Code.NO_HOST: Cause.MACHINE,
    Code.NO_LIVE_HOST: Cause.MACHINE,
    Code.HOST_TROUBLE: Cause.MACHINE,
    Code.DISK_LOW: Cause.MACHINE,
    Code.DISK_LOW_ON_FILES: Cause.MACHINE,
}
_WAITS_FOR_PARENTS = (Code.PARENTS, Code.MANY_PARENTS, Code.QUORUM_UNMET)


def of(tx: Tx, task: Task, capacity: Capacity) -> Stall | None:
    """Return what would still hold the task with every worker free, unless that is only time or other work.

    A pause is left out, since it belongs to the whole board and would hide each task's own trouble.
    """
    if task.status is not Status.READY:
        wait = gate.hold(tx, task, thorough=True)
    elif task.assignee:
        wait = gate.worker_wait(tx, task, _idle(capacity))
    else:
        return Stall(task, Cause.UNASSIGNED, Reason(Code.UNASSIGNED, task=task.id))
    if not wait:
        return None
    cause = _cause(tx, task, wait.reason.code)
    return Stall(task, cause, wait.reason) if cause else None


def any_can_start(tx: Tx, capacity: Capacity) -> bool:
    """Return whether the board is not paused and has a ready task that is not stalled."""
    return queue.next_card(tx, _idle(capacity)) is not None


def _cause(tx: Tx, task: Task, code: Code) -> Cause | None:
    if task.status is Status.BLOCKED and task.block_kind not in (BlockKind.QUESTION, BlockKind.HOLD):
        return Cause.STOPPED
    if code in _WAITS_FOR_PARENTS:
        parents = links.unmet_parents(tx, task.id)
        return Cause.TRIAGE if all(ending or status == Status.TRIAGE for _, status, ending in parents) else None
    return _CAUSES.get(code)


def _idle(capacity: Capacity) -> Capacity:
    """Return the capacity as it will be once every run has ended and every provider is back."""
    idle = copy(capacity)
    idle.slots = sys.maxsize
    idle.working = 0
    idle.by_host = Counter()
    idle.by_profile = Counter()
    idle.folders = {}
    idle.pauses = {subject: outage for subject, outage in capacity.pauses.items() if outage.rejected}
    return idle
