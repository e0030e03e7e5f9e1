"""The verbs that move tasks to a column, by calling whichever verb leads there, and change many at once."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Annotated, NamedTuple

from crewboard.access.remarks import remark, remarks
from crewboard.access.session import Session
from crewboard.board import open_choices
from crewboard.board.connection import Tx
from crewboard.calls.parameters import ProfileName, TaskId, TaskIds, Traits
from crewboard.calls.registry import verb
from crewboard.calls.verb import Permission, Section
from crewboard.domain.errors import Conflict, Invalid, TooLarge
from crewboard.domain.records import Task
from crewboard.domain.states import DROPPED, TRANSITIONS, Move, Status
from crewboard.domain.text import phrase
from crewboard.rendering import tasks as task_text
from crewboard.services import card_tokens, input_limits
from crewboard.services.hand_edits import share_changes
from crewboard.verbs import create_and_edit, reviews, rework, task_status, verdicts
from crewboard.verbs.listing import parse_status

MOST_AT_ONCE = 1000
_MOST_REMARKS = 3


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
    Status.TRIAGE: phrase("Only a card that waits in todo or ready can go back to triage."),
    Status.TODO: phrase("A ready card has nothing to wait for. To hold it back, move it to triage or blocked."),
    Status.RUNNING: phrase("Only the dispatcher starts a card. Assign it and move it to ready."),
    Status.REVIEW: phrase("A card goes to review when its work is finished. To finish it as it is, move it to done."),
}


def sources(target: Status) -> list[Status]:
    """Return the columns from which a person may move a task to `target`."""
    return [status for status in Status if any(status in way.sources for way in _WAYS[target])]


def refusal(target: Status) -> str:
    """Say why a task from any other column may not go there."""
    return _REFUSALS.get(target) or phrase("This card has ended. To run it again, move it to ready.")


def _way_to(target: Status, task: Task) -> Way | None:
    return next((way for way in _WAYS[target] if task.status in way.sources), None)


def _require_way(target: Status, task: Task) -> None:
    if not _way_to(target, task):
        raise Conflict(phrase("{task} is {status}. {why}", task=task.id, status=task.status, why=refusal(target)))


def _require_as_shown(session: Session, tx: Tx, states: Mapping[str, str]) -> None:
    for task_id, state in states.items():
        card_tokens.require(tx, session.card(tx, task_id), state)


def _only_as_shown(session: Session, states: Mapping[str, str]) -> AbstractContextManager[None]:
    """Look at the cards again in the write that changes them. Slow work, such as git's, comes before that write."""
    unchecked = dict(states)

    @contextmanager
    def check(tx: Tx) -> Iterator[None]:
        _require_as_shown(session, tx, unchecked)
        yield
        if tx.changed or tx.stopped:
            unchecked.clear()

    return session.hooked(check)


def _move_all(session: Session, cards: Sequence[Task], target: Status) -> None:
    """Move the cards in one write."""
    task_ids = [task.id for task in cards]
    if target is Status.DONE:
        verdicts.complete(session, task_ids)
        return
    share_changes(session, task_ids)
    with session.write() as tx:
        for task in session.each(tx, session.cards(tx, task_ids)):  # moving one may have taken the next along
            if task.status is not target and (way := _way_to(target, task)):
                way.take(session, task.id)


@verb(permission=Permission.RESPOND, section=Section.STEER, render=task_text.done(phrase("Moved")))
def move(session: Session, task_id: TaskId, status: Status, *, state: str | None = None) -> Task:
    """Move a card to a column, as dragging it on the dashboard does.

    A card sent to todo or ready lands in whichever its parents and start time allow. Moving one from review to done
    approves it.

    Args:
        task_id: The card.
        status: The column.
        state: The token of what you were shown. A card that has changed since is not moved.
    """
    target = parse_status(status)
    with session.read() as tx:
        task = session.card(tx, task_id)
        offer = open_choices.of(tx, task)
        states = {} if state is None else {task.id: state}
        _require_as_shown(session, tx, states)
    if task.status is target:
        return task
    if offer and task.status is Status.REVIEW and target is Status.DONE:
        return reviews.approve(session, task.id, state=None if state is None else offer.state)
    _require_way(target, task)
    session.actor.require("member")
    with _only_as_shown(session, states):
        _move_all(session, [task], target)
    return session.fresh([task])[0]


@verb(permission=Permission.WORK, section=Section.STEER, render=task_text.done(phrase("Edited")))
def bulk(
    session: Session,
    task_ids: TaskIds,
    *,
    status: Status | None = None,
    assignee: ProfileName | None = None,
    priority: int | None = None,
    states: Annotated[Sequence[str], Traits("TOKEN", flag="--state")] = (),
) -> list[Task]:
    """Move, assign or prioritise up to 1,000 cards: all of them, or none.

    It reopens no cancelled card. `retry` does that.

    Args:
        task_ids: The cards.
        status: The column to move them to, as `move` does.
        assignee: The profile to give them to, or "none".
        priority: Their new priority.
        states: For each card in turn, the token of what you were shown. If one has changed since, nothing is done.
    """
    typed = input_limits.cards(task_ids)
    if len(typed) > MOST_AT_ONCE:
        raise TooLarge(phrase("At most {most:,} cards can be changed at once.", most=MOST_AT_ONCE))
    if [status, assignee, priority].count(None) != 2:
        raise Invalid("Give one of a status, an assignee and a priority.")
    if states and len(states) != len(typed):
        raise Invalid("Give a state for every card, or for none.")
    shown = dict(zip(typed, states, strict=False))
    with session.read() as tx:
        cards = session.cards(tx, typed)
        _require_as_shown(session, tx, shown)
    with _only_as_shown(session, shown), remarks() as said:
        if status is not None:
            _move_selection(session, cards, parse_status(status))
        else:
            _edit_all(session, cards, assignee, priority)
    for text in said[:_MOST_REMARKS]:
        remark(text)
    return session.fresh(cards)


def _move_selection(session: Session, cards: Sequence[Task], target: Status) -> None:
    elsewhere = [task for task in cards if task.status is not target]
    for task in elsewhere:
        if task.ending in DROPPED:
            raise Conflict(phrase("{task} was dropped, so nothing was done. Retry it by itself.", task=task.id))
        _require_way(target, task)
    if elsewhere:
        _move_all(session, elsewhere, target)


def _edit_all(session: Session, cards: Sequence[Task], assignee: str | None, priority: int | None) -> None:
    with session.write():
        for task in cards:
            if assignee is not None:
                create_and_edit.assign(session, task.id, assignee)
            elif priority is not None:
                create_and_edit.edit(session, task.id, priority=priority)
