"""A task's options, each declared once. `create`, `edit`, workflows, schedules and the tools all derive from these.

Each checks what was typed and writes it into a spec, without the write lock. It may rely on those declared before it.
To add one, declare it here, add its column in a migration, and run `make docs`.
"""

import os
from collections.abc import Collection, Mapping, Sequence
from typing import Any, Literal

from crewboard.access.session import Session
from crewboard.domain import clock, spend
from crewboard.domain.errors import Forbidden, Invalid, NotFound, phrase, suggestion
from crewboard.domain.lazy_dataclasses import Field
from crewboard.domain.reason_sentences import Code
from crewboard.domain.reasons import Reason
from crewboard.domain.records import is_human
from crewboard.domain.states import BlockKind, Status, TaskKind, WorkspaceKind
from crewboard.profiles import profile
from crewboard.services import assignees, input_limits
from crewboard.services import option_bounds as bounds
from crewboard.services.option_rules import ALWAYS, BEFORE_A_RUN, NOT_ENDED, NOT_RUNNING, Option, Stage, Tool
from crewboard.services.task_spec import TaskSpec

_PEOPLES_WORK = (TaskKind.WORK, TaskKind.DECOMPOSITION, TaskKind.WORKFLOW)
_CREATE_TOOLS = Tool.WORKER_CREATE | Tool.EDITOR_CREATE


@Option(is_prose=True, default="", editable=ALWAYS, run_bound=bounds.any_value, tools=_CREATE_TOOLS | Tool.EDITOR_EDIT)
def body(session: Session, spec: TaskSpec, text: str) -> None:
    """The full brief, in Markdown."""
    input_limits.text(session.settings, "body", text)
    spec.task.body = text


@Option(placeholder="PROFILE", run_bound=bounds.permitted_assignee, tools=_CREATE_TOOLS)
def assignee(session: Session, spec: TaskSpec, name: str) -> None:
    """The profile that does the work."""
    if name:
        spec.profile = assignees.find(session, name)
        spec.task.assignee = spec.profile.name


@Option(
    stores=(),
    default=(),
    flag="--parent",
    placeholder="ID",
    repeats=False,
    run_bound=bounds.any_value,
    tools=_CREATE_TOOLS,
)
def parents(session: Session, spec: TaskSpec, ids: Sequence[str]) -> None:
    """Cards that must succeed first. Their results are handed to this one."""
    spec.parents = [input_limits.required("parent's id", one) for one in input_limits.listed(ids)]


@Option(
    also_edits=["cancel_rest"],
    editable=Stage.NOT_STARTED,
    repeats=False,
    run_bound=bounds.any_value,
    tools=Tool.EDITOR_CREATE,
)
def quorum(session: Session, spec: TaskSpec, number: int) -> None:
    """Start once this many of its parents have succeeded, not all."""
    input_limits.number(phrase("The quorum"), number, least=1)
    spec.task.quorum = number


@Option(default=False, repeats=False, tools=Tool.EDITOR_CREATE)
def cancel_rest(session: Session, spec: TaskSpec, wanted: bool) -> None:
    """When the quorum is met, cancel the other parents, unless another card needs them."""
    if wanted and not spec.task.quorum:
        raise Invalid(phrase("cancel_rest needs a quorum: how many parents are enough."))
    spec.task.cancel_rest = wanted


@Option(default=0, editable=ALWAYS, run_bound=bounds.any_value, tools=_CREATE_TOOLS | Tool.EDITOR_EDIT)
def priority(session: Session, spec: TaskSpec, number: int) -> None:
    """Higher goes first."""
    input_limits.number(phrase("The priority"), number)
    spec.task.priority = number


@Option(run_bound=bounds.own_tenant, tools=Tool.EDITOR_CREATE)
def tenant(session: Session, spec: TaskSpec, name: str) -> None:
    """The customer that it belongs to. Workers see only their own tenant's cards."""
    input_limits.names(tenant=name)
    spec.task.tenant = name.strip() or None


@Option(stores=(), default=False, repeats=False, run_bound=bounds.any_value, tools=_CREATE_TOOLS)
def triage(session: Session, spec: TaskSpec, wanted: bool) -> None:
    """File it as an idea, which does not run."""
    if wanted:
        spec.task.status = Status.TRIAGE


@Option(
    stores=[Field("start_at", float | None, None)],
    placeholder="TIME",
    editable=BEFORE_A_RUN,
    repeats=False,
    run_bound=bounds.any_value,
    tools=Tool.EDITOR_CREATE,
)
def at(session: Session, spec: TaskSpec, when: str | float) -> None:
    """Start no earlier than this: a delay (30m, 2h) or a time (2030-01-31T09:00)."""
    with session.read() as tx:  # a delay runs on the database's clock
        spec.task.start_at = clock.moment(when, tx.now, session.settings.timezone)


@Option(needs_admin=True, editable=Stage.NOT_STARTED, editable_kinds=_PEOPLES_WORK, tools=Tool.EDITOR_CREATE)
def project(session: Session, spec: TaskSpec, name: str) -> None:
    """The project that it works on. If its profile can run code, it gets a worktree, the check and reviewer."""
    from crewboard.board import projects

    with session.read() as tx:
        spec.task.project = projects.find(tx, name).name if name else None


@Option(
    stores=[
        Field("workspace_kind", WorkspaceKind, WorkspaceKind.SCRATCH),
        Field("workspace_path", str | None, None),
        Field("repository", str | None, None),  # of a worktree
    ],
    also_edits=["branch_name", "host"],
    needs_admin=True,
    editable=Stage.NOT_STARTED,
    editable_kinds=_PEOPLES_WORK,
    tools=Tool.EDITOR_CREATE,
)
def workspace(session: Session, spec: TaskSpec, typed: str) -> None:
    """Where it works: scratch (a new folder), dir:PATH (one of yours) or worktree[:REPO] (a git branch)."""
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
    from crewboard.workspaces.git import branches

    with session.read() as tx:
        if not path and (own := projects.of(tx, spec.task)):
            return own.repository
        inherited = next((task.repository for task in session.cards(tx, spec.parents) if task.repository), None)
    if session.actor.is_remote and not (path or inherited):
        raise Invalid(phrase("There is no current folder here. Give the repository's full path: worktree:REPO."))
    return branches.repository(session.home, path or inherited or os.getcwd(), None)


@Option(stores=[Field("branch_name", str | None, None)], needs_admin=True, editable=Stage.NOT_STARTED, repeats=False)
def branch(session: Session, spec: TaskSpec, name: str) -> None:
    """The git branch of a worktree workspace, in place of kanban/ID."""
    input_limits.names(branch=name)
    task = spec.task
    if name and task.project and task.workspace_kind is WorkspaceKind.SCRATCH and "workspace" not in spec.given:
        workspace.parse(session, spec, WorkspaceKind.WORKTREE)
    if not task.repository:
        if name:
            raise Invalid(
                phrase(
                    "Only a worktree workspace has a branch. Make the workspace a worktree, or leave the branch out."
                )
            )
        return
    from crewboard.workspaces.git import branches

    branches.repository(session.home, task.repository, name)
    task.branch_name = name
    if task.tenant:  # a tenant that the task inherits is not known yet
        branches.require_own_branch(session.home, session.board, task)


@Option(editable=ALWAYS, run_bound=bounds.any_value)
def host(session: Session, spec: TaskSpec, name: str) -> None:
    """In a fleet, the only host that may run it. A dir or worktree card stays on this one unless told."""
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


@Option(editable=NOT_RUNNING, run_bound=bounds.any_value)
def model(session: Session, spec: TaskSpec, name: str) -> None:
    """A model for this card, in place of its profile's."""
    from crewboard.profiles import models

    input_limits.names(model=name)
    if name and spec.profile and spec.profile.body != "acp" and not _profile_is_elsewhere(spec):
        models.choose(name, spec.profile, session.settings)
    spec.task.model = name or None


@Option(
    stores=[Field("skills", list[str], default_factory=list)],
    default=(),
    flag="--skill",
    placeholder="SKILL",
    editable=NOT_RUNNING,
    run_bound=bounds.any_value,
    tools=Tool.EDITOR_CREATE,
)
def skills(session: Session, spec: TaskSpec, typed: Sequence[str]) -> None:
    """Skills of its profile that the worker must follow."""
    from crewboard.profiles.skills import pick

    names = input_limits.listed(typed)
    input_limits.names(skill="".join(names))
    if names and not _profile_is_elsewhere(spec):
        holders = [spec.profile.name] if spec.profile else profile.names(session.home)
        found = pick(names, *(session.home.profiles / holder for holder in holders))
        names = [skill.name for skill in found]
    spec.task.skills = names


@Option(
    stores=[Field("max_runtime_seconds", float | None, None)],
    placeholder="DURATION",
    editable=NOT_RUNNING,
    run_bound=bounds.own_runtime,
)
def max_runtime(session: Session, spec: TaskSpec, duration: str | float) -> None:
    """How long one run may take: 90, 90s, 30m or 2h."""
    spec.task.max_runtime_seconds = clock.seconds(duration)
    if not spec.task.max_runtime_seconds:
        raise Invalid(phrase("max_runtime must be more than zero."))


@Option(editable=NOT_ENDED, run_bound=bounds.own_retries)
def max_retries(session: Session, spec: TaskSpec, number: int) -> None:
    """Block the card at this many failures in a row."""
    input_limits.number("max_retries", number, least=1)
    spec.task.max_retries = number


@Option(
    stores=[Field("budget_usd", float | None, None), Field("budget_tokens", int | None, None)],
    editable=NOT_ENDED,
    run_bound=bounds.own_budget,
)
def budget(session: Session, spec: TaskSpec, amount: str | float) -> None:
    """What it and its subtasks may use before a person is asked: dollars (5) or tokens (500k)."""
    spec.task.budget_usd, spec.task.budget_tokens = spend.budget(amount)


@Option(
    stores=[
        Field("verify", str | None, None),
        Field("verify_env", dict[str, str], default_factory=dict),  # variables for the command
    ],
    needs_admin=True,
    editable=BEFORE_A_RUN,
    editable_kinds=_PEOPLES_WORK,
)
def verify(session: Session, spec: TaskSpec, command: str) -> None:
    """A shell command that must pass in the workspace before the work counts as done."""
    spec.task.verify = input_limits.command(command)
    spec.task.verify_env = {}


@Option(
    editable=BEFORE_A_RUN | Stage.HANDED_IN,
    editable_kinds=_PEOPLES_WORK,
    run_bound=bounds.permitted_reviewer,
    tools=Tool.EDITOR_CREATE,
)
def reviewer(session: Session, spec: TaskSpec, name: str) -> None:
    """Who must approve the work before it counts as done: a profile, a person, or "human"."""
    from crewboard.services import reviewers

    spec.task.reviewer = reviewers.find(session, input_limits.required("reviewer", name))
    if spec.task.reviewer == spec.task.assignee and not is_human(spec.task.reviewer):
        raise assignees.self_review(spec.task.reviewer)


@Option(stores=(), placeholder="STATUS", repeats=False, run_bound=bounds.any_value)
def initial_status(session: Session, spec: TaskSpec, status: Literal["blocked"]) -> None:
    """Start it blocked, to wait for a person."""
    if status != "blocked" or spec.task.status is Status.TRIAGE:
        raise Invalid(phrase('The only initial status is "blocked", and a card in triage cannot have it.'))
    spec.task.status = Status.BLOCKED
    spec.task.block_kind = BlockKind.HOLD
    spec.task.block_cause = Reason(Code.CREATED_ON_HOLD)
    spec.task.block_reason = str(spec.task.block_cause)


@Option(stores=(), placeholder="KEY", repeats=False, run_bound=bounds.any_value, tools=Tool.EDITOR_CREATE)
def idempotency_key(session: Session, spec: TaskSpec, key: str) -> None:
    """If a card of this tenant was made with this key, return that one and make none."""
    input_limits.names(key=key)
    spec.idempotency_key = key or None


@Option(stores=[Field("created_by", str, "")], placeholder="NAME", repeats=False, run_bound=bounds.any_value)
def created_by(session: Session, spec: TaskSpec, name: str) -> None:
    """The name to record."""
    input_limits.names(name=name)
    session.actor.require_own_name(name or session.actor.name)
    spec.task.created_by = name


OPTIONS = {option.name: option for option in globals().values() if isinstance(option, Option)}
EDITABLE = [name for name, option in OPTIONS.items() if option.editable]
REPEATABLE = [name for name, option in OPTIONS.items() if option.repeats]


def offered_in(tool: Tool) -> list[str]:
    """Return the names of the options that a model sees in this tool."""
    return [name for name, option in OPTIONS.items() if tool in option.tools]


def refuse_unknown(names: Collection[str], known: Collection[str], holder: str) -> None:
    for name in names:
        if name not in known:
            raise Invalid(f'{holder} has no option "{name[:60]}".{suggestion(name, known)}')


def given(options: Mapping[str, Any]) -> dict[str, Any]:
    """Return the options that are not at their defaults, in the order of their declarations."""
    refuse_unknown(options, OPTIONS, "A card")
    return {
        name: options[name] for name, option in OPTIONS.items() if options.get(name) not in (None, [], option.default)
    }


def refuse_to_editors(session: Session, options: Mapping[str, Any]) -> None:
    """Refuse the options of a new task that an editor's agent may not set."""
    allowed = ["title", *offered_in(Tool.EDITOR_CREATE)]
    if beyond := sorted(options.keys() - allowed):
        raise Forbidden(f'Only a person may set "{beyond[0]}". Leave it out, or ask them to use `kanban run -f FILE`.')
    if ":" in (options.get("workspace") or ""):
        raise Forbidden(
            'Over MCP a workspace is "scratch", or "worktree" for the repository that the server was started in. '
            "A person can name a path: kanban create --workspace dir:PATH"
        )


def refuse_to_members(session: Session, values: Mapping[str, Any]) -> None:
    """Refuse someone who is no admin the options that need one, and values above the home's limits."""
    if not session.actor.has("admin"):
        from crewboard.services import member_bounds

        member_bounds.refuse_beyond(session, values, [name for name, option in OPTIONS.items() if option.needs_admin])


def refuse_to_runs(session: Session, names: Collection[str]) -> None:
    """Refuse a run the options that only a person may set."""
    if not session.actor.is_run:
        return
    for name in names:
        if not OPTIONS[name].run_bound:
            raise Forbidden(f'Only a person may set "{name}". Leave it out.')
