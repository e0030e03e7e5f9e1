"""What a schedule creates each time: how that is checked and stored when it is added, and created when it fires.

The stored work holds the options as typed, and paths as they were resolved. So a firing runs no git.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from crewboard.access.session import Session
from crewboard.board.connection import Tx
from crewboard.board.schedules import Schedule
from crewboard.domain.errors import Forbidden, Invalid, phrase
from crewboard.domain.records import Json, Task
from crewboard.domain.states import WorkspaceKind
from crewboard.profiles import profile, starters
from crewboard.services import onboarding, task_creation, task_options
from crewboard.services.task_spec import TaskSpec, fill_from_project

_OF_A_WORKFLOW = ("tenant", "budget", "project")


def of_task(session: Session, title: str, options: Mapping[str, Any]) -> tuple[str, Json]:
    """Check the options of a repeated task. Return its title, and the work to store."""
    task_options.refuse_unknown(options, task_options.REPEATABLE, "A schedule")
    given = task_options.given(options)
    named = given.get("assignee")
    assignee = named or starters.ORCHESTRATOR
    given["assignee"] = assignee
    is_missing_starter = assignee in starters.NAMES and assignee not in profile.names(session.home)
    if session.actor.is_person and (is_missing_starter or not named):
        # The title, project and workspace are checked first, so that such a mistake sets nothing up.
        task_creation.parse(session, title, {name: given.get(name) for name in ("project", "workspace")})
        onboarding.prepare(session, assignee, given.get("model"))
    spec = task_creation.parse(session, title, given)
    with session.read() as tx:
        own = session.own_card(tx)
    if own:
        task_creation.make_subtask(session, own, spec)
        given |= _inherited(own, spec.task)
    work: Json = {"card": given, "host": session.home.host}
    if spec.task.workspace_path:
        given["workspace"] = f"dir:{spec.task.workspace_path}"
    if spec.task.repository:
        del given["workspace"]
        work["repository"] = spec.task.repository
    if spec.task.project:
        work["projects"] = [spec.task.project]
    with session.read() as tx:
        fill_from_project(session, tx, spec)  # what a firing would refuse is refused now
    return spec.task.title, work


def edited(session: Session, schedule: Schedule, title: str | None, **options: str | None) -> tuple[str, Json]:
    """Check a repeated task with these changes, as if the caller added it. Its folders and its host stay."""
    work = schedule.work
    if "card" not in work:
        raise Invalid(
            phrase("This schedule runs a workflow, which has its own cards. Remove it, and add the new file.")
        )
    changes = {name: value for name, value in options.items() if value is not None}
    place = {"workspace": f"worktree:{work['repository']}"} if "repository" in work else {}
    given = work["card"] | place | changes
    title, checked = of_task(session, schedule.title if title is None else title, given)
    return title, work | {"card": checked["card"]}


def _inherited(own: Task, subtask: Task) -> Json:
    """Return the bounds that a subtask would be under. A scheduled task has no owner to get them from."""
    spender = subtask if subtask.budget_usd or subtask.budget_tokens else own
    bounds = {
        "tenant": subtask.tenant,
        "max_runtime": subtask.max_runtime_seconds,
        "max_retries": subtask.max_retries,
        "budget": f"{spender.budget_tokens / 1000}k" if spender.budget_tokens else spender.budget_usd,
    }
    return {name: value for name, value in bounds.items() if value}


def of_workflow(
    session: Session, text: str, values: Sequence[str], title: str, options: Mapping[str, Any]
) -> tuple[str, Json]:
    """Check a repeated workflow. Return its title, and the work to store."""
    from crewboard.services import workflow_tasks

    if session.actor.is_run:
        raise Forbidden("Only a person may schedule a workflow.")
    given = task_options.given(options)
    for name in given:
        if name not in _OF_A_WORKFLOW:
            raise Invalid(
                phrase(
                    'With a workflow, "{name}" belongs in its steps. Only the tenant, budget and project go here.',
                    name=name,
                )
            )
    assembly = workflow_tasks.assemble(session, text, values, title=title or None, **given)
    for step in (assembly.root, *assembly.steps):
        if once := step.fields.get("branch") or step.fields.get("idempotency_key"):
            raise once.mistake("It can be used only once, so a schedule cannot have it.")
    assembly.prepare()
    work: Json = {"workflow": vars(assembly.source), "host": session.home.host}
    if assembly.root_task.tenant:  # its text may be what names the tenant
        work["tenant"] = assembly.root_task.tenant
    if named := assembly.projects():
        work["projects"] = named
    return assembly.root_task.title, work


def create(session: Session, tx: Tx, title: str, work: Json, by: str) -> Task:
    """Create the task or workflow. Whichever host fires it, its folders are on the host that added the schedule."""
    if "workflow" in work:
        from crewboard.services.workflow_tasks import Assembly, WorkflowSource

        assembly = Assembly(session, WorkflowSource(**work["workflow"]))
        assembly.draft()
        root, _ = assembly.put(tx, work["host"], by)
        return root
    spec = task_creation.parse(session, title, work["card"] | {"created_by": by})
    _place(spec, work)
    return task_creation.create(session, spec)


def _place(spec: TaskSpec, work: Json) -> None:
    task = spec.task
    if "repository" in work:
        task.workspace_kind = WorkspaceKind.WORKTREE
        task.repository = work["repository"]
    if task.workspace_kind is not WorkspaceKind.SCRATCH:
        task.host = task.host or work["host"]
