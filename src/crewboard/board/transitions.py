"""How tasks move. `move` is the only function that changes a status; the rest say what follows from a move."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from crewboard.board import (
    budgets,
    events,
    gate,
    links,
    news,
    notices,
    outages,
    past,
    queue,
    reviews,
    runs,
    task_trees,
    tasks,
)
from crewboard.board.connection import Tx
from crewboard.domain import reasons
from crewboard.domain.errors import Conflict
from crewboard.domain.kinds import EventKind
from crewboard.domain.reason_sentences import Code
from crewboard.domain.reasons import Reason
from crewboard.domain.records import Json, Task, Verdict, is_human
from crewboard.domain.states import (
    DROPPED,
    TRANSITIONS,
    Awaiting,
    BlockKind,
    Canceller,
    Ending,
    Move,
    Outcome,
    Status,
    TaskKind,
)
from crewboard.domain.text import clip, either, phrase

_QUORUM = "the quorum"
_BOARD = "the board"


class Cancellation(NamedTuple):
    reason: Reason | None
    by: str | None = None  # the name that is shown
    canceller: Canceller = Canceller.BOARD


def check(task: Task, step: Move) -> None:
    sources = TRANSITIONS[step].sources
    if task.status not in sources:
        now = task.ending if task.ending in DROPPED else task.status
        allowed = either([status for status in Status if status in sources])
        raise Conflict(
            phrase(
                "{task} is {now}, so it cannot be {step}. That takes a card that is {allowed}.",
                task=task.id,
                now=now,
                step=step,
                allowed=allowed,
            )
        )


def move(tx: Tx, task: Task, step: Move, payload: Json | None = None, /, **changes: Any) -> None:
    check(task, step)
    payload = payload or {}
    run_id = changes.get("current_run_id") or task.current_run_id
    held_tree = task.block_kind in gate.TREE_HOLDS
    if task.status is Status.RUNNING:
        changes["current_run_id"] = None
    if task.status is Status.BLOCKED:
        changes.update(block_kind=None, block_reason=None, block_cause=None)
    if task.block_kind is BlockKind.QUESTION:
        from crewboard.board import questions

        questions.withdraw(tx, task.id)
    overtaken = task.review_id
    if task.status is Status.REVIEW:
        changes.update(review_id=None, **reviews.note(None))
    tasks.update(tx, task, status=TRANSITIONS[step].target, moved_at=tx.now, **changes)
    past.note_status(tx, task)
    events.record(tx, task.id, EventKind(step), run_id, **payload)
    notices.tell_of(tx, task, step, payload)
    if task.ending:
        news.mark_unseen(tx, task)
    if overtaken:
        review = tasks.get(tx, overtaken)
        if not review.ending:
            _cancel(tx, review, Cancellation(Reason(Code.LEFT_REVIEW, task=task.id), payload.get("by")))
    if not task.root_id and held_tree != (task.block_kind in gate.TREE_HOLDS):
        for member in task_trees.queued(tx, task.id):
            reconsider(tx, member)


def add(tx: Tx, task: Task, parents: Sequence[Task], key: str | None = None, run_id: int | None = None) -> None:
    """Put a new task on the board, in `triage`, `todo` or `blocked`."""
    task.created_at = task.moved_at = tx.now
    # With no parents the gate needs no row, and a task that is born ready saves a write.
    if task.status is Status.TODO and not parents and not task.awaiting and not gate.hold(tx, task):
        task.status = Status.READY
        task.start_at = None
    tasks.insert(tx, task, key)
    past.note_status(tx, task)
    tx.created.append(task.id)
    events.record(
        tx,
        task.id,
        EventKind.CREATED,
        run_id,
        title=task.title,
        assignee=task.assignee,
        status=task.status,
        by=task.created_by,
    )
    if parents:
        links.add(tx, parents, task, task.created_by, run_id)
    if any(parent.ending in links.MEETING for parent in parents):  # otherwise it can only wait
        reconsider(tx, task)


def reconsider(tx: Tx, task: Task) -> None:
    """Put a queued task where the gate says that it belongs."""
    tasks.refresh(tx, task)  # what followed from an earlier move may have moved this task too
    if task.status not in (Status.TODO, Status.READY):
        return
    if task.cancel_rest and not task.started_at and links.satisfied(tx, task):
        _cancel_rest(tx, task)
    if task.awaiting:
        from crewboard.board import waking  # a plain card needs none of it

        waking.wake_if_changed(tx, task)
    if gate.hold(tx, task):
        if task.status is Status.READY:
            move(tx, task, Move.DEMOTE)
    elif task.awaiting is Awaiting.COMPLETE:
        from crewboard.board import gathering

        _deliver(tx, task, gathering.result(tx, task))
    elif task.status is Status.TODO:
        awaiting = task.awaiting if task.awaiting is Awaiting.REPLAN else None
        move(tx, task, Move.PROMOTE, start_at=None, awaiting=awaiting)


def follow_news(tx: Tx, task: Task) -> None:
    """Wake a task that has just been commented on or given a file, if it waits for its subtasks."""
    if task.awaiting and task.id not in tx.created:  # a new workflow's root has no steps yet
        reconsider(tx, task)


def _cancel_rest(tx: Tx, task: Task) -> None:
    for parent_id in links.superfluous(tx, task.id):
        parent = tasks.get(tx, parent_id)
        run = runs.current(tx, parent)
        finishing = run and run.verdict and run.verdict.outcome is Outcome.COMPLETED
        if not parent.ending and not (finishing and not (parent.verify or parent.reviewer)):
            _cancel(tx, parent, Cancellation(Reason(Code.HAS_QUORUM, task=task.id), _QUORUM, Canceller.QUORUM))


def reconsider_owner(tx: Tx, task: Task) -> None:
    if task.part_of:
        reconsider(tx, tasks.get(tx, task.part_of))


def wake_due(tx: Tx) -> None:
    for task in queue.due(tx):
        tasks.update(tx, task, start_at=None)
        reconsider(tx, task)


def requeue(tx: Tx, task: Task, /, **changes: Any) -> None:
    """Send the task back for another run, unless it has had all that it gets without a person."""
    move(tx, task, Move.REQUEUE, **changes)
    most_runs = tx.settings.max_runs + (task.goal_max_turns or 0)
    if task.attempts >= most_runs and task.awaiting is not Awaiting.COMPLETE:
        errors = [run.error for run in runs.newest(tx, task.id, 1) if run.error]
        if errors:
            reason = Reason(Code.MAX_RUNS_WITH_ERROR, runs=task.attempts, error=clip(errors[0], 2000))
        else:
            reason = Reason(Code.MAX_RUNS, runs=task.attempts)
        block(tx, task, BlockKind.LIMIT, reason)
    reconsider(tx, task)


def release(tx: Tx, holder: str) -> list[Task]:
    """Let go of the tasks that a run or chat turn created, all together."""
    held = task_trees.held(tx, holder)
    for task in held:
        tasks.update(tx, task, held_by=None)
    for task in held:
        reconsider(tx, task)
    return held


def drop_held(tx: Tx, holder: str) -> None:
    """Cancel a half-built graph whose builder starts over."""
    for task in task_trees.held(tx, holder):
        if not task.ending:
            _cancel(tx, task, Cancellation(Reason(Code.STARTED_OVER, task=holder)))
        tx.rows("UPDATE tasks SET held_by = NULL, idempotency_key = NULL WHERE id = ?", task.id)


def complete(tx: Tx, task: Task, result: str | None, by: str | None) -> None:
    """Finish the task's own work. It succeeds or goes to review: now, or when its subtasks have succeeded."""
    check(task, Move.COMPLETE)
    if by:
        news.pass_over(tx, task)
    released = release(tx, task.id)
    has_replanned = task.awaiting is Awaiting.REPLAN and not by  # its summary is a plan again, and no result
    cancelled = _cancelled_meanwhile(tx, task, released, has_replanned)
    if not cancelled and not has_replanned and not task_trees.unfinished(tx, task.id, 1):
        _deliver(tx, task, result, by)
        return
    move(tx, task, Move.REQUEUE, {"summary": result, "by": by}, result=result, awaiting=Awaiting.COMPLETE, failures=0)
    if cancelled:
        _ask_about(tx, task, cancelled)
    elif has_replanned:
        reconsider(tx, task)


def _cancelled_meanwhile(tx: Tx, task: Task, released: list[Task], has_replanned: bool) -> Task | None:
    """Return a subtask that somebody else cancelled while the task was planning."""
    cancelled = [one for one in released if one.ending is Ending.CANCELLED and one.assignee]
    cancelled = [one for one in cancelled if past.of(tx, one.id).canceller is not Canceller.PLANNER]
    if has_replanned:
        ended = [one for one in task_trees.steps(tx, task.id) if one.ending is Ending.CANCELLED]
        cancelled += [one for one in ended if past.of(tx, one.id).canceller is Canceller.CALLER]
    return cancelled[0] if cancelled else None


def _deliver(tx: Tx, task: Task, result: str | None, by: str | None = None) -> None:
    if not task.reviewer or task.status is Status.REVIEW or task.awaiting is Awaiting.LAND:
        if task.project:
            _land_first(tx, task, result, by)
        else:
            succeed(tx, task, result, by)
        judged = reviews.subject(tx, task)
        if by and judged:
            reviews.hand_to_person(tx, judged, Reason(Code.REVIEW_CLOSED, by=by))
        return
    if task.status not in TRANSITIONS[Move.SUBMIT].sources:
        move(tx, task, Move.REQUEUE, {"by": by})
    card = reviews.card_for(tx, task)
    note = None if card or is_human(task.reviewer) else Reason(Code.REVIEWER_IS_AUTHOR, reviewer=task.reviewer)
    changes = {"review_id": card and card.id, "awaiting": None, "start_at": None, "failures": 0, **reviews.note(note)}
    move(tx, task, Move.SUBMIT, {"summary": result, "by": by}, result=result, **changes)
    if card:
        add(tx, card, [])


def _land_first(tx: Tx, task: Task, result: str | None, by: str | None) -> None:
    """Have a project's approved work wait until it has landed, if the project lands work."""
    from crewboard.board import landings, shown_work

    if not landings.is_needed(tx, task):
        landings.forget(tx, task.id)
        succeed(tx, task, result, by)
        return
    is_reviewed = task.reviewer or task.status is Status.REVIEW
    approved = shown_work.get(tx, task.id) if is_reviewed else None
    landings.enter(tx, task, approved.commits if approved else {})
    changes = {"result": result, "awaiting": Awaiting.LAND, "start_at": None, "failures": 0}
    move(tx, task, Move.REQUEUE, {"lands": "waits to land", "by": by}, **changes)


def succeed(tx: Tx, task: Task, result: str | None, by: str | None = None) -> None:
    """End the task as done, and let those that wait for it go on."""
    changes = {"ending": Ending.SUCCEEDED, "completed_at": tx.now, "awaiting": None, "start_at": None, "failures": 0}
    move(tx, task, Move.COMPLETE, {"summary": result, "by": by}, result=result, **changes)
    owner = [tasks.get(tx, task.part_of)] if task.part_of else []
    _pass_on(tx, [*links.mark(tx, task.id, met=True), *owner])
    if task.kind is TaskKind.CHAT_TURN and not task_trees.subtasks(tx, task.id):  # a reply is no work to look back on
        move(tx, task, Move.ARCHIVE)


def _pass_on(tx: Tx, concerned: list[Task]) -> None:
    """Reconsider the tasks that a success concerns.

    The outermost call does them all, so a long chain cannot recurse.
    """
    if tx.concerned is not None:
        tx.concerned.extend(concerned)
        return
    tx.concerned = concerned
    try:
        for task in concerned:
            reconsider(tx, task)
    finally:
        tx.concerned = None


def block(tx: Tx, task: Task, kind: BlockKind, reason: Reason | str, by: str | None = None, /, **changes: Any) -> None:
    """Stop the task until a person acts. A reason that is text is somebody's own words."""
    payload = {"reason": str(reason), "kind": kind, "by": by}
    changes |= {"block_kind": kind, "block_reason": str(reason), "block_cause": reasons.of(reason)}
    move(tx, task, Move.BLOCK, payload, **changes)


def reset_limit(tx: Tx, task: Task) -> None:
    budgets.reset(tx, task)
    if task.block_kind is BlockKind.OUTAGE:
        outages.clear_hopeless(tx)


def unblock(tx: Tx, task: Task, by: str) -> None:
    reset_limit(tx, task)
    if task.block_kind is BlockKind.NO_SNAPSHOT:
        from crewboard.board import folder_changes

        folder_changes.waive(tx, task.id)
    backing_off = {"start_at": None} if task.failures else {}
    move(tx, task, Move.UNBLOCK, {"by": by}, failures=0, attempts=0, **backing_off)
    reconsider(tx, task)
    reconsider_owner(tx, task)


def cancel(tx: Tx, task: Task, reason: str | None, by: str, canceller: Canceller = Canceller.CALLER) -> None:
    """Cancel the task and its unfinished subtasks, as a person or a worker asks."""
    _cancel(tx, task, Cancellation(reasons.words(reason) if reason else None, by, canceller))


def skip(tx: Tx, task: Task, reason: str | None, by: str) -> None:
    """Drop the task, and let those that wait for it go on. Its unfinished subtasks are cancelled."""
    why = Cancellation(reasons.words(reason) if reason else None, by, Canceller.SKIPPER)
    if not _stop_to_cancel(tx, task, why):
        abandon(tx, task, why)


def _cancel(tx: Tx, task: Task, why: Cancellation) -> None:
    """Cancel the task and its unfinished subtasks. One that is running follows when its processes are gone."""
    check(task, Move.CANCEL)
    if not _stop_to_cancel(tx, task, why):
        abandon(tx, task, why)


def abandon(tx: Tx, task: Task, why: Cancellation) -> None:
    """Cancel a task that has no run, and its unfinished subtasks at any depth."""
    _mark_cancelled(tx, task, why)
    cancelled = [(task, why)]
    canceller = Canceller.CALLER if why.canceller is Canceller.SKIPPER else why.canceller
    for owner, _ in cancelled:
        because = Cancellation(Reason(Code.OWNER_CANCELLED, task=owner.id), why.by, canceller)
        for subtask_id in task_trees.subtask_ids(tx, owner.id):
            subtask = tasks.get(tx, subtask_id)
            if not subtask.ending and not _stop_to_cancel(tx, subtask, because):
                _mark_cancelled(tx, subtask, because)
                cancelled.append((subtask, because))
    for one, its_why in reversed(cancelled):
        _follow_cancel(tx, one, its_why)


def _stop_to_cancel(tx: Tx, task: Task, why: Cancellation) -> bool:
    summary = str(why.reason) if why.reason else None
    verdict = Verdict(Outcome.CANCELLED, summary, by=why.by or _BOARD, cause=why.reason, canceller=why.canceller)
    return runs.stop(tx, task, verdict)


def _mark_cancelled(tx: Tx, task: Task, why: Cancellation) -> None:
    past.note_cancel(tx, task, why.canceller)
    start_at = None if task.failures else task.start_at  # it still holds if the task's root is retried
    payload = {"reason": str(why.reason) if why.reason else None, "by": why.by, "awaiting": task.awaiting}
    changes = {"completed_at": tx.now, "awaiting": None, "start_at": start_at}
    if why.canceller is Canceller.SKIPPER:
        move(tx, task, Move.SKIP, payload, ending=Ending.SKIPPED, **changes)
    else:
        move(tx, task, Move.CANCEL, payload, ending=Ending.CANCELLED, **changes)
    notices.tell_of_cancel(tx, task, why.reason)


def _follow_cancel(tx: Tx, task: Task, why: Cancellation) -> None:
    """Tell the tasks that waited for one which has been cancelled or skipped."""
    release(tx, task.id)
    if task.ending is Ending.SKIPPED:
        _pass_on(tx, links.mark(tx, task.id, met=True))
    if judged := reviews.subject(tx, task):
        reason = why.reason.clipped(2000) if why.reason else ""
        reviews.hand_to_person(tx, judged, Reason(Code.REVIEW_CANCELLED, reason=reason))
    if task.part_of and task.kind is not TaskKind.REVIEW:
        owner = tasks.get(tx, task.part_of)
        is_waiting = owner.status is Status.TODO and owner.awaiting is Awaiting.COMPLETE
        if is_waiting and task.assignee and why.canceller in (Canceller.CALLER, Canceller.BOARD):
            _ask_about(tx, owner, task)
        reconsider(tx, owner)


def _ask_about(tx: Tx, owner: Task, cancelled: Task) -> None:
    needing = [child.id for child in tasks.several(tx, links.children(tx, cancelled.id)) if not child.ending]
    if needing:
        question = Reason(Code.NEEDED_SUBTASK_CANCELLED, subtask=cancelled.id, title=cancelled.title, child=needing[0])
    else:
        question = Reason(Code.SUBTASK_CANCELLED, subtask=cancelled.id, title=cancelled.title)
    block(tx, owner, BlockKind.QUESTION, question)
