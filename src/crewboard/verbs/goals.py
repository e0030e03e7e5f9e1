"""Verbs that have an agent plan. Each puts up an ordinary card, so the work has a run, a log, a cost and limits."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from crewboard.access.session import Session
from crewboard.board import comments, events, task_trees, tasks, transitions
from crewboard.board.connection import Tx
from crewboard.calls.parameters import Prose, ShortText, TaskId, Traits
from crewboard.calls.registry import verb
from crewboard.calls.verb import NOT_IN_CHAT, AsTool, Follow, Permission, Runs, Section
from crewboard.domain.errors import Conflict, Forbidden, Invalid
from crewboard.domain.kinds import EventKind
from crewboard.domain.records import Task, Verdict
from crewboard.domain.states import Move, Outcome, Status, TaskKind
from crewboard.domain.text import joined, one_line, phrase
from crewboard.profiles.starters import ORCHESTRATOR, SPECIFIER
from crewboard.runs import verdicts
from crewboard.services import input_limits, onboarding, task_editing
from crewboard.services.planning import subject
from crewboard.verbs import create_and_edit

Author = Annotated[str, Traits("NAME")]


@dataclass
class Planned:
    tasks: list[Task]  # the cards whose runs do the planning
    notes: list[str]  # what had to be set up first

    def __str__(self) -> str:
        started = [
            phrase(
                "{task} is with the {assignee}: {title}",
                task=task.id,
                assignee=task.assignee,
                title=one_line(task.title),
            )
            for task in self.tasks
        ]
        return joined("\n", [*self.notes, *started]) or phrase("No card is in triage.")


def put_goal(
    session: Session,
    goal: str,
    *,
    budget: str | None = None,
    tenant: str | None = None,
    project: str | None = None,
    model: str | None = None,
    idempotency_key: str | None = None,
    attach: Sequence[str] = (),
) -> Planned:
    """Put a goal up as a root card for the orchestrator."""
    goal = input_limits.typed("goal", goal)
    input_limits.text(session.settings, "goal", goal)
    notes = onboarding.prepare(session, ORCHESTRATOR, model)
    title = input_limits.headline(session.settings, goal.partition("\n")[0])
    root = create_and_edit.create(
        session,
        title,
        body="" if title == goal else goal,
        assignee=ORCHESTRATOR,
        tenant=tenant,
        project=project,
        model=model,
        budget=budget,
        idempotency_key=idempotency_key,
        attach=attach,
    )
    return Planned([root], notes)


@verb(permission=Permission.WORK, section=Section.CREATE, follow=Follow.SPECIFICATION, editor=AsTool(["task_id"]))
def specify(
    session: Session,
    task_id: TaskId | None = None,
    *,
    every: Annotated[bool, Traits(flag="--all")] = False,
    tenant: str | None = None,
    author: Author | None = None,
) -> Planned:
    """Have the specifier turn a card in triage into a full specification, and move it on.

    Args:
        task_id: The card.
        every: Every card in triage.
        tenant: With --all, only this tenant's.
        author: The name to record as having asked.
    """
    input_limits.names(author=author)
    with session.read() as tx:
        ideas = _chosen(session, tx, task_id, every, tenant)
    for idea in ideas:
        _require_triage(idea)
    notes = onboarding.prepare(session, SPECIFIER) if ideas else []
    with session.write() as tx:
        by = session.actor_name(tx, author)
        return Planned([_specifying(tx, idea, by) for idea in session.each(tx, ideas)], notes)


def _chosen(session: Session, tx: Tx, task_id: str | None, every: bool, tenant: str | None) -> list[Task]:
    """Return the named task, or all that are in triage."""
    if bool(task_id) == every:
        raise Invalid("Name one card, or give --all for every card in triage.")
    wanted = tasks.Filter(status=Status.TRIAGE, tenant=tenant)
    return session.cards(tx, [task_id] if task_id else tasks.matching(tx, wanted, "created", None, 0))


def _require_triage(idea: Task) -> None:
    if idea.status is not Status.TRIAGE:
        raise Conflict(
            f"{idea.id} is {idea.status}, and only a card in triage is specified. `kanban shelve` moves one there."
        )


def _specifying(tx: Tx, idea: Task, by: str) -> Task:
    """Return the task that is specifying `idea`, and create it if there is none."""
    if earlier := tasks.specifying(tx, idea.id):
        tx.planned.append(earlier.id)
        return earlier
    said = [f"{one.author} commented: {one.body}" for one in comments.newest(tx, idea.id, 30, by_people=True)[::-1]]
    body = "\n\n".join(filter(None, [f"Write the specification of {idea.id}. The idea:", idea.title, idea.body, *said]))
    title = input_limits.headline(tx.settings, f"Specify: {idea.title}")
    task = Task(tasks.new_id(tx), title, body, SPECIFIER, priority=idea.priority, tenant=idea.tenant)
    task.created_by = by
    task.kind = TaskKind.SPECIFICATION
    task.specifies = idea.id
    transitions.add(tx, task, [])
    events.record(tx, task.id, EventKind.SPECIFIES, card=idea.id)
    events.record(tx, idea.id, EventKind.SPECIFYING, card=task.id, by=task.created_by)
    return task


@verb(
    permission=Permission.WORK,
    for_runs=True,
    surfaces=NOT_IN_CHAT,
    section=Section.BY_HAND,
    tool=AsTool(["title", "body"], runs=Runs.SPECIFICATION),
    ends_run=True,
)
def specified(session: Session, title: ShortText, body: Prose) -> Task:
    """Hand over a specification. It replaces the idea's title and body, and finishes the specifier's card.

    Args:
        title: One line that says what is wanted.
        body: The whole specification, in Markdown.
    """
    title = input_limits.title(session.settings, title)
    input_limits.text(session.settings, "body", input_limits.required("body", body))
    with session.write() as tx:
        own = session.own_card(tx)
        idea = subject(tx, own) if own else None
        if not own or not idea:
            raise Forbidden("Only a run that `kanban specify` started hands over a specification.")
        by = session.actor_name(tx)
        if idea.status is Status.TRIAGE:
            original = "\n\n".join(filter(None, ["Before it was specified:", idea.title, idea.body]))
            comments.add(tx, idea.id, by, original, session.run_id)
            tasks.update(tx, idea, title=title, body=body)
            events.record(tx, idea.id, EventKind.EDITED, fields=["title", "body"], by=by)
            transitions.move(tx, idea, Move.ACCEPT, {"by": by})
            transitions.reconsider(tx, idea)
            summary = f"Specified {idea.id}: {title}"
        else:
            summary = f"{idea.id} left triage meanwhile, so it was not changed. The specification:\n\n{title}\n\n{body}"
        verdicts.give(session, tx, own, Verdict(Outcome.COMPLETED, summary))
    return idea


@verb(permission=Permission.WORK, section=Section.CREATE, follow=Follow.DECOMPOSITION, editor=AsTool(["task_id"]))
def decompose(
    session: Session,
    task_id: TaskId | None = None,
    *,
    every: Annotated[bool, Traits(flag="--all")] = False,
    tenant: str | None = None,
    author: Author | None = None,
) -> Planned:
    """Have the orchestrator turn a card into a graph of subtasks. The card is done when they are.

    Args:
        task_id: The card: in triage, or waiting to start.
        every: Every card in triage.
        tenant: With --all, only this tenant's.
        author: The name to record as having asked.
    """
    input_limits.names(author=author)
    with session.read() as tx:
        chosen = [_require_undivided(tx, task) for task in _chosen(session, tx, task_id, every, tenant)]
    notes = []
    for model in dict.fromkeys(task.model for task in chosen):
        notes += onboarding.prepare(session, ORCHESTRATOR, model)
    with session.write() as tx:
        by = session.actor_name(tx, author)
        return Planned([_decomposing(session, tx, task, by) for task in session.each(tx, chosen)], notes)


def _decomposing(session: Session, tx: Tx, task: Task, by: str) -> Task:
    """Hand the task to the orchestrator, and return it."""
    _require_undivided(tx, task)
    meant = f" It was meant for {task.assignee}." if task.assignee not in (None, ORCHESTRATOR) else ""
    comments.add(tx, task.id, by, f"Break this card into subtasks.{meant}", None)
    task_editing.refit(session, tx, task, ORCHESTRATOR)
    tasks.update(tx, task, kind=TaskKind.DECOMPOSITION, assignee=ORCHESTRATOR, failures=0, attempts=0)
    events.record(tx, task.id, EventKind.ASSIGNED, assignee=ORCHESTRATOR, by=by)
    events.record(tx, task.id, EventKind.DECOMPOSING, by=by)
    if task.status is Status.TRIAGE:
        transitions.move(tx, task, Move.ACCEPT, {"by": by})
    transitions.reconsider(tx, task)
    transitions.reconsider_owner(tx, task)
    tx.planned.append(task.id)
    return task


def _require_undivided(tx: Tx, task: Task) -> Task:
    if task.status not in (Status.TRIAGE, Status.TODO, Status.READY):
        raise Conflict(f"{task.id} is {task.status}. Only a card that is in triage or waits to start is decomposed.")
    if task.kind in (TaskKind.REVIEW, TaskKind.CHAT_TURN, TaskKind.SPECIFICATION):
        raise Conflict(f"{task.id} is a {task.kind.replace('_', ' ')}, which is not decomposed.")
    if task_trees.unfinished(tx, task.id, 1):
        raise Conflict(f"{task.id} has subtasks already. `kanban graph {task.id}` shows them.")
    return task
