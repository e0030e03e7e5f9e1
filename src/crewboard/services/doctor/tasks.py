"""Checks for tasks that will not move until a person acts."""

from collections import defaultdict
from typing import NamedTuple

from crewboard.access.session import Session
from crewboard.board import runs, stalls, tasks
from crewboard.board.connection import Tx
from crewboard.board.stalls import Cause, Stall
from crewboard.domain.records import Task
from crewboard.domain.states import BlockKind, Status
from crewboard.domain.text import some
from crewboard.services import capacity
from crewboard.services.doctor.findings import Finding, Findings

NO_LIFE = "no_life"
_NAMED = 5
_WAITING = (Status.READY, Status.TODO, Status.BLOCKED, Status.REVIEW)


class _Group(NamedTuple):
    is_problem: bool
    heading: str


class Trouble(NamedTuple):
    task: Task
    group: _Group
    kind: str
    detail: str


def troubles(session: Session, only: str | None = None) -> list[Trouble]:
    """Return each task that is stuck, with the cause. `only` is the id of the one task to examine."""
    workers = capacity.survey(session)
    found = []
    with session.read() as tx:
        for run in runs.live(tx):
            if only in (None, run.task_id) and tx.now > run.lease_ends_at + run.lease_seconds:
                group = _Group(True, "running, but its worker shows no life")
                advice = f"Its worker shows no life. To queue it again: kanban reclaim {run.task_id}"
                found.append(Trouble(tasks.get(tx, run.task_id), group, NO_LIFE, advice))
        for task in tasks.several(tx, [only] if only else _waiting_ids(tx)):
            if task.status in _WAITING and (stall := stalls.of(tx, task, workers)):
                found.append(Trouble(task, _group_of(stall), stall.cause.name.lower(), str(stall.reason)))
    return found


def _waiting_ids(tx: Tx) -> list[str]:
    return [one for status in _WAITING for one in tasks.matching(tx, tasks.Filter(status=status), "created", None, 0)]


def check(session: Session, subject: str) -> Findings:
    """Yield a finding for each group of tasks that are stuck for one cause."""
    groups: dict[_Group, list[str]] = defaultdict(list)
    for trouble in troubles(session):
        groups[trouble.group].append(trouble.task.id)
    for group, ids in groups.items():
        fix = f"`kanban why {ids[0]} --board {session.board}` gives the next step."
        yield Finding("problem" if group.is_problem else "note", subject, f"{some(ids, _NAMED)}: {group.heading}", fix)


def _group_of(stall: Stall) -> _Group:
    match stall.cause:
        case Cause.TRIAGE:
            return _Group(False, "waiting for a parent that is in triage")
        case Cause.UNASSIGNED:
            return _Group(False, "ready, and nobody is assigned")
        case Cause.QUESTION:
            return _Group(False, "waiting for a person")
        case Cause.STOPPED if stall.task.block_kind in (BlockKind.LIMIT, BlockKind.TREE_LIMIT):
            return _Group(False, "at a budget or another limit, waiting for a person")
        case Cause.STOPPED:
            return _Group(True, f"blocked by the board ({stall.task.block_kind})")
        case Cause.LOST_PARENT:
            return _Group(True, "waiting for a parent that was cancelled")
        case Cause.SETUP | Cause.MACHINE | Cause.LANDING:
            return _Group(True, str(stall.reason))
