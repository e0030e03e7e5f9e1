"""What a person's words do to a card that waits for them. Only an exact choice acts, and only on what was shown."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING

from crewboard.access.session import Session
from crewboard.board import (
    comments,
    open_choices,
    questions,
    retries,
    rework,
    runs,
    shown_work,
    task_trees,
    tasks,
    transitions,
)
from crewboard.board.connection import Tx
from crewboard.domain import choices
from crewboard.domain.choices import Choice, Offer
from crewboard.domain.errors import Conflict
from crewboard.domain.questions import picked
from crewboard.domain.records import Task
from crewboard.domain.states import Awaiting, BlockKind
from crewboard.domain.text import cleaned, joined, phrase
from crewboard.services import input_limits, line_comments
from crewboard.services.hand_edits import share_changes

if TYPE_CHECKING:
    from crewboard.services.approvals import OnDisk


class Effect(StrEnum):
    ACTED = "acted"
    COMMENTED = "commented"
    REFUSED = "refused"  # a choice was made on something that has changed since


@dataclass
class Response:
    """What came of a person's words."""

    task: Task
    effect: Effect
    remark: str
    offer: Offer | None = None  # what the card still asks, unless the words acted

    def __str__(self) -> str:
        if not self.offer:
            return self.remark
        work = phrase("Up for review: {work}", work=self.offer.work) if self.offer.work else ""
        return joined("\n", [self.remark, work, self.offer.commands(self.task.id)])

    def unless_refused(self) -> "Response":
        if self.effect is Effect.REFUSED:
            raise Conflict(str(self))
        return self


def _done(choice: Choice, task_id: str) -> str:
    """Say what a choice has done."""
    remarks = {
        Choice.CONTINUE: phrase("{task} goes on.", task=task_id),
        Choice.RETRY: phrase("{task} is tried again.", task=task_id),
        Choice.SKIP: "Skipped. The work goes on without it.",
        Choice.CANCEL: phrase("Cancelled {task}.", task=task_id),
        Choice.APPROVE: phrase("Approved {task}.", task=task_id),
        Choice.SEND_BACK: phrase("Sent {task} back.", task=task_id),
        Choice.ALLOW: phrase("Allowed. {task} goes on.", task=task_id),
        Choice.ALWAYS_ALLOW: phrase("Added to the list. {task} goes on.", task=task_id),
        Choice.DENY: phrase("Denied. {task} goes on without it.", task=task_id),
    }
    return remarks[choice]


def look(session: Session, task_id: str, words: str) -> "OnDisk | None":
    """Return what `respond` must know of the disk for these words. Call it outside a transaction."""
    if choices.named(words) is not Choice.APPROVE:
        return None
    from crewboard.services import approvals

    with session.read() as tx:
        task = session.card(tx, task_id)
    return approvals.look(session, task)


def respond(
    session: Session,
    task_id: str,
    words: str,
    *,
    state: str | None = None,
    note: str | None = None,
    on_disk: "OnDisk | None" = None,
    only_choice: bool = False,
    on_lines: Sequence[line_comments.LineComment] = (),
) -> Response:
    """Act on the words, or keep them as a comment.

    `state` is the token of what the person was shown; None means the card as it is now. `note` is a comment that
    goes with a choice. A caller that is in a transaction passes `on_disk`, from `look`. With `only_choice`, the words
    are a verb's and not the person's, so they are never an answer or a comment.
    """
    words = cleaned(words, session.current.mask)
    note = cleaned(note, session.current.mask)
    input_limits.text(session.settings, "answer", input_limits.required("answer", words))
    input_limits.text(session.settings, "note", note)
    share_changes(session, [task_id])
    on_disk = on_disk or look(session, task_id, words)
    with session.write() as tx:
        task = session.card(tx, task_id)
        by = session.actor_name(tx)
        offer = open_choices.of(tx, task)
        if state is not None and not (offer and offer.state == state):
            return _too_late(tx, task, by, []) if only_choice else _to_earlier_state(tx, task, by, words, note)
        choice = offer.chosen_by(words) if offer else None
        if only_choice and not choice:
            return _too_late(tx, task, by, [])
        if not choice:
            return _take_words(tx, task, by, offer, words, note)

        if choice not in (Choice.APPROVE, Choice.SEND_BACK):
            session.actor.require("member")
        if choice is Choice.APPROVE:
            from crewboard.services import approvals

            assert on_disk  # `look` gives one for this word
            if changed := approvals.changes(session, tx, task, task.id, on_disk, saw_board=state is not None):
                return Response(task, Effect.REFUSED, changed, open_choices.of(tx, task))
        line_comments.add(tx, task.id, by, None, on_lines)
        _comment(tx, task, by, note)
        if choice is Choice.APPROVE and on_disk and on_disk.next_host:
            return _pass_on(tx, task, by, on_disk.next_host, sorted(on_disk.compared_on))
        _carry_out(session, tx, task, choice, by, note)
        return Response(tasks.get(tx, task.id), Effect.ACTED, _done(choice, task.id))


def _to_earlier_state(tx: Tx, task: Task, by: str, words: str, note: str | None) -> Response:
    """Keep what was said to a state that has passed. A choice's word is dropped."""
    said = [note] if choices.named(words) else [words, note]
    return _after_default(tx, task, by, words, note) or _too_late(tx, task, by, said)


def _take_words(tx: Tx, task: Task, by: str, offer: Offer | None, words: str, note: str | None) -> Response:
    """Take words that make no choice: as the answer to a worker's question, or else as a comment."""
    if not offer:
        if late := _after_default(tx, task, by, words, note):
            return late
        raise Conflict(
            phrase(
                "{task} is {status}, and waits for no answer. `kanban comment` leaves a comment.",
                task=task.id,
                status=task.status,
            )
        )
    if offer.actions:
        _comment(tx, task, by, words, note)
        remark = phrase("Added as a comment. {task} still waits for a choice.", task=task.id)
        return Response(task, Effect.COMMENTED, remark, offer)
    _comment(tx, task, by, picked(offer.choices, words) or words, note)
    transitions.unblock(tx, task, by)
    return Response(task, Effect.ACTED, phrase("Answered. {task} goes on.", task=task.id))


def _pass_on(tx: Tx, task: Task, by: str, host: str, compared_on: list[str]) -> Response:
    """Leave an approval for the dispatcher of a host that can see the work."""
    offer = open_choices.of(tx, task)
    assert offer
    shown_work.pass_on(tx, task.id, host, shown_work.PassedOn(by, offer.state, compared_on))
    remark = phrase(
        "{task} will be approved once the gateway on {host} has found its work there unchanged.",
        task=task.id,
        host=host,
    )
    return Response(task, Effect.ACTED, remark)


def _comment(tx: Tx, task: Task, by: str, *texts: str | None) -> None:
    for text in filter(None, texts):
        comments.add(tx, task.id, by, text, None)


def _after_default(tx: Tx, task: Task, by: str, words: str, note: str | None) -> Response | None:
    """Keep a late answer to a question whose default was taken. Return None if the words are no such answer."""
    asked = questions.defaulted(tx, task.id)
    if not asked:
        return None
    choice = picked(asked.choices, words)
    if not choice and choices.named(words):
        return None
    _comment(tx, task, by, choice or words, note)
    remark = phrase(
        '{task} has already taken its default, "{default_choice}", so that was added as a comment.',
        task=task.id,
        default_choice=asked.default_choice,
    )
    return Response(task, Effect.COMMENTED, remark, open_choices.of(tx, task))


def _too_late(tx: Tx, task: Task, by: str, texts: list[str | None]) -> Response:
    offer = open_choices.of(tx, task)
    if not any(texts):
        return Response(
            task,
            Effect.REFUSED,
            phrase("{task} has moved on from what was shown, so nothing was done.", task=task.id),
            offer,
        )
    _comment(tx, task, by, *texts)
    transitions.follow_news(tx, task)
    return Response(
        task, Effect.COMMENTED, phrase("{task} has moved on, so that was added as a comment.", task=task.id), offer
    )


def _carry_out(session: Session, tx: Tx, task: Task, choice: Choice, by: str, note: str | None) -> None:
    match choice:
        case Choice.APPROVE:
            shown_work.record_approval(tx, task, by, task.id)
            transitions.complete(tx, task, task.result, by)
        case Choice.SEND_BACK:
            if not comments.by_people_since(tx, task.id, task.moved_at, 0):  # or its worker would not know why it runs
                _comment(tx, task, by, "Sent back for changes, with no reason given.")
            shown_work.record_send_back(tx, task, by, task.id)
            retries.retry(tx, task, by)
        case Choice.ALLOW | Choice.ALWAYS_ALLOW | Choice.DENY:
            _settle_permission(session, tx, task, by, choice)
        case Choice.CANCEL:
            transitions.cancel(tx, task, note, by)
        case Choice.RETRY if task.awaiting is Awaiting.COMPLETE and _cancelled_steps(tx, task):
            for step in Session.each(tx, _cancelled_steps(tx, task)):
                retries.retry(tx, step, by)
        case Choice.SKIP if task.block_kind is not BlockKind.QUESTION:
            rework.skip(tx, task, note, by)
        case Choice.SKIP if _cancelled_steps(tx, task):
            for step in Session.each(tx, _cancelled_steps(tx, task)):
                rework.skip(tx, step, note, by)
        case Choice.CONTINUE | Choice.RETRY | Choice.SKIP:
            transitions.unblock(tx, task, by)


def _cancelled_steps(tx: Tx, task: Task) -> list[Task]:
    return [step for step in task_trees.steps(tx, task.id) if retries.is_missing(tx, step)]


def _settle_permission(session: Session, tx: Tx, task: Task, by: str, choice: Choice) -> None:
    """Record the choice on the run that asked, where the profile's later runs look it up."""
    run = open_choices.permission_request(tx, task)
    assert run and run.metadata
    if choice is Choice.ALWAYS_ALLOW:
        from crewboard.services import host_questions

        host_questions.allow_always(session, tx, task, run)
    allowed = choice is not Choice.DENY
    runs.update(tx, run, metadata=run.metadata | {"allowed": allowed})
    hosts = run.metadata.get("hosts")
    subject = f"Permission to reach {', '.join(hosts)}" if hosts else "Permission"
    _comment(tx, task, by, f"{subject} is granted." if allowed else f"{subject} is denied. Go on without it.")
    transitions.unblock(tx, task, by)
