"""Verbs that put cards up and shape them."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal

from crewboard.access import policy
from crewboard.access.session import Session
from crewboard.board import budgets, events, links, runs, task_trees, tasks, transitions
from crewboard.board.connection import Tx
from crewboard.calls.parameters import (
    Duration,
    IdempotencyKey,
    Ids,
    LongText,
    ProfileName,
    Prose,
    ShortText,
    TaskId,
    Traits,
    listed,
)
from crewboard.calls.registry import verb
from crewboard.calls.verb import AsTool, Permission, Section
from crewboard.domain import clock, spend
from crewboard.domain.errors import Forbidden, Invalid, RunOver
from crewboard.domain.records import HUMAN, Task, Verdict
from crewboard.domain.states import BlockKind, Outcome, Status
from crewboard.domain.text import count
from crewboard.profiles import models, profile
from crewboard.profiles.skills import pick
from crewboard.rendering import tasks as task_text
from crewboard.runs import workspaces
from crewboard.services import assignees, input_limits


def _require_assignee(_: Session, arguments: Mapping[str, Any]) -> None:
    if not (arguments.get("assignee") or arguments.get("triage")):
        raise Invalid("With no assignee, nobody would do it. Name one of the roles, or set triage to file an idea.")


_FOR_EDITORS = (
    "title",
    "body",
    "assignee",
    "parents",
    "quorum",
    "cancel_rest",
    "reviewer",
    "priority",
    "tenant",
    "triage",
    "at",
    "workspace",
    "skills",
    "idempotency_key",
)


def check_for_editor(_: Session, options: Mapping[str, Any]) -> None:
    """Refuse the options of a task that a person's editor may not set."""
    if beyond := sorted(options.keys() - _FOR_EDITORS):
        raise Forbidden(f'Only a person may set "{beyond[0]}". Leave it out, or ask them to use `kanban run -f FILE`.')
    if ":" in options.get("workspace", ""):
        raise Forbidden(
            'Over MCP a workspace is "scratch", or "worktree" for the repository that the server was started in. '
            "A person can name a path: kanban create --workspace dir:PATH"
        )


@verb(
    permission=Permission.WORK,
    for_runs=True,
    section=Section.CREATE,
    rank=1,
    render=task_text.done("Created"),
    tool=AsTool(["title", "assignee", "body", "parents", "priority", "triage"], check=_require_assignee),
    editor=AsTool(_FOR_EDITORS, check=check_for_editor, replies_in_json=True),
    warns_if_unattended=True,
)
def create(
    session: Session,
    title: ShortText,
    *,
    body: Prose = "",
    assignee: ProfileName | None = None,
    parents: Annotated[Ids, Traits("ID", flag="--parent")] = (),
    quorum: int | None = None,
    cancel_rest: bool = False,
    priority: int = 0,
    tenant: str | None = None,
    triage: bool = False,
    at: Annotated[str | float | None, Traits("TIME")] = None,
    workspace: str = "scratch",
    branch: str | None = None,
    host: str | None = None,
    model: str | None = None,
    skills: Annotated[Sequence[str], Traits("SKILL", flag="--skill")] = (),
    max_runtime: Duration | None = None,
    max_retries: int | None = None,
    budget: str | float | None = None,
    verify: str | None = None,
    reviewer: str | None = None,
    initial_status: Annotated[Literal["blocked"] | None, Traits("STATUS")] = None,
    idempotency_key: IdempotencyKey | None = None,
    created_by: Annotated[str | None, Traits("NAME")] = None,
) -> Task:
    """Put up a card.

    A worker's cards are its subtasks. They start when it completes or waits.

    Args:
        title: One line that says what is wanted.
        body: The full brief, in Markdown.
        assignee: The profile that does the work.
        parents: Cards that must succeed first. Their results are handed to this one.
        quorum: Start once this many of its parents have succeeded, not all.
        cancel_rest: When the quorum is met, cancel the other parents, unless another card needs them.
        priority: Higher goes first.
        tenant: The customer or project that it belongs to. Workers see only their own tenant's cards.
        triage: File it as an idea, which does not run.
        at: Start no earlier than this: a delay (30m, 2h) or a time (2030-01-31T09:00).
        workspace: Where it works: scratch (a new folder), dir:PATH (one of yours) or worktree[:REPO] (a git branch).
        branch: The git branch of a worktree workspace, in place of kanban/ID.
        host: In a fleet, the only host that may run it. A dir or worktree card stays on this one unless told.
        model: A model for this card, in place of its profile's.
        skills: Skills of its profile that the worker must follow.
        max_runtime: How long one run may take: 90, 90s, 30m or 2h.
        max_retries: Block the card at this many failures in a row.
        budget: What it and its subtasks may use before a person is asked: dollars (5) or tokens (500k).
        verify: A shell command that must pass in the workspace before the work counts as done.
        reviewer: Who must approve the work before it counts as done: a profile, or "human".
        initial_status: Start it blocked, to wait for a person.
        idempotency_key: If a card was made with this key, return that one and make none.
        created_by: The name to record.
    """
    input_limits.text(session.settings, "body", body)
    input_limits.names(
        tenant=tenant, branch=branch, model=model, key=idempotency_key, name=created_by, skill="".join(skills)
    )
    input_limits.number("The priority", priority)
    task = Task("", input_limits.title(session.settings, title), body or "", priority=priority, model=model)
    task.skills = listed(skills)
    task.tenant = (tenant or "").strip() or None
    _set_status(task, triage, initial_status)
    _set_allowances(task, max_runtime, max_retries, budget)
    _set_quorum(task, quorum, cancel_rest)
    workspaces.choose(session, task, workspace, branch, listed(parents))
    role = _set_worker(session, task, assignee)
    _set_checks(session, task, verify, reviewer)
    task.host = _host(session, host) if host else None if task.workspace_kind == "scratch" else session.home.host
    with session.write() as tx:
        task.start_at = None if at is None else clock.moment(at, tx.now)
        task.created_by = session.actor_name(tx, created_by)
        policy.no_self_review(tx, task, task.assignee)
        if own := session.own_card(tx):
            policy.confine(session, tx, own, task, role)
            idempotency_key = idempotency_key and f"{own.id}:{idempotency_key}"
        if idempotency_key and (existing := tasks.with_key(tx, idempotency_key)):
            return existing
        needs = _parents(session, tx, listed(parents), task)
        if not (own and (over := budgets.take_card(tx, own))):
            task.id = tasks.new_id(tx)
            task.branch_name = task.repository and (task.branch_name or f"kanban/{task.id}")
            transitions.add(tx, task, needs, idempotency_key or None, session.run_id)
            return task
        limited = Verdict(Outcome.LIMITED, over, block_kind=BlockKind.TREE_LIMIT)
        runs.decide(tx, runs.fence(tx, session.run_id or 0), limited)
    raise RunOver(f"{over} This run ends here, and a person is asked.")


def _set_status(task: Task, triage: bool, initial_status: str | None) -> None:
    if initial_status not in (None, "blocked") or (triage and initial_status):
        raise Invalid('The only initial status is "blocked", and a card in triage cannot have it.')
    if triage:
        task.status = Status.TRIAGE
    elif initial_status:
        task.status, task.block_kind, task.block_reason = Status.BLOCKED, BlockKind.HOLD, "Created on hold."


def _set_allowances(task: Task, runtime: str | float | None, retries: int | None, budget: str | float | None) -> None:
    input_limits.number("max_retries", retries, least=1)
    task.max_retries = retries
    if runtime is not None:
        task.max_runtime_seconds = clock.seconds(runtime)
        if not task.max_runtime_seconds:
            raise Invalid("max_runtime must be more than zero.")
    if budget is not None:
        task.budget_usd, task.budget_tokens = spend.budget(budget)


def _set_quorum(task: Task, quorum: int | None, cancel_rest: bool) -> None:
    input_limits.number("The quorum", quorum, least=1)
    if cancel_rest and not quorum:
        raise Invalid("cancel_rest needs a quorum: how many parents are enough.")
    task.quorum, task.cancel_rest = quorum, cancel_rest


def _set_worker(session: Session, task: Task, assignee: str | None) -> profile.Profile | None:
    """Assign the card, and check its model and skills against that profile."""
    role = assignees.find(session, assignee) if assignee else None
    task.assignee = role.name if role else None
    if role and not role.path.exists():  # its own host does the checking
        return role
    if role and task.model:
        models.choose(task.model, role, session.settings)
    if task.skills:
        holders = [session.home.profiles / name for name in ([role.name] if role else profile.names(session.home))]
        task.skills = [skill.name for skill in pick(task.skills, *holders)]
    return role


def _host(session: Session, name: str) -> str:
    from crewboard.verbs import hosts

    return hosts.named(session, name).name


def _set_checks(session: Session, task: Task, verify: str | None, reviewer: str | None) -> None:
    if verify is not None:
        input_limits.command(verify)
        task.verify = verify.removeprefix("\ufeff").replace("\r\n", "\n")
    if reviewer is not None:
        person = input_limits.required("reviewer", reviewer).strip().lower() == HUMAN
        task.reviewer = HUMAN if person else assignees.find(session, reviewer).name


def _parents(session: Session, tx: Tx, typed: list[str], task: Task) -> list[Task]:
    links.check_count(tx, len(typed))
    # A card ends after its subtasks, so a subtask that names it as a parent can only mean "once it lets go of me".
    owners = {owner.id for owner in task_trees.owners(tx, task)}
    found = (session.card(tx, input_limits.required("parent's id", one)) for one in typed)
    needs = {parent.id: parent for parent in found if parent.id not in owners}
    if needs and len(needs) < (task.quorum or 0):
        raise Invalid(f"A quorum of {task.quorum} can never be met by {count(len(needs), 'parent')}.")
    if needs and task.part_of:
        links.refuse_cycle(tx, list(needs), task.part_of)
    return list(needs.values())


@verb(
    permission=Permission.WORK,
    section=Section.CREATE,
    render=task_text.done("Edited"),
    editor=AsTool(["task_id", "title", "body", "priority"]),
)
def edit(
    session: Session,
    task_id: TaskId,
    *,
    title: ShortText | None = None,
    body: Prose | None = None,
    priority: int | None = None,
    result: LongText | None = None,
    host: str | None = None,
) -> Task:
    """Change a card's title, body, priority, result or host.

    Args:
        task_id: The card.
        title: Its new title.
        body: Its new body.
        priority: Its new priority.
        result: Its new result, which cards that start later are handed.
        host: In a fleet, the host that is to run it.
    """
    input_limits.text(session.settings, "body", body)
    input_limits.text(session.settings, "result", result)
    input_limits.number("The priority", priority)
    title = None if title is None else input_limits.title(session.settings, title)
    given = {
        "title": title,
        "body": body,
        "priority": priority,
        "result": result,
        "host": host and _host(session, host),
    }
    if not (changes := {name: value for name, value in given.items() if value is not None}):
        raise Invalid("Say what to change: the title, body, priority or result.")
    with session.write() as tx:
        tasks.update(tx, task := session.card(tx, task_id), **changes)
        events.record(tx, task.id, "edited", fields=list(changes), by=session.actor_name(tx))
    return task


@verb(
    permission=Permission.WORK,
    section=Section.CREATE,
    aliases=["reassign"],
    render=task_text.done("Assigned"),
    editor=AsTool(["task_id", "profile_name"]),
    warns_if_unattended=True,
)
def assign(session: Session, task_id: TaskId, profile_name: ProfileName) -> Task:
    """Give a card to a profile. A run in progress is stopped without blame.

    Args:
        task_id: The card.
        profile_name: The profile, or "none".
    """
    name = None if profile_name.lower() == "none" else assignees.find(session, profile_name).name
    with session.write() as tx:
        task, by = session.card(tx, task_id), session.actor_name(tx)
        if task.assignee != name:
            policy.no_self_review(tx, task, name)
            if name:
                pick(task.skills, session.home.profiles / name)
            runs.stop(tx, task, Verdict(Outcome.RECLAIMED, error=f"Assigned to {name or 'nobody'}.", by=by))
            tasks.update(tx, task, assignee=name, failures=0, attempts=0)
            events.record(tx, task.id, "assigned", assignee=name, by=by)
            transitions.reconsider_owner(tx, task)
    return session.fresh([task])[0]
