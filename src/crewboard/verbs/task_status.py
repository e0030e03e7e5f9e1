"""Verbs by which people change a task's status."""

from collections.abc import Callable
from typing import overload

from crewboard.access import goal_authority
from crewboard.access.session import Session
from crewboard.board import comments, links, open_choices, runs, tasks, transitions
from crewboard.board.connection import Tx
from crewboard.calls.parameters import Ids, MoreIds, Sentence, TaskId, TaskIds
from crewboard.calls.registry import verb
from crewboard.calls.verb import AsTool, Permission, Runs, Section
from crewboard.domain.errors import Conflict
from crewboard.domain.records import Task, Verdict
from crewboard.domain.states import Awaiting, BlockKind, Canceller, Move, Outcome, Status
from crewboard.domain.text import phrase
from crewboard.rendering import tasks as task_text
from crewboard.services import card_tokens, input_limits
from crewboard.services.explanations import why_held
from crewboard.services.hand_edits import share_changes
from crewboard.services.input_limits import listed
from crewboard.settings import disk_space


def _apply(session: Session, ids: Ids, note: str | None, change: Callable[[Tx, Task, str], object]) -> list[Task]:
    """Change all the tasks or none, leaving `note` on each as a comment."""
    input_limits.text(session.settings, "comment", note)
    with session.write() as tx:
        cards = session.cards(tx, input_limits.cards(ids))
        by = session.actor_name(tx)
        for task in session.each(tx, cards):
            if note:
                comments.add(tx, task.id, by, note, None)
            change(tx, task, by)
    return session.fresh(cards)


@verb(
    permission=Permission.WORK,
    section=Section.STEER,
    render=task_text.done(phrase("Unblocked")),
    warns_if_unattended=True,
)
def unblock(session: Session, task_ids: TaskIds, *, reason: Sentence | None = None) -> list[Task]:
    """Let blocked cards go on. A limit that stopped one is reset.

    Args:
        task_ids: The cards.
        reason: A comment to leave for the worker.
    """
    share_changes(session, listed(task_ids))
    return _apply(session, task_ids, reason, transitions.unblock)


@overload
def promote(session: Session, /, task_id: str, *, state: str | None = None) -> Task: ...
@overload
def promote(
    session: Session, /, task_id: str, others: Ids = (), *, ids: Ids = (), state: str | None = None
) -> Task | list[Task]: ...
@verb(
    permission=Permission.WORK,
    section=Section.STEER,
    render=task_text.done(phrase("Promoted")),
    editor=AsTool(["task_id"]),
    warns_if_unattended=True,
)
def promote(
    session: Session, task_id: TaskId, others: TaskIds = (), *, ids: MoreIds = (), state: str | None = None
) -> Task | list[Task]:
    """Send a card from triage to work, or let one that waits for its start time go now.

    If its landing is held, its project's queue is tried now.

    Args:
        task_id: The card.
        others: More cards. All are promoted or none is, and the result is a list.
        ids: The same, as a flag.
        state: The token of what you were shown. If the card has changed since, nothing is done.
    """

    def send(tx: Tx, task: Task, by: str) -> None:
        card_tokens.require(tx, task, state)
        if task.status is Status.TRIAGE:
            transitions.move(tx, task, Move.ACCEPT, {"by": by})
        elif task.status is Status.BLOCKED:
            _refuse_to_choose(tx, task)
            transitions.unblock(tx, task, by)
        elif task.awaiting is Awaiting.LAND and _try_held_landing(tx, task):
            return
        else:
            tasks.update(tx, task, start_at=None)
            if wait := why_held(session, tx, task):
                raise Conflict(phrase("{task} cannot be made ready: {reason}.", task=task.id, reason=wait.reason))
        transitions.reconsider(tx, task)

    more = [*listed(others), *listed(ids)]
    share_changes(session, [task_id, *more])
    promoted = _apply(session, [task_id, *more], None, send)
    return promoted if more else promoted[0]


def _try_held_landing(tx: Tx, task: Task) -> bool:
    """Have the project's queue tried afresh if the task's landing is held. Say whether it was."""
    from crewboard.board import forge_polls, landings, merge_queue

    landing = landings.get(tx, task.id)
    if not (landing and landing.held):
        return False
    merge_queue.look_again(tx, landing.project)
    forge_polls.look_again(tx, landing.project)
    return True


def _refuse_to_choose(tx: Tx, task: Task) -> None:
    """Refuse a task that waits for a choice. Promoting lifts a hold, but never spends more, permits or skips."""
    offer = open_choices.of(tx, task)
    if offer and offer.actions and task.block_kind is not BlockKind.HOLD:
        raise Conflict(phrase("{task} waits for a choice:\n{commands}", task=task.id, commands=offer.commands(task.id)))


@verb(permission=Permission.WORK, section=Section.STEER, render=task_text.done(phrase("Shelved")))
def shelve(session: Session, task_ids: TaskIds) -> list[Task]:
    """Move waiting cards back to triage, where nothing runs.

    Args:
        task_ids: The cards.
    """

    def put_back(tx: Tx, task: Task, by: str) -> None:
        transitions.move(tx, task, Move.SHELVE, {"by": by})
        transitions.reconsider_owner(tx, task)

    return _apply(session, task_ids, None, put_back)


@verb(
    permission=Permission.WORK,
    section=Section.STEER,
    render=task_text.done(phrase("Reclaimed")),
    warns_if_unattended=True,
)
def reclaim(session: Session, task_id: TaskId, *, reason: Sentence | None = None) -> Task:
    """Stop a card's run, and queue the card again. It is not counted as a failure.

    Args:
        task_id: The card.
        reason: Why, for the record.
    """
    input_limits.text(session.settings, "reason", reason)

    def take_back(tx: Tx, task: Task, by: str) -> None:
        if not runs.stop(tx, task, Verdict(Outcome.RECLAIMED, error=reason or f"Reclaimed by {by}.", by=by)):
            raise Conflict(phrase("{task} is {status}, not running.", task=task.id, status=task.status))

    return _apply(session, task_id, None, take_back)[0]


@verb(
    permission=Permission.WORK,
    for_runs=True,
    section=Section.STEER,
    render=task_text.done(phrase("Cancelled")),
    tool=AsTool(["task_ids", "reason"], runs=Runs.REPLANNING),
    editor=AsTool(["task_ids", "reason"]),
)
def cancel(
    session: Session, task_ids: TaskIds, *, tree: bool = False, reason: Sentence | None = None, state: str | None = None
) -> list[Task]:
    """Cancel cards and their subtasks, and stop their workers. Their files stay.

    Args:
        task_ids: The cards.
        tree: Also cancel every unfinished card that depends on them. Otherwise those wait.
        reason: Why, for the record.
        state: The token of what you were shown. If the card has changed since, nothing is done.
    """
    input_limits.text(session.settings, "reason", reason)
    disk_space.release_reserve(session.home)  # the dashboard and chat opened the board before the disk filled
    with session.write() as tx:
        cards = session.cards(tx, input_limits.cards(task_ids))
        for task in cards:
            card_tokens.require(tx, task, state)
        if tree:
            rings = links.spread(tx, [task.id for task in cards], links.CHILDREN)
            cards = tasks.several(tx, [task_id for ring in rings for task_id in ring])
            cards = [task for task in cards if session.actor.sees(task.tenant)]
            cards = [task for task in cards if not task.ending] or cards
        for task in cards:
            goal_authority.require_droppable(session, tx, task)
            transitions.check(task, Move.CANCEL)
        if session.actor.is_run:
            _refuse_to_strand(tx, cards)
        for task in session.each(tx, cards):
            canceller = Canceller.PLANNER if session.actor.is_run and task.part_of else Canceller.CALLER
            if not task.ending:
                transitions.cancel(tx, task, reason, session.actor_name(tx), canceller)
    return session.fresh(cards)


def _refuse_to_strand(tx: Tx, cards: list[Task]) -> None:
    """Refuse to leave a task waiting for a cancelled one, as no person would be told."""
    cancelled = {task.id for task in cards}
    for task in cards:
        for child in tasks.several(tx, links.children(tx, task.id)):
            if not child.ending and child.id not in cancelled:
                raise Conflict(f"{child.id} waits for {task.id}. Cancel both in one call, or use kanban_skip.")


@verb(permission=Permission.WORK, section=Section.STEER, render=task_text.done(phrase("Archived")))
def archive(session: Session, task_ids: TaskIds) -> list[Task]:
    """Hide cards. A done card keeps its result; an unfinished one is cancelled.

    Args:
        task_ids: The cards.
    """

    def hide(tx: Tx, task: Task, by: str) -> None:
        if task.status is Status.DONE:
            transitions.move(tx, task, Move.ARCHIVE, {"by": by})
        elif task.status is not Status.ARCHIVED:
            transitions.cancel(tx, task, "Archived before it was done.", by)

    return _apply(session, task_ids, None, hide)
