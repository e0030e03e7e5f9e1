"""Verbs that follow the board as it changes."""

import codecs
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import closing

from crewboard.board import events, offers, runs, tasks, trees
from crewboard.domain import clock
from crewboard.domain.errors import Conflict, Invalid, NotFound, TimedOut
from crewboard.domain.records import Event, Run, Task, Verdict
from crewboard.domain.states import Ending, Outcome, Status
from crewboard.domain.text import one_line
from crewboard.ops import limits, verdicts
from crewboard.ops.reading import Explainer
from crewboard.ops.session import Session
from crewboard.ops.verbs import Access, Ids, listed, verb

_TICK = 2.0  # covers a lost wake-up


def changes(session: Session, after: int, until: float = float("inf")) -> Iterator[list[Event]]:
    """Batches of the events after `after`, as they commit, up to a `time.monotonic()`. An idle tick is empty."""
    with closing(session.catalog.listen()) as listener:
        while True:
            with session.read() as tx:
                batch = events.since(tx, after)
            yield batch
            if time.monotonic() >= until:
                return
            if batch:
                after = batch[-1].id
            else:
                listener.wait(min(_TICK, until - time.monotonic()))


@verb(reads=True)
def watch(
    session: Session,
    *,
    assignee: str | None = None,
    tenant: str | None = None,
    kinds: Sequence[str] = (),
    after: int | None = None,
) -> Iterator[Event]:
    """Follow the board's events as they happen.

    Args:
        assignee: Only those of this profile's cards.
        tenant: Only those of this tenant's cards.
        kinds: Only these kinds, such as completed,blocked.
        after: Start after this event id, not now. 0 is the beginning.
    """
    limits.number("after", after, least=0)
    wanted = {kind.strip().lower() for some in listed(kinds) for kind in some.split(",")}
    with session.read() as tx:
        start = events.latest_id(tx) if after is None else after

    def matches(event: Event) -> bool:
        if wanted and event.kind not in wanted:
            return False
        if not (assignee or tenant) or not event.task_id:
            return not (assignee or tenant)
        with session.read() as tx:
            task = tasks.get(tx, event.task_id)
        return (not assignee or task.assignee == assignee.lower()) and tenant in (None, task.tenant)

    return (event for batch in changes(session, start) for event in batch if matches(event))


@verb("events", reads=True)
def list_events(session: Session, task_id: str | None = None, *, after: int = 0, limit: int = 100) -> list[Event]:
    """List a page of events, oldest first.

    Args:
        task_id: Only this card's.
        after: Start after this event id.
        limit: At most this many.
    """
    limits.number("after", after, least=0)
    limits.number("The limit", limit, least=0)
    with session.read() as tx:
        return events.of(tx, session.card(tx, task_id).id, after, limit) if task_id else events.since(tx, after, limit)


@verb(reads=True)
def tail(session: Session, task_id: str) -> Iterator[Event]:
    """Print a card's events, and follow new ones.

    Args:
        task_id: The card.
    """
    with session.read() as tx:
        card = session.card(tx, task_id).id
        past, start = events.of(tx, card), events.latest_id(tx)

    def follow() -> Iterator[Event]:
        yield from past
        yield from (event for batch in changes(session, start) for event in batch if event.task_id == card)

    return follow()


@verb(access=Access.WORKER, tool=("summary",), ends_run=True)
def wait(
    session: Session,
    task_ids: Ids = (),
    *,
    timeout: str | float | None = None,
    patient: bool = False,
    summary: str | None = None,
) -> list[Task]:
    """Wait for cards to finish.

    A worker waits for its subtasks: its run ends, they start, and it runs again with their results.

    Args:
        task_ids: The cards. It fails if one is cancelled or needs a person. A worker may leave this out.
        timeout: Fail after this long: 90, 30m or 2h.
        patient: Keep waiting while a card needs a person.
        summary: A worker's note of its plan, for its subtasks and its next run.
    """
    if session.run_id:
        return _wait_for_subtasks(session, listed(task_ids), summary)
    until = float("inf") if timeout is None else time.monotonic() + clock.seconds(timeout)
    with session.read() as tx:
        cards, start = session.cards(tx, listed(task_ids) or [""]), events.latest_id(tx)
    pending = {task.id: task for task in cards}
    touched: Sequence[Task] = cards
    for batch in changes(session, start, until):
        with session.read() as tx:
            touched = [*touched, *tasks.several(tx, [i for i in {e.task_id for e in batch} if i and i in pending])]
        for task in {task.id: task for task in touched}.values():
            if _has_succeeded(session, task, patient):
                del pending[task.id]
        if not pending:
            return session.fresh(cards)
        touched = []
    first = Explainer(session)(session.fresh([next(iter(pending.values()))]))[0]
    reason = (first.waiting or f"it is {first.status}").removesuffix(".")
    raise TimedOut(f"{first.id} is not done after {timeout}: {reason}.")


def _has_succeeded(session: Session, task: Task, patient: bool) -> bool:
    if task.ending is Ending.CANCELLED:
        raise Conflict(f"{task.id} was cancelled.")
    if task.status is Status.BLOCKED and not patient:
        with session.read() as tx:
            offer = offers.of(tx, task)
        assert offer
        raise Conflict(f"{task.id} is blocked: {one_line(task.block_reason or '', 500)}\n{offer.commands(task.id)}")
    if task.status is Status.REVIEW and not task.review_id and not patient:
        raise Conflict(f"{task.id} waits for a review: kanban show {task.id}")
    return task.ending is Ending.SUCCEEDED


def _wait_for_subtasks(session: Session, typed: list[str], summary: str | None) -> list[Task]:
    limits.text(session.settings, "summary", summary)
    with session.write() as tx:
        own = session.card(tx, None)
        if other := next((task for task in session.cards(tx, typed) if task.part_of != own.id), None):
            raise Invalid(f"A worker waits only for its own subtasks, and {other.id} is not one.")
        if not trees.unfinished(tx, own.id, 1):
            raise Conflict("There is nothing to wait for: this card has no unfinished subtask with an assignee.")
        verdicts.give(session, tx, own, Verdict(Outcome.WAITING, summary))
    return [own]


@verb(flags={"follow": "-f --follow"}, reads=True)
def log(
    session: Session, task_id: str, *, tail: int | None = None, follow: bool = False, run: int | None = None
) -> Iterator[str]:
    """Print the log of a card's latest run.

    Args:
        task_id: The card.
        tail: Only the last so many lines.
        follow: Keep printing, through retries, until the card stops.
        run: The id of an earlier run.
    """
    limits.number("tail", tail, least=0)
    with session.read() as tx:
        task = session.card(tx, task_id)
        chosen = [one for one in runs.of(tx, task.id) if run in (None, one.id)][-1:]
    if not chosen and (run is not None or not follow):
        raise NotFound(f"{task.id} has no run {run}." if run is not None else f"{task.id} has not run yet.")

    def pieces() -> Iterator[str]:
        for one in chosen:
            yield from _read_log(session, one, tail, follow)
        while follow and run is None and (later := _next_run(session, task.id, chosen[-1].id if chosen else 0)):
            chosen.append(later)
            yield from _read_log(session, later, None, follow)

    return pieces()


def _next_run(session: Session, task_id: str, after: int) -> Run | None:
    with session.read() as tx:
        start = events.latest_id(tx)
    for _ in changes(session, start):
        with session.read() as tx:
            later = next((run for run in runs.of(tx, task_id) if run.id > after), None)
            if later or tasks.get(tx, task_id).status not in (Status.TODO, Status.READY):
                return later
    return None


def _read_log(session: Session, run: Run, lines: int | None, follow: bool) -> Iterator[str]:
    from crewboard.ops import shared_files

    position = 0
    decoder = codecs.getincrementaldecoder("utf-8")("replace")
    while True:
        with session.read() as tx:
            run = runs.get(tx, run.id) or run
        if (path := shared_files.log(session, run)).exists():
            with path.open("rb") as file:
                file.seek(min(position, path.stat().st_size))  # a log that reaches its limit shrinks
                data = file.read() if lines is None else b"".join(deque(file, lines))
                position, lines = file.tell(), None
            if data:
                yield decoder.decode(data)
        if run.ended_at or not follow:
            return
        time.sleep(0.05)
