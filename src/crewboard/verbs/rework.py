"""Verbs that redo, skip or add a step."""

from collections.abc import Sequence

from crewboard.access import goal_authority
from crewboard.access.actor import Surface
from crewboard.access.remarks import remark
from crewboard.access.session import Session
from crewboard.board import claims, retries, rework
from crewboard.calls.parameters import LongText, ProfileName, Sentence, ShortText, TaskId
from crewboard.calls.registry import verb
from crewboard.calls.verb import AsTool, Permission, Runs, Section
from crewboard.domain.records import Task
from crewboard.domain.states import Ending
from crewboard.domain.text import one_line, phrase, some
from crewboard.rendering import tasks as task_text
from crewboard.services import added_steps, card_tokens, input_limits, task_creation
from crewboard.services.hand_edits import share_changes


@verb(
    permission=Permission.WORK,
    for_runs=True,
    tool=AsTool(["task_id"], runs=Runs.REPLANNING),
    section=Section.STEER,
    render=task_text.done(phrase("Reopened")),
    warns_if_unattended=True,
)
def retry(
    session: Session, task_id: TaskId, *, fresh: bool = False, downstream: bool = False, state: str | None = None
) -> Task:
    """Run a card again that is blocked, in review, waiting to land or ended. An agent carries on from where it was.

    A workflow's root reopens its cancelled steps or, if it had finished, all of them. Holds and start times stay.
    A cancelled card gets its cancelled subtasks back. Earlier results stay, and `history` shows them.

    Args:
        task_id: The card.
        fresh: Start over, without the agent's earlier steps.
        downstream: Also redo what was built on it, and refresh its goal's result.
        state: The token of what you were shown. If the card has changed since, nothing is done.
    """
    downstream = downstream or session.actor.is_run  # an orchestrator leaves nothing stale
    share_changes(session, [task_id])
    with session.write() as tx:
        task = session.card(tx, task_id)
        by = session.actor_name(tx)
        card_tokens.require(tx, task, state)
        goal_authority.require_free(session, tx, task)
        stale = goal_authority.within_reach(session, tx, rework.built_on(tx, task))
        with goal_authority.keeping_limits(session, tx, task):
            if downstream:
                reopened = rework.redo(tx, task, stale, by, fresh=fresh)
            else:
                reopened = retries.retry(tx, task, by, fresh=fresh)
        if fresh:
            for card in reopened:
                claims.start_over(tx, card.id)
    if stale and downstream:
        remark(phrase("Also to be redone or refreshed: {cards}.", cards=_named(stale)))
    elif stale:
        remark(
            phrase(
                "Now stale: {cards}. To redo that too: kanban retry {task} --downstream",
                cards=_named(stale),
                task=task.id,
            )
        )
    return session.fresh([task])[0]


@verb(
    permission=Permission.WORK,
    for_runs=True,
    tool=AsTool(["task_id", "reason"], runs=Runs.REPLANNING),
    section=Section.STEER,
    render=task_text.done(phrase("Skipped")),
    warns_if_unattended=True,
)
def skip(session: Session, task_id: TaskId, *, reason: Sentence | None = None) -> Task:
    """Drop a step. The cards after it go on, and they and the goal's result say that it is missing.

    If it was done, what was built on it is redone without it.

    Args:
        task_id: The card.
        reason: Why, for the record.
    """
    input_limits.text(session.settings, "reason", reason)
    with session.write() as tx:
        task = session.card(tx, task_id)
        built_on = rework.built_on(tx, task) if task.ending is Ending.SUCCEEDED else []
        goal_authority.require_droppable(session, tx, task)
        by = session.actor_name(tx)
        with goal_authority.keeping_limits(session, tx, task):
            rework.skip(tx, task, reason, by)
            rework.refresh(tx, task, goal_authority.within_reach(session, tx, built_on), by)
    return session.fresh([task])[0]


@verb(
    permission=Permission.WORK,
    for_runs=True,
    section=None,
    surfaces=(Surface.TOOL, Surface.MCP, Surface.PYTHON),
    tool=AsTool(["goal_id", "title", "assignee", "body", "parents", "needed_by"], runs=Runs.REPLANNING),
)
def add_step(
    session: Session,
    goal_id: TaskId,
    title: ShortText,
    assignee: ProfileName,
    *,
    body: LongText = "",
    parents: Sequence[str] = (),
    needed_by: Sequence[str] = (),
) -> Task:
    """Add a card to a goal that is planned already. It starts at once, and the goal's result is refreshed.

    Args:
        goal_id: The goal.
        title: One line that says what is wanted.
        assignee: The role that does the work.
        body: The full brief, in Markdown.
        parents: Cards that must succeed first.
        needed_by: The goal's cards that must wait for this one. Any that has begun is redone.
    """
    spec = task_creation.parse(session, title, {"assignee": assignee, "body": body, "parents": parents})
    return added_steps.add(session, goal_id, spec, input_limits.listed(needed_by))


def _named(cards: list[Task]) -> str:
    return some([f"{card.id} ({one_line(card.title, 40)})" for card in cards])
