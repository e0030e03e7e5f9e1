"""The one place that decides whether a card may start, and words the reason when it may not."""

from enum import Enum, auto
from pathlib import PurePath
from typing import NamedTuple

from crewboard.board import links, outages, pausing, reviews, task_trees, tasks
from crewboard.board.capacity import Capacity
from crewboard.board.connection import Tx
from crewboard.domain import clock
from crewboard.domain.errors import CrewboardError
from crewboard.domain.records import Task
from crewboard.domain.states import BlockKind, Ending, Status, TaskKind, WorkspaceKind
from crewboard.domain.text import one_line

TREE_HOLDS = (BlockKind.HOLD, BlockKind.TREE_LIMIT)  # a root blocked in these ways holds its whole tree
_NAMED = 3
_REPLY_SLOTS = 2  # beyond the host's cap, for chat turns whose reply a person is waiting for


class Scope(Enum):
    """Which other ready cards a wait holds too, so that the dispatcher need not ask about each."""

    CARD = auto()
    FOLDER = auto()
    HOST = auto()
    MODEL = auto()
    PROFILE = auto()
    BOARD = auto()


class Wait(NamedTuple):
    reason: str
    scope: Scope = Scope.CARD


def hold(tx: Tx, task: Task, crew: Capacity | None = None, *, thorough: bool = False) -> Wait | None:
    """Without `crew`, only what keeps a card in `todo` counts.

    `thorough` looks at every unmet parent for the wording. It never changes the decision.
    """
    if reason := _status_wait(tx, task) or _graph_wait(tx, task, thorough):
        return Wait(reason)
    return crew_wait(tx, task, crew) if crew else None


def _status_wait(tx: Tx, task: Task) -> str | None:
    match task.status:
        case Status.TODO | Status.READY:
            return None
        case Status.TRIAGE:
            return f"in triage; `kanban promote {task.id}` sends it to work"
        case Status.BLOCKED:
            return f"needs a person: {one_line(task.block_reason or 'blocked', 500)}"
        case Status.REVIEW:
            return reviews.wait(tx, task)
        case Status.RUNNING:
            return "it is running"
        case _:
            return "it was cancelled" if task.ending is Ending.CANCELLED else "it is done"


def _graph_wait(tx: Tx, task: Task, thorough: bool) -> str | None:
    if task.held_by:
        return f"held until {task.held_by} has finished planning"
    if not links.satisfied(tx, task):
        return _parents_wait(tx, task) if thorough else "waiting for its parents"
    if task.awaiting and (subtasks := task_trees.unfinished(tx, task.id, _NAMED + 1)):
        return f"waiting for its subtasks: {', '.join(subtasks[:_NAMED])}{' and more' * (len(subtasks) > _NAMED)}"
    if task.root_id and (root := tasks.get(tx, task.root_id)).block_kind in TREE_HOLDS:
        return f"its tree is held at {root.id}: {one_line(root.block_reason or '')}"
    if task.start_at and task.start_at > tx.now:
        return f"{'retries' if task.failures else 'starts'} at {clock.local(task.start_at)}"
    return None


def _parents_wait(tx: Tx, task: Task) -> str:
    unmet = links.unmet_parents(tx, task.id)
    if task.quorum:
        succeeded, open_ = links.count_parents(tx, task.id) - len(unmet), [one for one in unmet if not one[2]]
        if succeeded + len(open_) < task.quorum:
            lost = [parent for parent, _, ending in unmet if ending]
            mend = f"`kanban retry {lost[0]}`" if lost else f"`kanban link PARENT {task.id}`"
            return (
                f"its quorum of {task.quorum} can no longer be met: {succeeded} succeeded, {len(lost)} cancelled, "
                f"{len(open_)} unfinished; {mend} gives it another chance"
            )
        return f"{succeeded} of its quorum of {task.quorum} have succeeded; {_waiting_for(open_)}"
    if cancelled := next((parent for parent, _, ending in unmet if ending), None):
        return (
            f"its parent {cancelled} was cancelled; "
            f"`kanban retry {cancelled}` or `kanban unlink {cancelled} {task.id}` lets it go on"
        )
    return _waiting_for(unmet)


def _waiting_for(unmet: list[tuple[str, str, str | None]]) -> str:
    unmet.sort(key=lambda parent: parent[1] not in (Status.BLOCKED, Status.REVIEW, Status.TRIAGE))
    named = ", ".join(f"{parent} ({status})" for parent, status, _ in unmet[:_NAMED])
    return f"waiting for {named}" + (f" and {len(unmet) - _NAMED:,} more" if len(unmet) > _NAMED else "")


def standstill(task: Task, crew: Capacity, board: str, now: float) -> outages.Outage | None:
    routes = crew.routes(board, task.assignee or "", task.model) if crew.pauses else ()
    return outages.standstill(crew.pauses, routes, now)


def crew_wait(tx: Tx, task: Task, crew: Capacity) -> Wait | None:
    if (part := crew.for_card(task)) is not crew:
        wait = crew_wait(tx, task, part)
        return wait and Wait(wait.reason)  # what holds one host need not hold the cards of another
    if not task.assignee:
        return Wait(f"nobody is assigned; `kanban assign {task.id} PROFILE`")
    if paused := pausing.paused(tx):
        return Wait(f"the board is paused ({paused}); `kanban resume`", Scope.BOARD)
    scope = Scope.PROFILE
    try:
        cap = crew.cap(tx.board, task.assignee)
        scope = Scope.MODEL
        crew.check_model(tx.board, task.assignee, task.model)
    except CrewboardError as error:
        return Wait(str(error), scope)
    if wait := host_wait(task, crew):
        return wait
    if (outage := standstill(task, crew, tx.board, tx.now)) and not outages.is_hopeless(tx, outage):
        return Wait(str(outage), Scope.MODEL)
    if not outage and (outage := standstill(task, crew, tx.board, tx.now - outages.TURN)) and outage.task_id == task.id:
        return Wait(str(outage))
    if crew.slots is None:
        return Wait("no gateway is running; `kanban gateway start`", Scope.BOARD)
    if crew.slots == 0:
        return Wait("the gateway is draining; once it has stopped, `kanban gateway start`", Scope.BOARD)
    if cap is not None and crew.by_profile[task.assignee] >= cap:
        return Wait(f"{task.assignee} is at its limit of {cap} at once", Scope.PROFILE)
    if wait := disk_wait(task, crew) or folder_wait(task, crew):
        return wait
    replying = task.kind is TaskKind.CHAT_TURN and not task.result and not task_trees.subtasks(tx, task.id)
    if crew.working >= crew.slots + (_REPLY_SLOTS if replying else 0):
        return Wait(
            f"every worker slot is taken ({crew.slots})", Scope.CARD if task.kind is TaskKind.CHAT_TURN else Scope.BOARD
        )
    return None


def host_wait(task: Task, crew: Capacity) -> Wait | None:
    if task.host and not crew.can_run_on(task.host, task.assignee or ""):
        return Wait(f'it runs only on {task.host}, which is not up with the role "{task.assignee}"', Scope.HOST)
    return None


def disk_wait(task: Task, crew: Capacity) -> Wait | None:
    if shortage := crew.disk_shortage(None):
        return Wait(shortage, Scope.BOARD)
    if task.workspace_kind is WorkspaceKind.DIR and (shortage := crew.disk_shortage(task.workspace_path)):
        return Wait(shortage, Scope.FOLDER)
    return None


def folder_wait(task: Task, crew: Capacity) -> Wait | None:
    if task.workspace_kind is WorkspaceKind.DIR and task.workspace_path:
        wanted = PurePath(task.workspace_path)
        for folder, writer in crew.folders.items():
            if wanted.is_relative_to(folder) or PurePath(folder).is_relative_to(wanted):
                return Wait(f"{writer} is writing in {folder}", Scope.FOLDER)
    return None
