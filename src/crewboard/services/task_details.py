"""What the dashboard shows of one task. Each list comes a page at a time, however long it grows."""

import codecs
import os
from collections.abc import Mapping
from dataclasses import dataclass

from crewboard.access.session import Session
from crewboard.board import folder_changes, gate, open_choices, runs, spending, task_trees, tasks
from crewboard.board.queries import pages
from crewboard.domain.choices import Offer
from crewboard.domain.reason_sentences import Code
from crewboard.domain.reasons import Reason
from crewboard.domain.records import File, Run, Task
from crewboard.domain.spend import Spend
from crewboard.domain.states import Status
from crewboard.services import assignees, capacity, card_tokens, code_review, result_files, shared_files, task_editing
from crewboard.services.explanations import Explainer

LOG_BYTES = 64_000


@dataclass
class TaskDetails:
    task: Task
    lists: dict[str, pages.Page]
    page_size: int
    owner: Task | None  # the task that it is a subtask of
    latest: Run | None
    offer: Offer | None
    move_state: str  # the token that `move` and the other actions take
    edit_state: str  # the token that `edit` takes
    progress: tuple[int, int]
    spend: Spend
    tree_spend: Spend
    changes: list[folder_changes.FolderChanges]
    profiles: list[str]  # those that it could be assigned to
    file_ids: dict[str, int]  # of the files that its texts can link to, by name
    delivered: list[File]  # by its last subtasks
    code: list[Reason]  # where its commits are
    review: code_review.Review | None
    role_trouble: Reason | None = None  # why its assignee could not run it, if it is waiting for something else


def details(session: Session, task_id: str, starts: Mapping[str, int]) -> TaskDetails:
    """Return a task's details. `starts` gives, by a list's name, the row at which its page starts."""
    profiles = [profile.name for profile in assignees.everyone(session)]
    with session.read() as tx:
        task = session.card(tx, task_id)
        offer = open_choices.of(tx, task)
        found = TaskDetails(
            task=task,
            lists={name: pages.of(tx, task.id, name, starts.get(name)) for name in pages.LISTS},
            page_size=pages.SIZE,
            owner=tasks.get(tx, task.part_of) if task.part_of else None,
            latest=next(iter(runs.newest(tx, task.id, 1)), None),
            offer=offer,
            move_state=card_tokens.of(task, offer),
            edit_state=task_editing.brief_state(task),
            progress=task_trees.progress(tx, task.id),
            spend=spending.of_card(tx, task.id),
            tree_spend=spending.of_tree(tx, task.id),
            changes=folder_changes.of(tx, task.id),
            profiles=profiles,
            file_ids={file.name: file.id for file in reversed(result_files.with_attachments(session, tx, task))},
            delivered=result_files.from_subtasks(session, tx, task),
            code=result_files.code(tx, task),
            review=code_review.of(tx, task),
        )
    Explainer(session)([task])
    found.role_trouble = _role_trouble(session, task)
    return found


def _role_trouble(session: Session, task: Task) -> Reason | None:
    if not task.assignee or task.ending or task.status in (Status.RUNNING, Status.REVIEW):
        return None
    crew = capacity.survey(session)
    with session.read() as tx:
        wait = gate.worker_wait(tx, task, crew)
    if not wait or str(wait.reason) == task.waiting:
        return None
    return wait.reason if wait.scope is gate.Scope.MODEL or wait.reason.code is Code.PROFILE_UNUSABLE else None


def check_output(session: Session, task: Task, run: Run) -> str | None:
    """Return what the task's check printed in a run, from the end of its log. None if the check is not there."""
    _, start, output = log_tail(session, run, 0).text.rpartition(session.current.mask(f"[check] {task.check}\n"))
    return output if start else None


@dataclass
class LogTail:
    text: str
    at: int  # the byte to ask for next
    skipped: bool  # whether it starts elsewhere than was asked
    live: bool


def log_tail(session: Session, run: Run, at: int) -> LogTail:
    """Return a run's log from byte `at`. If that is too much, or the log has shrunk, return only its end."""
    data = b""
    start = at
    if file := shared_files.open_log(session, run):
        with file:
            size = file.seek(0, os.SEEK_END)
            earliest = max(0, size - LOG_BYTES)
            if not earliest <= at <= size:
                start = earliest
            file.seek(start)
            data = file.read(LOG_BYTES)
    text, used = codecs.utf_8_decode(data, "replace", False)  # a character cut in two waits for its other half
    return LogTail(session.current.mask(text), start + used, skipped=start != at, live=run.ended_at is None)
