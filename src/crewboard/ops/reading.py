"""Verbs that only look."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal

from crewboard.board import (
    comments,
    events,
    folder_changes,
    gate,
    links,
    runs,
    spending,
    state,
    tallies,
    tasks,
    trees,
)
from crewboard.board.connection import Tx
from crewboard.board.folder_changes import FolderChanges
from crewboard.board.tables import batches
from crewboard.domain.choices import Offer
from crewboard.domain.errors import Invalid, StorageError, suggestion
from crewboard.domain.plain import Record
from crewboard.domain.records import Comment, Event, File, Run, Task
from crewboard.domain.spend import Spend
from crewboard.domain.states import Status
from crewboard.ops import crew, files, handoff, limits
from crewboard.ops.session import Session
from crewboard.ops.verbs import Access, verb

ABOUT_TO_START = "about to start"
Order = Literal["priority", "priority-desc", "created", "created-desc", "updated", "status", "assignee", "title"]


class Explainer:
    """Fills in `Task.waiting`. Use it outside a transaction: it may have to look at other boards."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._crew = cache(lambda: crew.survey(session))

    def __call__(self, cards: Sequence[Task]) -> Sequence[Task]:
        waiting = [task for task in cards if not task.ending and task.status is not Status.RUNNING]
        alike: dict[object, str] = {}
        present = self._crew() if waiting else None
        with self._session.read() as tx:
            for task in waiting:
                # Nothing in its own graph holds a ready card, so those that look alike wait for the same reason.
                kind = (
                    task.status is Status.READY
                    and task.assignee
                    and (task.assignee, task.model, task.workspace_path, task.host, task.chat)
                )
                if not (reason := alike.get(kind)):
                    ready = task.status is Status.READY
                    wait = (
                        gate.crew_wait(tx, task, present)
                        if present and ready
                        else gate.hold(tx, task, present, thorough=True)
                    )
                    reason = wait.reason if wait else ABOUT_TO_START
                if kind:
                    alike[kind] = reason
                task.waiting = reason
        return cards


def parse_status(text: str) -> Status:
    try:
        return Status(text.strip().lower())
    except ValueError:
        raise Invalid(f'"{text}" is not a status.{suggestion(text, Status)} There are: {", ".join(Status)}.') from None


@verb("list", access=Access.WORKER, tool=("assignee", "status", "limit", "search"), aliases=("ls",), reads=True)
def list_cards(
    session: Session,
    *,
    assignee: str | None = None,
    status: Status | None = None,
    tenant: str | None = None,
    search: str | None = None,
    archived: bool = False,
    mine: bool = False,
    sort: Order = "priority",
    limit: int | None = None,
    offset: int = 0,
) -> Iterator[Task]:
    """List cards, each waiting one with its reason.

    Args:
        assignee: Only this profile's.
        status: Only those with this status.
        tenant: Only this tenant's.
        search: Only those with all these words in their id, title or body.
        archived: Include archived cards.
        mine: Only those of the profile in KANBAN_PROFILE.
        sort: The order.
        limit: At most this many.
        offset: Skip this many first.
    """
    limits.number("The limit", limit, least=0)
    limits.number("The offset", offset, least=0)
    if sort not in tasks.ORDERS:
        raise Invalid(f'"{sort}" is not an order. There are: {", ".join(tasks.ORDERS)}.')
    if mine and not (assignee := os.environ.get("KANBAN_PROFILE")):
        raise Invalid("KANBAN_PROFILE is not set, so no cards are yours. Name an assignee.")
    wanted = tasks.Filter(assignee and assignee.lower(), status and parse_status(status), tenant, search, archived)
    with session.read() as tx:
        if own := session.own_card(tx):
            if tenant not in (None, own.tenant):
                return iter(())
            wanted.tenant = own.tenant or ""
        rows = tasks.numbered(tx, wanted, sort, limit, offset)
    return _in_batches(session, rows)


def _in_batches(session: Session, rows: Sequence[tuple[int, str]]) -> Iterator[Task]:
    explain = Explainer(session)
    for batch in batches(rows):
        with session.read() as tx:
            cards = tasks.at_rows(tx, batch)
        yield from explain(cards)


@dataclass(eq=False, repr=False)
class Details(Record):
    """A card with all that belongs to it."""

    task: Task
    latest_summary: str | None
    parents: list[str]
    children: list[str]
    subtasks: list[str]
    progress: tuple[int, int]
    comments: list[Comment]
    events: list[Event]
    runs: list[Run]
    files: list[File]
    spend: Spend
    tree_spend: Spend  # with its subtasks'
    offer: Offer | None  # what it asks of a person
    changes: list[FolderChanges]  # in a `dir:` workspace, run by run


@verb(access=Access.WORKER, tool=("task_id",), reads=True)
def show(session: Session, task_id: str | None = None) -> Details:
    """Show a card with its links, comments, runs and files.

    Args:
        task_id: The card. A worker may leave this out.
    """
    from crewboard.board import offers

    with session.read() as tx:
        task = session.card(tx, task_id)
        attempts = runs.of(tx, task.id)
        details = Details(
            task,
            _latest_summary(task, attempts),
            links.parents(tx, task.id),
            links.children(tx, task.id),
            trees.subtask_ids(tx, task.id),
            trees.progress(tx, task.id),
            comments.of(tx, task.id),
            events.of(tx, task.id),
            attempts,
            files.listing(session, tx, task.id),
            spending.of_card(tx, task.id),
            spending.of_tree(tx, task.id),
            offers.of(tx, task),
            folder_changes.of(tx, task.id),
        )
    Explainer(session)([task])
    try:
        files.fetched(session, details.files)
    except StorageError:  # the card is where a person reads that the store is down
        for file in details.files:
            file.path = file.path if os.path.exists(file.path or "") else None
    return details


def _latest_summary(task: Task, attempts: list[Run]) -> str | None:
    return task.block_reason or next((run.summary for run in reversed(attempts) if run.summary), None) or task.result


@verb("runs", access=Access.WORKER, reads=True)
def list_runs(session: Session, task_id: str | None = None) -> list[Run]:
    """List a card's runs, oldest first.

    Args:
        task_id: The card. A worker may leave this out.
    """
    with session.read() as tx:
        return runs.of(tx, session.card(tx, task_id).id)


@verb(access=Access.WORKER, reads=True)
def context(session: Session, task_id: str | None = None) -> str:
    """Print the hand-off that the card's worker starts with.

    Args:
        task_id: The card. A worker may leave this out.
    """
    with session.read() as tx:
        task = session.card(tx, task_id)
    if session.settings.files_url and not session.run_id:
        from crewboard.ops import shared_files

        shared_files.fetch_handoff(session, task)
    with session.read() as tx:
        return handoff.text(session, tx, task)


@dataclass(eq=False, repr=False)
class Why(Record):
    """The reason that a card is not running."""

    id: str
    status: Status
    reason: str

    def __str__(self) -> str:
        self_evident = self.status in (Status.RUNNING, Status.DONE, Status.ARCHIVED)
        return f"{self.id}: {self.reason}" if self_evident else f"{self.id} ({self.status}): {self.reason}"


@verb(access=Access.WORKER, reads=True)
def why(session: Session, task_id: str) -> Why:
    """Say why a card is not running.

    Args:
        task_id: The card.
    """
    present = crew.survey(session)
    with session.read() as tx:
        task = session.card(tx, task_id)
        wait = gate.hold(tx, task, present, thorough=True)
        return Why(task.id, task.status, wait.reason if wait else ABOUT_TO_START)


@dataclass(eq=False, repr=False)
class Stats(Record):
    """A board in numbers."""

    by_status: dict[str, int]
    by_assignee: dict[str, dict[str, int]]
    oldest_ready_age_seconds: int | None
    now: int
    paused: str | None
    spend: Spend
    spend_by_profile: dict[str, Spend]
    spend_by_tenant: dict[str, Spend]


def counts(tx: Tx) -> tuple[dict[str, int], dict[str, dict[str, int]]]:
    """The cards that are not archived: by status, and by assignee and status."""
    by_status: Counter[str] = Counter()
    by_assignee: dict[str, dict[str, int]] = {}
    for status, assignee, count in tallies.by_status_and_assignee(tx):
        if status != Status.ARCHIVED:
            by_status[status] += count
            if assignee:
                by_assignee.setdefault(assignee, {})[status] = count
    return dict(by_status), by_assignee


@verb(reads=True)
def stats(session: Session) -> Stats:
    """Count the cards by status and by assignee, and total what profiles and tenants have spent."""
    with session.read() as tx:
        oldest = tallies.oldest_ready(tx)
        age, spent = int(tx.now - oldest) if oldest else None, (spending.by(tx, "profile"), spending.by(tx, "tenant"))
        return Stats(*counts(tx), age, int(tx.now), state.paused(tx), spending.total(tx), *spent)
