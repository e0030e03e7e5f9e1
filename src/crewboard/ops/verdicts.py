"""Verbs that end a run, and those of a person or script that works a card by hand."""

from collections.abc import Sequence

from crewboard.board import attempts, events, flow, gate, runs, state, tasks
from crewboard.board.connection import Tx
from crewboard.domain import clock
from crewboard.domain.errors import Conflict, CrewboardError, Invalid
from crewboard.domain.records import Json, Run, Task, Verdict
from crewboard.domain.states import BlockKind, Move, Outcome, Status
from crewboard.domain.text import one_line
from crewboard.ops import authority, crew, files, limits, workspaces
from crewboard.ops.session import Session
from crewboard.ops.verbs import Access, Ids, listed, verb
from crewboard.runs import starting
from crewboard.runs.by_hand import share_changes
from crewboard.workspaces import folders


@verb(access=Access.WORKER, tool=("summary", "metadata", "artifacts"), ends_run=True, flags={"artifacts": "--artifact"})
def complete(
    session: Session,
    task_ids: Ids = (),
    *,
    summary: str | None = None,
    result: str | None = None,
    metadata: Json | None = None,
    artifacts: Sequence[str] = (),
) -> list[Task]:
    """Finish a card and hand its result on.

    Args:
        task_ids: The cards. A worker may leave this out.
        summary: The answer or what was done, for whoever comes next.
        result: The card's result, where it differs from the summary.
        metadata: Facts for later cards, as a JSON object.
        artifacts: Files in the workspace to keep and deliver.
    """
    limits.text(session.settings, "summary", summary)
    limits.text(session.settings, "result", result)
    limits.metadata(session.settings, metadata)
    ids = listed(task_ids) or [""]
    if artifacts and len(ids) > 1:
        raise Invalid("Artifacts belong to one card. Complete the cards one at a time.")
    share_changes(session, ids)
    kept = files.keep(session, ids[0], listed(artifacts)) if artifacts else []
    with session.read() as tx:
        candidates = session.cards(tx, ids) if tasks.may_have_worktree(tx, ids) else []
        in_review = [] if session.run_id else [task for task in session.cards(tx, ids) if task.status is Status.REVIEW]
    for task in candidates if session.in_fleet else ():
        if task.repository and task.workspace_path and not task.ending and task.host not in (None, session.home.host):
            raise Conflict(f"The worktree of {task.id} is on {task.host}. Complete it there, so that it is committed.")
    workspaces.refuse_unresolved(session, candidates)
    were_running = {task.id for task in candidates if task.repository and task.current_run_id}
    if not session.run_id:  # the work of a running card is saved when its run is finished
        workspaces.save(session, [task for task in candidates if not task.ending and not task.current_run_id])
    for task in in_review:
        _require_as_shown(session, task)
    with session.write() as tx:
        cards, by = session.cards(tx, ids), None if session.run_id else session.actor(tx)
        running = {task.id for task in cards if task.current_run_id}
        for task in session.each(tx, cards):
            authority.own_only(session, task, "complete")
            if task.review_of and not by:
                raise Invalid("A review ends with a decision: approve, or request changes.")
            flow.check(task, Move.COMPLETE)
            if by and task.status is Status.REVIEW:
                _record_approval(tx, task, by, in_review)
            if task.id in were_running and not task.current_run_id:
                raise Conflict(f"The run of {task.id} has just ended, perhaps with its work unsaved. Try again.")
            files.declare(session, tx, task, "artifact", kept)
            verdict = Verdict(Outcome.COMPLETED, summary, metadata=metadata, result=result, by=by)
            if not give(session, tx, task, verdict):
                if summary or metadata or result:
                    attempts.close(tx, runs.open_for(tx, task, 0), verdict)
                flow.complete(tx, task, result or summary or task.result, by)
    if len(cards) == 1 and cards[0].status is Status.DONE:
        return cards
    cards = session.fresh(cards)
    for task in cards:
        if task.id in running and task.status is Status.BLOCKED and not task.awaiting:
            raise Conflict(f"{task.id} is blocked, not done. {task.block_reason}")
    return cards


def _require_as_shown(session: Session, task: Task) -> None:
    """Completing a card in review approves it."""
    from crewboard.services import approvals

    approvals.require_unchanged(session, task, task.id)


def _record_approval(tx: Tx, task: Task, by: str, checked: list[Task]) -> None:
    from crewboard.board import shown_work

    if not any(one.id == task.id and one.moved_at == task.moved_at for one in checked):
        raise Conflict(f"{task.id} has just come up for review. Look at it first: kanban show {task.id}")
    shown_work.record_approval(tx, task, by, task.id)


@verb(access=Access.WORKER, tool=("reason",), ends_run=True)
def block(session: Session, task_id: str, reason: str = "") -> Task:
    """Stop a card until a person answers.

    Args:
        task_id: The card.
        reason: The question, or what is needed. It should make sense by itself.
    """
    limits.text(session.settings, "reason", limits.required("reason", reason) if session.run_id else reason)
    with session.write() as tx:
        task, by = session.card(tx, task_id), None if session.run_id else session.actor(tx)
        authority.own_only(session, task, "block")
        flow.check(task, Move.BLOCK)
        kind, reason = BlockKind.HOLD if by else BlockKind.QUESTION, reason or f"Put on hold by {by}."
        if not give(session, tx, task, Verdict(Outcome.BLOCKED, reason, block_kind=kind, by=by)):
            flow.block(tx, task, kind, reason, by)
    return session.fresh([task])[0]


def give(session: Session, tx: Tx, task: Task, verdict: Verdict) -> bool:
    """Give the card's run its verdict; False if it has no run. A worker's own is ended by its supervisor."""
    if not (run := runs.current(tx, task)):
        return False
    is_by_hand = not run.worker_pid
    if is_by_hand and not run.verdict and not attempts.has_files_to_deliver(tx, task, verdict):
        run.verdict = verdict
        attempts.end(tx, run, task, Verdict(Outcome.RECLAIMED))
    elif run.worker_pid and run.id == session.run_id:
        runs.decide(tx, run, verdict)
    else:
        runs.stop(tx, task, verdict)
    return True


@verb(access=Access.WORKER, tool=("note",))
def heartbeat(session: Session, task_id: str | None = None, *, note: str | None = None) -> Run:
    """Report progress on a running card.

    Args:
        task_id: The card. A worker may leave this out.
        note: What is happening now.
    """
    limits.text(session.settings, "note", note)
    with session.write() as tx:
        task = session.card(tx, task_id)
        authority.own_only(session, task, "report on")
        if not (run := runs.current(tx, task)):
            raise Conflict(f"{task.id} is {task.status}, not running.")
        if not run.worker_pid:
            runs.renew(tx, run)
        if note:
            runs.update(tx, run, step=one_line(note))
        events.record(tx, task.id, "heartbeat", run.id, note=note)
    return run


@verb()
def claim(session: Session, task_id: str, *, ttl: str | float = "15m") -> Task:
    """Take a ready card to work on by hand. No worker is started.

    Args:
        task_id: The card.
        ttl: How long the claim lasts without a heartbeat.
    """
    lease = clock.seconds(ttl)
    with session.write() as tx:
        flow.wake_due(tx)
        task = session.card(tx, task_id)
        if wait := gate.hold(tx, task, thorough=True) or crew.folder_wait(session, task):
            raise Conflict(f"{task.id} cannot be claimed: {wait.reason}.")
        if paused := state.paused(tx):
            raise Conflict(f"The board is paused ({paused}). `kanban resume` lets cards start.")
        run = attempts.claim(tx, task, str(folders.location(session.home, session.board, task)), lease, None)
    try:
        if session.settings.files_url:
            from crewboard.ops import shared_files

            shared_files.begin(session, task, run)
        starting.open_workspace(session, task, run)
    except (CrewboardError, OSError) as error:
        with session.write() as tx:
            stuck = Verdict(Outcome.BLOCKED, str(error), block_kind=BlockKind.OBSTACLE)
            runs.stop(tx, session.card(tx, task.id), stuck)
        raise
    return task
