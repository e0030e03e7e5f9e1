"""`kanban run`: watching tasks until they end, and giving their result."""

import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from crewboard.access.session import Session
from crewboard.cli import progress_view, questions
from crewboard.domain import clock
from crewboard.domain.errors import Conflict, NeedsPerson
from crewboard.domain.kinds import EventKind
from crewboard.domain.reason_sentences import Code
from crewboard.domain.records import Event, File, Task
from crewboard.domain.spend import Spend
from crewboard.domain.states import DROPPED
from crewboard.gateway.embedded_dispatcher import EmbeddedDispatcher
from crewboard.rendering.terminal import tell
from crewboard.services.tree_progress import Progress
from crewboard.verbs import progress as verbs

# Seconds between looks. A busy board must not have the whole tree read again for each event.
_SHORTEST_PAUSE = 0.1
_LONGEST_PAUSE = 3
_PATIENCE = 45  # seconds. The merge queue tries twice more in that time


@dataclass
class RunResult:
    id: str
    result: str | None
    files: list[File]
    spend: Spend
    seconds: float

    def __str__(self) -> str:
        listed = "\n".join(f"File: {file.path}" for file in self.files)
        return "\n\n".join(filter(None, [(self.result or "").strip(), listed]))


class _Retries:
    """Waits out an error in the merge queue, such as a failed fetch, for a while."""

    def __init__(self) -> None:
        self._until: float | None = None

    def are_awaited(self, progress: Progress, view: progress_view.View) -> bool:
        if not (progress.dead_end and progress.landing_error) or progress.paused or progress.asking:
            return False
        if self._until is None:
            self._until = time.monotonic() + _PATIENCE
            view.pause()
            tell(f"Landing failed, and is tried again for {_PATIENCE} s: {progress.landing_error}")
        return time.monotonic() < self._until

    def note(self, events: Sequence[Event]) -> None:
        """Start afresh after a landing. A retry alone is no sign that the error has passed."""
        if any(event.kind == EventKind.LANDED for event in events):
            self._until = None


def wait_for_result(session: Session, root_id: str) -> RunResult:
    """Watch the task until it ends, and return what its tree produced."""
    (root,) = watch(session, verbs.get_tasks(session, [root_id]))
    output = verbs.tree_output(session, root.id)
    for place in output.code:
        tell(place)
    if not output.files and not output.code:
        for task in output.last_tasks:
            if task.workspace_path and any(Path(task.workspace_path).glob("*")):
                tell(f"{task.id} handed over no file. Its workspace is {task.workspace_path}")
    seconds = (root.completed_at or clock.now()) - (root.started_at or root.created_at)
    tell(f"Done in {clock.span(seconds)}: {output.spend}.\n")
    artifacts = [file for file in output.files if file.kind == "artifact"]
    return RunResult(root.id, root.result, artifacts, output.spend, seconds)


def watch(session: Session, roots: Sequence[Task], *, until_planned: bool = False) -> list[Task]:
    """Show the tasks' trees and ask their questions until they succeed. It dispatches them if no gateway runs.

    With `until_planned`, it returns once each task has made its subtasks, if a gateway is there to run them.
    """
    root_ids = [root.id for root in roots]
    batches = verbs.event_batches(session, verbs.last_event_id(session))
    dispatcher = EmbeddedDispatcher(session)
    retries = _Retries()
    try:
        with dispatcher, progress_view.open_view() as view:
            for events in batches:
                retries.note(events)
                began = time.monotonic()
                progress = verbs.progress_of(session, root_ids)
                view.show(progress.rows)
                took = time.monotonic() - began
                if all(root.ending for root in progress.roots):
                    break
                are_planned = all(root.awaiting or root.ending for root in progress.roots)
                if until_planned and are_planned and dispatcher.gateway_runs:
                    break
                if not retries.are_awaited(progress, view):
                    _ask_or_give_up(session, progress, view)
                time.sleep(max(_SHORTEST_PAUSE, min(4 * took, _LONGEST_PAUSE)))  # most time is left to the workers
    except KeyboardInterrupt:
        if dispatcher.gateway_runs:
            tell("\nThe gateway carries on with the work.")
        else:
            tell("\nStopped. Finished cards are kept.")
        tell(f"To go on: {_resume_command(session, root_ids[0])}")
        tell(f"To drop it: {_kanban(session)} cancel {' '.join(root_ids)}")
        raise
    for root in progress.roots:
        if root.ending in DROPPED:
            raise Conflict(f"{root.id} was {root.ending}.")
    return progress.roots


def _ask_or_give_up(session: Session, progress: Progress, view: progress_view.View) -> None:
    """Ask the next question. With nobody to ask, raise once nothing in the trees can go on."""
    resume = _resume_command(session, next(root.id for root in progress.roots if not root.ending))
    afterwards = f"Then, to wait for the result: {resume}"
    if progress.paused:
        raise NeedsPerson(f"The board is paused ({progress.paused}). To go on: {_kanban(session)} resume && {resume}")
    if progress.asking:
        if sys.stdin.isatty():
            view.pause()
            if questions.ask(session, progress.asking[0].id):
                return
        elif progress.is_active or any(questions.has_default(session, task.id) for task in progress.asking):
            return
        texts = [questions.with_commands(session, task.id, _kanban(session)) for task in progress.asking]
        if any(texts):
            raise NeedsPerson("\n".join([*filter(None, texts), afterwards]))
    elif progress.dead_end:
        task, _, reason = progress.dead_end
        if reason.code is Code.KEY_REJECTED:
            raise Conflict(f"{task.id} cannot run: {reason}\nTo go on: kanban setup && {resume}")
        raise Conflict(f"{task.id} cannot run: {str(reason).removesuffix('.')}.\n{afterwards}")


def _kanban(session: Session) -> str:
    """Return the command that reaches the session's board."""
    return "kanban" if session.board == session.home.chosen_board() else f"kanban --board {session.board}"


def _resume_command(session: Session, root_id: str) -> str:
    return f"{_kanban(session)} run --resume {root_id}"
