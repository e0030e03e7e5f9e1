"""Verbs that follow the board as it changes."""

import time
from collections.abc import Iterator, Sequence
from typing import Annotated

from crewboard.access.session import Session
from crewboard.board import events, open_choices, task_trees, tasks
from crewboard.board.connection import Tx
from crewboard.calls.parameters import Duration, LongText, PageSize, ProfileName, TaskId, TaskIds, Traits
from crewboard.calls.registry import verb
from crewboard.calls.verb import NOT_IN_CHAT, STREAMING, AsTool, Permission, Section
from crewboard.domain import clock
from crewboard.domain.errors import Conflict, Invalid, TimedOut, suggestion
from crewboard.domain.kinds import EVENT_KINDS
from crewboard.domain.records import Event, Task, Verdict
from crewboard.domain.states import DROPPED, Ending, Outcome, Status
from crewboard.domain.text import one_line
from crewboard.rendering import tasks as task_text
from crewboard.rendering.events import event_lines
from crewboard.runs import verdicts
from crewboard.services import input_limits
from crewboard.services.event_feed import TICK, changes
from crewboard.services.explanations import Explainer
from crewboard.services.input_limits import listed

_SHORTEST_TICK = 0.01


@verb(permission=Permission.READ, surfaces=STREAMING, section=Section.LOOK, render=event_lines, streams=True)
def watch(
    session: Session,
    *,
    assignee: ProfileName | None = None,
    tenant: str | None = None,
    kinds: Sequence[str] = (),
    after: int | None = None,
    interval: Duration = TICK,
) -> Iterator[Event]:
    """Follow the board's events as they happen.

    Args:
        assignee: Only those of this profile's cards.
        tenant: Only those of this tenant's cards.
        kinds: Only these kinds, such as completed,blocked.
        after: Start after this event id, not now. 0 is the beginning.
        interval: The longest time between two looks at the board. A change also wakes it at once.
    """
    tick = _tick(interval)
    input_limits.number("after", after, least=0)
    wanted = {kind.strip().lower() for some in listed(kinds) for kind in some.split(",") if kind.strip()}
    with session.read() as tx:
        _check_kinds(tx, wanted)
        start = events.latest_id(tx) if after is None else after

    def matches(event: Event) -> bool:
        if wanted and event.kind not in wanted:
            return False
        if not (assignee or tenant) or not event.task_id:
            return not (assignee or tenant)
        with session.read() as tx:
            task = tasks.get(tx, event.task_id)
        return (not assignee or task.assignee == assignee.lower()) and tenant in (None, task.tenant)

    return (event for batch in changes(session, start, tick=tick) for event in batch if matches(event))


def _tick(interval: str | float) -> float:
    seconds = clock.seconds(interval)
    if seconds < _SHORTEST_TICK:
        raise Invalid(f"The interval must be at least {_SHORTEST_TICK} seconds.")
    return seconds


def _check_kinds(tx: Tx, kinds: set[str]) -> None:
    """Refuse a kind that the board never records, unless it holds such events from Hermes or an earlier release."""
    for kind in sorted(kinds):
        if kind not in EVENT_KINDS and not events.has_kind(tx, kind):
            hint = suggestion(kind, EVENT_KINDS) or f" The kinds are: {', '.join(sorted(EVENT_KINDS))}."
            raise Invalid(f'There is no kind of event "{one_line(kind, 60)}".{hint}')


@verb(
    "events",
    permission=Permission.READ,
    section=Section.LOOK,
    render=event_lines,
    next_page=lambda _, page: {"after": page[-1].id},
)
def list_events(
    session: Session, task_id: TaskId | None = None, *, after: int = 0, limit: PageSize = 100
) -> list[Event]:
    """List a page of events, oldest first.

    Args:
        task_id: Only this card's.
        after: Start after this event id.
        limit: At most this many.
    """
    input_limits.number("after", after, least=0)
    input_limits.number("The limit", limit, least=0)
    with session.read() as tx:
        return events.of(tx, session.card(tx, task_id).id, after, limit) if task_id else events.since(tx, after, limit)


@verb(permission=Permission.READ, surfaces=STREAMING, section=Section.LOOK, render=event_lines, streams=True)
def tail(session: Session, task_id: TaskId, *, interval: Duration = TICK) -> Iterator[Event]:
    """Print a card's events, and follow new ones.

    Args:
        task_id: The card.
        interval: The longest time between two looks at the board. A change also wakes it at once.
    """
    tick = _tick(interval)
    with session.read() as tx:
        task_id = session.card(tx, task_id).id
        past = events.of(tx, task_id)
        start = events.latest_id(tx)

    def follow() -> Iterator[Event]:
        yield from past
        for batch in changes(session, start, tick=tick):
            yield from (event for event in batch if event.task_id == task_id)

    return follow()


@verb(
    permission=Permission.READ,
    for_runs=True,
    reads=False,
    surfaces=NOT_IN_CHAT,
    section=Section.LOOK,
    render=task_text.results,
    tool=AsTool(["summary"]),
    ends_run=True,
    editor=AsTool(["task_ids", "timeout"]),
)
def wait(
    session: Session,
    task_ids: TaskIds = (),
    *,
    timeout: Annotated[str | float | None, Traits("DURATION", is_wait=True)] = None,
    patient: bool = False,
    summary: LongText | None = None,
) -> list[Task]:
    """Wait for cards to finish.

    A worker waits for its subtasks: its run ends, they start, and it runs again with their results.

    Args:
        task_ids: The cards. It fails if one is cancelled or needs a person. A worker may leave this out.
        timeout: Fail after this long: 90, 30m or 2h.
        patient: Keep waiting while a card needs a person.
        summary: A worker's note of its plan, for its subtasks and its next run.
    """
    if session.actor.is_run:
        return _wait_for_subtasks(session, listed(task_ids), summary)
    until = float("inf") if timeout is None else time.monotonic() + clock.seconds(timeout)
    with session.read() as tx:
        awaited = session.cards(tx, listed(task_ids) or [""])
        start = events.latest_id(tx)
    pending = {task.id: task for task in awaited}
    touched: Sequence[Task] = awaited
    for batch in changes(session, start, until):
        changed = {event.task_id for event in batch if event.task_id and event.task_id in pending}
        with session.read() as tx:
            touched = [*touched, *tasks.several(tx, list(changed))]
        for task in {task.id: task for task in touched}.values():
            if _has_succeeded(session, task, patient):
                del pending[task.id]
        if not pending:
            return session.fresh(awaited)
        touched = []
    first = Explainer(session)(session.fresh([next(iter(pending.values()))]))[0]
    reason = (first.waiting or f"it is {first.status}").removesuffix(".")
    raise TimedOut(f"{first.id} is not done after {timeout}: {reason}.")


def _has_succeeded(session: Session, task: Task, patient: bool) -> bool:
    """Return whether the task has succeeded. Raise if waiting longer is of no use."""
    if task.ending in DROPPED:
        raise Conflict(f"{task.id} was {task.ending}.")
    if task.status is Status.BLOCKED and not patient:
        with session.read() as tx:
            offer = open_choices.of(tx, task)
        assert offer
        if offer.default:
            return False
        raise Conflict(f"{task.id} is blocked: {one_line(task.block_reason or '', 500)}\n{offer.commands(task.id)}")
    if task.status is Status.REVIEW and not task.review_id and not patient:
        raise Conflict(f"{task.id} waits for a review: kanban show {task.id}")
    return task.ending is Ending.SUCCEEDED


def _wait_for_subtasks(session: Session, typed: list[str], summary: str | None) -> list[Task]:
    input_limits.text(session.settings, "summary", summary)
    with session.write() as tx:
        own = session.card(tx, None)
        for task in session.cards(tx, typed):
            if task.part_of != own.id:
                raise Invalid(f"A worker waits only for its own subtasks, and {task.id} is not one.")
        if not task_trees.unfinished(tx, own.id, 1):
            raise Conflict("There is nothing to wait for: this card has no unfinished subtask with an assignee.")
        verdicts.give(session, tx, own, Verdict(Outcome.WAITING, summary))
    return [own]
