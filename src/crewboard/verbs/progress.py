"""Verbs behind the commands that stay and watch: `run`, `specify`, `decompose` and `dispatch`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from crewboard.access.session import Session
from crewboard.board import events, merge_queue, open_choices, questions, queue, runs, spending, stalls, task_trees
from crewboard.board.queries import totals
from crewboard.calls.registry import verb
from crewboard.calls.verb import TERMINAL_ONLY, Permission
from crewboard.domain.choices import Offer
from crewboard.domain.records import Event, File, Task
from crewboard.domain.spend import Spend
from crewboard.services import capacity, event_feed, result_files, specify_and_decompose, task_files, tree_progress


@verb(permission=Permission.READ, section=None, surfaces=TERMINAL_ONLY)
def get_tasks(session: Session, task_ids: Sequence[str]) -> list[Task]:
    """Return a task for each id, or start of an id."""
    with session.read() as tx:
        return [session.card(tx, task_id) for task_id in task_ids]


@verb(permission=Permission.READ, section=None, surfaces=TERMINAL_ONLY)
def last_event_id(session: Session) -> int:
    """Return the id of the board's newest event."""
    with session.read() as tx:
        return events.latest_id(tx)


@verb(permission=Permission.READ, section=None, surfaces=TERMINAL_ONLY)
def event_batches(session: Session, after: int) -> Iterator[list[Event]]:
    """Yield the events after this id, as they commit. While there are none, an empty batch comes now and then."""
    return event_feed.changes(session, after)


@verb(permission=Permission.READ, section=None, surfaces=TERMINAL_ONLY)
def progress_of(session: Session, root_ids: Sequence[str]) -> tree_progress.Progress:
    """Return how far these tasks and their subtasks have come."""
    return tree_progress.look(session, root_ids)


@dataclass
class PendingQuestion:
    task: Task
    offer: Offer
    summary: str | None  # of the work, for a review


@verb(permission=Permission.READ, section=None, surfaces=TERMINAL_ONLY)
def pending_question(session: Session, task_id: str) -> PendingQuestion | None:
    """Return what a task asks now, with the choices that go with it."""
    with session.read() as tx:
        task = session.card(tx, task_id)
        offer = open_choices.of(tx, task)
        summary = task.result or next((run.summary for run in runs.newest(tx, task.id, 1)), None)
    return PendingQuestion(task, offer, summary) if offer else None


@dataclass
class TreeOutput:
    last_tasks: list[Task]  # the task, and the last tasks of its tree at every level
    files: list[File]  # theirs
    spend: Spend  # of the whole tree
    code: list[str]  # where its commits are


@verb(permission=Permission.READ, section=None, surfaces=TERMINAL_ONLY)
def tree_output(session: Session, root_id: str) -> TreeOutput:
    """Return what a task's tree produced, and what it used."""
    with session.read() as tx:
        root = session.card(tx, root_id)
        last_tasks = task_trees.deliverers(tx, root)
        files = [file for task in last_tasks for file in task_files.listing(session, tx, task.id)]
        spend = spending.of_tree(tx, root.id)
        code = result_files.code_by_card(tx, root)
    return TreeOutput(last_tasks, task_files.fetched(session, files), spend, code)


@verb(permission=Permission.READ, section=None, surfaces=TERMINAL_ONLY)
def subject_of(session: Session, task_id: str) -> Task | None:
    """Return the task that this one was asked to specify."""
    with session.read() as tx:
        return specify_and_decompose.subject(tx, session.card(tx, task_id))


@verb(permission=Permission.READ, section=None, surfaces=TERMINAL_ONLY)
def next_to_start(session: Session, most: int | None) -> list[Task]:
    """Return the tasks that a dispatcher would start now, in order."""
    workers = capacity.survey(session)
    workers.slots = workers.slots or session.settings.max_workers
    chosen: list[Task] = []
    with session.read() as tx:
        while len(chosen) != most:
            task = queue.next_card(tx, workers, frozenset(one.id for one in chosen))
            if not task:
                break
            chosen.append(task)
            workers.add(task, task.assignee, session.home.host)
    return chosen


@verb(permission=Permission.READ, section=None, surfaces=TERMINAL_ONLY)
def has_work_left(session: Session, seen_event_id: int, *, may_start: bool) -> bool:
    """Return whether this process has more to dispatch, to wait for or to show."""
    workers = capacity.ProfileCache(session.home, session.settings, session.current.variables).crew(None)
    with session.read() as tx:
        if events.latest_id(tx) > seen_event_id:
            return True
        if any(run.worker_pid or run.lease_ends_at < tx.now for run in runs.live(tx)):
            return True
        if questions.due(tx) or merge_queue.with_work(tx, session.home.host if session.in_fleet else None):
            return True
        capacity.count_pauses(workers, tx)
        return may_start and bool(queue.due(tx) or queue.retrying(tx) or stalls.any_can_start(tx, workers))


@verb(permission=Permission.READ, section=None, surfaces=TERMINAL_ONLY)
def counts_by_status(session: Session) -> dict[str, int]:
    """Return how many tasks have each status, leaving out the archived."""
    with session.read() as tx:
        by_status, _ = totals.counts(tx)
    return by_status
