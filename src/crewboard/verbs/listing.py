"""Verbs that list tasks, and say why one waits."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from crewboard.access.remarks import remark
from crewboard.access.session import Session
from crewboard.board import gate, open_choices, projects, tasks
from crewboard.board.row_mapping import batches
from crewboard.calls.parameters import PageSize, ProfileName, ShortText, TaskId
from crewboard.calls.registry import verb
from crewboard.calls.verb import AsTool, Permission, Section
from crewboard.domain.choices import Offer
from crewboard.domain.errors import Invalid, suggestion
from crewboard.domain.reasons import Reason
from crewboard.domain.records import Task
from crewboard.domain.states import Status
from crewboard.domain.text import joined, phrase
from crewboard.rendering import tasks as task_text
from crewboard.services import capacity, input_limits
from crewboard.services.explanations import Explainer, reason_of

Order = Literal["priority", "priority-desc", "created", "created-desc", "updated", "status", "assignee", "title"]


def parse_status(text: str) -> Status:
    try:
        return Status(text.strip().lower())
    except ValueError:
        raise Invalid(
            phrase(
                '"{text}" is not a status.{hint} There are: {names}.',
                text=text,
                hint=suggestion(text, Status),
                names=", ".join(Status),
            )
        ) from None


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
    project: str | None = None,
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
        project: Only this project's.
        search: Only those with all these words in their id, title or body.
        archived: Include archived cards.
        mine: With no assignee named, only those of the profile in KANBAN_PROFILE or HERMES_PROFILE, or of "default".
        sort: The order.
        limit: At most this many.
        offset: Skip this many first.
    """
    input_limits.number("The limit", limit, least=0)
    input_limits.number("The offset", offset, least=0)
    if sort not in tasks.ORDERS:
        raise Invalid(f'"{sort}" is not an order. There are: {", ".join(tasks.ORDERS)}.')
    if mine and not assignee:
        assignee = _own_profile()
    wanted = tasks.Filter(assignee and assignee.lower(), status and parse_status(status), tenant, search, archived)
    with session.read() as tx:
        wanted.project = project and projects.find(tx, project).name
        if own := session.own_card(tx):
            if tenant not in (None, own.tenant):
                return iter(())
            wanted.tenant = own.tenant or ""
        rows = tasks.numbered(tx, wanted, sort, limit, offset)
    return _in_batches(session, rows)


def _own_profile() -> str:
    if named := os.environ.get("KANBAN_PROFILE") or os.environ.get("HERMES_PROFILE"):
        return named
    remark('KANBAN_PROFILE is not set, so --mine means the profile "default". --assignee names another.')
    return "default"


def _in_batches(session: Session, rows: Sequence[tuple[int, str]]) -> Iterator[Task]:
    explain = Explainer(session)
    for batch in batches(rows):
        with session.read() as tx:
            found = tasks.at_rows(tx, batch)
        yield from explain(found)


@dataclass
class Why:
    """The reason that a card is not running."""

    id: str
    status: Status
    reason: str
    cause: Reason
    offer: Offer | None = None  # what a blocked card asks of a person

    def __str__(self) -> str:
        self_evident = self.status in (Status.RUNNING, Status.DONE, Status.ARCHIVED)
        if self_evident:
            return phrase("{task}: {cause}", task=self.id, cause=self.cause)
        said = phrase("{task} ({status}): {cause}", task=self.id, status=self.status, cause=self.cause)
        return joined("\n", [said, self.offer.commands(self.id)]) if self.offer else said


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
        reason = reason_of(wait)
        offer = open_choices.of(tx, task) if task.status is Status.BLOCKED else None
        return Why(task.id, task.status, str(reason), reason, offer)
