"""Verbs that have an agent plan. Each puts up an ordinary card, so the work has a run, a log, a cost and limits."""

from dataclasses import dataclass
from typing import Annotated

from crewboard.access.session import Session
from crewboard.board import comments, events, goals, task_trees, tasks, transitions
from crewboard.board.connection import Tx
from crewboard.calls.parameters import Attachments, IdempotencyKey, Prose, ShortText, TaskId, Traits
from crewboard.calls.registry import verb
from crewboard.calls.verb import NOT_IN_CHAT, AsTool, Follow, Permission, Runs, Section
from crewboard.domain.errors import Conflict, Forbidden, Invalid
from crewboard.domain.kinds import EventKind
from crewboard.domain.records import Task, Verdict
from crewboard.domain.states import Move, Outcome, Status, TaskKind
from crewboard.domain.text import joined, one_line, phrase
from crewboard.profiles.starters import ORCHESTRATOR, SPECIFIER
from crewboard.runs import verdicts
from crewboard.services import attachments, card_tokens, input_limits, onboarding, task_creation, task_editing
from crewboard.services.specify_and_decompose import subject
from crewboard.services.task_spec import TaskSpec
from crewboard.verbs import create_and_edit
from crewboard.verbs.comments import comment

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


@dataclass
class Goal(Planned):
    id: str


@verb("goal", permission=Permission.WORK, section=Section.CREATE, warns_if_unattended=True)
def put_goal(
    session: Session,
    goal: Prose,
    *,
    attach: Attachments = (),
    budget: str | None = None,
    tenant: str | None = None,
    project: str | None = None,
    model: str | None = None,
    idempotency_key: IdempotencyKey | None = None,
) -> Goal:
    """Give a goal to the orchestrator, without waiting for the result.

    Missing starter roles are created. `run` does the same, and then follows the goal to its end.

    Args:
        goal: What you want, in your own words.
        attach: A file that all its cards can read.
        budget: The most that all its cards may use: dollars (5) or tokens (500k).
        tenant: The customer that it belongs to.
        project: The project to work on.
        model: The orchestrator's model. If no model is set, it becomes every role's.
        idempotency_key: If a card of this tenant was made with this key, return that one and make none.
    """
    title, body = _title_and_body(session, goal)
    notes = onboarding.prepare(session, ORCHESTRATOR, model)
    root = create_and_edit.create(
        session,
        title,
        body=body,
        assignee=ORCHESTRATOR,
        tenant=tenant,
        project=project,
        model=model,
        budget=budget,
        idempotency_key=idempotency_key,
        attach=attach,
    )
    return Goal([root], notes, root.id)


def _title_and_body(session: Session, goal: str) -> tuple[str, str]:
    goal = input_limits.typed("goal", goal)
    input_limits.text(session.settings, "goal", goal)
    title = input_limits.headline(session.settings, goal.partition("\n")[0])
    return title, "" if title == goal else goal


@verb(permission=Permission.WORK, section=Section.STEER, warns_if_unattended=True)
def reply(session: Session, task_id: TaskId, text: Prose, *, attach: Attachments = ()) -> Goal:
    """Change a goal that is under way, or ask for a new version of one that has ended.

    A new version is a card of its own, with the same tenant, project, model and budget. The earlier result stays.

    Args:
        task_id: The goal, or any of its versions or steps.
        text: What should be different.
        attach: A file that its cards can read.
    """
    title, body = _title_and_body(session, text)
    with session.read() as tx:
        goal = goals.latest(tx, session.card(tx, task_id))
    notes = onboarding.prepare(session, ORCHESTRATOR, goal.model) if goal.ending else []
    spec = _next_version(session, goal, title, body) if goal.ending else None
    with attachments.stage(session, attach, None if spec else goal.id) as files, session.write() as tx:
        now = goals.latest(tx, session.card(tx, goal.id))
        if (now.id, now.ending) != (goal.id, goal.ending):
            raise Conflict(phrase("{task} has just moved on, so nothing was done. Send it again.", task=goal.id))
        if spec:
            now = task_creation.create(session, spec, files)
        else:
            files.attach(tx, now)
            comment(session, now.id, body or title)
    return Goal([now], notes, now.id)


def _next_version(session: Session, goal: Task, title: str, body: str) -> TaskSpec:
    budget = f"{goal.budget_tokens} tokens" if goal.budget_tokens else goal.budget_usd
    kept = {"tenant": goal.tenant, "model": goal.model, "budget": budget}
    spec = task_creation.parse(session, title, {"body": body, "assignee": ORCHESTRATOR, **kept})
    spec.task.project = goal.project  # not an option, which only an admin could give
    spec.task.follows = goal.id
    return spec


@verb(permission=Permission.WORK, section=Section.CREATE, follow=Follow.SPECIFICATION, editor=AsTool(["task_id"]))
def specify(
    session: Session,
    task_id: TaskId | None = None,
    *,
    every: Annotated[bool, Traits(flag="--all")] = False,
    tenant: str | None = None,
    author: Author | None = None,
    state: str | None = None,
) -> Planned:
    """Have the specifier turn a card in triage into a full specification, and move it on.

    Args:
        task_id: The card.
        every: Every card in triage.
        tenant: With --all, only this tenant's.
        author: The name to record as having asked.
        state: The token of what you were shown. If the card has changed since, nothing is done.
    """
    input_limits.names(author=author)
    with session.read() as tx:
        ideas = _chosen(session, tx, task_id, every, tenant)
    for idea in ideas:
        _require_triage(idea)
    notes = onboarding.prepare(session, SPECIFIER) if ideas else []
    with session.write() as tx:
        by = session.actor_name(tx, author)
        return Planned([_specifying(tx, idea, by, state) for idea in session.each(tx, ideas)], notes)


def _chosen(session: Session, tx: Tx, task_id: str | None, every: bool, tenant: str | None) -> list[Task]:
    """Return the named task, or all that are in triage."""
    if bool(task_id) == every:
        raise Invalid("Name one card, or give --all for every card in triage.")
    wanted = tasks.Filter(status=Status.TRIAGE, tenant=tenant)
    return session.cards(tx, [task_id] if task_id else tasks.matching(tx, wanted, "created", None, 0))


def _require_triage(idea: Task) -> None:
    if idea.status is not Status.TRIAGE:
        raise Conflict(
            phrase(
                "{task} is {status}, and only a card in triage is specified. `kanban shelve` moves one there.",
                task=idea.id,
                status=idea.status,
            )
        )


def _specifying(tx: Tx, idea: Task, by: str, state: str | None) -> Task:
    """Return the task that is specifying `idea`, and create it if there is none."""
    card_tokens.require(tx, idea, state)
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
    state: str | None = None,
) -> Planned:
    """Have the orchestrator turn a card into a graph of subtasks. The card is done when they are.

    Args:
        task_id: The card: in triage, or waiting to start.
        every: Every card in triage.
        tenant: With --all, only this tenant's.
        author: The name to record as having asked.
        state: The token of what you were shown. If the card has changed since, nothing is done.
    """
    input_limits.names(author=author)
    with session.read() as tx:
        chosen = [_require_undivided(tx, task) for task in _chosen(session, tx, task_id, every, tenant)]
    notes = []
    for model in dict.fromkeys(task.model for task in chosen):
        notes += onboarding.prepare(session, ORCHESTRATOR, model)
    with session.write() as tx:
        by = session.actor_name(tx, author)
        return Planned([_decomposing(session, tx, task, by, state) for task in session.each(tx, chosen)], notes)


def _decomposing(session: Session, tx: Tx, task: Task, by: str, state: str | None) -> Task:
    """Hand the task to the orchestrator, and return it."""
    card_tokens.require(tx, task, state)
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
        raise Conflict(
            phrase(
                "{task} is {status}. Only a card that is in triage or waits to start is decomposed.",
                task=task.id,
                status=task.status,
            )
        )
    if task.kind in (TaskKind.REVIEW, TaskKind.CHAT_TURN, TaskKind.SPECIFICATION):
        raise Conflict(f"{task.id} is a {task.kind.replace('_', ' ')}, which is not decomposed.")
    if task_trees.unfinished(tx, task.id, 1):
        raise Conflict(phrase("{task} has subtasks already. `kanban graph {task}` shows them.", task=task.id))
    return task
