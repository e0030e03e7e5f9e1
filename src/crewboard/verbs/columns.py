"""The verb that moves a task to a column, by calling whichever verb leads there."""

from collections.abc import Callable
from typing import NamedTuple

from crewboard.access.session import Session
from crewboard.board import open_choices
from crewboard.calls.parameters import TaskId
from crewboard.calls.registry import verb
from crewboard.calls.verb import Permission, Section
from crewboard.domain.errors import Conflict
from crewboard.domain.records import Task
from crewboard.domain.states import TRANSITIONS, Move, Status
from crewboard.domain.text import phrase
from crewboard.rendering import tasks as task_text
from crewboard.verbs import reviews, rework, task_status, verdicts
from crewboard.verbs.listing import parse_status


class Way(NamedTuple):
    """A verb that leads to a column, and the columns from which it does."""

    sources: frozenset[Status]
    take: Callable[[Session, str], object]


def _way(step: Move, take: Callable[[Session, str], object]) -> Way:
    return Way(TRANSITIONS[step].sources, take)


_INTO_QUEUE = [
    _way(Move.ACCEPT, task_status.promote),
    _way(Move.UNBLOCK, task_status.unblock),
    _way(Move.RETRY, rework.retry),
    Way(frozenset({TRANSITIONS[Move.CLAIM].target}), task_status.reclaim),
]
_WAYS: dict[Status, list[Way]] = {
    Status.TRIAGE: [_way(Move.SHELVE, task_status.shelve)],
    Status.TODO: _INTO_QUEUE,
    Status.READY: [*_INTO_QUEUE, _way(Move.PROMOTE, task_status.promote)],
    Status.RUNNING: [],
    Status.BLOCKED: [_way(Move.BLOCK, verdicts.block)],
    Status.REVIEW: [],
    Status.DONE: [_way(Move.COMPLETE, verdicts.complete)],
    Status.ARCHIVED: [_way(Move.ARCHIVE, task_status.archive), _way(Move.CANCEL, task_status.archive)],
}
_REFUSALS = {
    Status.TODO: "A ready card has nothing to wait for. To hold it back, move it to triage or blocked.",
    Status.RUNNING: "Only the dispatcher starts a card. Assign it and move it to ready.",
    Status.REVIEW: "A card goes to review when its work is finished. To finish it as it is, move it to done.",
}


def sources(target: Status) -> list[Status]:
    """Return the columns from which a person may move a task to `target`."""
    return [status for status in Status if any(status in way.sources for way in _WAYS[target])]


def refusal(target: Status) -> str:
    """Say why a task from any other column may not go there."""
    return _REFUSALS.get(target) or f"Only a card that is {' or '.join(sources(target))} can be moved to {target}."


@verb(permission=Permission.RESPOND, section=Section.STEER, render=task_text.done(phrase("Moved")))
def move(session: Session, task_id: TaskId, status: Status, *, state: str | None = None) -> Task:
    """Move a card to a column, as dragging it on the dashboard does.

    A card sent to todo or ready lands in whichever its parents and start time allow. Moving one from review to done
    approves it.

    Args:
        task_id: The card.
        status: The column.
        state: The token of what you were shown. A card that waits for a person and has changed since is not moved.
    """
    target = parse_status(status)
    with session.read() as tx:
        task = session.card(tx, task_id)
        offer = open_choices.of(tx, task)
    if task.status is target:
        return task
    if task.status is Status.REVIEW and target is Status.DONE:
        return reviews.approve(session, task.id, state=state)
    if offer and state not in (None, offer.state):
        raise Conflict(f"{task.id} has moved on from what was shown, so nothing was done.")
    way = next((way for way in _WAYS[target] if task.status in way.sources), None)
    if not way:
        raise Conflict(f"{task.id} is {task.status}. {refusal(target)}")
    way.take(session, task.id)
    return session.fresh([task])[0]
