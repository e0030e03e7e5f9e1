"""Checks for tasks that will not move until a person acts."""

from crewboard.access.session import Session
from crewboard.board import links, runs, tasks
from crewboard.board.capacity import Capacity
from crewboard.board.connection import Tx
from crewboard.board.gate import disk_wait, host_wait
from crewboard.domain.errors import Conflict, CrewboardError
from crewboard.domain.records import Task
from crewboard.domain.states import BlockKind, Status
from crewboard.services import capacity
from crewboard.services.doctor.findings import Finding, Findings

_NAMED = 5


def check(session: Session, about: str) -> Findings:
    """Cards that will not move until a person acts, grouped by cause."""
    present, groups = capacity.survey(session), dict[tuple[bool, str], list[str]]()
    with session.read() as tx:
        for run in runs.live(tx):
            if tx.now > run.lease_ends_at + run.lease_seconds:
                groups.setdefault((True, "running, but its worker shows no life"), []).append(run.task_id)
        for status in (Status.READY, Status.TODO, Status.BLOCKED, Status.REVIEW):
            for task in tasks.several(tx, tasks.matching(tx, tasks.Filter(status=status), "created", None, 0)):
                if cause := _unable(session.board, task, present) or _left(tx, task):
                    groups.setdefault(cause, []).append(task.id)
    for (stuck, cause_text), ids in groups.items():
        named = ", ".join(ids[:_NAMED]) + (f" and {len(ids) - _NAMED:,} more" if len(ids) > _NAMED else "")
        fix = f"`kanban why {ids[0]} --board {session.board}` gives the next step."
        yield Finding("problem" if stuck else "note", about, f"{named}: {cause_text}", fix)


def _unable(board: str, task: Task, present: Capacity) -> tuple[bool, str] | None:
    if task.status is not Status.READY:
        return None
    if not task.assignee:
        return False, "ready, and nobody is assigned"
    try:
        present.cap(board, task.assignee)
        if wait := host_wait(task, present) or disk_wait(task, present):
            return True, wait.reason
        present.for_card(task).check_model(board, task.assignee, task.model)
    except Conflict:  # another host's trouble, or its slots are taken
        return None
    except CrewboardError as error:
        return True, str(error)
    return None


def _left(tx: Tx, task: Task) -> tuple[bool, str] | None:
    if task.status is Status.BLOCKED and task.block_kind not in (BlockKind.QUESTION, BlockKind.HOLD):
        return True, f"blocked by the board ({task.block_kind})"
    if task.status is Status.BLOCKED or (task.status is Status.REVIEW and not task.review_id):
        return False, "waiting for a person"
    if task.status is Status.TODO and not links.satisfied(tx, task):
        endings = [ending for _, _, ending in links.unmet_parents(tx, task.id)]
        if links.count_parents(tx, task.id) - sum(map(bool, endings)) < (task.quorum or 0) or (
            any(endings) and not task.quorum
        ):
            return True, "waiting for a parent that was cancelled"
    return None
