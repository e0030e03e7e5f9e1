"""Verbs that end a task's work: complete and block."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, overload

from crewboard.access.session import Session
from crewboard.board import run_ending, runs, tasks, transitions
from crewboard.board.connection import Tx
from crewboard.calls.parameters import Duration, LongText, MoreIds, Sentence, TaskId, TaskIds, Traits
from crewboard.calls.registry import verb
from crewboard.calls.verb import AsTool, Permission, Section
from crewboard.domain import reasons
from crewboard.domain.errors import Conflict, Invalid
from crewboard.domain.reason_sentences import Code
from crewboard.domain.reasons import Reason
from crewboard.domain.records import Json, Question, Task, Verdict
from crewboard.domain.states import BlockKind, Move, Outcome, Status, TaskKind
from crewboard.domain.text import phrase
from crewboard.rendering import tasks as task_text
from crewboard.runs import workspaces
from crewboard.runs.verdicts import give
from crewboard.services import input_limits, task_files
from crewboard.services.hand_edits import share_changes
from crewboard.services.input_limits import listed


def _require_subtasks(session: Session, _: Mapping[str, Any]) -> None:
    """Refuse to let the orchestrator's agent complete a task that it has not broken up as asked."""
    from crewboard.services import specify_and_decompose

    with session.read() as tx:
        if specify_and_decompose.lacks_subtasks(tx, session.card(tx, None)):
            raise Invalid("You were asked to break this card into subtasks. Create them first, or block.")


@verb(
    permission=Permission.WORK,
    for_runs=True,
    section=Section.BY_HAND,
    render=task_text.done(phrase("Completed")),
    tool=AsTool(["summary", "metadata", "artifacts"], check=_require_subtasks),
    ends_run=True,
    warns_if_unattended=True,
)
def complete(
    session: Session,
    task_ids: TaskIds = (),
    *,
    summary: LongText | None = None,
    result: LongText | None = None,
    metadata: Annotated[Json | None, Traits("JSON", is_text=True)] = None,
    artifacts: Annotated[Sequence[str], Traits("PATH", names_host_file=True, flag="--artifact")] = (),
    nothing_to_report: bool = False,
) -> list[Task]:
    """Finish a card and hand its result on.

    Args:
        task_ids: The cards. A worker may leave this out.
        summary: The answer or what was done, for whoever comes next.
        result: The card's result, where it differs from the summary.
        metadata: Facts for later cards, as a JSON object.
        artifacts: Files in the workspace to keep and deliver.
        nothing_to_report: On a scheduled card: all went well and nothing is new, so send no message.
    """
    _check_sizes(session, summary, result, metadata)
    ids = listed(task_ids) or [""]
    if artifacts and len(ids) > 1:
        raise Invalid("Artifacts belong to one card. Complete the cards one at a time.")
    if nothing_to_report and (result or artifacts):
        raise Invalid("With nothing to report there is no result or artifact to deliver. Leave out one or the other.")
    share_changes(session, ids)
    kept, sources = task_files.keep_artifacts(session, ids[0], listed(artifacts)) if artifacts else ([], [])
    is_run = session.actor.is_run
    with session.read() as tx:
        candidates = session.cards(tx, ids) if tasks.may_have_worktree_or_review(tx, ids) else []
    in_review = [] if is_run else [task for task in candidates if task.status is Status.REVIEW]
    running_in_worktree = {task.id for task in candidates if task.repository and task.current_run_id}
    _prepare_worktrees(session, candidates)
    for task in in_review:
        _require_as_shown(session, task)
    with session.write() as tx:
        chosen = session.cards(tx, ids)
        by = None if is_run else session.actor_name(tx)
        running = {task.id for task in chosen if task.current_run_id}
        for task in session.each(tx, chosen):
            session.require_own_card(task, "complete")
            if task.kind is TaskKind.REVIEW and not by:
                raise Invalid("A review ends with a decision: approve, or request changes.")
            transitions.check(task, Move.COMPLETE)
            if by and task.status is Status.REVIEW:
                _record_approval(tx, task, by, in_review)
            if task.id in running_in_worktree and not task.current_run_id:
                raise Conflict(f"The run of {task.id} has just ended, perhaps with its work unsaved. Try again.")
            task_files.declare(session, tx, task, "artifact", kept)
            task_files.declare(session, tx, task, "source", sources)
            if nothing_to_report:
                result = _silent_result(tx, task)
            _finish(session, tx, task, Verdict(Outcome.COMPLETED, summary, metadata=metadata, result=result, by=by))
    return _after_runs_end(session, chosen, running)


def _check_sizes(session: Session, summary: str | None, result: str | None, metadata: Json | None) -> None:
    settings = session.settings
    input_limits.text(settings, "summary", summary)
    input_limits.text(settings, "result", result)
    input_limits.metadata(settings, metadata)


def _silent_result(tx: Tx, task: Task) -> str:
    from crewboard.services import silence

    return silence.declare(tx, task)


def _prepare_worktrees(session: Session, candidates: list[Task]) -> None:
    """Commit the worktrees that a person completes. Refuse one that is on another host, or has a conflict."""
    for task in candidates:
        is_elsewhere = session.in_fleet and task.host not in (None, session.home.host)
        if is_elsewhere and task.repository and task.workspace_path and not task.ending:
            raise Conflict(f"The worktree of {task.id} is on {task.host}. Complete it there, so that it is committed.")
    workspaces.refuse_unresolved(session, candidates)
    if session.actor.is_person:  # the work of a running task is saved when its run is finished
        workspaces.save(session, [task for task in candidates if not task.ending and not task.current_run_id])


def _finish(session: Session, tx: Tx, task: Task, verdict: Verdict) -> None:
    """Give the verdict to the task's run. With no run, complete the task at once."""
    if give(session, tx, task, verdict):
        return
    if verdict.summary or verdict.metadata or verdict.result:
        run_ending.close(tx, runs.open_for(tx, task, 0), verdict)
    transitions.complete(tx, task, verdict.result or verdict.summary or task.result, verdict.by)


def _after_runs_end(session: Session, completed: list[Task], were_running: set[str]) -> list[Task]:
    """Return the tasks as they are now. Raise if ending a run blocked its task."""
    if len(completed) == 1 and completed[0].status is Status.DONE:
        return completed
    completed = session.fresh(completed)
    for task in completed:
        if task.id in were_running and task.status is Status.BLOCKED and not task.awaiting:
            raise Conflict(f"{task.id} is blocked, not done. {task.block_reason}")
    return completed


def _require_as_shown(session: Session, task: Task) -> None:
    """Refuse work that has changed since it was shown, because completing a task in review approves it."""
    from crewboard.services import approvals

    approvals.require_unchanged(session, task, task.id)


def _record_approval(tx: Tx, task: Task, by: str, checked: list[Task]) -> None:
    from crewboard.board import shown_work

    if not any(one.id == task.id and one.moved_at == task.moved_at for one in checked):
        raise Conflict(f"{task.id} has just come up for review. Look at it first: kanban show {task.id}")
    shown_work.record_approval(tx, task, by, task.id)


@overload
def block(
    session: Session,
    /,
    task_id: str,
    reason: str = "",
    *,
    choices: Sequence[str] = (),
    default: str | None = None,
    timeout: str | float | None = None,
) -> Task: ...
@overload
def block(session: Session, /, task_id: str, reason: str = "", *, ids: Sequence[str]) -> Task | list[Task]: ...
@verb(
    permission=Permission.WORK,
    for_runs=True,
    section=Section.STEER,
    render=task_text.done(phrase("Blocked")),
    tool=AsTool(["reason", "choices", "default", "timeout"], required=["reason"]),
    ends_run=True,
    editor=AsTool(["task_id", "reason"]),
)
def block(
    session: Session,
    task_id: TaskId,
    reason: Sentence = "",
    *,
    choices: Annotated[Sequence[str], Traits("ANSWER", flag="--choice", is_text=True)] = (),
    default: Annotated[str | None, Traits("ANSWER", is_text=True)] = None,
    timeout: Duration | None = None,
    ids: MoreIds = (),
) -> Task | list[Task]:
    """Stop a card until a person answers.

    Args:
        task_id: The card.
        reason: The question, or what is needed. It should make sense by itself.
        choices: A worker's short answers to pick from.
        default: The choice to take if nobody answers.
        timeout: When to take it, such as 4h.
        ids: More cards to block for the same reason. All are blocked or none is, and the result is a list.
    """
    if session.actor.is_run:
        reason = input_limits.required("reason", reason)
    input_limits.text(session.settings, "reason", reason)
    question = _question(session, listed(choices), default, timeout)
    with session.write() as tx:
        cards = session.cards(tx, [task_id, *listed(ids)])
        by = None if session.actor.is_run else session.actor_name(tx)
        kind = BlockKind.HOLD if by else BlockKind.QUESTION
        cause = reasons.words(reason) if reason else Reason(Code.PUT_ON_HOLD, by=by)
        verdict = Verdict(Outcome.BLOCKED, str(cause), block_kind=kind, by=by, cause=cause, question=question)
        for task in session.each(tx, cards):
            session.require_own_card(task, "block")
            transitions.check(task, Move.BLOCK)
            if not give(session, tx, task, verdict):
                transitions.block(tx, task, kind, cause, by)
    blocked = session.fresh(cards)
    return blocked if ids else blocked[0]


def _question(
    session: Session, choices: list[str], default: str | None, timeout: str | float | None
) -> Question | None:
    if not (choices or default or timeout):
        return None
    if not session.actor.is_run:
        raise Invalid("Only a card's worker gives choices or a default. Your block is a hold, with no deadline.")
    from crewboard.domain import questions

    return questions.checked(choices, default, timeout)
