"""The one place that decides whether a task may start, and gives the reason when it may not."""

from enum import Enum, auto
from pathlib import PurePath
from typing import NamedTuple

from crewboard.board import links, outages, pausing, reviews, task_trees, tasks
from crewboard.board.capacity import Capacity
from crewboard.board.connection import Tx
from crewboard.domain import reasons
from crewboard.domain.errors import CrewboardError
from crewboard.domain.reason_sentences import Code
from crewboard.domain.reasons import Reason
from crewboard.domain.records import Task
from crewboard.domain.states import Awaiting, BlockKind, Ending, Status, TaskKind, WorkspaceKind

TREE_HOLDS = (BlockKind.HOLD, BlockKind.TREE_LIMIT)  # a root blocked in these ways holds its whole tree
_AFTER_SUBTASKS = (Awaiting.COMPLETE, Awaiting.RERUN, Awaiting.LAND)
_NAMED = 3
_QUOTED = 2000  # characters of a block's reason
_REPLY_SLOTS = 2  # beyond the host's cap, for chat turns whose reply a person is waiting for


class Scope(Enum):
    """Which other ready tasks a wait holds too, so that the dispatcher need not ask about each."""

    CARD = auto()
    FOLDER = auto()
    HOST = auto()
    MODEL = auto()
    PROFILE = auto()
    BOARD = auto()


class Wait(NamedTuple):
    reason: Reason
    scope: Scope = Scope.CARD


def hold(tx: Tx, task: Task, crew: Capacity | None = None, *, thorough: bool = False) -> Wait | None:
    """Return why the task cannot start, or None.

    Without `crew`, only what keeps a task in `todo` counts. `thorough` looks at every unmet parent, to name them in
    the reason. It never changes the decision.
    """
    if reason := _status_wait(tx, task) or _graph_wait(tx, task, thorough):
        return Wait(reason)
    if task.awaiting is Awaiting.LAND:
        from crewboard.board import landings

        return Wait(landings.wait(tx, task, is_dispatched=not crew or crew.slots is not None))
    if tx.is_partial and task.status is Status.TODO and not task.start_at:  # on work that the reader does not see
        return Wait(Reason(Code.PARENTS_UNFINISHED))
    return crew_wait(tx, task, crew) if crew else None


def only_waits_to_land(tx: Tx, task: Task) -> bool:
    return task.awaiting is Awaiting.LAND and not (_status_wait(tx, task) or _graph_wait(tx, task, thorough=False))


def _status_wait(tx: Tx, task: Task) -> Reason | None:
    match task.status:
        case Status.TODO | Status.READY:
            return None
        case Status.TRIAGE:
            return Reason(Code.IN_TRIAGE, task=task.id)
        case Status.BLOCKED:
            return _blocked_wait(tx, task)
        case Status.REVIEW:
            return reviews.wait(tx, task)
        case Status.RUNNING:
            return Reason(Code.RUNNING)
        case _ if task.ending is Ending.SKIPPED:
            return Reason(Code.SKIPPED)
        case _:
            return Reason(Code.CANCELLED if task.ending is Ending.CANCELLED else Code.DONE)


def _blocked_wait(tx: Tx, task: Task) -> Reason:
    from crewboard.board import questions

    why = task.why_blocked.clipped(_QUOTED)
    asked = questions.pending(tx, task.id) if task.block_kind is BlockKind.QUESTION else None
    if asked and asked.default_at:
        return Reason(Code.ASKS_UNTIL, reason=why, choice=asked.default_choice, at=asked.default_at)
    return Reason(Code.NEEDS_PERSON, reason=why)


def _graph_wait(tx: Tx, task: Task, thorough: bool) -> Reason | None:
    if task.held_by:
        return Reason(Code.HELD_BY_PLANNER, planner=task.held_by)
    if not links.satisfied(tx, task):
        return _parents_wait(tx, task) if thorough else Reason(Code.PARENTS_UNFINISHED)
    subtasks = task_trees.unfinished(tx, task.id, _NAMED + 1) if task.awaiting in _AFTER_SUBTASKS else []
    if subtasks:
        return Reason(Code.MANY_SUBTASKS if len(subtasks) > _NAMED else Code.SUBTASKS, subtasks=subtasks[:_NAMED])
    if task.root_id:
        root = tasks.get(tx, task.root_id)
        if root.block_kind in TREE_HOLDS:
            return Reason(Code.TREE_HELD, root=root.id, reason=root.why_blocked.clipped(_QUOTED))
    if task.start_at and task.start_at > tx.now:
        return Reason(Code.RETRIES_LATER if task.failures else Code.STARTS_LATER, at=task.start_at)
    return None


def _parents_wait(tx: Tx, task: Task) -> Reason:
    unmet = links.unmet_parents(tx, task.id)
    cancelled = [parent for parent, _, ending in unmet if ending]
    unfinished = [(parent, status) for parent, status, ending in unmet if not ending]
    if not task.quorum:
        if cancelled:
            return Reason(Code.PARENT_CANCELLED, parent=cancelled[0], task=task.id)
        return _waiting_for(unfinished)
    succeeded = links.count_succeeded(tx, task.id)
    can_all_be_met = not cancelled and links.count_parents(tx, task.id) >= task.quorum
    if can_all_be_met or succeeded + len(unfinished) >= task.quorum:
        return Reason(Code.QUORUM_UNMET, succeeded=succeeded, quorum=task.quorum, rest=_waiting_for(unfinished))
    tally = {"quorum": task.quorum, "succeeded": succeeded, "cancelled": len(cancelled), "unfinished": len(unfinished)}
    if cancelled:
        return Reason(Code.QUORUM_LOST, parent=cancelled[0], **tally)
    return Reason(Code.QUORUM_TOO_LARGE, task=task.id, **tally)


def _waiting_for(parents: list[tuple[str, str]]) -> Reason:
    """Name the first parents with their statuses, those that need a person first."""
    parents = sorted(parents, key=lambda parent: parent[1] not in (Status.BLOCKED, Status.REVIEW, Status.TRIAGE))
    if len(parents) > _NAMED:
        return Reason(Code.MANY_PARENTS, parents=parents[:_NAMED], more=len(parents) - _NAMED)
    return Reason(Code.PARENTS, parents=parents)


def standstill(task: Task, crew: Capacity, board: str, now: float) -> outages.Outage | None:
    routes = crew.routes(board, task.assignee or "", task.model) if crew.pauses else ()
    return outages.standstill(crew.pauses, routes, now)


def crew_wait(tx: Tx, task: Task, crew: Capacity) -> Wait | None:
    """Return why a ready task cannot start, or None."""
    if not task.assignee:
        return Wait(Reason(Code.UNASSIGNED, task=task.id))
    if paused := pausing.cause(tx):
        return Wait(Reason(Code.BOARD_PAUSED, reason=paused), Scope.BOARD)
    return worker_wait(tx, task, crew)


def worker_wait(tx: Tx, task: Task, crew: Capacity) -> Wait | None:
    """Return why no worker can take an assigned task now, or None."""
    assert task.assignee
    part = crew.for_card(task)
    if part is not crew:
        wait = worker_wait(tx, task, part)
        return wait and Wait(wait.reason)  # what holds one host need not hold the tasks of another
    try:
        cap = crew.cap(tx.board, task.assignee)
    except CrewboardError as error:
        return Wait(reasons.of_error(error, Code.PROFILE_UNUSABLE), Scope.PROFILE)
    try:
        crew.check_model(tx.board, task.assignee, task.model)
    except CrewboardError as error:
        return Wait(reasons.of_error(error, Code.MODEL_UNUSABLE), Scope.MODEL)
    if wait := host_wait(task, crew) or _outage_wait(tx, task, crew):
        return wait
    if crew.slots is None:
        return Wait(Reason(Code.NO_GATEWAY), Scope.BOARD)
    if crew.slots == 0:
        return Wait(Reason(Code.DRAINING), Scope.BOARD)
    if cap is not None and crew.by_profile[task.assignee] >= cap:
        return Wait(Reason(Code.PROFILE_FULL, profile=task.assignee, limit=cap), Scope.PROFILE)
    if wait := disk_wait(task, crew) or folder_wait(task, crew):
        return wait
    replying = task.kind is TaskKind.CHAT_TURN and not task.result and not task_trees.subtasks(tx, task.id)
    if crew.working >= crew.slots + (_REPLY_SLOTS if replying else 0):
        return Wait(
            Reason(Code.SLOTS_FULL, slots=crew.slots), Scope.CARD if task.kind is TaskKind.CHAT_TURN else Scope.BOARD
        )
    return None


def _outage_wait(tx: Tx, task: Task, crew: Capacity) -> Wait | None:
    if outage := standstill(task, crew, tx.board, tx.now):
        return None if outages.is_hopeless(tx, outage) else Wait(outage.reason, Scope.MODEL)
    just_ended = standstill(task, crew, tx.board, tx.now - outages.TURN)
    if just_ended and just_ended.task_id == task.id:
        return Wait(just_ended.reason)
    return None


def host_wait(task: Task, crew: Capacity) -> Wait | None:
    if task.host and not crew.can_run_on(task.host, task.assignee or ""):
        return Wait(Reason(Code.HOST_DOWN, host=task.host, profile=task.assignee), Scope.HOST)
    return None


def disk_wait(task: Task, crew: Capacity) -> Wait | None:
    if shortage := crew.disk_shortage(None):
        return Wait(shortage, Scope.BOARD)
    if task.workspace_kind is not WorkspaceKind.DIR:
        return None
    if shortage := crew.disk_shortage(task.workspace_path):
        return Wait(shortage, Scope.FOLDER)
    return None


def folder_wait(task: Task, crew: Capacity) -> Wait | None:
    if task.workspace_kind is WorkspaceKind.DIR and task.workspace_path:
        wanted = PurePath(task.workspace_path)
        for folder, writer in crew.folders.items():
            if wanted.is_relative_to(folder) or PurePath(folder).is_relative_to(wanted):
                return Wait(Reason(Code.FOLDER_BUSY, writer=writer, folder=folder), Scope.FOLDER)
    return None
