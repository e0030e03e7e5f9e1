"""Verbs that decide on work in review: approve and request-changes."""

from collections.abc import Iterator, Sequence
from typing import Annotated

from crewboard.access.remarks import remark
from crewboard.access.session import Session
from crewboard.board import reviews, tasks
from crewboard.board.connection import Tx
from crewboard.calls.parameters import Sentence, ShortText, TaskId, Traits
from crewboard.calls.registry import verb
from crewboard.calls.verb import AsTool, Permission, Runs, Section
from crewboard.domain.choices import Choice
from crewboard.domain.errors import Conflict, Forbidden
from crewboard.domain.records import Task, Verdict
from crewboard.domain.states import Outcome, Status
from crewboard.domain.text import phrase
from crewboard.rendering import tasks as task_text
from crewboard.rendering.style import Style
from crewboard.runs import verdicts, workspaces
from crewboard.services import input_limits, line_comments, responses
from crewboard.services.hand_edits import share_changes

Remarks = Annotated[Sequence[str], Traits("REMARK")]


def _approved(task: Task, style: Style) -> Iterator[str]:
    return task_text.changed(
        phrase("Took the approval of") if task.status is Status.REVIEW else phrase("Approved"), task, style
    )


@verb(
    permission=Permission.RESPOND,
    for_runs=True,
    section=Section.STEER,
    rank=3,
    render=_approved,
    tool=AsTool(["note"], runs=Runs.REVIEW),
    ends_run=True,
)
def approve(
    session: Session,
    task_id: TaskId | None = None,
    *,
    note: ShortText | None = None,
    on: Remarks = (),
    state: str | None = None,
) -> Task:
    """Accept the work of a card in review. The cards that depend on it can then start.

    It is refused if the result, a commit or a file has changed since the work was submitted or last shown for review.

    Args:
        task_id: The card. Its reviewer may leave this out.
        note: What was checked, for the record.
        on: A remark on one line, as FILE:LINE: TEXT. There may be several.
        state: The token of what you were shown, as `show` gives it.
    """
    input_limits.text(session.settings, "note", note)
    input_limits.text(session.settings, "note", "\n".join(on))
    return _decide(session, task_id, Choice.APPROVE, note, state, line_comments.parse(on))


@verb(
    permission=Permission.RESPOND,
    for_runs=True,
    section=Section.STEER,
    rank=4,
    render=task_text.done(phrase("Asked for changes to")),
    tool=AsTool(["feedback", "on"], runs=Runs.REVIEW),
    ends_run=True,
)
def request_changes(
    session: Session, task_id: TaskId, feedback: Sentence, *, on: Remarks = (), state: str | None = None
) -> Task:
    """Send a card in review back to its worker.

    Args:
        task_id: The card.
        feedback: What is wrong, and what would put it right.
        on: A remark on one line, as FILE:LINE: TEXT. There may be several.
        state: The token of what you were shown, as `show` gives it.
    """
    input_limits.text(session.settings, "feedback", input_limits.required("feedback", feedback))
    input_limits.text(session.settings, "feedback", "\n".join(on))
    return _decide(session, task_id, Choice.SEND_BACK, feedback, state, line_comments.parse(on))


def _decide(
    session: Session,
    typed: str | None,
    choice: Choice,
    words: str | None,
    state: str | None,
    on_lines: Sequence[line_comments.LineComment],
) -> Task:
    """Approve a task or send it back. A reviewing run's decision is its verdict, and takes effect when it ends."""
    share_changes(session, [typed or ""])
    with session.read() as tx:
        task = _in_review(session, tx, typed)
        own = session.own_card(tx)
    if not own:
        response = responses.respond(
            session, task.id, choice, state=state, note=words, only_choice=True, on_lines=on_lines
        )
        if response.unless_refused().task.status is Status.REVIEW:  # it waits for another host
            remark(response.remark)
        return session.fresh([task])[0]
    if choice is Choice.APPROVE:
        _require_what_the_reviewer_read(session, task, own)
    with session.write() as tx:
        _in_review(session, tx, typed)
        verdicts.give(session, tx, own, Verdict(Outcome.COMPLETED, words, approves=choice is Choice.APPROVE))
        line_comments.add(tx, task.id, own.assignee or "", session.run_id, on_lines)
    return task


def _require_what_the_reviewer_read(session: Session, task: Task, own: Task) -> None:
    from crewboard.services import approvals

    try:
        approvals.require_unchanged(session, task, own.id)
    except approvals.WorkChanged:
        workspaces.prepare(session, own)  # writes changes.diff again
        raise


def _in_review(session: Session, tx: Tx, typed: str | None) -> Task:
    task = session.card(tx, typed)
    if task.review_of:
        task = tasks.get(tx, task.review_of)
    own = session.own_card(tx)
    if own and not (reviews.subject(tx, own) and own.review_of == task.id):
        raise Forbidden(f"Only a person, or the run that was started to review {task.id}, may decide on it.")
    if task.status is not Status.REVIEW:
        raise Conflict(
            phrase(
                "{task} is {status}, not in review. `kanban show {task}` has its history.",
                task=task.id,
                status=task.status,
            )
        )
    return task
