"""The parsers of a task's options. Each checks what was typed and writes it into a spec, without the write lock."""

import os
from collections.abc import Sequence

from crewboard.access.session import Session
from crewboard.domain import clock, spend
from crewboard.domain.errors import Invalid, NotFound, phrase, suggestion
from crewboard.domain.reason_sentences import Code
from crewboard.domain.reasons import Reason
from crewboard.domain.records import is_human
from crewboard.domain.states import BlockKind, Status, WorkspaceKind
from crewboard.profiles import profile
from crewboard.services import assignees, input_limits
from crewboard.services.task_spec import TaskSpec


def body(session: Session, spec: TaskSpec, text: str) -> None:
    input_limits.text(session.settings, "body", text)
    spec.task.body = text


def assignee(session: Session, spec: TaskSpec, name: str) -> None:
    if name:
        spec.profile = assignees.find(session, name)
        spec.task.assignee = spec.profile.name


def parents(session: Session, spec: TaskSpec, ids: Sequence[str]) -> None:
    spec.parents = [input_limits.required("parent's id", one) for one in input_limits.listed(ids)]


def quorum(session: Session, spec: TaskSpec, number: int) -> None:
    input_limits.number(phrase("The quorum"), number, least=1)
    spec.task.quorum = number


def cancel_rest(session: Session, spec: TaskSpec, wanted: bool) -> None:
    if wanted and not spec.task.quorum:
        raise Invalid(phrase("cancel_rest needs a quorum: how many parents are enough."))
    spec.task.cancel_rest = wanted


def priority(session: Session, spec: TaskSpec, number: int) -> None:
    input_limits.number(phrase("The priority"), number)
    spec.task.priority = number


def tenant(session: Session, spec: TaskSpec, name: str) -> None:
    input_limits.names(tenant=name)
    spec.task.tenant = name.strip() or None


def triage(session: Session, spec: TaskSpec, wanted: bool) -> None:
    if wanted:
        spec.task.status = Status.TRIAGE


def start_time(session: Session, spec: TaskSpec, when: str | float) -> None:
    with session.read() as tx:  # a delay runs on the database's clock
        spec.task.start_at = clock.moment(when, tx.now, session.settings.timezone)


def project(session: Session, spec: TaskSpec, name: str) -> None:
    from crewboard.board import projects

    with session.read() as tx:
        spec.task.project = projects.find(tx, name).name if name else None


def workspace(session: Session, spec: TaskSpec, typed: str) -> None:
    from crewboard.workspaces import folders

    task = spec.task
    kind, path = folders.parse(session.home, typed, remote=session.actor.is_remote)
    repository = _repository(session, spec, path) if kind is WorkspaceKind.WORKTREE else None
    if task.workspace_kind is not WorkspaceKind.SCRATCH:
        task.host = None  # the old folder tied it there
    if repository != task.repository:
        task.branch_name = None
    task.workspace_kind = kind
    task.workspace_path = None if repository else path
    task.repository = repository


def _repository(session: Session, spec: TaskSpec, path: str | None) -> str:
    """Return the repository at `path`, or else that of the project, of a parent or of the current folder."""
    from crewboard.board import projects
    from crewboard.workspaces.git import worktrees

    with session.read() as tx:
        if not path and (own := projects.of(tx, spec.task)):
            return own.repository
        inherited = next((task.repository for task in session.cards(tx, spec.parents) if task.repository), None)
    if session.actor.is_remote and not (path or inherited):
        raise Invalid(phrase("There is no current folder here. Give the repository's full path: worktree:REPO."))
    return worktrees.repository(session.home, path or inherited or os.getcwd(), None)


def branch(session: Session, spec: TaskSpec, name: str) -> None:
    input_limits.names(branch=name)
    task = spec.task
    if name and task.project and task.workspace_kind is WorkspaceKind.SCRATCH and "workspace" not in spec.given:
        workspace(session, spec, WorkspaceKind.WORKTREE)
    if not task.repository:
        if name:
            raise Invalid(
                phrase(
                    "Only a worktree workspace has a branch. Make the workspace a worktree, or leave the branch out."
                )
            )
        return
    from crewboard.workspaces.git import worktrees

    worktrees.repository(session.home, task.repository, name)
    task.branch_name = name
    if task.tenant:  # a tenant that the task inherits is not known yet
        worktrees.require_own_branch(session.home, session.board, task)


def host(session: Session, spec: TaskSpec, name: str) -> None:
    if not name:
        return
    from crewboard.board import hosts

    with session.read() as tx:
        registered = [one.name for one in hosts.known(tx)] if session.in_fleet else []
    known = registered or [session.home.host]
    wanted = name.strip().lower()
    if wanted not in known:
        raise NotFound(
            phrase(
                'There is no host "{name}".{hint} `kanban hosts` lists them.',
                name=name[:60],
                hint=suggestion(name, known),
            )
        )
    spec.task.host = wanted


def _profile_is_elsewhere(spec: TaskSpec) -> bool:
    """Whether the assignee is another host's profile. That host checks the model and the skills."""
    return spec.profile is not None and not spec.profile.path.exists()


def model(session: Session, spec: TaskSpec, name: str) -> None:
    from crewboard.profiles import models

    input_limits.names(model=name)
    if name and spec.profile and spec.profile.body != "acp" and not _profile_is_elsewhere(spec):
        models.choose(name, spec.profile, session.settings)
    spec.task.model = name or None


def skills(session: Session, spec: TaskSpec, typed: Sequence[str]) -> None:
    from crewboard.profiles.skills import pick

    names = input_limits.listed(typed)
    input_limits.names(skill="".join(names))
    if names and not _profile_is_elsewhere(spec):
        holders = [spec.profile.name] if spec.profile else profile.names(session.home)
        found = pick(names, *(session.home.profiles / holder for holder in holders))
        names = [skill.name for skill in found]
    spec.task.skills = names


def max_runtime(session: Session, spec: TaskSpec, duration: str | float) -> None:
    spec.task.max_runtime_seconds = clock.seconds(duration)
    if not spec.task.max_runtime_seconds:
        raise Invalid(phrase("max_runtime must be more than zero."))


def max_retries(session: Session, spec: TaskSpec, number: int) -> None:
    input_limits.number("max_retries", number, least=1)
    spec.task.max_retries = number


def budget(session: Session, spec: TaskSpec, amount: str | float) -> None:
    spec.task.budget_usd, spec.task.budget_tokens = spend.budget(amount)


def verify(session: Session, spec: TaskSpec, command: str) -> None:
    spec.task.verify = input_limits.command(command)
    spec.task.verify_env = {}


def reviewer(session: Session, spec: TaskSpec, name: str) -> None:
    from crewboard.services import reviewers

    spec.task.reviewer = reviewers.find(session, input_limits.required("reviewer", name))
    if spec.task.reviewer == spec.task.assignee and not is_human(spec.task.reviewer):
        raise assignees.self_review(spec.task.reviewer)


def initial_status(session: Session, spec: TaskSpec, status: str) -> None:
    if status != Status.BLOCKED or spec.task.status is Status.TRIAGE:
        raise Invalid(phrase('The only initial status is "blocked", and a card in triage cannot have it.'))
    spec.task.status = Status.BLOCKED
    spec.task.block_kind = BlockKind.HOLD
    spec.task.block_cause = Reason(Code.CREATED_ON_HOLD)
    spec.task.block_reason = str(spec.task.block_cause)


def idempotency_key(session: Session, spec: TaskSpec, key: str) -> None:
    input_limits.names(key=key)
    spec.idempotency_key = key or None


def created_by(session: Session, spec: TaskSpec, name: str) -> None:
    input_limits.names(name=name)
    session.actor.require_own_name(name or session.actor.name)
    spec.task.created_by = name
