"""A task's options, each declared once. `create`, `edit`, workflows, schedules and the tools all derive from these.

To add one, declare it in `TaskOptions`, and give it a field of `Task` and a column in a migration.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from enum import Flag, auto
from typing import Annotated, Any, Literal, NamedTuple, TypedDict, get_args

from crewboard.access.session import Session
from crewboard.domain.errors import Forbidden, Invalid, suggestion
from crewboard.domain.records import Task
from crewboard.domain.states import TaskKind
from crewboard.services import option_bounds as bounds
from crewboard.services import option_parsers as parsers
from crewboard.services.task_spec import TaskSpec


class Stage(Flag):
    """How far a task has come, which decides what can still be edited."""

    NEVER = 0
    NOT_STARTED = auto()
    BETWEEN_RUNS = auto()
    RUNNING = auto()
    HANDED_IN = auto()  # its own work is finished, and it completes when its subtasks do
    IN_REVIEW = auto()
    LANDING = auto()
    ENDED = auto()


BEFORE_A_RUN = Stage.NOT_STARTED | Stage.BETWEEN_RUNS
NOT_RUNNING = BEFORE_A_RUN | Stage.HANDED_IN | Stage.IN_REVIEW | Stage.LANDING
NOT_ENDED = NOT_RUNNING | Stage.RUNNING
ALWAYS = NOT_ENDED | Stage.ENDED
_PEOPLES_WORK = (TaskKind.WORK, TaskKind.DECOMPOSITION, TaskKind.WORKFLOW)


class Tool(Flag):
    """The tools in which a model is offered an option."""

    NONE = 0
    WORKER_CREATE = auto()
    EDITOR_CREATE = auto()  # an editor's agent over MCP, also in a workflow's steps
    EDITOR_EDIT = auto()


_CREATE_TOOLS = Tool.WORKER_CREATE | Tool.EDITOR_CREATE


class Option(NamedTuple):
    """One option of a task. Unless it says otherwise, only a person sets it, and only when the task is created."""

    help: str
    parse: Callable[[Session, TaskSpec, Any], None]  # may rely on the options that are declared before it
    default: Any = None
    flag: str | None = None  # if that is not its name
    placeholder: str | None = None  # what help shows for its value
    is_prose: bool = False  # it may come from standard input, and needs no quotes in a chat
    columns: Sequence[str] = ()  # those that an edit writes, if not just the one of its name
    editable: Stage = Stage.NEVER
    editable_kinds: Collection[TaskKind] = tuple(TaskKind)
    repeats: bool = True  # whether a schedule may have it
    run_bound: Callable[[Session, Task, Task], None] | None = None  # lets a run set it, and refuses too much
    needs_admin: bool = False  # it runs a command, or reaches the host's folders
    tools: Tool = Tool.NONE


class TaskOptions(TypedDict, total=False):
    """Every option besides the title."""

    body: Annotated[
        str,
        Option(
            "The full brief, in Markdown.",
            parsers.body,
            is_prose=True,
            default="",
            editable=ALWAYS,
            run_bound=bounds.any_value,
            tools=_CREATE_TOOLS | Tool.EDITOR_EDIT,
        ),
    ]
    assignee: Annotated[
        str | None,
        Option(
            "The profile that does the work.",
            parsers.assignee,
            placeholder="PROFILE",
            run_bound=bounds.permitted_assignee,
            tools=_CREATE_TOOLS,
        ),
    ]
    parents: Annotated[
        Sequence[str],
        Option(
            "Cards that must succeed first. Their results are handed to this one.",
            parsers.parents,
            default=(),
            flag="--parent",
            placeholder="ID",
            repeats=False,
            run_bound=bounds.any_value,
            tools=_CREATE_TOOLS,
        ),
    ]
    quorum: Annotated[
        int | None,
        Option(
            "Start once this many of its parents have succeeded, not all.",
            parsers.quorum,
            columns=("quorum", "cancel_rest"),
            editable=Stage.NOT_STARTED,
            repeats=False,
            run_bound=bounds.any_value,
            tools=Tool.EDITOR_CREATE,
        ),
    ]
    cancel_rest: Annotated[
        bool,
        Option(
            "When the quorum is met, cancel the other parents, unless another card needs them.",
            parsers.cancel_rest,
            default=False,
            repeats=False,
            tools=Tool.EDITOR_CREATE,
        ),
    ]
    priority: Annotated[
        int,
        Option(
            "Higher goes first.",
            parsers.priority,
            default=0,
            editable=ALWAYS,
            run_bound=bounds.any_value,
            tools=_CREATE_TOOLS | Tool.EDITOR_EDIT,
        ),
    ]
    tenant: Annotated[
        str | None,
        Option(
            "The customer that it belongs to. Workers see only their own tenant's cards.",
            parsers.tenant,
            run_bound=bounds.own_tenant,
            tools=Tool.EDITOR_CREATE,
        ),
    ]
    triage: Annotated[
        bool,
        Option(
            "File it as an idea, which does not run.",
            parsers.triage,
            default=False,
            repeats=False,
            run_bound=bounds.any_value,
            tools=_CREATE_TOOLS,
        ),
    ]
    at: Annotated[
        str | float | None,
        Option(
            "Start no earlier than this: a delay (30m, 2h) or a time (2030-01-31T09:00).",
            parsers.start_time,
            placeholder="TIME",
            columns=("start_at",),
            editable=BEFORE_A_RUN,
            repeats=False,
            run_bound=bounds.any_value,
            tools=Tool.EDITOR_CREATE,
        ),
    ]
    project: Annotated[
        str | None,
        Option(
            "The project that it works on. If its profile can run code, it gets a worktree, the check and reviewer.",
            parsers.project,
            needs_admin=True,
            editable=Stage.NOT_STARTED,
            editable_kinds=_PEOPLES_WORK,
            tools=Tool.EDITOR_CREATE,
        ),
    ]
    workspace: Annotated[
        str | None,
        Option(
            "Where it works: scratch (a new folder), dir:PATH (one of yours) or worktree[:REPO] (a git branch).",
            parsers.workspace,
            needs_admin=True,
            columns=("workspace_kind", "workspace_path", "repository", "branch_name", "host"),
            editable=Stage.NOT_STARTED,
            editable_kinds=_PEOPLES_WORK,
            tools=Tool.EDITOR_CREATE,
        ),
    ]
    branch: Annotated[
        str | None,
        Option(
            "The git branch of a worktree workspace, in place of kanban/ID.",
            parsers.branch,
            needs_admin=True,
            columns=("branch_name",),
            editable=Stage.NOT_STARTED,
            repeats=False,
        ),
    ]
    host: Annotated[
        str | None,
        Option(
            "In a fleet, the only host that may run it. A dir or worktree card stays on this one unless told.",
            parsers.host,
            editable=ALWAYS,
            run_bound=bounds.any_value,
        ),
    ]
    model: Annotated[
        str | None,
        Option(
            "A model for this card, in place of its profile's.",
            parsers.model,
            editable=NOT_RUNNING,
            run_bound=bounds.any_value,
        ),
    ]
    skills: Annotated[
        Sequence[str],
        Option(
            "Skills of its profile that the worker must follow.",
            parsers.skills,
            default=(),
            flag="--skill",
            placeholder="SKILL",
            editable=NOT_RUNNING,
            run_bound=bounds.any_value,
            tools=Tool.EDITOR_CREATE,
        ),
    ]
    max_runtime: Annotated[
        str | float | None,
        Option(
            "How long one run may take: 90, 90s, 30m or 2h.",
            parsers.max_runtime,
            placeholder="DURATION",
            columns=("max_runtime_seconds",),
            editable=NOT_RUNNING,
            run_bound=bounds.own_runtime,
        ),
    ]
    max_retries: Annotated[
        int | None,
        Option(
            "Block the card at this many failures in a row.",
            parsers.max_retries,
            editable=NOT_ENDED,
            run_bound=bounds.own_retries,
        ),
    ]
    budget: Annotated[
        str | float | None,
        Option(
            "What it and its subtasks may use before a person is asked: dollars (5) or tokens (500k).",
            parsers.budget,
            columns=("budget_usd", "budget_tokens"),
            editable=NOT_ENDED,
            run_bound=bounds.own_budget,
        ),
    ]
    verify: Annotated[
        str | None,
        Option(
            "A shell command that must pass in the workspace before the work counts as done.",
            parsers.verify,
            needs_admin=True,
            columns=("verify", "verify_env"),
            editable=BEFORE_A_RUN,
            editable_kinds=_PEOPLES_WORK,
        ),
    ]
    reviewer: Annotated[
        str | None,
        Option(
            'Who must approve the work before it counts as done: a profile, a person, or "human".',
            parsers.reviewer,
            editable=BEFORE_A_RUN | Stage.HANDED_IN,
            editable_kinds=_PEOPLES_WORK,
            run_bound=bounds.permitted_reviewer,
            tools=Tool.EDITOR_CREATE,
        ),
    ]
    initial_status: Annotated[
        Literal["blocked"] | None,
        Option(
            "Start it blocked, to wait for a person.",
            parsers.initial_status,
            placeholder="STATUS",
            repeats=False,
            run_bound=bounds.any_value,
        ),
    ]
    idempotency_key: Annotated[
        str | None,
        Option(
            "If a card was made with this key, return that one and make none.",
            parsers.idempotency_key,
            placeholder="KEY",
            repeats=False,
            run_bound=bounds.any_value,
            tools=Tool.EDITOR_CREATE,
        ),
    ]
    created_by: Annotated[
        str | None,
        Option(
            "The name to record.", parsers.created_by, placeholder="NAME", repeats=False, run_bound=bounds.any_value
        ),
    ]


TYPES: dict[str, Any] = {name: get_args(declared)[0] for name, declared in TaskOptions.__annotations__.items()}
OPTIONS: dict[str, Option] = {name: get_args(declared)[1] for name, declared in TaskOptions.__annotations__.items()}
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
