"""Verbs that list and show tasks, and say why one waits."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from crewboard.access.session import Session
from crewboard.board import comments, events, folder_changes, gate, links, runs, spending, task_trees, tasks
from crewboard.board.folder_changes import FolderChanges
from crewboard.board.tables import batches
from crewboard.calls.parameters import PageSize, ProfileName, ShortText, TaskId
from crewboard.calls.registry import verb
from crewboard.calls.verb import AsTool, Permission, Section
from crewboard.domain.choices import Offer
from crewboard.domain.errors import Invalid, StorageError, suggestion
from crewboard.domain.records import Comment, Event, File, Run, Task
from crewboard.domain.serialization import Record
from crewboard.domain.spend import Spend
from crewboard.domain.states import Status
from crewboard.rendering import tasks as task_text
from crewboard.services import capacity, input_limits, task_files
from crewboard.services.explanations import ABOUT_TO_START, Explainer

Order = Literal["priority", "priority-desc", "created", "created-desc", "updated", "status", "assignee", "title"]


def parse_status(text: str) -> Status:
    try:
        return Status(text.strip().lower())
    except ValueError:
        raise Invalid(f'"{text}" is not a status.{suggestion(text, Status)} There are: {", ".join(Status)}.') from None


@verb(
    "list",
    permission=Permission.READ,
    for_runs=True,
    section=Section.LOOK,
    rank=1,
    aliases=["ls"],
    render=task_text.listing,
    tool=AsTool(["assignee", "status", "limit", "search"]),
    next_page=lambda given, page: {"offset": given.get("offset", 0) + len(page)},
    editor=AsTool(
        ["assignee", "status", "tenant", "search", "archived", "sort", "limit", "offset"], replies_in_json=True
    ),
    warns_if_unattended=True,
)
def list_cards(
    session: Session,
    *,
    assignee: ProfileName | None = None,
    status: Status | None = None,
    tenant: str | None = None,
    search: ShortText | None = None,
    archived: bool = False,
    mine: bool = False,
    sort: Order = "priority",
    limit: PageSize | None = None,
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
    input_limits.number("The limit", limit, least=0)
    input_limits.number("The offset", offset, least=0)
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


@verb(
    permission=Permission.READ,
    for_runs=True,
    section=Section.LOOK,
    rank=2,
    render=task_text.details,
    tool=AsTool(["task_id"]),
    editor=AsTool(["task_id"], replies_in_json=True),
)
def show(session: Session, task_id: TaskId | None = None) -> Details:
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
            task_trees.subtask_ids(tx, task.id),
            task_trees.progress(tx, task.id),
            comments.of(tx, task.id),
            events.of(tx, task.id),
            attempts,
            task_files.listing(session, tx, task.id),
            spending.of_card(tx, task.id),
            spending.of_tree(tx, task.id),
            offers.of(tx, task),
            folder_changes.of(tx, task.id),
        )
    Explainer(session)([task])
    try:
        task_files.fetched(session, details.files)
    except StorageError:  # the card is where a person reads that the store is down
        for file in details.files:
            file.path = file.path if os.path.exists(file.path or "") else None
    return details


def _latest_summary(task: Task, attempts: list[Run]) -> str | None:
    return task.block_reason or next((run.summary for run in reversed(attempts) if run.summary), None) or task.result


@dataclass(eq=False, repr=False)
class Why(Record):
    """The reason that a card is not running."""

    id: str
    status: Status
    reason: str

    def __str__(self) -> str:
        self_evident = self.status in (Status.RUNNING, Status.DONE, Status.ARCHIVED)
        return f"{self.id}: {self.reason}" if self_evident else f"{self.id} ({self.status}): {self.reason}"


@verb(permission=Permission.READ, for_runs=True, section=Section.LOOK, rank=3, editor=AsTool(["task_id"]))
def why(session: Session, task_id: TaskId) -> Why:
    """Say why a card is not running.

    Args:
        task_id: The card.
    """
    present = capacity.survey(session)
    with session.read() as tx:
        task = session.card(tx, task_id)
        wait = gate.hold(tx, task, present, thorough=True)
        return Why(task.id, task.status, wait.reason if wait else ABOUT_TO_START)
